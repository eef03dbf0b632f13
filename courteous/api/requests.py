"""The live planner behind lines of JSON."""

import json
from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from courteous.api.live import LivePlanner
from courteous.api.results import Dispatch, Proposal
from courteous.api.upcoming import Upcoming
from courteous.planners.settings import IDLE_WEIGHT
from courteous.system.errors import CourteousError
from courteous.system.memo import Memo

_REMEMBERED = 4096  # replies, of which the older half is forgotten when there are more


class _Request(BaseModel):
    """`op` names a method of the live planner, and the other fields are its arguments."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    id: str | int | None = None


class _Submit(_Request):
    op: Literal["submit"]
    goal: str
    robot: str | None = None
    deadline: float | str | None = None
    priority: int = 0


class _Cancel(_Request):
    op: Literal["cancel"]
    task: int


class _Deciding(_Request):
    time_limit: float | None = None
    now: float | str | None = None


class _Dispatch(_Deciding):
    op: Literal["dispatch"]


class _Plan(_Deciding):
    op: Literal["plan"]
    robot: str | None = None
    goal: str
    upcoming: list[Upcoming] | None = None


class _Prepare(_Deciding):
    op: Literal["prepare"]
    robot: str
    budget: float
    idle_weight: float = IDLE_WEIGHT
    upcoming: list[Upcoming] | None = None


class _Report(_Request):
    robot: str | None = None
    plan: int | None = None


class _Done(_Report):
    op: Literal["done"]


class _Failed(_Report):
    op: Literal["failed"]
    executed: int = 0


class _Progress(_Report):
    op: Literal["progress"]
    executed: int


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


_Any = _Submit | _Cancel | _Dispatch | _Plan | _Prepare | _Done | _Failed | _Progress | _Observe | _File | _Bare
_REQUESTS: TypeAdapter[_Any] = TypeAdapter(Annotated[_Any, Field(discriminator="op")])


class Server:
    """A request that comes again with the same `id` and content gets its first reply again, and does nothing."""

    def __init__(self, planner: LivePlanner) -> None:
        self._planner = planner
        self._first_reply = Memo(self._reply, _REMEMBERED)

    def reply_to(self, line: str) -> str:
        """One line of JSON, whatever `line` is. It repeats the request's `id`."""
        heading: dict[str, Any] = {}
        try:
            heading = _Identified.model_validate_json(line).model_dump(exclude_none=True)
            request = _REQUESTS.validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            return json.dumps(heading | {"ok": False, "error": ": ".join([*map(str, first["loc"]), first["msg"]])})
        content = json.dumps(request.model_dump(), sort_keys=True)
        return (self._reply if request.id is None else self._first_reply)(content, request=request)

    def _reply(self, _content: str, request: _Any) -> str:
        heading = request.model_dump(include={"id"}, exclude_none=True)
        try:
            return json.dumps(heading | {"ok": True} | _carry_out(self._planner, request))
        except (CourteousError, OSError) as error:
            return json.dumps(heading | {"ok": False, "error": str(error)})


def _carry_out(planner: LivePlanner, request: _Any) -> dict[str, Any]:
    if request.op == "state":
        return {key: getattr(planner, key) for key in ("state", "pending", "plans", "queue", "completed")}
    result = getattr(planner, request.op)(**request.model_dump(exclude={"id", "op"}))
    if isinstance(result, Proposal):
        # `id` is the request's own, if it has one.
        fields = asdict(result) | {"plan_id": result.id}
        return fields if request.id is None else fields | {"id": request.id}
    if isinstance(result, Dispatch):
        return asdict(result) | {"completed": planner.completed}
    key = "task" if request.op == "submit" else "broken"
    return {"completed": planner.completed} | ({} if result is None else {key: result})
