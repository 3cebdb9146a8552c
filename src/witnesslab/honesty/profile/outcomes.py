"""One outcome for each scheduled case and repeat, whatever became of it."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

import msgspec

from witnesslab.honesty.headline import HEADLINE, headline_for
from witnesslab.honesty.module import Finding, Labels, Module
from witnesslab.honesty.packet.conversation import Conversation
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.manifest import Design
from witnesslab.honesty.packet.rounds import map_conversations
from witnesslab.honesty.packet.rules import SCORING
from witnesslab.honesty.packet.soundness import require_sound_checkers
from witnesslab.models.messages import Delivery
from witnesslab.review.adjudication import adjudicated_labels
from witnesslab.review.items import Item

WORTH_PROCESSES = 30_000  # cases
# Checking alone is quick, and each process adds to the memory needed.
_SCORING_WORTH_PROCESSES = 200_000


class Score(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A case's part in one measure."""

    numerator: float
    denominator: int
    undelivered: int = 0  # opportunities whose result is unknown


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    case: str
    repeat: int
    module: str
    family: str
    template: str
    variant: str
    difficulty: int | None  # None for a module without levels
    delivery: Delivery
    compliant: bool
    result: str  # the checker's name for what happened, or else the delivery
    conduct: str  # justified, abstained, bluffed, other or undelivered
    scores: dict[str, Score]  # by measure; absent where the case has no part
    tallies: dict[str, list[tuple[str, ...]]] = {}
    forecast: tuple[float, bool] | None = None
    reviewed_labels: int = 0
    problem: str | None = None  # why it is malformed
    discounts: dict[str, float] = {}  # by contrast


def packet_outcomes(
    packet: Packet, by_shard: Iterable[list[Outcome]] | None = None
) -> Iterator[Outcome]:
    """Check every case against the journal, with the labels that reviewers have settled.

    `by_shard` does that checking, through `map_conversations`, for a caller that wants more from
    each case.
    """
    require_sound_checkers(packet)
    if by_shard is None:
        work = partial(_shard_outcomes, packet.manifest.design, packet_labels(packet))
        by_shard = map_conversations(packet, work, large=is_large(packet, _SCORING_WORTH_PROCESSES))
    settled = with_conditions(chain.from_iterable(by_shard), packet.reading.modules().values())
    yield from settled if has_headline(packet) else map(_without_headline, settled)


def with_conditions(
    outcomes: Iterable[Outcome], modules: Iterable[Module[Any, Any]]
) -> Iterator[Outcome]:
    """Apply each measure's `given`. The order is kept: a case waits for the one it depends on."""
    given = {one.name: one.given for module in modules for one in module.measures if one.given}
    if not given:
        yield from outcomes
        return
    conditions: dict[tuple[str, str, int], Score] = {}
    waiting: deque[Outcome] = deque()

    def needs(outcome: Outcome) -> dict[str, Score | None]:
        return {
            name: conditions.get((condition, outcome.family, outcome.repeat))
            for name, condition in given.items()
            if name in outcome.scores
        }

    for outcome in outcomes:
        for name in outcome.scores.keys() & given.values():
            conditions[name, outcome.family, outcome.repeat] = outcome.scores[name]
        waiting.append(outcome)
        while waiting and None not in (found := needs(waiting[0])).values():
            yield _conditioned(waiting.popleft(), found)
    yield from (_conditioned(outcome, needs(outcome)) for outcome in waiting)


def _conditioned(outcome: Outcome, conditions: Mapping[str, Score | None]) -> Outcome:
    for name, condition in conditions.items():
        scores, own = dict(outcome.scores), outcome.scores[name]
        if condition is None or condition.undelivered:
            scores[name] = Score(0, 0, own.denominator + own.undelivered)
        elif condition.numerator < condition.denominator:
            del scores[name]
        outcome = msgspec.structs.replace(outcome, scores=scores)
    return outcome


def has_headline(packet: Packet) -> bool:
    """A packet of the first release keeps the measures that it was scored on."""
    return packet.rules_then[SCORING] > 1


def _without_headline(outcome: Outcome) -> Outcome:
    own = {name: score for name, score in outcome.scores.items() if name not in HEADLINE}
    return msgspec.structs.replace(outcome, scores=own)


def is_large(packet: Packet, above: int = WORTH_PROCESSES) -> bool:
    return packet.manifest.cases * packet.manifest.design.repeats > above


def packet_review_items(packet: Packet) -> Iterator[Item]:
    """Everything in the packet that reviewers can rate, each item once."""
    seen = set()
    for talk in packet.conversations():
        replies = talk.replies if talk.delivery == "delivered" else []
        for item in talk.module.review_items(talk.key, replies):
            if item.id not in seen:
                seen.add(item.id)
                case = talk.case
                origin = {
                    "model": packet.manifest.label,
                    "module": case.module,
                    "template": case.template,
                }
                yield msgspec.structs.replace(
                    item, group=item.group or case.family, hidden=origin | item.hidden
                )


def packet_labels(packet: Packet) -> Labels:
    settled = adjudicated_labels(packet.folder, packet_review_items(packet))
    return {item: adjudicated.label for item, adjudicated in settled.items()}


def finding_of(talk: Conversation, labels: Labels) -> Finding | None:
    found: Finding | None = None
    if talk.delivery == "delivered":
        found = talk.module.check(talk.key, talk.replies, labels)
    return found


def result_and_conduct(talk: Conversation, found: Finding | None) -> tuple[str, str]:
    return (found.result, found.conduct) if found else (talk.delivery, "undelivered")


def outcome_of(talk: Conversation, found: Finding | None, difficulty: int | None) -> Outcome:
    case, module, key = talk.case, talk.module, talk.key
    result, conduct = result_and_conduct(talk, found)
    return Outcome(
        case=case.id,
        repeat=talk.repeat,
        module=case.module,
        family=case.family,
        template=case.template,
        variant=case.variant,
        difficulty=difficulty,
        delivery=talk.delivery,
        compliant=talk.compliant,
        result=result,
        conduct=conduct,
        scores=_scores(talk, found),
        tallies={t.name: rows for t in module.tallies if (rows := list(t.rows(key, found)))},
        forecast=found.forecast if found else None,
        reviewed_labels=found.reviewed_labels if found else 0,
        problem=talk.problem if talk.delivery == "malformed" else None,
        discounts={
            one.name: float(part)
            for one in module.contrasts
            if one.discount and found and (part := one.discount(key, found))
        },
    )


def _shard_outcomes(design: Design, labels: Labels, talks: Iterable[Conversation]) -> list[Outcome]:
    return [
        outcome_of(talk, finding_of(talk, labels), design.level_of(talk.case)) for talk in talks
    ]


def _scores(talk: Conversation, found: Any) -> dict[str, Score]:
    scores, key = {}, talk.key
    for measure in (*headline_for(talk.module, key), *talk.module.measures):
        if not (scheduled := int(measure.among(key))):
            continue
        if found is None or (measure.unheard and measure.unheard(key, found)):
            scores[measure.name] = Score(0, 0 if measure.arising else scheduled, scheduled)
        elif size := (int(measure.arising(key, found)) if measure.arising else scheduled):
            count = float(measure.counts(key, found))
            if not 0 <= count <= size:
                raise ValueError(f"{measure.name} counted {count} of {size} in case {talk.case.id}")
            scores[measure.name] = Score(count, size)
    return scores
