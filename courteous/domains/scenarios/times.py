"""The times of a site's tasks, as seconds.

A date counts from the start of 1970, by the clock that it was written in or, if it names a time zone, in UTC. A plain
number is taken as it is, so it is in the units of the domain's durations.
"""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from datetime import time as datetime_time

from courteous.system.errors import InputError

DAY = 24 * 60 * 60
EPOCH = datetime(1970, 1, 1)

Time = float | str | datetime
TimeOfDay = Time | datetime_time


def seconds(time: Time) -> float:
    """A text must be an ISO date or a number."""
    if isinstance(time, str):
        time = _read(time.strip())
    if isinstance(time, datetime):
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    if not math.isfinite(time):
        raise InputError(f"{time} is no time")
    return float(time)


def is_date(time: Time) -> bool:
    return isinstance(_read(time.strip()) if isinstance(time, str) else time, datetime)


def time_of_day(time: TimeOfDay) -> float:
    """The same for a time that needs no date, so that it may also be such as 07:30."""
    if isinstance(time, str) and re.fullmatch(r"\d\d?:\d\d(:\d\d)?", time.strip()):
        time = f"{EPOCH.date()} {time.strip().zfill(5 if time.count(':') == 1 else 8)}"
    return seconds(datetime.combine(EPOCH, time) if isinstance(time, datetime_time) else time)


def _read(text: str) -> float | datetime:
    with suppress(ValueError):
        return float(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    raise unreadable(text)


def unreadable(text: str) -> InputError:
    return InputError(f"'{text}' is neither a number nor a date such as 2026-11-16 07:30:00")
