"""Local search over agendas: who does which job, in what order, and how.

It changes one assignment at a time, and keeps each change that is no worse. It proves nothing.
"""

from collections.abc import Iterator, Sequence
from random import Random
from statistics import fmean

from courteous.domains.grounding.states import Plan
from courteous.planners.budget import Budget, Effort
from courteous.planners.scheduling.agenda_builder import AgendaBuilder
from courteous.planners.scheduling.agendas import Agenda, Assignment, Batch, Rank
from courteous.planners.scheduling.config import ALLOCATION


class LocalSearch:
    def __init__(self, builder: AgendaBuilder, able: Sequence[Sequence[str]], budget: Budget) -> None:
        """`able` has the robots to consider for each job."""
        self._builder = builder
        self._workload = builder.workload
        self._able = able
        self._budget = budget
        self._rng = Random(0)
        self._is_small = len(builder.workload.jobs) <= ALLOCATION.few_jobs

    def improved(self, agenda: Agenda) -> Iterator[Agenda]:
        """Each agenda changes one assignment, or its place, and is no worse than the last."""
        builder = self._builder
        job_count = len(self._workload.jobs)
        last_entry = builder.entries + ALLOCATION.local_entries(job_count)
        last_work = self._budget.work + ALLOCATION.local_work(job_count)
        seen = {agenda.assignments}
        failures = 0.0
        while (
            builder.entries < last_entry
            and self._budget.work < last_work
            and failures < ALLOCATION.failed_moves_per_job * job_count
        ):
            self._budget.check()
            assignments = self._neighbour(agenda)
            failures += ALLOCATION.repeated_move if assignments in seen else 1
            if assignments in seen:
                continue
            seen.add(assignments)

            found = self._if_no_worse(assignments, agenda)
            if found is None:
                continue
            if _score(found) < _score(agenda):
                failures = 0
            agenda = found
            yield agenda

    def _if_no_worse(self, assignments: Sequence[Assignment], agenda: Agenda) -> Agenda | None:
        """A few jobs are all planned anew. Of many, those that are unchanged keep their plans if they can."""
        score = _score(agenda)
        known = None if self._is_small else self._lasting_plans(agenda)
        is_settled = len(assignments) == len(agenda.assignments) and not self._builder.may_keep_more(agenda)

        def is_hopeless(part: Agenda) -> bool:
            """More jobs make nothing earlier."""
            own = _score(part)
            return is_settled and (own.lateness, own.makespan) > (score.lateness, score.makespan)

        effort = ALLOCATION.list_effort(len(self._workload.jobs))
        found = self._builder.planned(assignments, effort, self._budget, agenda, known, is_hopeless)
        return found if found and _score(found) <= score else None

    def _lasting_plans(self, agenda: Agenda) -> dict[Batch, list[Plan]]:
        """One with a refill would still run after a change that makes the refill needless, so it is planned anew."""
        is_refill = self._builder.planner.recharging.is_refill
        return {
            batch: plans
            for batch, plans in agenda.plans_by_batch.items()
            if not any(is_refill(batch[0].robot, action) for plan in plans for action in plan)
        }

    def _neighbour(self, agenda: Agenda) -> tuple[Assignment, ...]:
        """After one random move, or sometimes two."""
        rng = self._rng
        assignments = list(agenda.assignments)
        if agenda.rank.left_out and rng.random() < 0.5:
            return self._with_one_more(agenda)
        for _ in range(rng.choice([1, 1, 2])):
            place = self._place(agenda, assignments)
            assignment = assignments[place]._replace(plan=None)
            match rng.choice(self._moves(assignment)):
                case "place":
                    assignments = self._shifted(assignments, place, self._new_place(assignments, place))
                case "case":
                    nearest = self._builder.planner.nearest_cases(assignment, agenda.after(place).state)
                    assignments[place] = assignment._replace(case=rng.choice([None, *nearest]))
                case "robot":
                    self._hand_over(assignments, place)
                case "helpers":
                    helpers = frozenset() if assignment.helpers else self._builder.layout.fleet.members
                    assignments[place] = assignment._replace(helpers=helpers)
                case "batch":
                    self._batch(assignments, place)
                case "refill":
                    assignments[place] = self._with_refill(agenda, assignments[place])
        return tuple(assignments)

    def _place(self, agenda: Agenda, assignments: Sequence[Assignment]) -> int:
        """Of many jobs, it is mostly one that is late or, if none is, one of the robot that ends last."""
        if self._is_small or self._rng.random() > ALLOCATION.critical_share:
            return self._rng.randrange(len(assignments))
        slots = agenda.timetable.slots
        late = {slot.option.task for slot in slots if slot.option.due and slot.reached > slot.option.due.deadline}
        if late:
            return self._rng.choice([place for place, each in enumerate(assignments) if each.job in late])
        last = max(assignments, key=lambda each: agenda.timetable.free_at(each.robot)).robot
        return self._rng.choice([place for place, each in enumerate(assignments) if each.robot == last])

    def _new_place(self, assignments: Sequence[Assignment], place: int) -> int:
        """Among many jobs, only passing one of the same robot is likely to change anything."""
        target = self._target(place, len(assignments))
        own = [other for other, each in enumerate(assignments) if each.robot == assignments[place].robot]
        return target if self._is_small else _nearest([other for other in own if other != place] or own, target)

    def _target(self, place: int, count: int) -> int:
        """A random place, within a few jobs of each robot."""
        reach = max(ALLOCATION.few_jobs, 2 * len(self._workload.robots))
        return self._rng.randrange(max(0, place - reach), min(count, place + reach + 1))

    def _moves(self, assignment: Assignment) -> list[str]:
        """What may be changed about it. The likelier moves are listed twice."""
        planner = self._builder.planner
        moves = ["place", "place", "batch"]
        if len(planner.goals[assignment.job].cases) > 1:
            moves.append("case")
        if len(self._able[assignment.job]) > 1:
            moves += ["robot", "robot"]
        if self._builder.layout.fleet.shares_work:
            moves.append("helpers")
        if planner.recharging.refills(assignment.robot):
            moves.append("refill")
        return moves

    def _with_one_more(self, agenda: Agenda) -> tuple[Assignment, ...]:
        """A job that was left out goes to a random robot, at a random place."""
        job = self._rng.choice(sorted(set(range(len(self._workload.jobs))) - agenda.jobs))
        place = self._rng.randrange(len(agenda.assignments) + 1)
        added = Assignment(job, self._rng.choice(self._able[job]))
        return (*agenda.assignments[:place], added, *agenda.assignments[place:])

    def _with_refill(self, agenda: Agenda, assignment: Assignment) -> Assignment:
        """With a detour to a refill or, if it has one, without."""
        if assignment.plan is not None or assignment not in agenda.assignments:
            return assignment._replace(plan=None)
        before = agenda.after(agenda.assignments.index(assignment))
        plan = agenda.plans[assignment.job]
        detours = self._builder.planner.detours(
            before, assignment, assignment.robot, plan, ALLOCATION.detours, Effort.RANK, self._budget
        )
        return assignment._replace(plan=self._rng.choice(list(detours) or [None]))

    def _batch(self, assignments: list[Assignment], place: int) -> None:
        """Takes a job out of its batch, or puts it in that of a job nearby."""
        moved = assignments[place]._replace(plan=None)
        if moved.is_batched:
            assignments[place] = moved._replace(is_batched=False)
            return
        hosts = [
            other for other, each in enumerate(assignments) if other != place and each.robot in self._able[moved.job]
        ]
        if self._workload.is_in_line(moved.job):
            hosts = [other for other in hosts if other < place][-1:]
        if not hosts:
            return
        host = _nearest(hosts, self._target(place, len(assignments)))
        assignments[host] = assignments[host]._replace(plan=None)
        assignments.insert(host + 1, moved._replace(robot=assignments[host].robot, is_batched=True))
        del assignments[place + (host < place)]

    def _hand_over(self, assignments: list[Assignment], place: int) -> None:
        """Gives a job to a random robot, which half the time gives one of its own in return."""
        giver = assignments[place].robot
        taker = self._rng.choice([robot for robot in self._able[assignments[place].job] if robot != giver])
        assignments[place] = assignments[place]._replace(robot=taker, plan=None)

        takers_places = [other for other, each in enumerate(assignments) if other != place and each.robot == taker]
        if not takers_places:
            return
        other = _nearest(takers_places, self._target(place, len(assignments)))
        if giver in self._able[assignments[other].job] and self._rng.random() < 0.5:
            assignments[other] = assignments[other]._replace(robot=giver, plan=None)

    def _shifted(self, assignments: list[Assignment], source: int, target: int) -> list[Assignment]:
        """The assignment takes along those in its robot's line that it would overtake."""
        moved = assignments[source]
        low, high = sorted((source, target))
        is_in_line = self._workload.is_in_line

        def goes_along(other: Assignment) -> bool:
            return other is moved or (is_in_line(moved.job) and is_in_line(other.job) and other.robot == moved.robot)

        span = sorted(assignments[low : high + 1], key=lambda each: goes_along(each) == (target > source))
        return assignments[:low] + span + assignments[high + 1 :]


def _nearest(places: Sequence[int], target: int) -> int:
    return min(places, key=lambda place: abs(place - target))


def _score(agenda: Agenda) -> Rank:
    """Its rank, with a part of the robots' mean end added to the makespan."""
    ends = [agenda.timetable.free_at(robot) for robot in {each.robot for each in agenda.assignments}]
    return agenda.rank._replace(makespan=agenda.rank.makespan + round(ALLOCATION.spread * fmean(ends)))
