"""The keys of a scenario file, and errors that point to the line at fault."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, ValidationError

from courteous.domains.pddl.syntax import Source, fold
from courteous.system.errors import InputError, suggestion

Key = Sequence[str | int]
"""The way to a value, such as `("robots", "cook", "tasks", 0, "goal")`."""

_LOOKALIKES = ("Zs", "Cf", "Pi", "Pf")  # spaces, invisible marks and curly quotes
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_OneOrMore = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class TaskEntry(_Table):
    goal: str
    each: dict[str, str | list[str]] = {}
    where: str | None = None
    weight: _Positive = 1.0
    after: str | None = None
    keep: NonNegativeInt | None = None


class SharedTaskEntry(TaskEntry):
    robots: _OneOrMore = []  # names of robots or of types; by default, all


class RobotEntry(_Table):
    given: str | None = None
    weight: _Positive = 1.0
    tasks: list[TaskEntry] = []


class ScenarioFile(_Table):
    domain: str
    problem: Annotated[_OneOrMore, Field(min_length=1)]
    validation_problem: _OneOrMore = []
    test_problem: _OneOrMore = []
    placement: str | None = None
    reset: _OneOrMore = []
    every_goal: str | None = None
    actors: Literal["own", "all"] = "own"
    failure_cost: _Positive | None = None
    keep: NonNegativeInt = 1
    errands_on: str | None = None
    durations: dict[str, _Positive] = {}
    log: str | None = None
    tasks: list[SharedTaskEntry] = []
    robots: Annotated[dict[str, RobotEntry], Field(min_length=1)]


def read_scenario_file(source: Source, replaced: Mapping[str, object] = {}) -> ScenarioFile:
    """The file's content, with robots under their lower-case names, and with the values of some keys `replaced`."""
    try:
        content = ScenarioFile.model_validate({**tomllib.loads(source.text), **replaced})
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"line (\d+)", str(error))
        line = int(found[1]) if found else source.text.count("\n") + 1
        hint = "; write paths with / or in 'single quotes'" if re.search("Unescaped|hex", str(error)) else ""
        text = "".join(source.text.split("\n")[line - 1 : line])
        if odd := next((c for c in text if not c.isascii() and unicodedata.category(c) in _LOOKALIKES), None):
            name = unicodedata.name(odd).lower().replace("no-break", "non-breaking")
            hint = f"; the line has a {name} (U+{ord(odd):04X}), and TOML takes only plain spaces and quotes"
        raise InputError(f"{source.name}:{line}: this is not valid TOML: {error}{hint}") from None
    except RecursionError:
        raise InputError(f"{source.name}: values are nested too deeply") from None
    except ValidationError as error:
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = first["loc"]
        if first["type"] == "extra_forbidden":
            tables: dict[int, type[BaseModel]] = {1: ScenarioFile, 3: RobotEntry}  # by the depth of their keys
            table = SharedTaskEntry if key[0] == "tasks" else tables.get(len(key), TaskEntry)
            message = f"unknown key '{key[-1]}'{suggestion(str(key[-1]), table.model_fields)}"
            if key[-1] == "robots" and table is TaskEntry:
                message = "the key 'robots' belongs to a shared task, which stands under [[tasks]]"
            elif key[-1] in ScenarioFile.model_fields:
                message = f"the key '{key[-1]}' belongs at the top of the file, above every [table]"
        elif first["type"] == "missing":
            message = f"the key '{key[-1]}' is missing"
        else:
            message = f"{'.'.join(map(str, key))} = {str(first['input'])[:60]}: {first['msg'].lower()}"
        raise fault_at(source, key, message) from None
    robots: dict[str, RobotEntry] = {}
    for name, entry in content.robots.items():
        if not re.fullmatch(r"\w[\w.-]*", fold(name)):
            raise fault_at(source, ("robots", name), f"'{name}' cannot be the name of a robot")
        if robots.setdefault(fold(name), entry) is not entry:
            raise fault_at(source, ("robots", name), f"the robot '{name}' is listed twice")
    return content.model_copy(update={"robots": robots})


def line_of(source: Source, key: Key) -> int:
    """The line of a value. The TOML reader keeps none, so this looks for each part of the key in turn."""
    text = re.sub(r"(?m)^[ \t]*#.*", "", fold(source.text))
    position = 0
    previous = ""
    for part in key:
        name, skips = (previous, part) if isinstance(part, int) else (re.escape(fold(part)), 0)
        dot = "" if previous and not (isinstance(part, int) and key[0] == "tasks") else "."  # `tasks`, not a robot's
        matches = re.compile(rf"""(?<![\w{dot}-]){name}["']?[ \t]*[=.\]]""").finditer(text, position)
        starts = [match.start() for match, _ in zip(matches, range(skips + 1), strict=False)]
        position = starts[-1] if starts else position
        previous = name
    return text.count("\n", 0, position) + 1


def fault_at(source: Source, key: Key, message: str) -> InputError:
    return InputError(f"{source.name}:{line_of(source, key)}: {message}")
