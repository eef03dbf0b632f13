"""A scenario's entries, spelt out for one problem: a task for each combination that `where` allows."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from courteous.domains.grounding.relations import MAX_GROUND_SIZE
from courteous.domains.pddl.formulas import read_effect, read_filter
from courteous.domains.pddl.model import Change, Formula, Problem, symbols_read
from courteous.domains.pddl.syntax import Source, fold, words_in
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.schema import Key, TaskEntry
from courteous.system.errors import suggestion

MAX_TASKS = 100_000


class WrittenTask(NamedTuple):
    goal: Source  # read only after grounding, so that a site that is too large is refused at once
    after_text: str | None
    weight: float
    after: tuple[Change, ...]
    keep: int


class SharedTask(NamedTuple):
    task: WrittenTask
    robots: Sequence[str]  # that may take it


class LogRow(NamedTuple):
    task: WrittenTask
    robot: str | None
    time: float | None


class TaskLists:
    """Call `check_filters` last, once it is known what the tasks' own `after` can change."""

    def __init__(self, scenario: Scenario, problem: Problem) -> None:
        self._scenario = scenario
        self._problem = problem
        self._vocabulary = problem.vocabulary
        self._afters: dict[str, tuple[Change, ...]] = {}
        self._filtered_by: list[tuple[Key, str]] = []

    def of(self, robot: str) -> list[WrittenTask]:
        tasks: list[WrittenTask] = []
        for number, entry in enumerate(self._scenario.file.robots[robot].tasks):
            tasks += self._spelt_out(entry, ("robots", robot, "tasks", number), robot, room=MAX_TASKS - len(tasks))
        return tasks

    def shared(self) -> list[SharedTask]:
        tasks: list[SharedTask] = []
        for number, entry in enumerate(self._scenario.file.tasks):
            robots = self._scenario.takers(number, self._problem)
            written = self._spelt_out(entry, ("tasks", number), "the site", room=MAX_TASKS - len(tasks))
            tasks += [SharedTask(task, robots) for task in written]
        return tasks

    def logged(self) -> list[LogRow]:
        scenario = self._scenario
        return [
            LogRow(WrittenTask(row.goal, None, 1.0, (), scenario.file.keep), scenario.robot_in(row), row.time)
            for row in (scenario.log.tasks if scenario.log else ())
            if not self._names_what_is_gone(row.goal)
        ]

    def _spelt_out(self, entry: TaskEntry, key: Key, owner: str, room: int) -> list[WrittenTask]:
        goal_source = self._scenario.quote(entry.goal, *key, "goal")
        after_source = self._scenario.quote(entry.after or "", *key, "after")
        keep = self._scenario.file.keep if entry.keep is None else entry.keep
        tasks = []
        for binding in self._bindings(entry, key, owner, room):
            goal = _filled(goal_source, binding)
            after = _filled(after_source, binding)
            if self._names_what_is_gone(goal, after):
                continue
            changes = self._read_after(after) if entry.after else ()
            tasks.append(WrittenTask(goal, after.text if entry.after else None, entry.weight, changes, keep))
        return tasks

    def _read_after(self, source: Source) -> tuple[Change, ...]:
        if source.text not in self._afters:
            self._afters[source.text] = read_effect(source, self._vocabulary)
        return self._afters[source.text]

    def _names_what_is_gone(self, *sources: Source) -> bool:
        gone = self._vocabulary.gone
        return bool(gone) and not gone.isdisjoint(words_in(*(each.text for each in sources)))

    def check_filters(self, changeable: Collection[str]) -> None:
        for key, name in self._filtered_by:
            if name in changeable or name in self._vocabulary.derived:
                message = f"`where` takes only static facts and equality, and '{name.lstrip('=')}' is not static"
                raise self._scenario.fault(key, message)

    def _bindings(self, entry: TaskEntry, key: Key, owner: str, room: int) -> list[dict[str, str]]:
        ranges = self._ranges(entry, (*key, "each"))
        count = math.prod(map(len, ranges.values()))
        limit = MAX_GROUND_SIZE if entry.where else MAX_TASKS
        if count > limit:
            raise self._scenario.fault(key, f"{owner} has {count:,} tasks or more, past the limit of {limit:,}")
        where = self._where(entry, ranges, (*key, "where"))
        combinations = (dict(zip(ranges, values, strict=True)) for values in product(*ranges.values()))
        bindings = [binding for binding in combinations if not entry.where or self._problem.satisfies(where, binding)]
        if len(bindings) > room:
            raise self._scenario.fault(key, f"{owner} has more tasks than the limit of {MAX_TASKS:,}")
        return bindings

    def _where(self, entry: TaskEntry, variables: Iterable[str], key: Key) -> Formula:
        formula = read_filter(self._scenario.quote(entry.where or "(and)", *key), self._vocabulary, variables)
        self._filtered_by += [(key, name) for name in symbols_read(formula)]
        return formula

    def _ranges(self, entry: TaskEntry, key: Key) -> dict[str, list[str]]:
        vocabulary = self._vocabulary
        ranges = {}
        for variable, values in entry.each.items():
            if not variable.startswith("?"):
                raise self._scenario.fault(key, f"expected a variable such as \"?{variable}\", found '{variable}'")
            if isinstance(values, str):
                kind = fold(values)
                if kind not in vocabulary.types:
                    raise self._scenario.fault(
                        key, f"the domain has no type '{values}'{suggestion(kind, vocabulary.types)}"
                    )
                values = vocabulary.members(frozenset([kind]))
            values = [name for name in values if fold(name) not in vocabulary.gone]
            for name in map(fold, values):
                if name not in vocabulary.objects:
                    hint = suggestion(name, vocabulary.objects)
                    raise self._scenario.fault(key, f"{self._problem.origin} has no object '{name}'{hint}")
            ranges[fold(variable)] = list(map(fold, values))
        return ranges


def _filled(source: Source, binding: Mapping[str, str]) -> Source:
    text = re.sub(r"\?[^\s()?;]+", lambda found: binding.get(fold(found[0]), found[0]), source.text)
    return Source(source.name, text, source.line)
