"""A domain with action costs, in the two spellings that other readers ask for.

The package `pddl` wants `:numeric-fluents` among the requirements if a cost is a function, such as a distance. Fast
Downward refuses any domain that lists it. No one file suits both.
"""

import re

_ACTION_COSTS = re.compile(r"(?im)^([^;\n]*:action-costs)")
_NUMERIC_FLUENTS = re.compile(r"(?im)^[^;\n]*:(numeric-)?fluents")


def domain_files(text: str) -> dict[str, str]:
    """The domain as it is and, if `pddl` would refuse that, with the requirement added."""
    files = {"domain.pddl": text}
    if _ACTION_COSTS.search(text) and not _NUMERIC_FLUENTS.search(text):
        files["domain-numeric-fluents.pddl"] = _ACTION_COSTS.sub(r"\1 :numeric-fluents", text, count=1)
    return files
