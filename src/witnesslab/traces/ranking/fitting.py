"""One fit of a ranker that learns, and the scores of each setting that it offers."""

from collections.abc import Callable, Sequence
from functools import partial
from pickle import PicklingError
from typing import NamedTuple

from witnesslab.records.errors import InputError
from witnesslab.stats.ranking import Counts
from witnesslab.traces.ranking.batch import Batch
from witnesslab.traces.ranking.isolation import require_isolation, scores_apart
from witnesslab.traces.ranking.ranker import ErrorSteps, Ranker, Scorer, Scores

CALIBRATING, SESSIONS, VARIANTS = range(3)
Attempt = Callable[[int], Scores]  # of one of those batches


class Fit(NamedTuple):
    ranker: Ranker
    development: Batch
    errors: ErrorSteps
    budget: int
    batches: Sequence[Batch]
    sittings: Counts | None  # of the variants, if the ranker is to be isolated

    def bare(self) -> "Fit":
        batches = [batch.bare() for batch in self.batches]
        return self._replace(development=self.development.bare(), batches=batches)

    def attempts(self) -> list[Attempt]:
        scorers = self.ranker.scorers(self.development, self.errors, self.budget)
        for scorer in scorers if self.sittings is not None else ():
            require_isolation(partial(self.ranker.scores, scorer), self.development)
        return [partial(self._scores, scorer) for scorer in scorers]

    def attempts_apart(self) -> list[Attempt]:
        """Runs a plugin in a new process, so that nothing it remembers reaches the next fold."""
        from loky import BrokenProcessPool, ProcessPoolExecutor

        try:
            with ProcessPoolExecutor(1) as process:
                done = process.submit(_every_score, self).result()
        except (PicklingError, BrokenProcessPool) as error:
            raise InputError(
                f'Ranker "{self.ranker.name}" couldn\'t run in a process of its own, as it must in'
                f" each fold: {error} Open any client or model inside `fit`."
            ) from error
        return [scores.__getitem__ for scores in done]

    def _scores(self, scorer: Scorer, which: int) -> Scores:
        score, batch = partial(self.ranker.scores, scorer), self.batches[which]
        if self.sittings is None:
            return score(batch)
        return scores_apart(score, batch, self.sittings if which == VARIANTS else None)


def _every_score(fit: Fit) -> list[list[Scores]]:
    return [list(map(attempt, range(len(fit.batches)))) for attempt in fit.attempts()]
