"""Task planning for robots that share a world which never resets.

The names below are the supported Python API. Each is imported on first use, so that the command starts quickly.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from courteous.api.engine import register_engine
    from courteous.api.live import LivePlanner, Proposal
    from courteous.planners.outcomes import Status
    from courteous.planners.settings import Planner, SamplingSettings, SolverSettings
    from courteous.system.errors import CourteousError, InputError, UnsupportedError

__all__ = [
    "CourteousError",
    "InputError",
    "LivePlanner",
    "Planner",
    "Proposal",
    "SamplingSettings",
    "SolverSettings",
    "Status",
    "UnsupportedError",
    "register_engine",
]
_MODULES = ("system.errors", "planners.outcomes", "planners.settings", "api.live", "api.engine")  # lightest first


def __getattr__(name: str) -> object:
    for module in _MODULES if name in __all__ else ():
        names = vars(importlib.import_module(f"courteous.{module}"))
        if name in names:
            return names[name]
    raise AttributeError(f"module 'courteous' has no attribute '{name}'")
