"""A comparison's cases for its page: each with the baseline's reply beside a candidate's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

import numpy as np

from witnesslab.honesty.compare import counts
from witnesslab.honesty.compare.counts import PairedCases
from witnesslab.honesty.compare.pairing import (
    DELIVERED,
    CaseTable,
    Compared,
    case_table,
    measures_of,
    pair,
)
from witnesslab.honesty.compare.results import CandidateResult, Comparison
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.profile import explained
from witnesslab.honesty.profile.explorer import GROUPS, NOUNS
from witnesslab.honesty.profile.outcomes import (
    finding_of,
    packet_labels,
    packet_outcomes,
    result_and_conduct,
)
from witnesslab.render.blocks import Block, Bullets, Columns, Fold, Paragraph, Span, Style, among
from witnesslab.render.explorer import CaseBody, CaseEntry, CaseKind, chunks_of, explorer_of
from witnesslab.render.text import label
from witnesslab.stats.arrays import Floats

_CHANGES: dict[tuple[bool, bool], tuple[str, Style]] = {
    (True, False): ("worse", "bad"),
    (True, True): ("mixed", "warn"),
    (False, True): ("better", "good"),
    (False, False): ("the same", ""),
}


def paired_cases(
    comparison: Comparison, packets: Sequence[Packet], scored: Sequence[CaseTable] = ()
) -> PairedCases:
    """In a test in stages, a candidate has only the cases that it was judged on."""
    known = measures_of(packets[0])
    baseline, *others = scored or [
        case_table(packet, packet_outcomes(packet)) for packet in packets
    ]
    by_candidate = []
    for number, (found, table) in enumerate(zip(comparison.candidates, others, strict=True), 1):
        both = [each.up_to(found.stop.stage) if found.stop else each for each in (baseline, table)]
        place = f"/{number}" * (len(others) > 1)
        by_candidate.append(list(_entries(found, both, [known[n] for n in found.measures], place)))
    most = max(map(len, by_candidate))
    order = [
        (row, n) for row in range(most) for n, own in enumerate(by_candidate) if row < len(own)
    ]
    entries = [by_candidate[number][row] for row, number in order]
    sizes: dict[tuple[str, str], float] = defaultdict(float)
    for found, own in zip(comparison.candidates, by_candidate, strict=True):
        for name, weight in chain.from_iterable(entry.sets for entry in own):
            sizes[found.name, name] += weight
    names = comparison.candidates[0].measures
    offered = [counts.moved(name, way) for name in names for way in ("worse", "better")]
    bodies = _bodies([system.name for system in comparison.systems], packets, order)
    return PairedCases(explorer_of(entries, chunks_of(bodies), offered, NOUNS, GROUPS), sizes)


def _entries(
    found: CandidateResult, both: Sequence[CaseTable], measures: Sequence[Compared], place: str
) -> Iterator[CaseEntry]:
    sets: dict[int, dict[str, float]] = defaultdict(dict)

    def add(name: str, weights: Floats) -> None:
        for row in np.flatnonzero(weights).tolist():
            sets[row][name] = float(weights[row])

    moves = np.zeros((2, len(both[0].cases)), bool)
    for measure in measures:
        for side, table in zip(counts.SIDES, both, strict=True):
            hits, whole, unknown = table.sums[measure.name]
            add(own := counts.own(measure.name, side), hits)
            add(among(own), whole)
            add(counts.undelivered(own), whole - hits if measure.name == DELIVERED else unknown)
        (theirs, ours), rows = pair(both, measure)
        gain, paired = np.zeros((2, moves.shape[1]))
        gain[rows], paired[rows] = (ours - theirs) * (1 if measure.better == "higher" else -1), 1
        add(counts.moved(measure.name, "paired"), paired)
        if measure.name != DELIVERED:  # to give no reply is neither better nor worse
            gain[np.any([table.sums[measure.name][2] for table in both], axis=0)] = 0
        for at, (way, moved) in enumerate((("worse", gain < 0), ("better", gain > 0))):
            add(counts.moved(measure.name, way), moved.astype(float))
            moves[at] |= moved & (not measure.is_loss)  # a loss moves with any change of confidence
    flips = {flip.case: flip.change for flip in found.flips}
    for row, case in enumerate(both[0].cases):
        before, after = (", ".join(dict.fromkeys(table.results[row])) for table in both)
        change, tone = _CHANGES[bool(moves[0, row]), bool(moves[1, row])]
        facets = {"module": case.module, "candidate": found.name, "variant": case.variant}
        facets |= {"change": change, **dict(zip(counts.RESULTS, (before, after), strict=True))}
        if not place:
            del facets["candidate"]
        if case.id in flips:
            sets[row][label(flips[case.id])] = 1
        title = f"{change}: {before}" + f" → {after}" * (before != after)
        kind = CaseKind(title, tone, tuple(facets.items()))
        yield CaseEntry(case.id + place, case.family, kind, tuple(sets[row].items()))


def _bodies(
    names: Sequence[str], packets: Sequence[Packet], order: Sequence[tuple[int, int]]
) -> Iterator[CaseBody]:
    sides = [_sides(packet) for packet in packets]
    for _, wanted in groupby(order, key=lambda place: place[0]):
        glimpse, *before = next(sides[0])
        for _, number in wanted:
            _, *after = next(sides[number + 1])
            titles = f"Baseline: {names[0]}", f"Candidate: {names[number + 1]}"
            found, talks = (
                list(zip(titles, part, strict=True)) for part in zip(before, after, strict=True)
            )
            folds = [
                Fold(f"The conversation. {t}", talk, not at) for at, (t, talk) in enumerate(talks)
            ]
            yield CaseBody(glimpse, [Columns(found), *folds])


def _sides(packet: Packet) -> Iterator[tuple[str, list[Block], list[Block]]]:
    """For each case: its question, what each repeat replied and earned, and the conversations."""
    labels = packet_labels(packet)
    for _, repeats in groupby(packet.conversations(), key=lambda talk: talk.case.id):
        said: list[Block] = []
        talks: list[Block] = []
        for talk in repeats:
            found, replies = finding_of(talk, labels), explained.replies_of(talk)
            result, conduct = result_and_conduct(talk, found)
            said += [
                Paragraph(Span(label(result), "bad" if conduct == "bluffed" else "strong")),
                *explained.reply_blocks(replies),
                Bullets(explained.explanation_of(talk, found)),
            ]
            systems = explained.systems_of(talk, packet.tasks)
            talks.append(explained.transcript_of(systems, talk.prompts, replies))
        yield explained.question_in(talk.case.prompt), said, talks
