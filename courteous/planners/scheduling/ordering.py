"""The order of given options that is least late, and then ends first, by CP-SAT.

Each pair that excludes each other has a literal for its order. Each literal that an option needs has a supporter,
which is another option or the start state, and nothing that would undo it comes in between.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

from ortools.sat.python import cp_model

from courteous.domains.grounding.states import Condition, State, bits, union
from courteous.planners.budget import Budget
from courteous.planners.scheduling.config import ORDERING
from courteous.planners.scheduling.cp_sat import solver_with
from courteous.planners.scheduling.operators import Schedule, fuse, in_rounds
from courteous.planners.scheduling.options import ANY_TIME, NEVER, SEPARATION, Option
from courteous.planners.scheduling.timetable import Slot, Timetable, lateness, merit, misses_a_window
from courteous.planners.termination import Termination


class Ordered(NamedTuple):
    schedule: Schedule
    bound: int  # no order of its options that is as little late ends sooner
    is_proven: bool  # that its order is the best


def ordered(
    options: Sequence[Option], start: State, end: Condition, in_order: int, termination: Termination, budget: Budget
) -> Ordered:
    """`options` come in an order in which they run from `start` and leave `end` true, which stands if none is better.

    Options that clash on the atoms `in_order`, such as numbers, keep their order. Under `any`, options run as under
    `continue` but for the separations, which the bound and the proof leave out.
    """
    bound = busiest(options)
    if len(options) > ORDERING.model_options:
        schedule = fuse(_by_stretches(options, start, in_order, budget), termination)
        return Ordered(schedule, bound, merit(schedule.slots) <= (False, 0, bound))

    is_fused = termination is Termination.ALL
    best = fuse(options, Termination.ALL if is_fused else Termination.CONTINUE)
    least_lateness = 0
    if merit(best.slots) > (False, 0, bound) and budget.seconds:
        spans = [_Span(slot.option.window.earliest, slot.start, tail=0) for slot in best.slots]
        solution = _Model(options, spans, start, end, in_order, is_fused).solved(ORDERING.model_work, budget)
        if is_fused:
            best = in_rounds(solution.options, solution.starts)
        else:
            best = fuse(solution.options, Termination.CONTINUE)
        bound = max(bound, solution.least_makespan)
        least_lateness = solution.least_lateness
    schedule = fuse(best.options, termination) if termination is Termination.ANY else best
    return Ordered(schedule, bound, merit(best.slots) <= (False, least_lateness, bound))


class _Span(NamedTuple):
    """Of one option in a model."""

    release: int  # the earliest that its window, and the options before the model, let it start
    start: int  # in the order that is known
    tail: int  # how long the options after the model take once it has ended


class _Solution(NamedTuple):
    options: list[Option]  # by start
    starts: list[int]
    least_lateness: int = 0
    least_makespan: int = 0


def _by_stretches(options: Sequence[Option], state: State, in_order: int, budget: Budget) -> list[Option]:
    """Each stretch overlaps the last by half, and leaves the state that it left before."""
    options = [slot.option for slot in sorted(Timetable().slots_for(options), key=lambda slot: slot.start)]
    step = ORDERING.stretch_options // 2
    firsts = range(0, len(options) - step, step)
    suffixes = _backwards(options, [first + ORDERING.stretch_options for first in firsts])
    is_timed = any(option.due or option.window != ANY_TIME for option in options)
    done = Timetable()
    for first, suffix in zip(firsts, suffixes, strict=True):
        if not budget.seconds:
            break
        last = first + ORDERING.stretch_options
        stretch = options[first:last]
        end = Condition.of(_after(stretch, state), union(option.writes for option in stretch))
        model = _Model(stretch, _spans(stretch, done, suffix), state, end, in_order, is_fused=False)
        reordered = model.solved(ORDERING.stretch_work, budget).options
        if is_timed and reordered != stretch:  # the tails know nothing of the windows and the deadlines further on
            rest = options[last:]
            if merit(done.slots_for(reordered + rest)) > merit(done.slots_for(stretch + rest)):
                reordered = stretch
        options[first:last] = reordered

        state = _after(options[first : first + step], state)
        done, _ = done.add(options[first : first + step], joins=False)
    return options


def _backwards(options: Sequence[Option], firsts: Sequence[int]) -> list[Timetable]:
    """For each of these rising places, the options from there on, as if time ran backwards from their end."""
    timetables = []
    timetable = Timetable()
    last = len(options)
    for first in reversed(firsts):
        unbound = (option._replace(window=ANY_TIME) for option in reversed(options[first:last]))
        timetable, _ = timetable.add(unbound, joins=False)
        timetables.append(timetable)
        last = min(first, last)
    return timetables[::-1]


def _spans(stretch: Sequence[Option], before: Timetable, backwards: Timetable) -> list[_Span]:
    spans = []
    for option, slot in zip(stretch, before.slots_for(stretch), strict=True):
        tail = backwards.earliest_start(option._replace(window=ANY_TIME))
        spans.append(_Span(before.earliest_start(option), slot.start, tail))
    return spans


def _after(options: Sequence[Option], state: State) -> State:
    return reduce(lambda before, option: before & ~option.delete | option.add, options, state)


def _cliques(options: Sequence[Option]) -> set[tuple[int, ...]]:
    """Sets of options that run one at a time: each alone, those of a robot, and those that change one atom."""
    users: defaultdict[object, list[int]] = defaultdict(list)
    for number, option in enumerate(options):
        for resource in ((number,), *option.classes, *bits(option.writes | option.touched)):
            users[resource].append(number)
    return set(map(tuple, users.values()))


def busiest(options: Sequence[Option]) -> int:
    """A lower bound on their makespan: the work that one robot or atom has left from some release time on."""
    bound = 0
    for clique in _cliques(options):
        work = -SEPARATION
        for option in sorted(map(options.__getitem__, clique), key=lambda each: -each.window.earliest):
            work += option.duration + SEPARATION
            bound = max(bound, option.window.earliest + work)
    return bound


def _writers(options: Sequence[Option], among: int) -> dict[int, tuple[list[int], list[int]]]:
    """For each of these atoms that is written: the options that delete it, and those that add it."""
    writers: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for number, option in enumerate(options):
        for atom in bits(option.writes & among):
            writers[atom][option.add >> atom & 1].append(number)
    return writers


class _Model:
    def __init__(
        self,
        options: Sequence[Option],
        spans: Sequence[_Span],
        start: State,
        end: Condition,
        in_order: int,
        is_fused: bool,
    ) -> None:
        self._model = cp_model.CpModel()
        self._options = options
        self._spans = spans
        self._in_order = in_order
        self._starts: list[cp_model.IntVar] = []
        self._order: dict[tuple[int, int], cp_model.LiteralT] = {}
        self._writers = _writers(options, ~in_order)
        self._written = union(option.writes for option in options) & ~in_order

        known = [Slot(span.start, span.start + each.duration, each) for each, span in zip(options, spans, strict=True)]
        self._is_late = lateness(known) > 0
        self._makespan = self._add_intervals(may_end_later=self._is_late or misses_a_window(known))
        self._lateness = self._add_deadlines()
        for one, other in combinations(range(len(options)), 2):
            self._relate(one, other, is_fused)
        for number, needs in enumerate([*(option.initiation for option in options), end]):
            for need in dict.fromkeys(self._needs(number, needs, start)):
                self._support(number, *need)

    def solved(self, work: float, budget: Budget) -> _Solution:
        """It minimises the lateness first, and then the makespan. The known order stands if it finds none."""
        starts = [span.start for span in self._spans]
        bounds = [0, 0]
        for stage, objective in enumerate([self._lateness, self._makespan]):
            if objective is self._lateness and not self._is_late:
                self._model.add(objective <= 0)
                continue
            self._model.minimize(objective)
            solver = solver_with(work, budget.seconds)
            # On models this small, preparing the search takes longer than the search.
            solver.parameters.linearization_level = 0
            solver.parameters.symmetry_level = 0
            solver.parameters.cp_model_probing_level = 0
            solver.parameters.cp_model_presolve = False
            if solver.solve(self._model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
                break
            starts = list(map(solver.value, self._starts))
            bounds[stage] = round(solver.best_objective_bound)
            self._model.add(objective <= solver.value(objective))
            self._hint(solver)
        order = sorted(range(len(starts)), key=starts.__getitem__)
        return _Solution([self._options[number] for number in order], sorted(starts), *bounds)

    def _hint(self, solver: cp_model.CpSolver) -> None:
        """The next stage starts from this solution."""
        self._model.clear_hints()
        for index, value in enumerate(solver.response_proto.solution):
            self._model.add_hint(self._model.get_int_var_from_proto_index(index), value)

    def _add_intervals(self, may_end_later: bool) -> cp_model.IntVar:
        """With the known order as a hint. Returns the makespan."""
        model = self._model
        pairs = list(zip(self._options, self._spans, strict=True))
        known = max(span.start + option.duration + span.tail for option, span in pairs)
        horizon = known + may_end_later * sum(option.duration + SEPARATION for option in self._options)
        makespan = model.new_int_var(0, horizon, "")
        model.add_hint(makespan, known)

        intervals = []
        for option, span in pairs:
            start = model.new_int_var(span.release, horizon - option.duration - span.tail, "")
            self._starts.append(start)
            model.add_hint(start, span.start)
            model.add(makespan >= start + option.duration + span.tail)
            if option.window.latest < NEVER:
                model.add(start <= option.window.latest)
            intervals.append(model.new_fixed_size_interval_var(start, option.duration + SEPARATION, ""))
        for clique in sorted(_cliques(self._options)):
            if len(clique) > 1:
                model.add_no_overlap([intervals[number] for number in clique])
        self._horizon = horizon
        return makespan

    def _add_deadlines(self) -> cp_model.LinearExpr:
        """Returns the weighted lateness."""
        lates = []
        weights = []
        for option, start, span in zip(self._options, self._starts, self._spans, strict=True):
            if option.due:
                deadline, weight = option.due
                least = max(0, option.window.earliest - deadline)
                late = self._model.new_int_var(least, max(least, self._horizon - deadline), "")
                self._model.add(late >= start - SEPARATION - deadline)
                self._model.add_hint(late, max(least, span.start - SEPARATION - deadline))
                lates.append(late)
                weights.append(weight)
        return cp_model.LinearExpr.weighted_sum(lates, weights)

    def _relate(self, one: int, other: int, is_fused: bool) -> None:
        first = self._options[one]
        second = self._options[other]
        if not first.excludes(second):
            if is_fused:  # they start together, or one ends before the other
                lead = self._spans[other].start - self._spans[one].start
                apart = [self._precedes(one, other, lead > 0), self._precedes(other, one, lead < 0)]
                self._model.add(self._starts[one] == self._starts[other]).only_enforce_if([~each for each in apart])
        elif self._keeps_its_order(first, second):
            self._order[one, other] = True
            self._order[other, one] = False
            self._model.add(self._gap(one, other) >= 0)
        else:
            is_first = self._precedes(one, other, True)
            self._order[one, other] = is_first
            self._order[other, one] = ~is_first
            self._model.add(self._gap(other, one) >= 0).only_enforce_if(~is_first)

    def _keeps_its_order(self, first: Option, second: Option) -> bool:
        """A task's options come before the one that closes it, and a robot closes its tasks in the order planned."""
        if first.clashes(second) & self._in_order:
            return True
        return not second.plan and (first.task == second.task or (not first.plan and first.classes == second.classes))

    def _gap(self, one: int, other: int) -> cp_model.LinearExpr:
        return self._starts[other] - self._starts[one] - self._options[one].duration - SEPARATION

    def _precedes(self, one: int, other: int, hint: bool) -> cp_model.IntVar:
        literal = self._model.new_bool_var("")
        self._model.add(self._gap(one, other) >= 0).only_enforce_if(literal)
        self._model.add_hint(literal, hint)
        return literal

    def _needs(
        self, number: int, needs: Condition, start: State
    ) -> Iterator[tuple[bool, tuple[int, ...], tuple[int, ...]]]:
        """For each literal: whether it holds at the start, who brings it about, and who undoes it."""
        for atom in bits(needs.atoms & self._written):
            value = needs.true >> atom & 1
            sides = (self._writers[atom][side] for side in (value, 1 - value))
            supporters, threats = (tuple(each for each in side if each != number) for side in sides)
            yield start >> atom & 1 == value, supporters, threats

    def _support(self, number: int, is_given: bool, supporters: Sequence[int], threats: Sequence[int]) -> None:
        """The end of the schedule has the number after the last option's."""
        if is_given and not threats:
            return
        choices = []
        known_supporter = max((each for each in supporters if each < number), default=None)
        for supporter in [None, *supporters] if is_given else supporters:
            clauses = self._causal_link(supporter, number, threats)
            if not all(clauses):
                continue  # an empty clause cannot be met
            choice = self._model.new_bool_var("")
            choices.append(choice)
            self._model.add_hint(choice, supporter == known_supporter)
            for clause in clauses:
                self._model.add_bool_or([~choice, *clause])
        self._model.add_bool_or(choices)

    def _causal_link(self, supporter: int | None, user: int, threats: Sequence[int]) -> list[list[cp_model.LiteralT]]:
        """As clauses with no constants. The supporter comes first, and each threat before it or after the user.

        None stands for the start state.
        """
        is_end = user == len(self._options)
        clauses = []
        if supporter is not None and not is_end:
            clauses.append([self._order[supporter, user]])
        for threat in threats:
            demoted = False if supporter is None else self._order[threat, supporter]
            promoted = False if is_end else self._order[user, threat]
            clauses.append([demoted, promoted])
        open_clauses = (clause for clause in clauses if not any(each is True for each in clause))
        return [[each for each in clause if each is not False] for clause in open_clauses]
