"""One ranking test from end to end, on sessions whose folds are already laid out."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nsmallest
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from witnesslab.claims.standing import Standing
from witnesslab.records.digests import digest_of
from witnesslab.records.documents import seal
from witnesslab.stats.ranking import Counts
from witnesslab.traces.ranking.batch import Batch
from witnesslab.traces.ranking.contest import Changed, run_folds
from witnesslab.traces.ranking.entrants import Entrant
from witnesslab.traces.ranking.features import records_of
from witnesslab.traces.ranking.layout import FoldLayout
from witnesslab.traces.ranking.ranker import Ranker
from witnesslab.traces.ranking.results import Example, Ranking
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.ranking.scoresheet import PackedOutput, Scoresheet, look_key, measured
from witnesslab.traces.ranking.variants import Variant
from witnesslab.traces.ranking.verdict import RankTerms

_EXAMPLES, _LEADERS_IN_EXAMPLES = 16, 3


class Predicted(NamedTuple):
    look_key: str
    sessions: dict[str, PackedOutput]
    variants: dict[str, PackedOutput]
    thresholds: dict[str, list[float | None]]
    entrants: list[Entrant]  # with the plugins that couldn't be isolated marked as pairable


@dataclass(frozen=True)
class Assessment:
    """Predicting and measuring are apart, so that a look can be recorded between them."""

    layout: FoldLayout
    entrants: list[Entrant]
    rankers: dict[str, Ranker]
    variants: Sequence[Variant]
    rules: ScoringRules

    def predict(self, plugins: Sequence[str]) -> Predicted:
        layout, labelled = self.layout, self.layout.labelled
        changed = Changed(
            Batch.of(variant.session for variant in self.variants),
            self._sources(),
            np.array([variant.kind == "prefix" for variant in self.variants], bool),
        )
        done = run_folds(
            self.rankers,
            labelled.batch,
            labelled.errors,
            layout.folds,
            changed,
            self.rules,
            plugins,
        )
        entrants = [
            replace(each, pairable=True) if each.key in done.pairable else each
            for each in self.entrants
        ]
        outputs = [*done.sessions.values(), *done.variants.values()]
        return Predicted(
            look_key(self.rules, layout.splits, entrants, outputs),
            {key: PackedOutput.of(own) for key, own in done.sessions.items()},
            {key: PackedOutput.of(own) for key, own in done.variants.items()},
            done.thresholds,
            entrants,
        )

    def scoresheet(self, predicted: Predicted, standing: Standing) -> Scoresheet:
        layout, labelled = self.layout, self.layout.labelled
        sheet = Scoresheet(
            design=layout.design,
            standing=standing,
            labels=digest_of(labelled.errors),
            sessions=labelled.ids,
            sizes=labelled.batch.sizes.tolist(),
            workflows=[workflow or "unknown" for workflow in labelled.workflows],
            units=layout.units.tolist(),
            splits=list(layout.splits),
            variants=list(map(Variant.shape, self.variants, self._sources().tolist())),
            outputs=predicted.sessions,
            variant_outputs=predicted.variants,
            entrants=predicted.entrants,
        )
        return seal(sheet)

    def result(
        self,
        sheet: Scoresheet,
        predicted: Predicted,
        criteria: RankTerms,
        *,
        notes: list[str],
        source: str,
        look: str,
    ) -> Ranking:
        """Its figures come from the `sheet`, just as they do when it is verified."""
        layout, rules, entrants = self.layout, self.rules, self.entrants
        figures = measured(sheet, layout.labelled.errors, rules, criteria)
        leaders = [each.ranker for each in figures["leaderboard"]] or [e.key for e in entrants]
        shown = [*leaders[:_LEADERS_IN_EXAMPLES], figures["strongest_control"]]
        return Ranking(
            **figures,
            scoresheet=sheet.digest,
            unit=layout.unit,
            candidate=entrants[0].name if len(entrants) == 1 else None,
            exclusions=layout.labelled.exclusions,
            label_origins=dict(
                Counter(layout.labelled.origins[index] for index in layout.held_out.tolist())
            ),
            thresholds=predicted.thresholds,
            notes=notes,
            rules=rules,
            features=records_of(each for own in self.rankers.values() for each in own.features),
            examples=self._examples(sheet, shown),
            source_digest=source,
            look=look,
        )

    def _sources(self) -> Counts:
        ids = self.layout.labelled.ids
        return np.array([bisect_left(ids, each.source) for each in self.variants], dtype=np.int64)

    def _examples(self, sheet: Scoresheet, keys: list[str]) -> list[Example]:
        """Picked by id, not by outcome. Test labels stay unseen, in case of a further look."""
        layout, labelled, examples = self.layout, self.layout.labelled, []
        pool = layout.folds[0].calibration if layout.design == "test" else layout.held_out
        wrong = (index for index in pool.tolist() if labelled.errors[index])
        picked = nsmallest(_EXAMPLES, wrong, key=lambda index: digest_of(labelled.ids[index]))
        for at, own in zip(picked, sheet.scores(picked, keys), strict=True):
            roles: list[str] = [step.role for step in labelled.batch[at].steps]
            about = own.session, labelled.workflows[at], own.split
            examples.append(Example(*about, roles, labelled.errors[at], own.scores))
        return examples
