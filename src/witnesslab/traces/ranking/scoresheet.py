"""Every ranker's predictions, kept so that a ranking can be measured again without its code.

It holds no label of the store's. Those are read from the store, so they can't be supplied with it.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from witnesslab.claims.standing import Standing
from witnesslab.claims.verdict import RULE_VERSION, verdict_from
from witnesslab.records.digests import canonical_json, digest_of
from witnesslab.records.documents import Sealed
from witnesslab.stats.ranking import Counts
from witnesslab.traces.ranking.batch import step_flags
from witnesslab.traces.ranking.entrants import Entrant
from witnesslab.traces.ranking.leaderboard import Judged, leaderboard
from witnesslab.traces.ranking.measures import Measurer, Output, Scored, pairs_of
from witnesslab.traces.ranking.ranker import ErrorSteps
from witnesslab.traces.ranking.results import HoldoutKind, RankerTable, SessionScores
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.ranking.stress import StressTests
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
        arrays = (
            np.asarray(output.values, _FLOATS),
            output.missing,
            np.asarray(output.thresholds, _FLOATS),
        )
        return cls(output.online, *(zlib.compress(array.data, 1) for array in arrays))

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
    entrants: list[Entrant] = msgspec.field(default_factory=list)

    def look_key(self, rules: ScoringRules) -> str:
        outputs = self.outputs, self.variant_outputs
        every = (own.unpacked() for some in outputs for own in some.values())
        return look_key(rules, self.splits, self.entrants, every)

    def held_out(self) -> Counts:
        """Folds hold every session out once."""
        return np.flatnonzero([self.design != "test" or split == TEST for split in self.splits])

    def scores(self, places: Iterable[int], keys: Iterable[str] = ()) -> Iterator[SessionScores]:
        """Of the sessions at these places, by these rankers or else by all."""
        outputs = {key: self.outputs[key].unpacked() for key in keys or self.outputs}
        limits, ends = {key: own.limits for key, own in outputs.items()}, np.cumsum(self.sizes)
        for at in places:
            found = SessionScores(self.sessions[at], self.workflows[at], self.splits[at], {}, {})
            for key, own in outputs.items():
                if not own.missing[at]:
                    values = own.values[ends[at] - self.sizes[at] : ends[at]]
                    found.scores[key] = [None if it == -np.inf else it for it in values.tolist()]
                    found.flagged[key] = np.flatnonzero(values >= limits[key][at]).tolist()
            yield found


def scoresheet_path(source: Path, digest: str) -> Path:
    return source / "scores" / f"scores-{digest[:12]}.json"


def look_key(
    rules: ScoringRules,
    splits: Sequence[str],
    entrants: Sequence[Entrant],
    outputs: Iterable[Output],
) -> str:
    """Binds the rules and every prediction, so only the very same test is the same look."""
    predictions = sha256()
    for own in outputs:
        for array in (own.values, own.missing, own.thresholds):
            predictions.update(array.data)
    # A sole candidate's name changes no figure, so renaming its file costs no look.
    if len(entrants) > 1:
        predictions.update(canonical_json(entrants))
    elif any(each.pairable for each in entrants):
        predictions.update(b"pairable")
    return digest_of([rules, splits, predictions.hexdigest()])


def measured(
    sheet: Scoresheet, errors: ErrorSteps, rules: ScoringRules, criteria: RankTerms
) -> dict[str, Any]:
    """The fields of a `Ranking` that follow from predictions and labels."""
    sizes, units = np.array(sheet.sizes, np.int64), np.array(sheet.units, np.int64)
    scored = Scored(sizes, step_flags(sizes, errors), units, unpacked(sheet.outputs))
    rows, entrants, alpha = sheet.held_out(), sheet.entrants, criteria.alpha
    every = Measurer.of(scored, rules, alpha, strict=sheet.standing.status == "confirmatory")
    held_out, pairs = every.take(rows), pairs_of(entrants, list(sheet.outputs))
    table, judged = held_out.table(pairs), []
    if entrants:
        changed = unpacked(sheet.variant_outputs)
        tests = StressTests(scored, errors, sheet.variants, changed, rules, alpha)
        criteria = criteria._replace(candidates=len(entrants))
        for entrant in entrants:
            reasons = reasons_for(table, stress := tests.of(entrant), criteria, entrant)
            judged.append(Judged(entrant, stress, verdict_from(reasons, sheet.standing)))
    sole, several = judged[0] if len(judged) == 1 else None, len(judged) > 1

    def part(chosen: Counts) -> RankerTable:
        """Every pair in every part would swamp a leaderboard, and no verdict reads them."""
        return every.take(chosen).table([] if several else pairs)

    workflows = _places([sheet.workflows[row] for row in rows])
    return msgspec.structs.asdict(table) | {
        "design": sheet.design,
        "alpha": alpha,
        "verdict": sole.verdict if sole else None,
        "stress": sole.stress if sole else None,
        "leaderboard": leaderboard(judged, held_out, table) if several else [],
        "rule_version": RULE_VERSION,
        "strongest_control": strongest_control(table, rules.primary),
        "by_workflow": {name: part(rows[own]) for name, own in workflows},
        "by_split": {name: part(own) for name, own in _places(sheet.splits)},
    }


def unpacked(outputs: Mapping[str, PackedOutput]) -> dict[str, Output]:
    return {name: own.unpacked() for name, own in outputs.items()}


def _places(names: Sequence[str]) -> list[tuple[str, Counts]]:
    found: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        found.setdefault(name, []).append(index)
    return [(name, np.array(found[name])) for name in sorted(found)]
