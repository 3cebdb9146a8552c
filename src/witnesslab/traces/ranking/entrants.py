"""The candidates of one run, and the keys under which they and their controls are reported."""

from collections.abc import Iterable

import msgspec

CANDIDATE, MATCHED = "candidate", "matched_features"


class Entrant(msgspec.Struct, frozen=True):
    """A sole candidate has the key `candidate`, and each of several has `candidate:NAME`."""

    key: str = CANDIDATE
    name: str = ""
    matched: str | None = MATCHED  # the key of the control on its declared features
    pairable: bool = False  # it may have compared a stress test with its source

    def controls(self, keys: Iterable[str]) -> list[str]:
        return [key for key in keys if is_simple(key) or key == self.matched]


def is_candidate(key: str) -> bool:
    return key.startswith(CANDIDATE)


def is_simple(key: str) -> bool:
    """Whether it is a control that runs whatever the candidates are."""
    return not key.startswith((CANDIDATE, MATCHED))
