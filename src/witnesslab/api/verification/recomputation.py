"""Setting a stored result against what today's rules give from the same sources."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from witnesslab.api.verification.examination import Examination, NotRecomputed
from witnesslab.claims.rules import Rules, changes_since, require_not_newer
from witnesslab.records.documents import Sealed, seal
from witnesslab.records.errors import CheckFailedError, InputError, NewerReleaseError

S = TypeVar("S", bound=Sealed)
Figures = Callable[[S], Mapping[str, object]]  # what a reader would quote from a result, by name

# These say how a result was computed, and not what it found.
_STAMPS = {"digest", "rules", "rule_version", "parser", "rescored", "basis"}


def earlier_rules(path: Path, then: Rules, now: Rules, oldest: Rules) -> str | None:
    """Why a result can't be computed as it was, if so. Its sources were made under `oldest`."""
    require_not_newer(path, then, now)
    if impossible := [name for name in then if then[name] < oldest.get(name, 0)]:
        name = impossible[0]
        raise CheckFailedError(
            f"{path}: claims {name} {then[name]}, but its packet was made under {oldest[name]}."
        )
    changes = changes_since(then, now)
    return (
        f"it says that it was scored by an earlier rule ({'; '.join(changes)})" if changes else None
    )


def check_result(
    path: Path,
    stored: S,
    recompute: Callable[[], S] | None,
    audit: Examination,
    *,
    excuse: str | None,
    figures: Figures[S],
) -> None:
    """Without an `excuse`, any difference is a fault. `recompute` is None if sources are lacking.

    Anyone can write an excuse into a file, so it never makes a differing result count as checked.
    """
    if recompute is None:
        if excuse:
            audit.not_recomputed.append(NotRecomputed(str(path), excuse, []))
    elif excuse:
        _check_excused(path, stored, recompute, audit, excuse, figures)
    elif stored.digest == (fresh := seal(recompute())).digest:
        audit.recomputed = True
    else:
        parts = ", ".join(_differing_parts(stored, fresh)) or "its layout"
        raise CheckFailedError(f"{path}: recomputing it gives another result, in: {parts}.")


def _check_excused(
    path: Path,
    stored: S,
    recompute: Callable[[], S],
    audit: Examination,
    excuse: str,
    figures: Figures[S],
) -> None:
    try:
        fresh = recompute()
    except NewerReleaseError:
        raise
    except InputError as error:
        audit.not_recomputed.append(NotRecomputed(str(path), excuse, [f"no result: {error}"]))
        return
    if not (parts := _differing_parts(stored, fresh)):
        audit.recomputed = True
        audit.notes.append(f"{path}: {excuse}. Today's rules give the same result.")
        return
    old, new = figures(stored), figures(fresh)
    today = [
        f"{name}: {new.get(name, 'nothing')}, where it says {old.get(name, 'nothing')}"
        for name in dict.fromkeys([*old, *new])
        if old.get(name) != new.get(name)
    ]
    today.append(f"other contents only in: {', '.join(parts)}")
    audit.not_recomputed.append(NotRecomputed(str(path), excuse, today))


def _differing_parts(stored: Sealed, fresh: Sealed) -> list[str]:
    ours, theirs = (msgspec.json.decode(msgspec.json.encode(each)) for each in (stored, fresh))
    ours, theirs = _unstamped(ours), _unstamped(theirs)
    return [name for name in ours | theirs if ours.get(name) != theirs.get(name)]


def _unstamped(value: Any) -> Any:
    """A stamp stands at the top of a result, or in the record of a packet."""
    if isinstance(value, list):
        return [_unstamped(each) for each in value]
    if not isinstance(value, dict):
        return value
    stamps = _STAMPS if "digest" in value else ()
    return {name: _unstamped(each) for name, each in value.items() if name not in stamps}
