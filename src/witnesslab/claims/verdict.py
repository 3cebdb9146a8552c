"""A verdict on a claim, with every reason behind it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

import msgspec

from witnesslab.claims.standing import Standing

# Raise it when the same evidence could get another verdict. Stored results name theirs.
RULE_VERSION = 2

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


def verdict_from(reasons: Iterable[Reason], standing: Standing) -> Verdict:
    """The gravest status among the reasons, so a claim is supported only if every criterion is."""
    found = list(reasons)
    if standing.departs:
        text = "The test falls short of its protocol, so it supports no claim."
        found.append(Reason("exploratory", "inconclusive", " ".join([text, *standing.reasons])))
    found.sort(key=lambda reason: gravity(reason.status))
    status = found[0].status if found else "inconclusive"
    return Verdict(status, standing.status == "confirmatory", tuple(found))


def gravity(status: Status) -> int:
    """A sort key that puts the gravest status first."""
    return _GRAVEST_FIRST.index(status)


def too_few_units(code: str, scored: int, registered: int) -> Iterator[Reason]:
    if scored < registered:
        text = f"Only {scored:,} of the {registered:,} registered units could be scored."
        yield Reason(code, "inconclusive", text)


def missing_control(name: str, why: str, inapplicable: Mapping[str, str]) -> Reason:
    """A control that didn't run blocks a claim, unless the protocol said so before its freeze."""
    if name in inapplicable:
        text = f"The protocol declares that {name} can't apply: {inapplicable[name]}"
        return Reason(name, "supported", text)
    return Reason(name, "inconclusive", f"The control {name} is missing. {why}")
