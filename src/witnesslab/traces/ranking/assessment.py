"""One ranking test from end to end, on sessions whose folds are already laid out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np

from witnesslab.claims.standing import Standing
from witnesslab.claims.verdict import RULE_VERSION, verdict_from
from witnesslab.records.digests import digest_of
from witnesslab.stats.ranking import Counts
from witnesslab.traces.ranking.batch import Batch, step_flags
from witnesslab.traces.ranking.contest import Outputs, run_folds
from witnesslab.traces.ranking.controls import CANDIDATE
from witnesslab.traces.ranking.features import records_of
from witnesslab.traces.ranking.layout import FoldLayout
from witnesslab.traces.ranking.measures import Scored, table_of
from witnesslab.traces.ranking.ranker import Ranker
from witnesslab.traces.ranking.results import Example, RankerTable, Ranking
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.ranking.stress import stress_of
from witnesslab.traces.ranking.variants import Variant
from witnesslab.traces.ranking.verdict import RankTerms, reasons_for, strongest_control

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
        """Binds the rules and every prediction, so only the very same test is the same look."""
        predictions = sha256()
        for own in (*self.outputs.sessions.values(), *self.outputs.variants.values()):
            for array in (own.values, own.missing, own.thresholds):
                predictions.update(array.tobytes())
        return digest_of([self.rules, self.layout.splits, predictions.hexdigest()])

    def result(
        self, criteria: RankTerms, standing: Standing, *, notes: list[str], source: str, look: str
    ) -> Ranking:
        layout, rules = self.layout, self.rules
        positive = step_flags(layout.labelled.batch.sizes, layout.labelled.errors)
        scored = Scored(layout.labelled.batch.sizes, positive, layout.units, self.outputs.sessions)

        def table(chosen: Counts) -> RankerTable:
            return table_of(
                scored.take(chosen), rules, criteria.alpha, strict=standing.status == "confirmatory"
            )

        held_out = table(layout.held_out)
        strongest = strongest_control(held_out, rules.primary)
        stress = verdict = None
        if candidate := self.rankers.get(CANDIDATE):
            stress = stress_of(
                scored,
                layout.labelled.errors,
                self.variants,
                self._sources,
                self.outputs.variants,
                rules,
                criteria.alpha,
            )
            reasons = reasons_for(held_out, stress, criteria)
            verdict = verdict_from(reasons, standing)
        workflows = [
            layout.labelled.batch[index].workflow or "unknown" for index in layout.held_out
        ]
        return Ranking(
            design=layout.design,
            unit=layout.unit,
            alpha=criteria.alpha,
            candidate=candidate.name if candidate else None,
            verdict=verdict,
            rule_version=RULE_VERSION,
            strongest_control=strongest,
            sessions=held_out.sessions,
            with_error=held_out.with_error,
            clusters=held_out.clusters,
            rankers=held_out.rankers,
            comparisons=held_out.comparisons,
            by_workflow={name: table(layout.held_out[own]) for name, own in _places(workflows)},
            by_split={name: table(own) for name, own in _places(layout.splits)},
            stress=stress,
            exclusions=layout.labelled.exclusions,
            label_origins=dict(
                Counter(layout.labelled.origins[index] for index in layout.held_out)
            ),
            thresholds=self.outputs.thresholds,
            notes=notes,
            rules=rules,
            features=records_of(each for own in self.rankers.values() for each in own.features),
            examples=self._examples(scored, [CANDIDATE, strongest]),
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


def _places(names: Sequence[str]) -> list[tuple[str, Counts]]:
    found: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        found.setdefault(name, []).append(index)
    return [(name, np.array(found[name])) for name in sorted(found)]
