"""Writes the library's two logs, which are made up: `python generate.py` in this folder."""

import csv
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

BOOKS = {"atlas": 5, "bible": 2, "codex": 2, "diary": 1}
DESKS = {"desk1": 4, "desk2": 3, "desk3": 2, "desk4": 1}


def draw(rng: Random, weights: dict[str, int]) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def day(rng: Random, date: datetime) -> list[tuple[datetime, str, datetime | None, int]]:
    """Books are ordered in the morning and laptops in the afternoon, and the books go back before closing."""

    def between(first_hour: int, last_hour: int) -> datetime:
        return date + timedelta(seconds=rng.randrange(3600 * first_hour, 3600 * last_hour))

    rows: list[tuple[datetime, str, datetime | None, int]] = []
    for _ in range(10):
        time = between(9, 11)
        rows.append((time, f"(at {draw(rng, BOOKS)} {draw(rng, DESKS)})", time + timedelta(minutes=3), 0))
    for _ in range(8):
        time = between(13, 16)
        goal = f"(exists (?l - laptop) (and (at ?l {draw(rng, DESKS)}) (not (used ?l))))"
        rows.append((time, goal, time + timedelta(minutes=3), 1))
    rows += [(between(17, 18), f"(at {book} stacks)", None, 0) for book in BOOKS]
    return sorted(rows, key=lambda row: row[0])


def write(name: str, dates: range) -> None:
    rng = Random(name)
    with Path(name).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["time", "goal", "deadline", "priority"])
        for date in dates:
            writer.writerows(day(rng, datetime(2026, 3, date)))


if __name__ == "__main__":
    write("last-week.csv", range(2, 8))
    write("today.csv", range(9, 10))
