"""A scenario: a domain, its layouts, and what each robot may be asked to do."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from courteous.domains.pddl.formulas import NUMBER
from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source, fold, parse, show, words_in
from courteous.domains.scenarios.logs import Log, LoggedTask, read_log
from courteous.domains.scenarios.schema import Key, ScenarioFile, TaskEntry, fault_at, line_of, read_scenario_file
from courteous.domains.worlds import SEEDS, WORLDS, layout_text
from courteous.system.documents import digest
from courteous.system.errors import InputError, suggestion

Split = Literal["training", "validation", "test"]

_read_problem = lru_cache(1)(read_problem)  # the first layout is asked for again for the default failure_cost


class _Generated(Mapping[str, Source]):
    """A bundled world's layouts, each made when it is asked for."""

    def __init__(self, world: str) -> None:
        self._world = world

    def __getitem__(self, name: str) -> Source:
        return Source(f"{self._world}/{name}", layout_text(self._world, name))

    def __iter__(self) -> Iterator[str]:
        return iter(SEEDS)

    def __len__(self) -> int:
        return len(SEEDS)


@dataclass(frozen=True, eq=False)
class Scenario:
    """It holds the text of its files, so it can be sent to a machine that does not have them."""

    source: Source
    file: ScenarioFile
    domain: Source
    problems: Mapping[str, Source]  # by name, as the scenario spells it
    shipped_estimators: Path | None = None
    log: Log | None = None

    @classmethod
    def load(
        cls, name: "Scenario | str | Path", domain: Source | None = None, layouts: Mapping[str, Source] | None = None
    ) -> "Scenario":
        """The scenario in a file or, for the name of a bundled world, its own.

        `domain` and `layouts` take the place of those that the file names.
        """
        if isinstance(name, Scenario):
            return name
        if not isinstance(name, str | os.PathLike):
            raise InputError(f"a scenario is a path, a bundled world's name or a Scenario, not {type(name).__name__}")
        bundled = WORLDS.get(name) if isinstance(name, str) else None
        path = bundled / "scenario.toml" if bundled else Path(name)
        if path.is_dir():
            path /= "scenario.toml"
        if not path.exists():
            raise InputError(f"{path}: there is no such scenario{suggestion(str(name), WORLDS)}")
        source = Source.read(path)
        replaced: dict[str, object] = {"domain": domain.name} if domain else {}
        if layouts:
            replaced |= {"problem": list(layouts), "validation_problem": [], "test_problem": []}
        file = read_scenario_file(source, replaced)

        def read(key: str, name: str) -> Source:
            found = path.parent / name.replace("\\", "/")
            if not found.is_file():
                hint = suggestion(name, (each.name for each in path.parent.iterdir()))
                raise fault_at(source, [key], f"there is no file '{name}' in {path.parent}{hint}")
            return Source.read(found)

        if bundled:
            shipped = None if domain else bundled / "estimators"
            return cls(
                source, file, domain or read("domain", file.domain), layouts or _Generated(bundled.name), shipped
            )
        domain = domain or read("domain", file.domain)
        keys = ("problem", "validation_problem", "test_problem")
        problems = layouts or {name: read(key, name) for key in keys for name in getattr(file, key)}
        return cls(source, file, domain, problems, log=read_log(read("log", file.log)) if file.log else None)

    @cached_property
    def words(self) -> frozenset[str]:
        """Its robots, and every name in its PDDL or among the values of its variables. Comments play no part."""
        file = self.file
        texts = [*file.robots, file.every_goal, file.errands_on]
        entries: list[TaskEntry] = list(file.tasks)
        for robot in file.robots.values():
            texts.append(robot.given)
            entries += robot.tasks
        for entry in entries:
            texts += [entry.goal, entry.after, entry.where]
            for values in entry.each.values():
                texts += [values] if isinstance(values, str) else values
        if self.log:
            texts += {row.goal.text for row in self.log.tasks}
        return words_in(*texts)

    def layout_names(self, split: Split) -> list[str]:
        listed = {"validation": self.file.validation_problem, "test": self.file.test_problem}
        return listed.get(split) or self.file.problem

    def problem(self, name: str) -> Problem:
        if name not in self.problems:
            raise InputError(f"{self.source.name} has no layout '{name}'{suggestion(name, self.problems)}")
        return _read_problem(self.domain, self.problems[name])

    def lookalikes(self, problem: Problem) -> Iterator[Problem]:
        """The layouts whose text has all of a problem's objects and numbers, which is quick to tell."""
        wanted = {*problem.vocabulary.objects, *problem.numbers.values()} - set(_plain(self.domain.text).split())
        for name in sorted(self.problems, key=lambda name: Path(name).name != Path(problem.origin).name):
            words = set(_plain(self.problems[name].text).split())
            if wanted <= {*words, *(float(word) for word in words if NUMBER.fullmatch(word))}:
                yield self.problem(name)

    def quote(self, text: str, *key: str | int) -> Source:
        """The PDDL under a key, with its line."""
        return Source(self.source.name, text, line_of(self.source, key))

    def fault(self, key: Key, message: str) -> InputError:
        return fault_at(self.source, key, message)

    def robot(self, name: str) -> str:
        """A robot's own name, from one that a user typed."""
        if fold(name) not in self.file.robots:
            known = self.file.robots
            hint = suggestion(fold(name), known) or f"; its robots are {', '.join(known)}"
            raise InputError(f"{self.source.name} has no robot '{name}'{hint}")
        return fold(name)

    def robot_in(self, row: LoggedTask) -> str | None:
        try:
            return self.robot(row.robot) if row.robot else None
        except InputError as error:
            raise InputError(f"{row.where}: {error}") from None

    def takers(self, number: int, problem: Problem) -> list[str]:
        """The robots that may take the shared task of this number."""
        robots = self.file.robots
        chosen: set[str] = set()
        for name in map(fold, self.file.tasks[number].robots):
            members = problem.vocabulary.members(frozenset([name])) if name not in robots else [name]
            if not robots.keys() & members:
                hint = suggestion(name, [*robots, *problem.vocabulary.types])
                raise self.fault(("tasks", number, "robots"), f"'{name}' is no robot here, and no type of one{hint}")
            chosen.update(members)
        return [robot for robot in robots if robot in chosen or not chosen]

    def entries(self, robot: str) -> list[TaskEntry]:
        """Its own, and the shared ones that it may take."""
        shared = zip(self.file.tasks, self._takers, strict=True)
        return [*self.file.robots[robot].tasks, *(entry for entry, robots in shared if robot in robots)]

    @cached_property
    def _takers(self) -> list[list[str]]:
        return [self.takers(number, self.problem(self.file.problem[0])) for number in range(len(self.file.tasks))]

    @cached_property
    def busy_robots(self) -> tuple[str, ...]:
        """Those that have tasks, in a list or in the log."""
        logged = set(map(self.robot_in, self.log.tasks)) if self.log else set()
        return tuple(robot for robot in self.file.robots if self.entries(robot) or logged & {robot, None})

    def team(self, names: Iterable[str] = ()) -> tuple[str, ...]:
        """The named robots in the scenario's order; by default, all that have tasks."""
        chosen = {self.robot(name) for name in names}
        if idle := sorted(chosen.difference(self.busy_robots)):
            raise InputError(f"{self.source.name} gives {idle[0]} no tasks")
        team = tuple(robot for robot in self.busy_robots if robot in chosen or not chosen)
        if not team:
            raise InputError(f"{self.source.name} gives no robot a task")
        return team

    def fingerprint(self, robot: str) -> dict[str, str]:
        """What a robot's future cost means, part by part. Layouts, colleagues, weights and spelling play no part."""
        return {
            "domain": digest(show(parse(self.domain))),
            "robot": robot,
            "tasks": _digest_of(entry.model_copy(update={"weight": 1.0}) for entry in self.entries(robot)),
            "given": digest(_plain(self.file.robots[robot].given)),
            "every_goal": digest(_plain(self.file.every_goal)),
            "reset": digest(sorted(map(fold, self.file.reset))),
            "actors": self.file.actors,
        }

    def differences(self, stored: Mapping[str, str], robot: str) -> list[str]:
        """The parts in which a stored fingerprint differs. Earlier releases wrote the weights into `tasks`."""
        present = self.fingerprint(robot)
        if stored.get("tasks") == _digest_of(self.entries(robot)):
            present["tasks"] = stored["tasks"]
        return [key for key, value in present.items() if stored.get(key) != value]

    def frequencies(self, robot: str) -> str:
        """A fingerprint of a robot's tasks with all that says how often they come."""
        weighted = _digest_of(self.entries(robot))
        weight = self.file.robots[robot].weight
        return digest([weighted, weight, self.log and self.log.identity]) if self.log or weight != 1 else weighted

    @cached_property
    def identity(self) -> str:
        """A fingerprint of the whole scenario with its files."""
        texts = [self.domain.text, *(source.text for source in self.problems.values())]
        content = self.file.model_dump(exclude_defaults=True, exclude={"keep"})
        if self.file.keep and "keep" in self.file.model_fields_set:  # as stored runs and datasets have it
            content["keep"] = self.file.keep
        if self.log:
            content["log"] = self.log.identity
        return digest([content, *map(_plain, texts)])


def _digest_of(entries: Iterable[TaskEntry]) -> str:
    tasks = [
        [_plain(task.goal), _plain(task.after), task.weight, fold(str(sorted(task.each.items())))]
        + ([_plain(task.where)] if task.where else [])
        for task in entries
    ]
    return digest(sorted(tasks))


def _plain(pddl: str | None) -> str:
    lines = (line.partition(";")[0] for line in fold(pddl or "").split("\n"))
    return " ".join(" ".join(lines).replace("(", " ( ").replace(")", " ) ").split())
