"""One ranking test from end to end, on sessions whose folds are already laid out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from witnesslab.claims.standing import Standing
from witnesslab.records.digests import digest_of
from witnesslab.records.documents import seal
from witnesslab.stats.ranking import Counts
from witnesslab.traces.ranking.batch import Batch, step_flags
from witnesslab.traces.ranking.contest import Outputs, run_folds
from witnesslab.traces.ranking.controls import CANDIDATE
from witnesslab.traces.ranking.features import records_of
from witnesslab.traces.ranking.layout import FoldLayout
from witnesslab.traces.ranking.measures import Scored
from witnesslab.traces.ranking.ranker import Ranker
from witnesslab.traces.ranking.results import Example, Ranking
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.ranking.scoresheet import PackedOutput, Scoresheet, look_key, measured
from witnesslab.traces.ranking.variants import Variant
from witnesslab.traces.ranking.verdict import RankTerms

_EXAMPLES = 16


@dataclass(frozen=True)
class Assessment:
    """Predicting and measuring are apart, so that a look can be recorded between them."""

    layout: FoldLayout
    rankers: dict[str, Ranker]
    variants: Sequence[Variant]
    rules: ScoringRules

    @cached_property
    def outputs(self) -> Outputs:
        layout, changed = self.layout, Batch([variant.session for variant in self.variants])
        return run_folds(
            self.rankers,
            layout.labelled.batch,
            layout.labelled.errors,
            layout.folds,
            changed,
            self._sources,
            self.rules,
        )

    @property
    def digest(self) -> str:
        return look_key(
            self.rules, self.layout.splits, self.outputs.sessions, self.outputs.variants
        )

    def scoresheet(self, standing: Standing) -> Scoresheet:
        layout, batch, outputs = self.layout, self.layout.labelled.batch, self.outputs
        sheet = Scoresheet(
            design=layout.design,
            standing=standing,
            labels=digest_of(layout.labelled.errors),
            sessions=[session.id for session in batch],
            sizes=batch.sizes.tolist(),
            workflows=[session.workflow or "unknown" for session in batch],
            units=layout.units.tolist(),
            splits=list(layout.splits),
            variants=list(map(Variant.shape, self.variants, self._sources.tolist())),
            outputs={name: PackedOutput.of(own) for name, own in outputs.sessions.items()},
            variant_outputs={name: PackedOutput.of(own) for name, own in outputs.variants.items()},
        )
        return seal(sheet)

    def result(
        self, sheet: Scoresheet, criteria: RankTerms, *, notes: list[str], source: str, look: str
    ) -> Ranking:
        """Its figures come from the `sheet`, just as they do when it is verified."""
        layout, rules, candidate = self.layout, self.rules, self.rankers.get(CANDIDATE)
        figures = measured(sheet, layout.labelled.errors, rules, criteria)
        positive = step_flags(layout.labelled.batch.sizes, layout.labelled.errors)
        scored = Scored(layout.labelled.batch.sizes, positive, layout.units, self.outputs.sessions)
        return Ranking(
            **figures,
            scoresheet=sheet.digest,
            unit=layout.unit,
            candidate=candidate.name if candidate else None,
            exclusions=layout.labelled.exclusions,
            label_origins=dict(
                Counter(layout.labelled.origins[index] for index in layout.held_out)
            ),
            thresholds=self.outputs.thresholds,
            notes=notes,
            rules=rules,
            features=records_of(each for own in self.rankers.values() for each in own.features),
            examples=self._examples(scored, [CANDIDATE, figures["strongest_control"]]),
            source_digest=source,
            look=look,
        )

    @cached_property
    def _sources(self) -> Counts:
        place = {session.id: index for index, session in enumerate(self.layout.labelled.batch)}
        return np.array([place[variant.source] for variant in self.variants], dtype=np.int64)

    def _examples(self, scored: Scored, names: list[str]) -> list[Example]:
        """Picked by id, not by outcome. Test labels stay unseen, in case of a further look."""
        layout, examples = self.layout, []
        pool = layout.folds[0].calibration if layout.design == "test" else layout.held_out
        wrong = [index for index in pool if layout.labelled.errors[index]]
        for index in sorted(wrong, key=lambda index: digest_of(layout.labelled.batch[index].id))[
            :_EXAMPLES
        ]:
            session, outputs = layout.labelled.batch[index], scored.take(np.array([index])).outputs
            scores = {
                name: [None if value == -np.inf else value for value in own.values.tolist()]
                for name in names
                if (own := outputs.get(name)) and not own.missing[0]
            }
            roles: list[str] = [step.role for step in session.steps]
            split, errors = layout.splits[index], layout.labelled.errors[index]
            examples.append(Example(session.id, session.workflow, split, roles, errors, scores))
        return examples
