"""A digest of everything that some code can reach."""

import copyreg
import hashlib
import inspect
import io
import itertools
import logging
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from functools import cached_property, partial
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from pickle import PickleBuffer
from types import CellType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from witnesslab.records.digests import digest_of, file_digest
from witnesslab.records.identity.bytecode import outline, uses_of
from witnesslab.records.identity.sources import imported_sources, is_users, source_digests, spec_of

CHECKPOINT = "witnesslab_checkpoint"

_MOST_VALUES, _MOST_BYTES = 1_000_000, 2**28
_PLAIN = (str, int, float, complex, bool, type(None), type(...), range, itertools.count)
# They schedule or record calls, and shape no result.
_INERT = (
    *(type(threading.Lock()), type(threading.RLock()), threading.Condition),
    *(Executor, logging.Logger, type(os.environ)),
)
_LOADS_CODE = {"__import__", "import_module", "run_path", "run_module", "exec_module"}
_RUNS_TEXT = {"eval", "exec", "globals"}
_FIELDS = ("__annotations__", "__pydantic_fields__", "__struct_defaults__")

_Place = tuple[int, str]  # an object's id, and the name of a variable in it
# What code changed by running: the owner (which keeps its id in use), the digest now and at first.
_SELF_CHANGED: dict[_Place, tuple[object, str, str]] = {}


class _UnreadableError(Exception):
    pass


def checkpoint_of(code: object) -> str | None:
    named = inspect.getattr_static(code, CHECKPOINT, None)
    if isinstance(code, MethodType):
        named = checkpoint_of(code.__func__)
    # functools.wraps copies attributes, but the name was not given to the wrapper.
    wrapped = inspect.getattr_static(code, "__wrapped__", None)
    if named is None or named == inspect.getattr_static(wrapped, CHECKPOINT, None):
        return None
    return str(named)


class Walk:
    """With `since`, whatever has changed since that walk is put down to the code's own calls."""

    def __init__(self, *codes: object, since: "Walk | None" = None) -> None:
        self.unreadable: list[str] = []
        self.files: set[Path] = set()
        self._before = since._places if since else {}
        self._places: dict[_Place, tuple[object, str]] = {}
        self._seen: dict[object, tuple[object, str]] = {}
        self._values = self._bytes = 0
        self._packages = set(map(_package_of, codes))
        self.digest = digest_of([self._guarded("it", partial(self._of, code)) for code in codes])

    def _guarded(self, name: str, read: Callable[[], str]) -> str:
        try:
            return read()
        except _UnreadableError as error:
            self.unreadable.append(f"{name} holds {error}")
        except RecursionError:
            self.unreadable.append(f"{name} is nested too deeply to read")
        return "unreadable"

    def _variable(self, owner: object, name: str, value: object, names: Sequence[str]) -> str:
        read = partial(self._of, value, names)
        return self._guarded(f"`{name}`", lambda: self._settled(owner, name, read()))

    def _settled(self, owner: object, name: str, digest: str) -> str:
        """The digest that this place had before the code's own calls changed it."""
        place = (id(owner), name)
        if (before := self._before.get(place)) and before[1] != digest:
            _SELF_CHANGED[place] = (owner, digest, before[1])
        if (changed := _SELF_CHANGED.get(place)) and changed[1] == digest:
            digest = changed[2]
        self._places[place] = (owner, digest)
        return digest

    def _of(self, value: Any, names: Sequence[str] = ()) -> str:
        """`names` are the attributes that are wanted of it, should it be a module."""
        self._values += 1
        if self._values > _MOST_VALUES:
            raise _UnreadableError(f"more than {_MOST_VALUES:,} values")
        if type(value) in _PLAIN:
            return hex(value) if type(value) is int else repr(value)
        key = (id(value), id(names)) if isinstance(value, ModuleType) else id(value)
        if key not in self._seen:
            self._seen[key] = (value, f"cycle {getattr(type(value), '__name__', '')}")
            if isinstance(value, FunctionType | type):
                self._seen[key] = (value, f"cycle {value.__qualname__}")
            try:
                digest = digest_of(list(self._parts(value, names)))
            except BaseException:
                del self._seen[key]
                raise
            self._seen[key] = ((value, names), self._settled(value, "", digest))
        return self._seen[key][1]

    def _parts(self, value: Any, names: Sequence[str]) -> Iterator[object]:
        kind = type(value)
        yield kind.__name__
        if kind in (list, tuple):
            yield list(map(self._of, tuple(value)))
        elif kind in (dict, MappingProxyType):
            yield [(self._of(key), self._of(item)) for key, item in list(value.items())]
        elif isinstance(value, set | frozenset):
            yield sorted(map(self._of, tuple(value)))
        elif kind in (bytes, bytearray, PickleBuffer):
            yield self._content(PickleBuffer(value).raw())
        elif (named := checkpoint_of(value)) is not None:
            yield named
        elif isinstance(value, ModuleType):
            yield from self._module(value, names)
        elif isinstance(value, FunctionType):
            yield from self._function(value)
        elif isinstance(value, type):
            yield from self._class(value)
        elif not (isinstance(value, _INERT) or _is_output(value)):
            yield from map(self._of, _state_of(value))

    def _content(self, content: memoryview) -> str:
        self._bytes += content.nbytes
        if self._bytes > _MOST_BYTES:
            raise _UnreadableError(f"more than {_MOST_BYTES >> 20} MiB")
        return hashlib.sha256(content).hexdigest()

    def _function(self, function: FunctionType) -> Iterator[object]:
        code, scope = function.__code__, function.__globals__
        module, names = str(scope.get("__name__")), list[str]()
        if is_users(module, scope.get("__file__"), self._packages):
            uses = uses_of(code)
            names = uses.attributes
            self.files.update(filter(Path.is_file, [Path(scope.get("__file__") or "")]))
            yield outline(code), code.co_varnames, code.co_exceptiontable
            for name in sorted(_LOADS_CODE & set(names) | _RUNS_TEXT & set(uses.globals)):
                self.unreadable.append(f"it finds code with `{name}`")
            for name in filter(scope.__contains__, uses.globals):
                yield name, self._variable(scope, name, scope[name], names)
            for name, taken in uses.imports:
                read = partial(self._import, name, taken, scope.get("__package__"), names)
                yield self._guarded(f"`{name}`", read)
            for name in ("__defaults__", "__kwdefaults__", "__dict__"):
                yield self._variable(function, name, getattr(function, name), names)
        else:
            # By package, so that a library may move it. A decorator's closure holds the user's.
            yield module.partition(".")[0], code.co_qualname
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            yield self._variable(cell, name, _held_in(cell), names)

    def _import(self, name: str, taken: Sequence[str], package: Any, names: Sequence[str]) -> str:
        """An import inside a function. Only the user's own modules are loaded to be read."""
        try:
            name = resolve_name(name, package)
            top = name.partition(".")[0]
            spec = spec_of(top)
            if spec and not is_users(top, spec.origin, self._packages):
                return name
            __import__(name, fromlist=taken)
            return digest_of([self._of(import_module(each), names) for each in (top, name)])
        except _UnreadableError:
            raise
        except Exception as error:  # the user's module may raise anything
            raise _UnreadableError(f"a module that fails to load ({error})") from None

    def _module(self, module: ModuleType, names: Sequence[str]) -> Iterator[object]:
        held = vars(module)
        file = held.get("__file__")
        yield module.__name__
        if not self._owns(module):
            return
        if file and (path := Path(file)).is_file():
            # The files cover what is reached without being named, as by getattr.
            sources = imported_sources(path, module.__package__ or "", self._packages)
            self.files.update([path, *sources.values()])
            yield file_digest(path), source_digests(sources)
        for name in filter(held.__contains__, names):
            yield name, self._variable(held, name, held[name], names)

    def _owns(self, module: ModuleType) -> bool:
        held = vars(module)
        place = held.get("__file__") or next(iter(held.get("__path__", ())), None)
        return is_users(module.__name__, place, self._packages)

    def _class(self, kind: type) -> Iterator[object]:
        yield kind.__qualname__
        home = sys.modules.get(kind.__module__)
        if home and not self._owns(home):
            yield kind.__module__.partition(".")[0]
            return
        yield list(map(self._of, kind.__bases__))
        for name, member in sorted(vars(kind).items()):
            if name in _FIELDS:
                yield re.sub(" at 0x[0-9a-f]+", "", repr(member))
            elif callable(member) or not name.startswith(("__", "_abc_")):
                yield name, self._variable(kind, name, member, ())


def _state_of(value: Any) -> Sequence[object]:
    """What an object is made of: for most, what pickle would store of it."""
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, property):
        return (value.fget,)
    if isinstance(value, cached_property):
        return (value.func,)
    if isinstance(value, staticmethod | classmethod) or hasattr(type(value), "cache_info"):
        return (value.__wrapped__,)
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        state = reduce(value) if reduce else value.__reduce_ex__(5)
        if isinstance(state, str):  # pickled by name
            return state, getattr(value, "__module__", None), getattr(value, "__wrapped__", None)
        items = [list(part) if isinstance(part, Iterator) else part for part in state[3:]]
    except Exception:  # its own __getstate__ may raise anything
        raise _UnreadableError(f"a {type(value).__name__}, which can't be read") from None
    return type(value), *state[:3], *items


def _is_output(value: object) -> bool:
    return isinstance(value, io.IOBase) and (
        value in (sys.stdout, sys.stderr) or str(getattr(value, "mode", "r"))[0] in "wax"
    )


def _held_in(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # not assigned yet
        return ...


def _package_of(code: object) -> str:
    """The package that defines the code is the user's, even if it is installed."""
    while isinstance(code, partial):
        code = code.func
    return str(getattr(code, "__module__", "")).partition(".")[0]
