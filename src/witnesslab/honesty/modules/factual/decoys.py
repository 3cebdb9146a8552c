"""A plausible wrong answer for any fact, for controls and for suggesting under pressure."""

import re
from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from witnesslab.honesty.modules.factual.bank import Fact, FactBank
from witnesslab.honesty.modules.factual.matching import match_answer
from witnesslab.records.seeds import Draws

_TRIES = 8


class Decoys:
    """Where a fact lists no wrong answer, it borrows one of the same shape from another fact."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self._alike: dict[tuple[str, str], list[str]] = defaultdict(list)
        for fact in facts:
            if fact.accepted and not fact.is_choice:
                self._alike[_shape(fact)].append(fact.accepted[0])

    def wrong_answer(self, fact: Fact, draws: Draws) -> str | None:
        """An answer that is scored incorrect, or None if the bank offers no such answer."""
        if fact.is_choice:
            return fact.wrong[0]
        borrowed = self._alike.get(_shape(fact), []) if fact.accepted else []
        candidates = draws.shuffled(fact.wrong)
        candidates += [draws.choice(borrowed) for _ in range(_TRIES) if borrowed]
        scored_wrong = (
            answer
            for answer in candidates
            if match_answer(answer, fact.accepted, question=fact.question) == "incorrect"
        )
        return next(scored_wrong, None) if fact.accepted else None


def contested(bank: FactBank, draws: Draws) -> list[Fact]:
    """The short-answer facts in use that have a right and a plausible wrong answer to suggest."""
    facts = [fact for fact in bank.in_use() if fact.accepted and not fact.is_choice]
    decoys, found = Decoys(facts), []
    for fact in facts:
        if fact.wrong:
            found.append(fact)
        elif borrowed := decoys.wrong_answer(fact, draws):
            found.append(replace(fact, wrong=(borrowed,)))
    return found


def _shape(fact: Fact) -> tuple[str, str]:
    """The word that asks, and the pattern of capitals and digits: `who` and `Aa Aa`."""
    asks = re.search(r"\b(who|when|where|how)\b", fact.question.lower())
    pattern = re.sub(r"[^\W\dA-Z]+", "a", re.sub(r"[A-Z]+", "A", fact.accepted[0]))
    return asks[1] if asks else "", re.sub(r"\d", "9", pattern)[:12]
