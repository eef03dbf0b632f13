"""Generalises a log's goals to a few entries of a scenario, with a variable wherever goals of one form differ."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from courteous.domains.pddl.model import Vocabulary
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.demand import goal_form, goal_words


class Template(NamedTuple):
    goal: str
    each: Mapping[str, str | list[str]]
    size: int  # of the goals that it stands for


def templates(goals: Iterable[Source], vocabulary: Vocabulary) -> list[Template]:
    """The most frequent first."""
    by_form = defaultdict(list)
    for goal in goals:
        by_form[goal_form(goal.text, vocabulary.objects)].append(goal_words(goal.text))
    found = [_template(alike, vocabulary) for alike in by_form.values()]
    return sorted(found, key=lambda template: -template.size)


def _template(goals: Sequence[Sequence[str]], vocabulary: Vocabulary) -> Template:
    """Places that have the same object in every goal get the same variable."""
    names = (f"?x{number}" for number in count(1) if f"?x{number}" not in goals[0])
    variables: dict[tuple[str, ...], str] = {}
    words = []
    for column in zip(*goals, strict=True):
        if len(set(column)) > 1 and column not in variables:
            variables[column] = next(names)
        words.append(variables.get(column, column[0]))
    each = {variable: _range(set(column), vocabulary) for column, variable in variables.items()}
    return Template(" ".join(words).replace("( ", "(").replace(" )", ")"), each, len(goals))


def _range(seen: Collection[str], vocabulary: Vocabulary) -> str | list[str]:
    """Their narrowest type, if they are most of it. The others of that type are then likely to come too."""
    shared = frozenset.intersection(*(vocabulary.objects[name] for name in seen))
    sizes = {kind: len(vocabulary.members(frozenset([kind]))) for kind in sorted(shared - {"object"})}
    narrowest = min(sizes, key=sizes.__getitem__, default=None)
    return narrowest if narrowest and 2 * len(seen) >= sizes[narrowest] else sorted(seen)
