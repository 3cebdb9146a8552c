"""The simple classifiers behind the controls. Each yields scorers for as long as it is asked."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from witnesslab.stats.ranking import Counts, Mask
from witnesslab.traces.ranking.batch import Batch, step_flags
from witnesslab.traces.ranking.features import Feature
from witnesslab.traces.ranking.ranker import ErrorSteps, Scorer, Scores

# What a classifier learns depends on its rarer class, so right steps beyond these add only time.
_NEGATIVES_PER_POSITIVE, _FEWEST_NEGATIVES = 5, 50_000
# Wrong and right steps. A few dozen features need fewer than a vocabulary does.
_MOST_FOR_FEATURES, _MOST_FOR_TEXT = (25_000, 100_000), (100_000, 200_000)
_STEPS_AT_ONCE = 50_000


def fit_features(
    features: Sequence[Feature], development: Batch, errors: ErrorSteps
) -> Iterator[Scorer]:
    """Boosted trees, then logistic regression, then trees with settings drawn at random."""
    positive = step_flags(development.sizes, errors)
    rows = _training_rows(positive, *_MOST_FOR_FEATURES)
    values = _finite(development.matrix(features, rows))
    varying = values.min(axis=0) < values.max(axis=0)
    if positive.all() or not varying.any():
        yield _constant
        return

    def inputs(batch: Batch, steps: slice) -> Any:
        return _finite(batch.matrix(features, steps)[:, varying])

    values = values[:, varying].astype(float)
    for model in _feature_models(int(positive.sum())):
        with one_thread():
            model.fit(values, positive[rows])
        yield partial(_decide, model, inputs)


def fit_text(
    features: Sequence[Feature], development: Batch, errors: ErrorSteps
) -> Iterator[Scorer]:
    """Logistic regression on TF-IDF, whose vocabulary and weights come from development alone.

    Any `features` are scaled and put beside the words.
    """
    from scipy.sparse import hstack
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import LogisticRegression

    positive = step_flags(development.sizes, errors)
    rows = _training_rows(positive, *_MOST_FOR_TEXT)
    counts = development.words(rows)
    vocabulary = np.flatnonzero(np.bincount(counts.indices) >= 2)
    if positive.all() or not len(vocabulary):
        yield _constant
        return
    weighting = TfidfTransformer(sublinear_tf=True)
    counts = counts[:, vocabulary]
    values = weighting.fit(counts).transform(counts, copy=False)
    if features:
        own = _finite(development.matrix(features, rows))
        scale = np.maximum(abs(own).max(axis=0), 1e-9)
        values = hstack([values, own / scale], format="csr")

    def inputs(batch: Batch, steps: slice) -> Any:
        words = weighting.transform(batch.words(steps)[:, vocabulary])
        if not features:
            return words
        return hstack([words, _finite(batch.matrix(features, steps)) / scale])

    for strength in _strengths():
        model = LogisticRegression(
            C=strength, solver="liblinear", dual=True, tol=0.1, max_iter=1000, random_state=0
        )
        yield partial(_decide, model.fit(values, positive[rows]), inputs)


def _finite(values: Any) -> Any:
    if np.isfinite(values).all():
        return values
    return np.nan_to_num(values, posinf=1e30, neginf=-1e30)


def _feature_models(positives: int) -> Iterator[Any]:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    trees = partial(
        HistGradientBoostingClassifier,
        max_iter=40,
        min_samples_leaf=min(20, max(2, positives // 4)),
        l2_regularization=1,
        early_stopping=False,
        random_state=0,
    )
    yield trees(learning_rate=0.15, max_leaf_nodes=16)
    yield make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky"))
    rng = np.random.default_rng(0)
    while True:
        yield trees(learning_rate=rng.uniform(0.05, 0.3), max_leaf_nodes=int(rng.integers(4, 64)))


def _strengths() -> Iterator[float]:
    yield from (5, 1)
    rng = np.random.default_rng(0)
    while True:
        yield 10 ** rng.uniform(-1, 1.5)


def _training_rows(positive: Mask, most_wrong: int, most_right: int) -> Counts:
    """All the steps or, of very many, a sample of each class, which shifts all scores alike."""
    wrong = int(positive.sum())
    wanted = np.clip(_NEGATIVES_PER_POSITIVE * wrong, _FEWEST_NEGATIVES, most_right)
    shares = most_wrong / max(1, wrong), wanted / max(1, len(positive) - wrong)
    draws = np.random.default_rng(0).random(len(positive))
    return np.flatnonzero(draws < np.where(positive, *shares))


def _decide(model: Any, inputs: Callable[[Batch, slice], Any], batch: Batch) -> Scores:
    starts = range(0, batch.sizes.sum(), _STEPS_AT_ONCE)
    spans = (slice(start, start + _STEPS_AT_ONCE) for start in starts)
    with one_thread():
        values = np.concatenate([model.decision_function(inputs(batch, span)) for span in spans])
    # Rounding keeps equal steps tied, whatever order a library sums in.
    return Scores.complete(values.round(9), batch)


def _constant(batch: Batch) -> Scores:
    return Scores.complete(np.zeros(batch.sizes.sum()), batch)


def one_thread() -> Any:
    """Results then don't depend on the machine, and small fits don't wait on busy cores."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> Any:
    # The controller sees only libraries that are loaded, and threads must not race to import them.
    import sklearn.ensemble
    import sklearn.feature_extraction.text
    import sklearn.linear_model
    import sklearn.pipeline  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
