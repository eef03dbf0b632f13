"""Tasks as users write them: `ROBOT=GOAL`, or a goal alone for any robot."""

import re
from collections.abc import Iterator, Mapping, Sequence

from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.logs import LoggedTask, is_log, read_log
from courteous.domains.scenarios.tasks import Task
from courteous.system.errors import InputError

Job = Mapping[str, Task]
"""One goal, as the task of each robot that may take it."""


def read_job(source: Source, layout: Layout, robots: Sequence[str] | None = None) -> Job:
    """If it names no robot, `robots` may take it. By default, those are the ones that list it, or else all."""
    head, text = re.split(r"(?=\()|\Z", source.text, maxsplit=1)
    name, equals, rest = (part.strip() for part in head.partition("="))
    if rest or not text or bool(name) != bool(equals):
        raise InputError(f"{source.name}:{source.line}: expected ROBOT=GOAL or GOAL, found '{source.text}'")
    try:
        takers = [layout.scenario.robot(name)] if name else robots
    except InputError as error:
        raise InputError(f"{source.name}:{source.line}: {error}") from None
    goal = Source(source.name, text, source.line)
    if takers is None:
        return layout.tasks.for_anyone(goal)
    return {robot: layout.tasks.for_goal(robot, goal) for robot in takers}


def read_jobs(file: Source, layout: Layout) -> list[Job]:
    """From a list of tasks, or from a log. They are in the order in which they come."""
    if not is_log(file):
        return [read_job(source, layout) for source in split_jobs(file)]
    return [logged_job(row, layout) for row in read_log(file).by_time]


def logged_job(row: LoggedTask, layout: Layout) -> Job:
    robot = layout.scenario.robot_in(row)
    return {robot: layout.tasks.for_goal(robot, row.goal)} if robot else layout.tasks.for_anyone(row.goal)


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
