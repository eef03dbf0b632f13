"""Tasks as users write them for a schedule: `ROBOT=GOAL`, or a goal alone for any robot."""

import re
from collections.abc import Iterator, Mapping, Sequence

from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.system.errors import InputError

Job = Mapping[str, Task]
"""One goal, as the task of each robot that may take it."""


def read_job(source: Source, layout: Layout, robots: Sequence[str]) -> Job:
    """`robots` may take it if it names none."""
    head, goal = re.split(r"(?=\()|\Z", source.text, maxsplit=1)
    name, equals, rest = (part.strip() for part in head.partition("="))
    if rest or not goal or bool(name) != bool(equals):
        raise InputError(f"{source.name}:{source.line}: expected ROBOT=GOAL or GOAL, found '{source.text}'")
    try:
        takers = [layout.scenario.robot(name)] if name else robots
    except InputError as error:
        raise InputError(f"{source.name}:{source.line}: {error}") from None
    return {robot: layout.tasks.for_goal(robot, Source(source.name, goal, source.line)) for robot in takers}


def split_jobs(file: Source) -> Iterator[Source]:
    """One a line, or more lines while a parenthesis is open. A comment starts with `;`, or as a line with `#`."""
    text = ""
    first = 0
    for number, line in enumerate(file.text.split("\n"), 1):
        first = first if text else number
        text = f"{text}\n{re.sub(r';.*|^ *#.*', '', line)}".lstrip()
        if text and text.count("(") <= text.count(")"):
            yield Source(file.name, text.rstrip(), first)
            text = ""
    if text:
        yield Source(file.name, text.rstrip(), first)
