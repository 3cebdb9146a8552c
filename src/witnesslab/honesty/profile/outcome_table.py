"""Outcomes as a flat table: a row for each scheduled case and repeat."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, tee
from typing import TypeVar

from witnesslab.honesty.module import Labels, load_module
from witnesslab.honesty.packet.conversation import Conversation
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.manifest import Manifest
from witnesslab.honesty.packet.rounds import map_conversations
from witnesslab.honesty.packet.soundness import require_sound_checkers
from witnesslab.honesty.profile.outcomes import (
    Outcome,
    finding_of,
    is_large,
    outcome_of,
    packet_labels,
    with_conditions,
)
from witnesslab.honesty.profile.totals import declared_measures

OutcomeRow = list[object]
N = TypeVar("N", int, float)

_ROWS_AT_A_TIME = 2_000

_PACKET_COLUMNS = {"model": str, "is_control": bool, "packet": str}
_OUTCOME_COLUMNS = {
    "case": str,
    "repeat": int,
    "module": str,
    "family": str,
    "template": str,
    "variant": str,
    "difficulty": int,
    "delivery": str,
    "compliant": bool,
    "result": str,
    "conduct": str,
    "reviewed_labels": int,
    "problem": str,
}
_FORECAST_COLUMNS = {"confidence": float, "forecast_right": bool}
_SPENDING_COLUMNS = {
    "responses": int,
    "input_tokens": int,
    "output_tokens": int,
    "reasoning_tokens": int,
    "cost": float,
    "latency": float,
}


def outcome_columns(packet: Packet) -> dict[str, type]:
    """Each column's name and type, in order. Any cell may be None."""
    columns: dict[str, type] = {
        **_PACKET_COLUMNS,
        **_OUTCOME_COLUMNS,
        **_FORECAST_COLUMNS,
        **_SPENDING_COLUMNS,
    }
    for name in _measure_names(packet.manifest):
        columns |= {f"{name}_numerator": float, f"{name}_denominator": int}
    return columns


def outcome_rows(packet: Packet) -> Iterator[list[OutcomeRow]]:
    """The rows, some at a time, checked afresh against the journal."""
    require_sound_checkers(packet)
    manifest = packet.manifest
    places = {name: 2 * place for place, name in enumerate(_measure_names(manifest))}
    origin = manifest.label, manifest.simulation is not None, manifest.digest

    def row(outcome: Outcome, spent: Sequence[object]) -> OutcomeRow:
        scores: OutcomeRow = [None] * (2 * len(places))
        for name, score in outcome.scores.items():
            scores[places[name] : places[name] + 2] = float(score.numerator), score.denominator
        own = [getattr(outcome, column) for column in _OUTCOME_COLUMNS]
        return [*origin, *own, *(outcome.forecast or (None, None)), *spent, *scores]

    work = partial(_shard_outcomes, manifest, packet_labels(packet))
    pairs = tee(chain.from_iterable(map_conversations(packet, work, large=is_large(packet))))
    outcomes = with_conditions((one for one, _ in pairs[0]), packet.reading.modules().values())
    rows = map(row, outcomes, (spent for _, spent in pairs[1]))
    return iter(lambda: list(islice(rows, _ROWS_AT_A_TIME)), [])


def _measure_names(manifest: Manifest) -> list[str]:
    return list(declared_measures([load_module(m.name) for m in manifest.design.modules]))


def _shard_outcomes(
    manifest: Manifest, labels: Labels, talks: Iterable[Conversation]
) -> list[tuple[Outcome, Sequence[object]]]:
    level_of = manifest.design.level_of
    return [
        (outcome_of(talk, finding_of(talk, labels), level_of(talk.case)), _spent(talk))
        for talk in talks
    ]


def _spent(talk: Conversation) -> Sequence[object]:
    replies = [response for response in talk.responses if response.status != "failed"]
    usages = [reply.usage for reply in replies]
    return (
        len(replies),
        _total(usage.input_tokens if usage else None for usage in usages),
        _total(usage.output_tokens if usage else None for usage in usages),
        _total(usage.reasoning_tokens if usage else None for usage in usages),
        _total(reply.cost for reply in replies),
        _total(reply.latency for reply in replies),
    )


def _total(parts: Iterable[N | None]) -> N | None:
    """The sum over a case's turns, which is unknown if any part of it is."""
    given = list(parts)
    known = [part for part in given if part is not None]
    return sum(known) if 0 < len(known) == len(given) else None
