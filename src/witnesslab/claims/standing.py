"""Standing: whether a result is confirmatory, exploratory or a control, and why."""

from collections.abc import Iterable
from typing import Literal

import msgspec

StandingName = Literal["confirmatory", "exploratory", "control"]


class Standing(msgspec.Struct, frozen=True):
    """`registered` says that a protocol set the criteria, whether or not it was then followed."""

    status: StandingName
    registered: bool
    reasons: tuple[str, ...] = ()

    @property
    def departs(self) -> bool:
        """It is judged by a protocol's criteria, but falls short of what that protocol needs."""
        return self.registered and self.status == "exploratory"


def standing_of(*, scripted: bool, registered: bool, shortfalls: Iterable[str] = ()) -> Standing:
    """Scripted data makes a control. Only a registered test that lacks nothing is confirmatory."""
    reasons = tuple(shortfalls)
    if scripted:
        return Standing("control", registered, reasons)
    confirmatory = registered and not reasons
    return Standing("confirmatory" if confirmatory else "exploratory", registered, reasons)
