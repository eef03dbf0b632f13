"""Focused sampling: a greedy search over errands, each round adding the one that lowers the total most."""

from collections.abc import Collection, Sequence

from courteous.domains.ground.states import Condition, Goal, bits, union
from courteous.planners.budget import Effort
from courteous.planners.choice.candidates import Candidate, Pool, total
from courteous.planners.choice.errands import Errands, Lead
from courteous.planners.settings import SamplingSettings
from courteous.system.kernels import Floats

_CASES = 8  # ways to meet the goal that are tried
_FOLLOW_UPS = 12  # errands in a round that are planned to follow the task
_KEPT = 3  # of a round's leads, as candidates
_SHORTLIST = 5  # things that stay in play after a round


class FocusedSampler:
    def __init__(self, errands: Errands, settings: SamplingSettings) -> None:
        self._errands, self._settings, self._subjects = errands, settings, errands.subjects

    def __call__(self, pool: Pool) -> None:
        self._try_cases(pool)
        current = pool.ranked()[0]
        touched = self._subjects.of(union(action.writes for action in current.plan))
        served: set[str] = set()
        in_play: Collection[str] = {*self._subjects.about, ""}
        for number in range(1, self._settings.candidates + 1):
            if len(served) >= self._settings.errands:
                in_play = {name for name in in_play if name in touched or name in served}
            leads = self._leads(pool, current, in_play)
            states = [pool.layout.finish(pool.task, lead.end) for lead in leads]
            scored = list(zip(leads, pool.forecast.screen(states, share=1 / number**2), strict=False))
            scored.sort(key=lambda each: (total(each[0].cost, each[1]), each[0].cost))
            [now] = pool.forecast.rough([current.state])
            useful = [lead for lead, outlook in scored if outlook < now or lead.cost < current.cost]
            room = min(_KEPT, self._settings.candidates - len(pool))
            found = {self._errands.follow(pool, current, lead): lead for lead in useful[: max(0, room)]}
            best = pool.ranked()[0]
            pool.budget.note(f"errands, round {number}", f"{len(scored)} ends scored; the best costs {best.cost:.10g}")
            if best not in found or best is current:
                return
            served |= {found[best].subject} - touched
            current, in_play = best, list(dict.fromkeys(lead.subject for lead in useful))[:_SHORTLIST]

    def _try_cases(self, pool: Pool) -> None:
        goal, budget = pool.task.goal, pool.budget.part()
        if len(goal.cases) > 1:
            cases = sorted(goal.cases, key=lambda case: case.unmet(pool.start).bit_count())
            for case in cases[: min(_CASES, self._settings.candidates - 1)]:
                own = Goal((case,), goal.axioms)
                pool.add(pool.solver.solve(pool.start, own, Effort.RANK, budget), own, Condition())
            pool.budget.work += budget.work
            pool.budget.note("other ways to the goal", f"{len(pool) - 1} found")

    def _leads(self, pool: Pool, current: Candidate, in_play: Collection[str]) -> list[Lead]:
        """The most promising first, since there may not be work enough to score them all."""
        [outlook], errands = pool.forecast.rough([current.state]), self._errands
        # An errand cannot save more than there is to pay, unless it averts a failure.
        ceiling = pool.ceiling if outlook.risk else min(pool.ceiling, current.cost + current.delay + outlook.later)
        wants = pool.forecast.wants(current.state, 2 * self._subjects.everything.bit_length())
        things = [name for name in self._subjects.whereabouts if name in in_play]
        leads = [lead for lead in errands.woven(pool, current, things, ceiling) if lead.end != current.end]
        if self._settings.errands:
            made, unmade = union(lead.end for lead in leads), union(~lead.end for lead in leads)
            left = (
                e for e in errands.wanted(current.end, wants) if not e.literals.true & made | e.literals.false & unmade
            )
            more = errands.appended(pool, current, (each for each in left if each.subject in in_play), _FOLLOW_UPS)
            leads += [lead for lead in more if lead.cost <= ceiling]
        else:
            leads = [lead for lead in leads if self._only_moves(pool, current, lead)]
        return _by_promise(leads, current, wants)[: self._settings.edits]

    def _only_moves(self, pool: Pool, current: Candidate, lead: Lead) -> bool:
        own = self._subjects.about[lead.subject] & ~self._subjects.whereabouts[lead.subject]
        return not (lead.end ^ current.end) & own & ~pool.layout.reset


def _by_promise(leads: Sequence[Lead], current: Candidate, wants: Floats) -> list[Lead]:
    def promise(lead: Lead) -> float:
        return sum([wants.item(2 * atom + (lead.end >> atom & 1)) for atom in bits(lead.end ^ current.end)]) - lead.cost

    return sorted(leads, key=promise, reverse=True)
