"""Checks the arguments of the API's calls against their annotations, so that a wrong type is bad input."""

import functools
import inspect
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from pydantic import ConfigDict, ValidationError, validate_call

from courteous.system.errors import InputError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def checked(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """The function gets its arguments as their annotations say, such as a list for any iterable."""
    validated = validate_call(config=ConfigDict(arbitrary_types_allowed=True, defer_build=True))(function)
    names = list(inspect.signature(function).parameters)

    @functools.wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        try:
            return validated(*arguments, **keywords)
        except ValidationError as error:
            first = error.errors()[0]
            place = first["loc"][0]
            name = names[place] if isinstance(place, int) and place < len(names) else place
            given = "" if first["type"].startswith("missing") else f" = {first['input']!r:.60}"
            wanted = dict.fromkeys(each["msg"].lower() for each in error.errors() if each["loc"][0] == place)
            alternatives = ", or ".join(wanted).replace(", or input should be", ", or")
            raise InputError(f"{function.__name__}: {name}{given}: {alternatives}") from None

    return call
