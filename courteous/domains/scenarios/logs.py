"""A site's log: a CSV file with a row for each task that was asked for."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from courteous.domains.pddl.syntax import Source, fold
from courteous.domains.scenarios.times import EPOCH, seconds, unreadable
from courteous.system.documents import digest
from courteous.system.errors import InputError, suggestion

_COLUMNS = ("goal", "time", "robot", "deadline", "priority")
_DELIMITERS = ",;\t|"
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_SERIAL_DAYS = range(36_526, 54_789)  # the years 2000 to 2049
_YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)\2\d\d(\d\d)?\b")


class LoggedTask(NamedTuple):
    goal: Source
    time: float | None = None  # in seconds, as `times` has them
    robot: str | None = None
    deadline: float | None = None
    priority: int = 0

    @property
    def where(self) -> str:
        return f"{self.goal.name}:{self.goal.line}"


class Log(NamedTuple):
    tasks: tuple[LoggedTask, ...]  # in the order of the file
    is_dated: bool = False  # its times are dates, and not plain numbers
    is_zoned: bool = False  # they name a time zone

    @property
    def identity(self) -> str:
        return digest([(task.goal.text, *task[1:]) for task in self.tasks])

    @property
    def by_time(self) -> list[LoggedTask]:
        """Those with no time come first."""
        return sorted(self.tasks, key=lambda task: -math.inf if task.time is None else task.time)

    def now(self) -> float | None:
        """By the clock that its dates were written in. Plain numbers have none."""
        return seconds(datetime.now(UTC if self.is_zoned else None)) if self.is_dated else None


class _Row(NamedTuple):
    line: int
    cells: Mapping[str, str]  # by column, without the empty ones


def is_log(source: Source) -> bool:
    """Whether it has a heading with the column `goal`."""
    return _heading(source) is not None


def read_log(source: Source) -> Log:
    """Titles above the heading, empty rows and columns of other names are passed over."""
    heading = _heading(source)
    if heading is None:
        raise InputError(f"{source.name}:1: a log needs a heading with the column `goal`")
    heading_line, delimiter = heading
    rows = list(_rows(source, heading_line, delimiter))
    if not rows:
        raise InputError(f"{source.name}:{heading_line}: the log has a heading and no tasks")

    cells = _Cells(rows, has_decimal_commas=delimiter == ";")
    tasks = []
    for row in rows:
        try:
            tasks.append(cells.task(row, source.name))
        except InputError as error:
            raise InputError(f"{source.name}:{row.line}: {error}") from None
    if cells.kind == "a number":
        _refuse_serial_dates(tasks)
    return Log(tuple(tasks), is_dated=cells.kind not in (None, "a number"), is_zoned=cells.kind == "a date with a zone")


def _refuse_serial_dates(tasks: Sequence[LoggedTask]) -> None:
    """A spreadsheet may save a date as its count of days, which would be taken for seconds."""
    times = [task.time for task in tasks if task.time is not None]
    if not times:
        return
    are_in_range = _SERIAL_DAYS.start <= min(times) and max(times) <= _SERIAL_DAYS.stop
    are_within_a_year = max(times) - min(times) <= 366
    if not (are_in_range and are_within_a_year):
        return
    for task in tasks:
        if task.time is not None and round(task.time, 3) != task.time:
            raise InputError(
                f"{task.where}: the time {task.time} looks like a spreadsheet's count of days; format the column as "
                "dates or, if it is in seconds, round it to thousandths"
            )


def _heading(source: Source) -> tuple[int, str] | None:
    """Its line, and its delimiter."""
    for number, line in enumerate(source.text.split("\n"), 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            if "goal" in (_column(cell) for cell in line.split(delimiter)):
                return number, delimiter
    return None


def _column(cell: str) -> str:
    return fold(cell).strip().strip("\"'").strip()


def _rows(source: Source, heading_line: int, delimiter: str) -> Iterator[_Row]:
    text = "\n".join(source.text.split("\n")[heading_line - 1 :])
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = heading_line
    try:
        columns = list(map(_column, next(reader)))
        _check_columns(columns)
        line = heading_line + reader.line_num
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells[len(columns) :]):
                raise InputError(f"the row has more cells than the heading; quote a cell that holds '{delimiter}'")
            if any(cells) and list(map(_column, cells)) != columns:
                yield _Row(line, {column: cell for column, cell in zip(columns, cells, strict=False) if cell})
            line = heading_line + reader.line_num
    except (InputError, csv.Error) as error:
        raise InputError(f"{source.name}:{line}: {error}") from None


def _check_columns(columns: Sequence[str]) -> None:
    """To pass over a misspelt column would lose its data in silence."""
    missing = [column for column in _COLUMNS if column not in columns]
    for column in columns:
        if column in _COLUMNS and columns.count(column) > 1:
            raise InputError(f"there are two columns '{column}'")
        hint = suggestion(column, missing, likeness=0.8) if column not in _COLUMNS else ""
        if hint:
            raise InputError(f"a log has no column '{column}'{hint}")


class _Cells:
    """Reads the cells of one file, which must all write their times in one way."""

    def __init__(self, rows: Sequence[_Row], has_decimal_commas: bool) -> None:
        self._decimal_mark = "," if has_decimal_commas else "."
        self._is_day_first = _is_day_first([row.cells.get(key, "") for row in rows for key in ("time", "deadline")])
        self.kind: str | None = None
        """Of the times so far."""

    def task(self, row: _Row, file: str) -> LoggedTask:
        cells = row.cells
        if "goal" not in cells:
            raise InputError("the row has no goal")
        time = self._time(cells["time"]) if "time" in cells else None
        deadline = self._time(cells["deadline"]) if "deadline" in cells else None
        if time is not None and deadline is not None and deadline < time:
            raise InputError(f"the deadline {cells['deadline']} is before the time {cells['time']}")
        priority = self._number(cells.get("priority", "0"))
        if priority is None or not priority.is_integer():
            raise InputError(f"the priority '{cells['priority']}' is not a whole number")
        return LoggedTask(Source(file, cells["goal"], row.line), time, cells.get("robot"), deadline, int(priority))

    def _number(self, text: str) -> float | None:
        if not _NUMBER.fullmatch(text):
            return None
        if _THOUSANDS.fullmatch(text) and self._decimal_mark not in text:
            raise InputError(f"'{text}' may be a decimal or have thousands; write it without the separator, or add a 0")
        return float(text.replace(",", "."))

    def _time(self, text: str) -> float:
        number = self._number(text)
        time = self._date(text) if number is None else number
        kind = "a number"
        if isinstance(time, datetime):
            kind = "a date with a zone" if time.tzinfo else "a date"
        if self.kind not in (None, kind):
            raise InputError(f"'{text}' is {kind}, and the times before it are each {self.kind}")
        self.kind = kind
        return seconds(time)

    def _date(self, text: str) -> datetime:
        from dateutil import parser

        is_year_last = bool(_YEAR_LAST.match(text))
        if is_year_last and self._is_day_first is None:
            raise InputError(f"'{text}' may have the day or the month first; write dates as 2026-11-16 07:30:00")
        try:
            if not re.search(r"\d:\d\d|\d{4}", text):
                raise ValueError  # the parser would make a date of a word such as "may"
            date: datetime = parser.parse(text, default=EPOCH, dayfirst=is_year_last and bool(self._is_day_first))
        except (ValueError, OverflowError):
            raise unreadable(text) from None
        return date


def _is_day_first(times: Sequence[str]) -> bool | None:
    """For dates that a spreadsheet has rewritten with the year last. It is None if they do not tell."""
    dates = [found for found in map(_YEAR_LAST.match, times) if found]
    is_day_first = any(date[2] == "." or int(date[1]) > 12 for date in dates)
    is_month_first = any(int(date[3]) > 12 for date in dates)
    return is_day_first if is_day_first != is_month_first else None
