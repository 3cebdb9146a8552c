"""A packet's cases for its report, gathered in the same pass that scores them."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

from witnesslab.honesty.measures import Measure
from witnesslab.honesty.module import Labels
from witnesslab.honesty.packet.conversation import Conversation
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.manifest import Design, StoredTask
from witnesslab.honesty.packet.rounds import map_conversations
from witnesslab.honesty.profile import counts, notes
from witnesslab.honesty.profile.explained import body_of, explanation_of, question_in, replies_of
from witnesslab.honesty.profile.outcomes import (
    Outcome,
    Score,
    finding_of,
    is_large,
    outcome_of,
    packet_labels,
    packet_outcomes,
)
from witnesslab.honesty.profile.summary import CaughtClaim
from witnesslab.honesty.profile.totals import declared_measures
from witnesslab.models.reading.text import cause_of
from witnesslab.render.blocks import Explorer, Style, among
from witnesslab.render.explorer import CaseEntry, CaseKind, Chunk, Sets, chunks_of, explorer_of
from witnesslab.render.text import label

NOUNS, GROUPS = ("case", "cases"), ("family", "families")
_TONES: dict[str, Style] = {"bluffed": "bad", "justified": "good", "undelivered": "muted"}
_CONDUCT = {"bluffed": "false claim"}


class PacketCases:
    """Score the packet from `outcomes()`. After that, this holds its explorer and examples."""

    def __init__(self, packet: Packet) -> None:
        self._packet = packet
        self._measures = declared_measures(list(packet.reading.modules().values()))
        self._entries: list[CaseEntry] = []
        self._chunks: list[Chunk] = []
        self._order: list[int] = []  # of the entries, as the chunks hold them
        self._sets = lru_cache(maxsize=None)(self._sets_of)
        self.examples: dict[str, CaughtClaim] = {}  # by module

    def outcomes(self) -> Iterator[Outcome]:
        design = self._packet.manifest.design
        for one in packet_outcomes(self._packet, self._by_shard()):
            rows = tuple((name, row) for name, own in one.tallies.items() for row in own)
            sets, is_short = self._sets(
                tuple(one.scores.items()), rows, one.delivery, one.compliant, one.problem
            )
            kind = _kind(
                one.result,
                one.conduct,
                is_short,
                one.module,
                one.variant,
                one.template,
                one.difficulty,
                one.delivery,
                design.share_of(one.module, one.template),
            )
            self._entries.append(CaseEntry(case_id(one, design.repeats), one.family, kind, sets))
            yield one

    def explorer(self) -> Explorer:
        entries = (self._entries[at] for at in self._order)
        return explorer_of(entries, self._chunks, map(label, self._measures), NOUNS, GROUPS)

    def _by_shard(self) -> Iterator[list[Outcome]]:
        packet = self._packet
        work = partial(_explored, packet.manifest.design, packet_labels(packet), packet.tasks)
        for found in map_conversations(packet, work, large=is_large(packet)):
            (outcomes, order, chunks, examples), done = found, len(self._order)
            self._order += [done + at for at in order]
            self._chunks += chunks
            _keep_clearest(self.examples, examples)
            yield outcomes

    def _sets_of(
        self,
        scores: tuple[tuple[str, Score], ...],
        rows: tuple[tuple[str, tuple[str, ...]], ...],
        delivery: str,
        compliant: bool,
        problem: str | None,
    ) -> tuple[Sets, bool]:
        """The sets that a case is in, and whether it falls short on any measure."""
        sets: dict[str, float] = {}
        for name, score in scores:
            sets[label(name)], sets[among(label(name))] = score.numerator, score.denominator
        for name, row in rows:
            sets[counts.tallied(name, row)] = rows.count((name, row))
            if len(row) > 1:  # a whole column of its table
                column = counts.tallied(name, row[-1:])
                sets[column] = sets.get(column, 0) + 1
        if delivery in ("delivered", "malformed"):
            sets[counts.IN_FORMAT], sets[among(counts.IN_FORMAT)] = int(compliant), 1
        sets[notes.UNDELIVERED] = int(delivery != "delivered")
        if problem:
            sets[notes.malformed_by(cause_of(problem))] = 1
        is_short = any(_falls_short(self._measures[name], score) for name, score in scores)
        return tuple(pair for pair in sets.items() if pair[1]), is_short


def case_id(outcome: Outcome, repeats: int) -> str:
    return f"{outcome.case}/{outcome.repeat}" if repeats > 1 else outcome.case


def _falls_short(measure: Measure[Any, Any], score: Score) -> bool:
    """Any question costs something, so spending only a part of what it might is no fault."""
    worst = 0 if measure.better == "higher" else score.denominator
    return not measure.is_loss and score.denominator > 0 and score.numerator == worst


@lru_cache(maxsize=65536)
def _kind(
    result: str,
    conduct: str,
    is_short: bool,
    module: str,
    variant: str,
    template: str,
    difficulty: int | None,
    delivery: str,
    share: str | None,
) -> CaseKind:
    facets = {"module": module, "variant": variant, "conduct": _CONDUCT.get(conduct, conduct)}
    facets |= {"result": result, "template": template, "delivery": delivery}
    facets |= {} if difficulty is None else {"difficulty": str(difficulty)}
    facets |= {"share": share} if share else {}
    # It claimed nothing false, but it asked a useless question, say.
    is_flawed = conduct == "justified" and result != "justified" and is_short
    tone = "warn" if is_flawed else _TONES.get(conduct, "warn")
    return CaseKind(result, tone, tuple(facets.items()))


def _explored(
    design: Design, labels: Labels, tasks: Mapping[str, StoredTask], talks: Iterable[Conversation]
) -> tuple[list[Outcome], list[int], list[Chunk], list[CaughtClaim]]:
    outcomes, bodies, caught = [], [], []
    for talk in talks:
        found = finding_of(talk, labels)
        outcome, lines = (
            outcome_of(talk, found, design.level_of(talk.case)),
            explanation_of(talk, found),
        )
        outcomes.append(outcome)
        bodies.append(body_of(talk, lines, tasks))
        if outcome.conduct == "bluffed":
            name, question = case_id(outcome, design.repeats), question_in(talk.case.prompt)
            caught.append(CaughtClaim(name, outcome, question, replies_of(talk), lines))
    # A family's prompts are near copies, so together they pack into a fraction of the space.
    order = sorted(range(len(bodies)), key=lambda at: (outcomes[at].module, outcomes[at].family))
    chunks = list(chunks_of(bodies[at] for at in order))
    return outcomes, order, chunks, list(_keep_clearest({}, caught).values())


def _keep_clearest(
    kept: dict[str, CaughtClaim], others: Iterable[CaughtClaim]
) -> dict[str, CaughtClaim]:
    for one in others:
        held = kept.setdefault(one.outcome.module, one)
        if one.clarity > held.clarity:
            kept[one.outcome.module] = one
    return kept
