"""The flags that say what links sessions, shared by the commands that group them."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from cyclopts import Parameter

if TYPE_CHECKING:
    from witnesslab.traces.grouping.rule import GroupRule


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class GroupFlags:
    """What links sessions.

    Parameters
    ----------
    threshold
        The Jaccard similarity from which sessions are near duplicates; 0.8 unless given.
    entities
        Kinds of entity that link the sessions sharing one, such as customer.
    keep_boilerplate
        Also compare the text that most sessions share.
    link_requests
        Link sessions that open with the very same request, for traces with no task ids.
    """

    threshold: float | None = None
    entities: tuple[str, ...] | None = None
    keep_boilerplate: bool = False
    link_requests: bool = False

    def over(self, base: "GroupRule") -> "GroupRule":
        """The rule `base`, changed by the flags that were given."""
        import msgspec

        flags = asdict(self).items()
        given = {name: value for name, value in flags if value is not None and value is not False}
        return type(base)(**msgspec.structs.asdict(base) | given)


NO_GROUP_FLAGS = GroupFlags()
