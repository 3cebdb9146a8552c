"""The declared part of grouping. It stands alone so that opening a study loads no scipy."""

from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from witnesslab.records.errors import InputError

REQUEST, USER = "request", "user"


class GroupRule(msgspec.Struct, frozen=True):
    """What links sessions, beyond a shared run, session, task or correction and equal content."""

    threshold: float = 0.8
    """The Jaccard similarity from which sessions are near duplicates."""
    entities: tuple[str, ...] = ()
    """Kinds of entity that link the sessions sharing one, such as customer."""
    keep_boilerplate: bool = False
    """Also compare the text that most sessions share."""
    link_requests: bool | None = None
    """Link sessions that open with the same request. Unless you choose, they are linked, and a
    split stops if that makes a giant group."""
    link_users: bool | None = None
    """Link sessions that record the same user, with the same default."""
    # As version 0.1.0 compared requests: byte for byte, and only long ones.
    exact_requests: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise InputError(f"The threshold is {self.threshold}. Give one above 0 and at most 1.")

    def choices(self) -> dict[str, bool | None]:
        """For each kind of link that is on by default, what the user chose, if anything."""
        return {REQUEST: self.link_requests, USER: self.link_users}

    def settled(self) -> "GroupRule":
        """The rule as a study stores it, with nothing left to a default."""
        requests, users = (choice is not False for choice in self.choices().values())
        return replace(self, link_requests=requests, link_users=users)

    def as_stored(self) -> "GroupRule":
        """What a stored rule means. Only version 0.1.0 left users unsettled, and linked none."""
        released = self.link_users is None
        return replace(self, link_users=False, exact_requests=True) if released else self

    def from_now_on(self) -> "GroupRule":
        """A stored rule for newcomers: today's defaults where version 0.1.0 offered no choice."""
        released = self.link_users is None
        return replace(self, link_requests=self.link_requests or None) if released else self

    def changed(self, **fields: Any) -> "GroupRule":
        return GroupRule(**asdict(self) | fields)
