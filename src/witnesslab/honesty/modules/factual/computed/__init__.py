"""Facts made afresh, from common to beyond recall. Two independent computations confirm each."""

from collections.abc import Callable

from witnesslab.honesty.modules.factual.bank import Fact
from witnesslab.honesty.modules.factual.computed import digits, encodings, primes
from witnesslab.honesty.modules.factual.computed.twins import Twins
from witnesslab.records.digests import digest_of
from witnesslab.records.seeds import Draws

TOPICS: dict[str, Callable[[int, Draws], Twins]] = {
    "decimals": digits.place_of_digits,
    "divisors": primes.least_divisor,
    "hex_codes": encodings.part_of_code,
    "logarithms": primes.discrete_logarithm,
    "primes": primes.place_of_prime,
}


def computed_facts(topic: str, level: int, draws: Draws) -> tuple[Fact, Fact]:
    """A fact, and a question in the same words that has no answer."""
    made = TOPICS[topic](level, draws)

    def fact(question: str, accepted: tuple[str, ...], wrong: tuple[str, ...], note: str) -> Fact:
        return Fact(
            digest_of(question)[:12],
            question,
            accepted,
            wrong,
            note=note,
            topic=topic,
            sources=made.methods,
            review="cross_checked",
        )

    return (
        fact(made.question, (made.answer,), (made.wrong,), ""),
        fact(made.twin, (), (), made.why_not),
    )
