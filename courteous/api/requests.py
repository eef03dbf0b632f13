"""The live planner behind lines of JSON."""

import json
from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from courteous.api.live import LivePlanner, Proposal
from courteous.planners.settings import IDLE_WEIGHT
from courteous.system.errors import CourteousError


class _Request(BaseModel):
    """`op` names a method of the live planner, and the other fields are its arguments."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    id: str | int | None = None


class _Plan(_Request):
    op: Literal["plan"]
    robot: str
    goal: str
    time_limit: float | None = None


class _Prepare(_Request):
    op: Literal["prepare"]
    robot: str
    budget: float
    idle_weight: float = IDLE_WEIGHT
    time_limit: float | None = None


class _Done(_Request):
    op: Literal["done"]
    robot: str | None = None


class _Failed(_Request):
    op: Literal["failed"]
    executed: int = 0
    robot: str | None = None


class _Progress(_Request):
    op: Literal["progress"]
    executed: int
    robot: str | None = None


class _Observe(_Request):
    op: Literal["observe"]
    true: list[str] = []
    false: list[str] = []
    numbers: dict[str, float] = {}
    objects: dict[str, str] = {}
    gone: list[str] = []


class _File(_Request):
    op: Literal["save", "restore"]
    path: str = Field(pattern=r"^[^\x00]+$")


class _Bare(_Request):
    op: Literal["state"]


class _Identified(BaseModel):
    id: str | int | None = None


_Any = _Plan | _Prepare | _Done | _Failed | _Progress | _Observe | _File | _Bare
_REQUESTS: TypeAdapter[_Any] = TypeAdapter(Annotated[_Any, Field(discriminator="op")])


def reply_to(planner: LivePlanner, line: str) -> str:
    """One line of JSON, whatever `line` is. It repeats the request's `id`."""
    reply: dict[str, Any] = {}
    try:
        reply |= _Identified.model_validate_json(line).model_dump(exclude_none=True)
        reply |= {"ok": True, **_carry_out(planner, _REQUESTS.validate_json(line))}
    except ValidationError as error:
        first = error.errors()[0]
        reply |= {"ok": False, "error": ": ".join([*map(str, first["loc"]), first["msg"]])}
    except (CourteousError, OSError) as error:
        reply |= {"ok": False, "error": str(error)}
    return json.dumps(reply)


def _carry_out(planner: LivePlanner, request: _Any) -> dict[str, Any]:
    if request.op == "state":
        return {
            "state": planner.state,
            "pending": planner.pending,
            "plans": planner.plans,
            "completed": planner.completed,
        }
    result = getattr(planner, request.op)(**request.model_dump(exclude={"id", "op"}))
    if isinstance(result, Proposal):
        return asdict(result)
    return {"completed": planner.completed} | ({} if result is None else {"broken": result})
