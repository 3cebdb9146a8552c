"""What a ranker is, and its predictions as checked arrays."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Final, Literal, NamedTuple

import numpy as np

from witnesslab.records.errors import InputError, WitnesslabError
from witnesslab.stats.arrays import Floats
from witnesslab.stats.ranking import Counts, Mask
from witnesslab.traces.ranking.batch import Batch
from witnesslab.traces.ranking.features import Feature
from witnesslab.traces.sessions import Session

NO_ERROR: Final = "no error"
_NOT_FINITE = "a score is NaN or infinite. Use -inf for a step that is not flagged"

# A score for each step (higher is more suspect), the one wrong step, NO_ERROR, or None if missing.
Prediction = Sequence[float] | Floats | int | Literal["no error"] | None
ErrorSteps = Sequence[tuple[int, ...]]


class Scores(NamedTuple):
    """Scores for sessions end to end. Minus infinity marks a step that is not flagged."""

    values: Floats
    missing: Mask  # by session

    @classmethod
    def complete(cls, values: Any, batch: Batch) -> "Scores":
        return cls(np.asarray(values, dtype=float), np.zeros(len(batch), bool))


Scorer = Callable[[Batch], Iterable[Prediction] | Scores]


@dataclass(frozen=True)
class Ranker:
    """A way to score steps, which may learn from development data.

    `fit` gets the development sessions and each one's error steps, and returns a scorer: a function
    from a sequence of sessions to a prediction for each. To be tuned it yields several scorers.
    As many as the tuning budget allows are tried on calibration data, which `fit` never sees.

    An `online` ranker scores a step without the later ones. `features` declares what it reads, and
    adds a simple classifier on exactly those to the controls. `reads_text` gives it the words too.
    """

    name: str
    fit: Callable[[Batch, ErrorSteps], Scorer | Iterable[Scorer]]
    online: bool = False
    features: Sequence[Feature] = ()
    reads_text: bool = False

    @classmethod
    def of(
        cls,
        predict: Callable[[Session], Prediction],
        *,
        name: str | None = None,
        online: bool = False,
        features: Sequence[Feature] = (),
        reads_text: bool = False,
    ) -> "Ranker":
        """A ranker that learns nothing here, from a function of one session."""
        name = name or str(getattr(predict, "__name__", "function"))
        return cls(name, _Unfitted(predict), online, features, reads_text)

    @property
    def learns(self) -> bool:
        return not isinstance(self.fit, _Unfitted)

    def scorers(self, development: Batch, errors: ErrorSteps, budget: int) -> list[Scorer]:
        with self._blamed():
            fitted = self.fit(development, errors)
            scorers = [fitted] if callable(fitted) else list(islice(fitted, budget))
        if not scorers:
            raise InputError(f'Ranker "{self.name}": fit gave no scorer.')
        return scorers

    def scores(self, scorer: Scorer, batch: Batch) -> Scores:
        if not batch:
            return Scores.complete([], batch)
        with self._blamed():
            given = scorer(batch)
            if isinstance(given, Scores):
                return given
            predictions = list(given)
        if len(predictions) != len(batch):
            counts = f"{len(predictions):,} predictions for {len(batch):,} sessions"
            raise InputError(f'Ranker "{self.name}" gave {counts}. Give None for a missing one.')
        return self._checked(predictions, batch, batch.sizes)

    def scores_of_each(self, sessions: Sequence[Session], sizes: Counts) -> Scores:
        """For a ranker that doesn't learn."""
        assert isinstance(self.fit, _Unfitted)
        with self._blamed():
            predictions = list(map(self.fit.predict, sessions))
        return self._checked(predictions, sessions, sizes)

    def _checked(
        self, predictions: Sequence[Prediction], sessions: Sequence[Session], sizes: Counts
    ) -> Scores:
        values, start = np.full(sizes.sum(), -np.inf), 0
        try:
            for at, size in enumerate(sizes.tolist()):
                _fill(values[start : start + size], predictions[at])
                start += size
            if len(bad := np.flatnonzero(~(values < np.inf))):
                at = int(np.searchsorted(np.cumsum(sizes), bad[0], "right"))
                raise ValueError(_NOT_FINITE)
        except (ValueError, TypeError) as error:
            place = f"session {sessions[at].id}"
            raise InputError.at(f'Ranker "{self.name}"', place, f"{error}.") from None
        return Scores(values, np.array([prediction is None for prediction in predictions]))

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except WitnesslabError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f'Ranker "{self.name}" failed with {cause}') from error


@dataclass(frozen=True)
class _Unfitted:
    predict: Callable[[Session], Prediction]

    def __call__(self, development: Batch, errors: ErrorSteps) -> Scorer:
        return lambda batch: map(self.predict, batch)


def _fill(steps: Floats, prediction: Prediction) -> None:
    if prediction is None or (isinstance(prediction, str) and prediction == NO_ERROR):
        return
    if isinstance(prediction, int | np.integer) and not isinstance(prediction, bool):
        if not 0 <= prediction < len(steps):
            raise ValueError(f"it names step {prediction}, but steps are 0 to {len(steps) - 1}")
        steps[prediction] = 1
        return
    values = np.asarray(prediction, dtype=float)
    if values.shape != steps.shape:
        raise ValueError(f"it must give a step, or a score for each of the {len(steps)} steps")
    steps[:] = values
