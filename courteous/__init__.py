"""Task planning for robots that share a world which never resets.

The names below are the supported Python API. Each is imported on first use, so that the command starts quickly.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from courteous.api.evaluations import Evaluation as Evaluation
    from courteous.api.evaluations import evaluate as evaluate
    from courteous.api.labels import Labelled as Labelled
    from courteous.api.labels import label as label
    from courteous.api.live import LivePlanner as LivePlanner
    from courteous.api.own_planners import Choice as Choice
    from courteous.api.own_planners import Turn as Turn
    from courteous.api.own_planners import Variant as Variant
    from courteous.api.plan_results import PlanResult as PlanResult
    from courteous.api.plans import plan as plan
    from courteous.api.results import Blocked as Blocked
    from courteous.api.results import Dispatch as Dispatch
    from courteous.api.results import Proposal as Proposal
    from courteous.api.results import Ready as Ready
    from courteous.api.results import Reason as Reason
    from courteous.api.scenarios import load_scenario as load_scenario
    from courteous.api.schedule_results import ScheduleResult as ScheduleResult
    from courteous.api.schedules import schedule as schedule
    from courteous.api.trainings import Trained as Trained
    from courteous.api.trainings import train as train
    from courteous.api.tunings import Tuned as Tuned
    from courteous.api.tunings import tune as tune
    from courteous.api.unified.engine import register_engine as register_engine
    from courteous.planners.outcomes import Status as Status
    from courteous.planners.settings import Planner as Planner
    from courteous.planners.settings import SamplingSettings as SamplingSettings
    from courteous.planners.settings import SolverSettings as SolverSettings
    from courteous.system.errors import CourteousError as CourteousError
    from courteous.system.errors import InputError as InputError
    from courteous.system.errors import UnsupportedError as UnsupportedError

__version__ = "0.2.0"

_EXPORTS = {
    "api.evaluations": ("Evaluation", "evaluate"),
    "api.labels": ("Labelled", "label"),
    "api.live": ("LivePlanner",),
    "api.own_planners": ("Choice", "Turn", "Variant"),
    "api.plan_results": ("PlanResult",),
    "api.plans": ("plan",),
    "api.results": ("Blocked", "Dispatch", "Proposal", "Ready", "Reason"),
    "api.scenarios": ("load_scenario",),
    "api.schedule_results": ("ScheduleResult",),
    "api.schedules": ("schedule",),
    "api.trainings": ("Trained", "train"),
    "api.tunings": ("Tuned", "tune"),
    "api.unified.engine": ("register_engine",),
    "planners.outcomes": ("Status",),
    "planners.settings": ("Planner", "SamplingSettings", "SolverSettings"),
    "system.errors": ("CourteousError", "InputError", "UnsupportedError"),
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'courteous' has no attribute '{name}'")
    return getattr(importlib.import_module(f"courteous.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
