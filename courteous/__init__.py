"""Task planning for robots that share a world which never resets.

The names below are the supported Python API. Each is imported on first use, so that the command starts quickly.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from courteous.api.engine import register_engine
    from courteous.api.live import LivePlanner
    from courteous.api.results import Blocked, Dispatch, Proposal, Ready, Reason
    from courteous.planners.outcomes import Status
    from courteous.planners.settings import Planner, SamplingSettings, SolverSettings
    from courteous.system.errors import CourteousError, InputError, UnsupportedError

__all__ = [
    "Blocked",
    "CourteousError",
    "Dispatch",
    "InputError",
    "LivePlanner",
    "Planner",
    "Proposal",
    "Ready",
    "Reason",
    "SamplingSettings",
    "SolverSettings",
    "Status",
    "UnsupportedError",
    "register_engine",
]
# The lightest come first.
_MODULES = ("system.errors", "planners.outcomes", "planners.settings", "api.results", "api.live", "api.engine")


def __getattr__(name: str) -> object:
    for module in _MODULES if name in __all__ else ():
        names = vars(importlib.import_module(f"courteous.{module}"))
        if name in names:
            return names[name]
    raise AttributeError(f"module 'courteous' has no attribute '{name}'")
