"""Keeps compiled loops on disk, in a cache that mends itself.

numba's own cache checks only the file that defines a function, so after an upgrade it would go on running what that
function calls in other files. Here an entry is named after all the source that goes into it. One that cannot be read is
compiled again.
"""

import hashlib
import sys
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import FunctionType
from typing import Any

from llvmlite.binding import parse_assembly
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.dispatcher import Dispatcher

from courteous.system.loading import report


class _MachineCode:
    """A compiled kernel without what other loops would need in order to call it, which is most of the time to load."""

    def __init__(self, result: Any) -> None:
        self._result = result

    def __getattr__(self, name: str) -> Any:
        return getattr(self._result, name)

    def _reduce(self) -> tuple[Any, ...]:
        (name, kind, (machine_code, _)), description, *middle, _annotation, reload, _callees = self._result._reduce()
        symbols = description.llvm_func_name, description.llvm_cpython_wrapper_name
        stubs = parse_assembly("\n".join(f'define void @"{symbol}"() {{ ret void }}' for symbol in symbols))
        return (name, kind, (machine_code, stubs.as_bitcode())), description, *middle, "", reload, ()


class KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: FunctionType, allocates: bool) -> None:
        self._function = function
        self._allocates = allocates

    def load_overload(self, signature: Any, context: Any) -> Any:
        found = self._stored(signature, context)
        if found is None:
            report("compiling the searches, which is needed once after installing and takes half a minute")
        return found

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._files is not None:
            self._clear(keep=self._name)
            with suppress(OSError):  # on a full disk, it is compiled again next time
                self._files.save_overload(signature, result if self._allocates else _MachineCode(result))

    def _stored(self, signature: Any, context: Any) -> Any:
        if self._files is None:
            return None
        if self._allocates:
            context.refresh()  # which sets up numba's allocator, and all its library code, in a third of a second
        try:
            return self._files._load_overload(signature, context)
        except Exception:  # a damaged pickle may raise anything
            self._clear()
            return None

    @cached_property
    def _stem(self) -> str:
        return (
            f"{Path(self._function.__code__.co_filename).stem}.{self._function.__name__}-{sys.implementation.cache_tag}"
        )

    @cached_property
    def _name(self) -> str:
        return f"{self._stem}-{_fingerprint(self._function.__module__)}"

    @cached_property
    def _files(self) -> Any:
        """None if there is no folder that may be written. It is made on first use, when the module is complete."""
        try:
            files = FunctionCache(self._function)
        except RuntimeError:
            return None
        files._cache_file = IndexDataCacheFile(files.cache_path, self._name, source_stamp=self._name)
        return files

    def _clear(self, keep: str | None = None) -> None:
        for path in Path(self._files.cache_path).glob(f"{self._stem}-*.nb[ic]"):
            if keep is None or not path.name.startswith(keep):
                with suppress(OSError):
                    path.unlink()


@cache
def _fingerprint(module_name: str) -> str:
    """Of a module's source, the constants and records that it imports, and the modules of the loops that it imports."""
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(module.__file__ or "").read_bytes())
    for path in (Path(__file__), Path(__file__).with_name("lowering.py")):
        digest.update(path.read_bytes())
    for name, value in vars(module).items():
        if isinstance(value, int | float) or (isinstance(value, tuple) and hasattr(value, "_fields")):
            digest.update(f"{name} {value!r}".encode())
        elif isinstance(value, type):
            digest.update(repr(_fields(value)).encode())
        elif isinstance(value, Dispatcher) and value.py_func.__module__ != module_name:
            digest.update(_fingerprint(value.py_func.__module__).encode())
    return digest.hexdigest()[:12]


def _fields(record: object) -> list[object]:
    """Of a named tuple, and of those within it. Machine code knows a field only by its place."""
    return [(name, _fields(record.__annotations__.get(name))) for name in getattr(record, "_fields", ())]
