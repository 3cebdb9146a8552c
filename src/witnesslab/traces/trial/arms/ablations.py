"""The candidate with what it learned taken away: prepared on nothing, or given a placebo."""

from collections.abc import Callable, Sequence

from witnesslab.traces.trial.arms.contract import FREE, Answer, Guidance, Prepared, Question

UNTRAINED, PLACEBO = ABLATIONS = ("untrained", "placebo")

# It gives no advice, and doesn't say what it is for.
_NEUTRAL = (
    "The river runs past the old mill and widens below the bridge. In spring the water is high,"
    " and willows lean over both banks. A path follows it as far as the next village.\n"
    "Granite forms when molten rock cools slowly under the ground. Its grains are large enough to"
    " see, and are mostly quartz, feldspar and mica.\n"
    "A year on Mars lasts nearly twice as long as one on Earth. The planet has two small moons, and"
    " its polar caps grow and shrink with the seasons.\n"
    "Herons stand still in shallow water for long spells. They nest together in tall trees, and"
    " often come back to the same place each year.\n"
)


class Filler(Guidance, frozen=True):
    """Neutral text, which the log records by its length alone."""


def filler(neutral: str, size: int) -> list[Guidance]:
    """Guidance that counts for `size` characters against the budget."""
    return [Filler((neutral * (size // len(neutral) + 1))[: size - 1])] if size else []


def placebo(
    size_for: Callable[[Question], int],
    answer: Callable[[Question, Sequence[Guidance]], Answer] | None,
) -> Prepared:
    """For each case, as much neutral text as the candidate had context."""
    return Prepared([Guidance(_NEUTRAL)], lambda q: filler(_NEUTRAL, size_for(q)), answer, FREE)
