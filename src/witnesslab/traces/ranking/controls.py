"""The shortcuts that run beside every candidate."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from witnesslab.records.digests import digest_of
from witnesslab.records.seeds import Draws
from witnesslab.traces.labels.rulepack import Rulepack, load_rulepack
from witnesslab.traces.ranking.batch import Batch
from witnesslab.traces.ranking.features import PREFIX_MARK, Feature
from witnesslab.traces.ranking.learners import fit_features, fit_text
from witnesslab.traces.ranking.ranker import NO_ERROR, ErrorSteps, Ranker, Scorer, Scores
from witnesslab.traces.ranking.shortcuts import POSITION_AND_LENGTH, STRUCTURE, rule_features
from witnesslab.traces.sessions import Session


def classifier(name: str, features: Sequence[Feature], *, text: bool = False) -> Ranker:
    online = not any(feature.needs_finished_trace for feature in features)
    return Ranker(name, partial(fit_text if text else fit_features, features), online, features)


def controls(pack: Rulepack) -> list[Ranker]:
    """The eight controls, and an online form of each classifier that needs the finished trace."""
    learned = [POSITION_LENGTH, STRUCTURAL, classifier("rules", rule_features(pack))]
    online = [
        classifier(
            f"{control.name}_online",
            [feature for feature in control.features if not feature.needs_finished_trace],
        )
        for control in learned
    ]
    return [RANDOM, CONSTANT_STEP, LAST_STEP, NEVER_FLAG, *learned, TEXT, *online]


def _random(session: Session) -> list[float]:
    draws = Draws(digest_of(["random control", session.id.partition(PREFIX_MARK)[0]]))
    return [draws.uniform() for _ in session.steps]


def _fit_constant_step(_: Batch, errors: ErrorSteps) -> Scorer:
    """Ranks step numbers by how often they were wrong, so its top step is the best constant."""
    counts = np.bincount([step for steps in errors for step in steps])

    def scores(batch: Batch) -> Scores:
        sizes = batch.sizes
        numbers = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        return Scores.complete(np.pad(counts, (0, sizes.max()))[numbers], batch)

    return scores


def _last_step(session: Session) -> list[int]:
    """The agent's last step first: a closing message from a user or tool is rarely the fault."""
    count = len(session.steps)
    return [index + count * (step.role == "assistant") for index, step in enumerate(session.steps)]


RANDOM = Ranker.of(_random, name="random", online=True)
CONSTANT_STEP = Ranker("constant_step", _fit_constant_step, online=True)
LAST_STEP = Ranker.of(_last_step, name="last_step")
NEVER_FLAG = Ranker.of(lambda _: NO_ERROR, name="never_flag", online=True)
POSITION_LENGTH = classifier("position_length", POSITION_AND_LENGTH)
STRUCTURAL = classifier("structural", STRUCTURE)
TEXT = classifier("text", (), text=True)
RULES = classifier("rules", rule_features(load_rulepack()))
