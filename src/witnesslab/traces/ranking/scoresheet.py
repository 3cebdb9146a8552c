"""Every ranker's predictions, kept so that a ranking can be measured again without its code.

It holds no label of the store's. Those are read from the store, so they can't be supplied with it.
"""

import zlib
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from witnesslab.claims.standing import Standing
from witnesslab.claims.verdict import RULE_VERSION, verdict_from
from witnesslab.records.digests import digest_of
from witnesslab.records.documents import Sealed
from witnesslab.stats.ranking import Counts
from witnesslab.traces.ranking.batch import step_flags
from witnesslab.traces.ranking.controls import CANDIDATE
from witnesslab.traces.ranking.measures import Output, Scored, table_of
from witnesslab.traces.ranking.ranker import ErrorSteps
from witnesslab.traces.ranking.results import HoldoutKind, RankerTable
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.ranking.stress import stress_of
from witnesslab.traces.ranking.variants import VariantShape
from witnesslab.traces.ranking.verdict import RankTerms, reasons_for, strongest_control
from witnesslab.traces.study import TEST

_FLOATS = np.dtype("<f8")


class PackedOutput(msgspec.Struct, frozen=True):
    """An `Output`, with each array compressed by zlib."""

    online: bool
    values: bytes
    missing: bytes
    thresholds: bytes

    @classmethod
    def of(cls, output: Output) -> "PackedOutput":
        arrays = output.values.astype(_FLOATS), output.missing, output.thresholds.astype(_FLOATS)
        return cls(output.online, *(zlib.compress(array.tobytes(), 1) for array in arrays))

    def unpacked(self) -> Output:
        return Output(
            self.online,
            np.frombuffer(zlib.decompress(self.values), _FLOATS),
            np.frombuffer(zlib.decompress(self.missing), np.bool_),
            np.frombuffer(zlib.decompress(self.thresholds), _FLOATS),
        )


class Scoresheet(Sealed, frozen=True, kw_only=True, tag="ranking-scores/v1"):
    """`sessions` to `splits` have an entry for each labelled session, in order of id."""

    design: HoldoutKind
    standing: Standing
    labels: str  # the digest of the labels that it was measured against
    sessions: list[str]
    sizes: list[int]
    workflows: list[str]
    units: list[int]
    splits: list[str]
    variants: list[VariantShape]
    outputs: dict[str, PackedOutput]
    variant_outputs: dict[str, PackedOutput]

    def look_key(self, rules: ScoringRules) -> str:
        return look_key(
            rules, self.splits, _unpacked(self.outputs), _unpacked(self.variant_outputs)
        )


def scoresheet_path(source: Path, digest: str) -> Path:
    return source / "scores" / f"scores-{digest[:12]}.json"


def look_key(rules: ScoringRules, splits: Sequence[str], *outputs: Mapping[str, Output]) -> str:
    """Binds the rules and every prediction, so only the very same test is the same look."""
    predictions = sha256()
    for own in (own for some in outputs for own in some.values()):
        for array in (own.values, own.missing, own.thresholds):
            predictions.update(array.tobytes())
    return digest_of([rules, splits, predictions.hexdigest()])


def measured(
    sheet: Scoresheet, errors: ErrorSteps, rules: ScoringRules, criteria: RankTerms
) -> dict[str, Any]:
    """The fields of a `Ranking` that follow from predictions and labels."""
    sizes, units = np.array(sheet.sizes, np.int64), np.array(sheet.units, np.int64)
    scored = Scored(sizes, step_flags(sizes, errors), units, _unpacked(sheet.outputs))
    # Folds hold every session out once.
    rows = np.flatnonzero([sheet.design != "test" or split == TEST for split in sheet.splits])

    def table(chosen: Counts) -> RankerTable:
        strict = sheet.standing.status == "confirmatory"
        return table_of(scored.take(chosen), rules, criteria.alpha, strict=strict)

    held_out, stress, verdict = table(rows), None, None
    if CANDIDATE in sheet.outputs:
        outputs = _unpacked(sheet.variant_outputs)
        stress = stress_of(scored, errors, sheet.variants, outputs, rules, criteria.alpha)
        verdict = verdict_from(reasons_for(held_out, stress, criteria), sheet.standing)
    workflows = _places([sheet.workflows[row] for row in rows])
    return msgspec.structs.asdict(held_out) | {
        "design": sheet.design,
        "alpha": criteria.alpha,
        "verdict": verdict,
        "rule_version": RULE_VERSION,
        "strongest_control": strongest_control(held_out, rules.primary),
        "by_workflow": {name: table(rows[own]) for name, own in workflows},
        "by_split": {name: table(own) for name, own in _places(sheet.splits)},
        "stress": stress,
    }


def _unpacked(outputs: Mapping[str, PackedOutput]) -> dict[str, Output]:
    return {name: own.unpacked() for name, own in outputs.items()}


def _places(names: Sequence[str]) -> list[tuple[str, Counts]]:
    found: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        found.setdefault(name, []).append(index)
    return [(name, np.array(found[name])) for name in sorted(found)]
