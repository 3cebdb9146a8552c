"""A verdict on a claim, with every reason behind it."""

from collections.abc import Iterable
from typing import Literal

import msgspec

Status = Literal["supported", "not_supported", "inconclusive", "invalid"]

_GRAVEST_FIRST: tuple[Status, ...] = ("invalid", "not_supported", "inconclusive", "supported")


class Reason(msgspec.Struct, frozen=True):
    """What one criterion says: a stable `code` for programs, and a sentence for people."""

    code: str
    status: Status
    text: str


class Verdict(msgspec.Struct, frozen=True):
    """`confirmatory` is true only for a test that an approved protocol registered beforehand."""

    verdict: Status
    confirmatory: bool
    reasons: tuple[Reason, ...]


def verdict_from(reasons: Iterable[Reason], *, confirmatory: bool) -> Verdict:
    """The gravest status among the reasons, so a claim is supported only if every criterion is."""
    ordered = sorted(reasons, key=lambda reason: _GRAVEST_FIRST.index(reason.status))
    return Verdict(ordered[0].status if ordered else "inconclusive", confirmatory, tuple(ordered))
