"""The declared part of grouping. It stands alone so that opening a study loads no scipy."""

import msgspec

from witnesslab.records.errors import InputError


class GroupRule(msgspec.Struct, frozen=True):
    """What links sessions, beyond a shared run, session, task or correction and equal content."""

    threshold: float = 0.8
    """The Jaccard similarity from which sessions are near duplicates."""
    entities: tuple[str, ...] = ()
    """Kinds of entity that link the sessions sharing one, such as customer."""
    keep_boilerplate: bool = False
    """Also compare the text that most sessions share."""
    link_requests: bool = False
    """Link sessions that open with the very same request, for traces with no task ids."""

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise InputError(f"The threshold is {self.threshold}. Give one above 0 and at most 1.")
