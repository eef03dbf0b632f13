"""The order of given options that ends first, by CP-SAT.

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
from courteous.planners.scheduling.operators import Schedule, fuse, in_rounds
from courteous.planners.scheduling.options import SEPARATION, Option
from courteous.planners.scheduling.timetable import Timetable
from courteous.planners.termination import Termination


class Ordered(NamedTuple):
    schedule: Schedule
    bound: int  # no order of its options ends sooner
    is_proven: bool  # that its order is the best


def ordered(
    options: Sequence[Option], start: State, end: Condition, termination: Termination, budget: Budget
) -> Ordered:
    """`options` come in an order in which they run from `start` and leave `end` true, which stands if none is better.

    Under `any`, options run as under `continue` but for the separations, which the bound and the proof leave out.
    """
    bound = busiest(options)
    if len(options) > ORDERING.model_options:
        schedule = fuse(_by_windows(options, start, budget), termination)
        return Ordered(schedule, bound, schedule.makespan <= bound)

    is_fused = termination is Termination.ALL
    best = fuse(options, Termination.ALL if is_fused else Termination.CONTINUE)
    if best.makespan > bound and budget.seconds:
        began = {member.option: operator.start for operator in best.operators for member in operator.members}
        spans = [_Span(release=0, start=began[number], tail=0) for number in range(len(options))]
        options, starts, least = _Model(options, spans, start, end, is_fused).solved(ORDERING.model_work, budget)
        best = in_rounds(options, starts) if is_fused else fuse(options, Termination.CONTINUE)
        bound = max(bound, least)
    schedule = fuse(best.options, termination) if termination is Termination.ANY else best
    return Ordered(schedule, bound, best.makespan <= bound)


class _Span(NamedTuple):
    """Of one option in a model."""

    release: int  # the earliest that the options before the model let it start
    start: int  # in the order that is known
    tail: int  # how long the options after the model take once it has ended


def _by_windows(options: Sequence[Option], state: State, budget: Budget) -> list[Option]:
    """Each window overlaps the last by half, and leaves the state that it left before."""
    options = [slot.option for slot in sorted(Timetable().slots_for(options), key=lambda slot: slot.start)]
    step = ORDERING.window_options // 2
    done = Timetable()
    for first in range(0, len(options) - step, step):
        if not budget.seconds:
            break
        window = options[first : first + ORDERING.window_options]
        spans = _spans(window, done, options[first + ORDERING.window_options :])
        end = Condition.of(_after(window, state), union(option.writes for option in window))
        reordered, _, _ = _Model(window, spans, state, end, is_fused=False).solved(ORDERING.window_work, budget)
        options[first : first + ORDERING.window_options] = reordered

        state = _after(reordered[:step], state)
        done, _ = done.add(reordered[:step], joins=False)
    return options


def _spans(window: Sequence[Option], before: Timetable, after: Sequence[Option]) -> list[_Span]:
    backwards, _ = Timetable().add(after[::-1], joins=False)
    spans = []
    for option, slot in zip(window, before.slots_for(window), strict=True):
        [earliest] = before.slots_for([option])
        [from_the_end] = backwards.slots_for([option])
        spans.append(_Span(release=earliest.start, start=slot.start, tail=from_the_end.start))
    return spans


def _after(options: Sequence[Option], state: State) -> State:
    return reduce(lambda before, option: before & ~option.delete | option.add, options, state)


def _cliques(options: Sequence[Option]) -> set[tuple[int, ...]]:
    """Sets of options that run one at a time: those of a robot, and those that write one atom."""
    users: defaultdict[object, list[int]] = defaultdict(list)
    for number, option in enumerate(options):
        for resource in (*option.classes, *bits(option.writes)):
            users[resource].append(number)
    return set(map(tuple, users.values()))


def busiest(options: Sequence[Option]) -> int:
    """A lower bound on their makespan: the working time of the busiest robot or atom."""
    return max(sum(options[number].duration + SEPARATION for number in each) for each in _cliques(options)) - SEPARATION


def _writers(options: Sequence[Option]) -> dict[int, tuple[list[int], list[int]]]:
    """For each atom that is written: the options that delete it, and those that add it."""
    writers: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for number, option in enumerate(options):
        for atom in bits(option.writes):
            writers[atom][option.add >> atom & 1].append(number)
    return writers


class _Model:
    def __init__(
        self, options: Sequence[Option], spans: Sequence[_Span], start: State, end: Condition, is_fused: bool
    ) -> None:
        self._model = cp_model.CpModel()
        self._options = options
        self._spans = spans
        self._starts: list[cp_model.IntVar] = []
        self._order: dict[tuple[int, int], cp_model.LiteralT] = {}
        self._writers = _writers(options)

        makespan = self._add_intervals()
        for one, other in combinations(range(len(options)), 2):
            self._relate(one, other, is_fused)
        for number, needs in enumerate([*(option.initiation for option in options), end]):
            for need in dict.fromkeys(self._needs(number, needs, start)):
                self._support(number, *need)
        self._model.minimize(makespan)

    def solved(self, work: float, budget: Budget) -> tuple[list[Option], list[int], int]:
        """The options by their starts, those starts, and a lower bound."""
        solver = cp_model.CpSolver()
        starts = [span.start for span in self._spans]
        bound = 0
        settings = solver.parameters
        settings.max_deterministic_time = work
        settings.max_time_in_seconds = budget.seconds
        settings.num_workers = 1
        settings.catch_sigint_signal = False
        # On models this small, preparing the search takes longer than the search.
        settings.linearization_level = settings.symmetry_level = settings.cp_model_probing_level = 0
        settings.cp_model_presolve = False
        if solver.solve(self._model) in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            starts = list(map(solver.value, self._starts))
            bound = round(solver.best_objective_bound)
        order = sorted(range(len(starts)), key=starts.__getitem__)
        return [self._options[number] for number in order], sorted(starts), bound

    def _add_intervals(self) -> cp_model.IntVar:
        """With the known order as a hint. Returns the makespan."""
        model = self._model
        pairs = list(zip(self._options, self._spans, strict=True))
        known = max(span.start + option.duration + span.tail for option, span in pairs)
        makespan = model.new_int_var(0, known, "")
        model.add_hint(makespan, known)

        intervals = []
        for option, span in pairs:
            start = model.new_int_var(span.release, known - option.duration - span.tail, "")
            self._starts.append(start)
            model.add_hint(start, span.start)
            model.add(makespan >= start + option.duration + span.tail)
            intervals.append(model.new_fixed_size_interval_var(start, option.duration + SEPARATION, ""))
        for clique in sorted(_cliques(self._options)):
            model.add_no_overlap([intervals[number] for number in clique])
        return makespan

    def _relate(self, one: int, other: int, is_fused: bool) -> None:
        """A task's options come before the one that closes it, and a robot closes its tasks in the order planned."""
        first = self._options[one]
        second = self._options[other]
        if not first.excludes(second):
            if is_fused:  # they start together, or one ends before the other
                lead = self._spans[other].start - self._spans[one].start
                apart = [self._precedes(one, other, lead > 0), self._precedes(other, one, lead < 0)]
                self._model.add(self._starts[one] == self._starts[other]).only_enforce_if([~each for each in apart])
        elif not second.plan and (first.task == second.task or (not first.plan and first.classes == second.classes)):
            self._order[one, other] = True
            self._order[other, one] = False
            self._model.add(self._gap(one, other) >= 0)
        else:
            is_first = self._precedes(one, other, True)
            self._order[one, other] = is_first
            self._order[other, one] = ~is_first
            self._model.add(self._gap(other, one) >= 0).only_enforce_if(~is_first)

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
        for atom in (atom for atom in bits(needs.atoms) if atom in self._writers):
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
