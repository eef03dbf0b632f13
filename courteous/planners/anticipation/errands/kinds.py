"""The kinds of errand that focused sampling looks for, after those of `replanning`, in this order."""

from importlib import import_module

from courteous.planners.anticipation.errands.leads import ErrandKind

_MODULES = (  # of this folder, each with a function `leads`
    "appending",
    "omitting",
    "refilling",
    "avoiding",
    "rearranging",
)

KINDS: dict[str, ErrandKind] = {name: import_module(f"{__package__}.{name}").leads for name in _MODULES}
