"""What a feature is, how its definition is frozen, and the check that it is online."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from types import CodeType
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.traces.sessions import Session

Columns = NDArray[np.float32]
PREFIX_MARK = "@first-"


@dataclass(frozen=True)
class Feature:
    """`compute` gives a number, or a row of numbers, for each step of a session.

    `version` stands for whatever else shapes the values, such as a file of weights.
    """

    name: str
    compute: Callable[[Session], ArrayLike]
    needs_finished_trace: bool = field(kw_only=True)
    version: str = field(default="", kw_only=True)

    def of(self, session: Session) -> Columns:
        try:
            values = np.asarray(self.compute(session), dtype=np.float32)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError.at(f'Feature "{self.name}"', f"session {session.id}", cause) from error
        if values.ndim not in (1, 2) or len(values) != len(session.steps):
            cause = f"it must give a number or row for each of the {len(session.steps)} steps."
            raise InputError.at(f'Feature "{self.name}"', f"session {session.id}", cause)
        return values.reshape(len(values), -1)


class FeatureRecord(msgspec.Struct, frozen=True, order=True):
    name: str
    needs_finished_trace: bool
    digest: str


def records_of(features: Iterable[Feature]) -> list[FeatureRecord]:
    return sorted(
        {
            FeatureRecord(
                feature.name,
                feature.needs_finished_trace,
                definition_digest(feature.compute, feature.version),
            )
            for feature in features
        }
    )


def definition_digest(*parts: object) -> str:
    """Covers functions' source, and the helpers and constants that they use from their own file."""
    return digest_of(list(_definition(parts, set())))


def prefix_of(session: Session, steps: int) -> Session:
    """The session as it stood after this many steps, when its totals were not yet known."""
    unknown = dict.fromkeys(("ended", "input_tokens", "output_tokens", "cost"))
    return msgspec.structs.replace(session, steps=session.steps[:steps], **unknown)


def require_online(feature: Feature, sessions: Iterable[Session]) -> None:
    """Refuse a feature whose values change when the later steps are taken away."""
    for session in sessions:
        whole, count = feature.of(session), len(session.steps)
        for steps in {1, count // 2, count - 1} - {0}:
            early = feature.of(prefix_of(session, steps))
            if not np.allclose(early, whole[:steps], equal_nan=True):
                raise InputError(
                    f'Feature "{feature.name}" is declared online, but in session {session.id} it'
                    f" changes with the steps after step {steps - 1}."
                    " Declare it with needs_finished_trace=True."
                )


def _definition(value: Any, seen: set[int]) -> Iterator[str]:
    if isinstance(value, str | int | float):
        yield repr(value)
    elif isinstance(value, re.Pattern):
        yield repr((value.pattern, value.flags))
    elif isinstance(value, frozenset):
        yield from sorted(part for item in value for part in _definition(item, seen))
    elif isinstance(value, tuple):  # what is mutable may be a cache, so it is left out
        yield from (part for item in value for part in _definition(item, seen))
    elif isinstance(value, partial):
        yield from _definition((value.func, *value.args, *value.keywords.values()), seen)
    elif inspect.isfunction(function := inspect.unwrap(value)) and id(function) not in seen:
        seen.add(id(function))
        yield from _function_definition(function, seen)


def _function_definition(function: Any, seen: set[int]) -> Iterator[str]:
    try:
        yield inspect.getsource(function)
    except OSError:  # typed at a prompt
        yield function.__code__.co_code.hex()
        yield from _definition(function.__code__.co_consts, seen)
    used = [function.__globals__.get(name) for name in _names_in(function.__code__)]
    for value in used + [cell.cell_contents for cell in function.__closure__ or ()]:
        if not callable(value) or getattr(value, "__module__", None) == function.__module__:
            yield from _definition(value, seen)


def _names_in(code: CodeType) -> list[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return sorted(set(code.co_names).union(*inner))
