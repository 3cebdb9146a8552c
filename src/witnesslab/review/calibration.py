"""A checker's errors on items that people have settled."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from witnesslab.records.documents import Sealed
from witnesslab.records.errors import CheckFailedError, InputError, some_of
from witnesslab.records.printable import Printable
from witnesslab.records.tables.columns import folded
from witnesslab.review.adjudication import current_ratings, final_labels
from witnesslab.review.agreement import rate_by_group
from witnesslab.review.folder import Review
from witnesslab.review.item_files import subject_digest, text_digest
from witnesslab.review.items import ACCEPTING_WORDS, Item
from witnesslab.stats.rates import Rate

MOST_SUBGROUPS = 12


class RatedControl(msgspec.Struct, frozen=True):
    item: Item
    acceptable: bool  # as people settled it
    accepted: bool | None  # by the checker; None if it gave no verdict


class ErrorRates(msgspec.Struct, frozen=True):
    """The first three count only controls that the checker decided, so read `undecided` too."""

    false_accepts: Rate  # accepted, among those that people rejected
    false_rejects: Rate  # rejected, among those that people accepted
    agreement: Rate
    undecided: Rate
    balanced_accuracy: float | None


class Calibration(Printable, Sealed, frozen=True, kw_only=True, tag="calibration/v1"):
    checker: str
    controls: str  # the name of their file or folder
    kind: str
    accepting: tuple[str, ...]
    overall: ErrorRates
    subgroups: dict[str, dict[str, ErrorRates]]
    disjoint_from: tuple[str, ...] = ()  # the evaluated sources that were checked for overlap
    fingerprints: tuple[str, ...] = ()  # of the controls' texts, for later checks of overlap


def reviewed_controls(
    review: Review, checker: str | None, kind: str | None, accept: Sequence[str]
) -> tuple[str, tuple[str, ...], list[RatedControl]]:
    """The checker's name, the accepting labels, and the settled items of the kind that it rated."""
    final, current = final_labels(review.ratings), current_ratings(review.ratings)
    settled = [
        (
            item,
            final[key].label,
            item.verdicts | {r.rater: r.label for r in current[key] if r.role == "model"},
        )
        for item in review.items
        if (key := item.key) in final and kind in (None, item.kind)
    ]
    if not settled:
        raise InputError("No such item has a settled label. Add ratings with `review import`.")
    checker = _one("--checker", checker, {name for *_, verdicts in settled for name in verdicts})
    kind = _one("--kind", kind, {item.kind for item, _, verdicts in settled if checker in verdicts})
    settled = [entry for entry in settled if entry[0].kind == kind]
    accepting = _accepting({label for item, *_ in settled for label in item.labels}, accept)
    controls = [
        RatedControl(item, label in accepting, said in accepting if said in item.labels else None)
        for item, label, verdicts in settled
        for said in [verdicts.get(checker)]
    ]
    return checker, accepting, controls


def calibration_of(
    checker: str,
    source: str,
    accepting: tuple[str, ...],
    controls: Sequence[RatedControl],
    by: Sequence[str] = (),
) -> Calibration:
    """Error rates overall, by the length of each shown text, and by hidden fields."""
    splits = _by_length(controls) | _by_hidden_field(controls, by)
    return Calibration(
        checker=checker,
        controls=source,
        kind=controls[0].item.kind,
        accepting=accepting,
        overall=_error_rates(controls),
        subgroups={
            name: {value: _error_rates(members) for value, members in parts.items()}
            for name, parts in splits.items()
        },
        fingerprints=tuple(sorted({_fingerprint(control.item) for control in controls})),
    )


def require_disjoint(calibration: Calibration, items: Iterable[Item], source: str) -> Calibration:
    """Refuse evaluated items that repeat a control, whatever their ids."""
    known = set(calibration.fingerprints)
    if shared := [item.id for item in items if known & _every_fingerprint(item)]:
        raise CheckFailedError(
            f"{source}: {len(shared):,} of the evaluated items ({some_of(shared)}) overlap the"
            f" controls in {calibration.controls}. Calibrate on other claims or questions."
        )
    return msgspec.structs.replace(calibration, disjoint_from=(*calibration.disjoint_from, source))


def _fingerprint(item: Item) -> str:
    return subject_digest(item.shown) or text_digest(item.shown.values() or [item.id])


def _every_fingerprint(item: Item) -> set[str]:
    # The evaluated file may head the same text differently, or have only the ids.
    texts = [*item.shown.values(), item.id]
    return {
        _fingerprint(item),
        text_digest(item.shown.values()),
        *(text_digest([t]) for t in texts),
    }


def _one(option: str, chosen: str | None, present: set[str]) -> str:
    if not present:
        raise InputError(
            "No checker has rated the settled items. Add its verdicts with"
            " `review import --checkers COLUMN`, or run it with `citations calibrate`."
        )
    if chosen in present or (chosen is None and len(present) == 1):
        return chosen or min(present)
    raise InputError(f"Give {option} one of: {some_of(sorted(present), 12)}.")


def _accepting(labels: set[str], accept: Sequence[str]) -> tuple[str, ...]:
    wanted = {label.casefold() for label in accept} or ACCEPTING_WORDS
    found = tuple(sorted(label for label in labels if label.casefold() in wanted))
    if len(found) != (len(wanted) if accept else 1):
        listed = some_of(sorted(labels), 12)
        raise InputError(f"Say with --accept which of these labels accept an item: {listed}.")
    return found


def _error_rates(controls: Sequence[RatedControl]) -> ErrorRates:
    decided = [
        (c.item.cluster, c.acceptable, c.accepted == c.acceptable)
        for c in controls
        if c.accepted is not None
    ]
    false_accepts, false_rejects = (
        rate_by_group(
            ((group, not right) for group, acceptable, right in decided if acceptable == side),
            f"no {'accepted' if side else 'rejected'} control",
        )
        for side in (False, True)
    )
    errors = [rate.value for rate in (false_accepts, false_rejects) if rate.value is not None]
    return ErrorRates(
        false_accepts,
        false_rejects,
        rate_by_group(((group, right) for group, _, right in decided), "no verdict"),
        rate_by_group(((c.item.cluster, c.accepted is None) for c in controls), "no control"),
        1 - sum(errors) / 2 if len(errors) == 2 else None,
    )


def _by_length(controls: Sequence[RatedControl]) -> dict[str, Mapping[str, list[RatedControl]]]:
    splits: dict[str, Mapping[str, list[RatedControl]]] = {}
    for heading in (h for h in controls[0].item.shown if all(h in c.item.shown for c in controls)):
        sized = [(len(control.item.shown[heading]), control) for control in controls]
        lengths = sorted(length for length, _ in sized)
        cuts = [lengths[(len(lengths) - 1) * third // 3] for third in (1, 2)]
        thirds = [[entry for entry in sized if bisect_left(cuts, entry[0]) == n] for n in range(3)]
        parts = {
            f"{min(n for n, _ in third):,} to {max(n for n, _ in third):,}": [c for _, c in third]
            for third in thirds
            if third
        }
        if len(parts) > 1:
            splits[f"characters in {heading.lower()}"] = parts
    return splits


def _by_hidden_field(
    controls: Sequence[RatedControl], by: Sequence[str]
) -> dict[str, Mapping[str, list[RatedControl]]]:
    fields = {folded(field): field for control in controls for field in control.item.hidden}
    if unknown := [name for name in by if folded(name) not in fields]:
        known = some_of(sorted(fields.values()), 12) or "none"
        raise InputError(f'--by: the controls have no field "{unknown[0]}". They have: {known}.')
    splits: dict[str, Mapping[str, list[RatedControl]]] = {}
    for field in [fields[folded(name)] for name in by] or fields.values():
        parts = defaultdict(list)
        for control in controls:
            parts[control.item.hidden.get(field, "not given")].append(control)
        if by or 1 < len(parts) <= min(MOST_SUBGROUPS, len(controls) // 2):
            splits[field] = dict(sorted(parts.items()))
    return splits
