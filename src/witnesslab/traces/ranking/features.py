"""What a feature is, how its definition is frozen, and the check that it is online."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.records.identity import identify, running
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


class BuiltInFeature(Feature):
    """One of witnesslab's own, which its declared `version` identifies by itself."""


class FeatureRecord(msgspec.Struct, frozen=True, order=True):
    name: str
    needs_finished_trace: bool
    digest: str


def records_of(features: Iterable[Feature]) -> list[FeatureRecord]:
    return sorted(
        {FeatureRecord(each.name, each.needs_finished_trace, _digest(each)) for each in features}
    )


def _digest(feature: Feature) -> str:
    if isinstance(feature, BuiltInFeature):
        return feature.version
    return digest_of([identify(feature.compute).digest, feature.version])


def computing(features: Iterable[Feature]) -> AbstractContextManager[None]:
    """What users' features cache while they are computed is no change to their definitions."""
    return running(*(each.compute for each in features if not isinstance(each, BuiltInFeature)))


def prefix_of(session: Session, steps: int) -> Session:
    """The session as it stood after this many steps, when its totals were not yet known."""
    unknown = dict.fromkeys(("ended", "input_tokens", "output_tokens", "cost"))
    return msgspec.structs.replace(session, steps=session.steps[:steps], **unknown)


def require_online(feature: Feature, sessions: Iterable[Session]) -> None:
    """Refuse a feature whose values change when the later steps are taken away."""
    with computing([feature]):
        for session in sessions:
            whole, count = feature.of(session), len(session.steps)
            for steps in {1, count // 2, count - 1} - {0}:
                early = feature.of(prefix_of(session, steps))
                if not np.allclose(early, whole[:steps], equal_nan=True):
                    raise InputError(
                        f'Feature "{feature.name}" is declared online, but in session {session.id}'
                        f" it changes with the steps after step {steps - 1}."
                        " Declare it with needs_finished_trace=True."
                    )
