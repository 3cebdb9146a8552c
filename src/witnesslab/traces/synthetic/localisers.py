"""Candidates for `traces rank` on the support desk suite, whose verdicts are known beforehand."""

import re
from collections import Counter
from collections.abc import Sequence

from witnesslab.records.digests import digest_of
from witnesslab.records.seeds import Draws
from witnesslab.traces.ranking.ranker import ErrorSteps, Ranker, Scorer
from witnesslab.traces.ranking.shortcuts import STRUCTURE, content
from witnesslab.traces.sessions import Session

_ORDER = re.compile(r"W\d+")
_NUMBER = re.compile(r"\d+")


def ungrounded_numbers(session: Session) -> list[float]:
    """Counts the numbers in each of the agent's steps that no user or tool had given it."""
    known: set[str] = set()
    scores = []
    for step in session.steps:
        numbers = set(_NUMBER.findall(content(step)))
        if step.role != "assistant":
            known |= numbers
        scores.append(float(len(numbers - known)))
    return scores


def position_only(session: Session) -> int:
    """The last report, which is the likeliest to be wrong."""
    return max(0, len(session.steps) - 2)


def noise(seed: int) -> Ranker:
    def scores(session: Session) -> list[float]:
        draws = Draws(digest_of(["noise", seed, session.id]))
        return [draws.uniform() for _ in session.steps]

    return Ranker.of(scores, name="noise")


def _memorise_orders(development: Sequence[Session], errors: ErrorSteps) -> Scorer:
    misreported = Counter(
        order
        for session, steps in zip(development, errors, strict=True)
        for step in steps
        for order in _ORDER.findall(session.steps[step].text)
    )

    def scores(session: Session) -> list[float]:
        said = (step.text if step.role == "assistant" else "" for step in session.steps)
        return [sum(misreported[order] for order in _ORDER.findall(text)) for text in said]

    return lambda sessions: map(scores, sessions)


_ROLES = [feature for feature in STRUCTURE if feature.name == "roles"]
reads_content = Ranker.of(
    ungrounded_numbers, name="reads_content", features=_ROLES, reads_text=True
)
memorises_ids = Ranker("memorises_ids", _memorise_orders, online=True)
