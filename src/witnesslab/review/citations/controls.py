"""Claims whose support people have already rated: your own table, Factcheck-Bench or ExpertQA."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from witnesslab.records.documents import read_document
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.tables import Column, Row, read_table
from witnesslab.review.adjudication import adjudicated_labels
from witnesslab.review.calibration import Calibration, require_disjoint
from witnesslab.review.citations.answers import expert_answers, source_text
from witnesslab.review.citations.checking import claim_items, read_check
from witnesslab.review.citations.markers import without_markers
from witnesslab.review.citations.support import LABELS, SUPPORTED, claim_item
from witnesslab.review.item_files import hidden_cells, text_digest
from witnesslab.review.items import Item

CALIBRATION_FILE = "calibration.json"
# Written by benchmarks/support_calibration.py.
SHIPPED_CALIBRATIONS = Path(__file__).with_name("calibrations")

_MEANINGS = {
    **{label: label for label in LABELS},
    **dict.fromkeys(
        ("completely-support", "complete", "entailment", "yes", "true", "1"), SUPPORTED
    ),
    **dict.fromkeys(("partially-support", "partial", "incomplete"), "partly_supported"),
    **dict.fromkeys(("irrelevant", "neutral", "not supported", "no", "false", "0"), "unsupported"),
    **dict.fromkeys(("refute", "contradiction"), "contradicted"),
}
_COLUMNS = [
    Column("claim", ("statement", "hypothesis", "answers")),
    Column("evidence", ("cited text", "passage", "source", "premise"), required=False),
    Column("label", ("stance", "support"), required=False),
    Column("id", required=False),
]


def read_controls(path: Path) -> list[tuple[Item, str]]:
    """Each claim with its label. ExpertQA's claims without a label or source text are left out."""
    if path.is_dir():
        return _reviewed_claims(path)
    controls: list[tuple[Item, str]] = []
    for row in read_table(path, _COLUMNS):
        if isinstance(row.raw("claim"), dict):
            controls += _expert_controls(row)
            continue
        if not (row.has_column("evidence") and row.has_column("label")):
            raise row.error('controls need the columns "claim", "evidence" and "label".')
        claim, evidence = row.text("claim").strip(), row.text("evidence").strip()
        if not (claim and evidence):
            raise row.error("has no claim or no evidence. Fill it in, or delete the row.")
        item = claim_item(row.place, claim, evidence, text_digest([claim]), hidden_cells(row))
        controls.append((item, row.lookup("label", _MEANINGS)))
    if not controls:
        raise InputError.at(path, None, "holds no labelled claim.")
    return controls


def calibrations_for(
    checker: str, given: Sequence[Path], items: Sequence[Item], source: str
) -> list[Calibration]:
    """The checker's calibrations, given or else shipped, on controls other than these items."""
    usable = []
    for path in given:
        calibration = read_document(path / CALIBRATION_FILE if path.is_dir() else path, Calibration)
        if calibration.checker != checker:
            raise InputError.at(path, None, f"measures {calibration.checker}, not {checker}.")
        usable.append(require_disjoint(calibration, items, source))
    for path in () if given else sorted(SHIPPED_CALIBRATIONS.glob("*.json")):
        if (calibration := read_document(path, Calibration)).checker == checker:
            with suppress(CheckFailedError):
                usable.append(require_disjoint(calibration, items, source))
    if not usable:
        raise InputError(
            f"Ratings by {checker} can't be read without its error rates. Measure them with"
            " `citations calibrate`, and pass that folder as --calibration."
        )
    return usable


def _reviewed_claims(folder: Path) -> list[tuple[Item, str]]:
    items = list(claim_items(read_check(folder)))
    if not (labels := adjudicated_labels(folder, items)):
        raise InputError.at(folder, None, "has no reviewed claim. Start with `review export`.")
    return [(item, labels[item.id].label) for item in items if item.id in labels]


def _expert_controls(row: Row) -> Iterator[tuple[Item, str]]:
    for system, answer in expert_answers(row, "claim").items():
        for number, claim in enumerate(answer.claims, 1):
            texts = list(map(source_text, claim.evidence))
            if texts and all(texts) and (label := _MEANINGS.get((claim.support or "").lower())):
                name, text = f"{row.place}/{system}/{number}", without_markers(claim.claim_string)
                yield (
                    claim_item(name, text, "\n\n".join(texts), row.place, {"system": system}),
                    label,
                )
