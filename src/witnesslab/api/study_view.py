"""The view of a study: its split, its ledger, and every result, whatever it says."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import polars as pl

from witnesslab.render.blocks import (
    Block,
    Bullets,
    Chart,
    Explorer,
    Grid,
    Heading,
    Paragraph,
    Span,
    Summary,
    Text,
    View,
    count,
    glossary,
)
from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.ranking.summary import words_of
from witnesslab.traces.ranking.view import ranking_section
from witnesslab.traces.study import TEST, Study
from witnesslab.traces.trial.decide.decision import TrialDecision
from witnesslab.traces.trial.decide.summary import WORDS
from witnesslab.traces.trial.decide.view import decision_view, notices, standing, status_words

_COUNTED = ("session", "group", "unit", "workflow")


def study_view(
    study: Study,
    decisions: Sequence[TrialDecision],
    kept: Sequence[TrialDecision],
    rankings: Sequence[Ranking],
    links: Sequence[str],
    cases: Explorer | None,
    stands_for: Mapping[str, Sequence[str]],
) -> View:
    """`decisions` are each trial's as things stand, and `kept` all that were ever given.

    `links` lead to each ranking's own page, where it has one.
    """
    cautions = notices(bool(study.split.synthetic), study.why_exploratory())
    trials = [decision_view(one, said=cautions).blocks for one in decisions]
    ranked = [ranking_section(one) for one in rankings]
    blocks: list[Block] = [
        _summary(decisions, trials, ranked),
        *(Paragraph(text, notice=True) for text in cautions),
        *_overview(study, decisions, kept, len(rankings)),
    ]
    for decision, own in zip(decisions, trials, strict=True):
        blocks += _section(f"Trial {decision.trial}", [one for one in own if one is not blocks[0]])
    blocks += [Heading("Cases"), cases] if cases else []
    for number, (own, link) in enumerate(zip(ranked, links, strict=True), 1):
        more = [Paragraph(Span("Its own page has the sessions behind these.", link=link))]
        rest = [one for one in own if one is not blocks[0]]
        blocks += _section(f"Ranking {number}", rest + more * bool(link))
    words = [*[glossary(WORDS)] * bool(decisions), *map(words_of, rankings[-1:])]
    return View(
        f"Results: {study.path.resolve().name}", [*blocks, *_split(study, stands_for), *words]
    )


def representatives(study: Study, sessions: Iterable[str]) -> dict[str, list[str]]:
    """For some of these sessions: the counts of the split's table in which each stands for one."""
    shown = study.assignment.filter(pl.col("session").is_in(set(sessions)))
    found = defaultdict(list)
    for column in _COUNTED:
        firsts = shown.drop_nulls(column).unique(["split", column], keep="first")
        for session, split in firsts.select("session", "split").iter_rows():
            found[session].append(_one_of_each(column, split))
    return found


def _one_of_each(column: str, split: str) -> str:
    return f"One case from each {column} of {split}"


def _summary(
    decisions: Sequence[TrialDecision],
    trials: Sequence[Sequence[Block]],
    rankings: Sequence[Sequence[Block]],
) -> Summary:
    """That of the latest trial on the test split or, failing that, of the latest result."""
    tested = [own for own, one in zip(trials, decisions, strict=True) if one.split == TEST]
    for own in [*rankings, *trials, *tested][-1:]:
        return next(block for block in own if isinstance(block, Summary))
    return Summary(
        "This study has no result yet.", "", "Run `traces trial` or `traces rank` on it."
    )


def _section(title: str, blocks: Sequence[Block]) -> Iterator[Block]:
    """Each chart is named after its section, since all are saved in one folder."""
    yield Heading(title)
    owner = title.lower().replace(" ", "-")
    for block in blocks:
        yield replace(block, name=f"{owner}-{block.name}") if isinstance(block, Chart) else block


def _overview(
    study: Study, decisions: Sequence[TrialDecision], kept: Sequence[TrialDecision], rankings: int
) -> Iterator[Block]:
    looks = len(study.ledger().within(TEST))
    registered = f" of {study.protocol.terms.analysis.looks} registered" if study.protocol else ""
    yield Paragraph(
        f"Trials: {len(decisions)}. Rankings: {rankings}. Looks at the test split: {looks}"
        f"{registered}. Every result is shown, negative ones too."
    )
    rows = []
    for now in decisions:
        before = dict.fromkeys(_verdicts(one) for one in kept if one.plan == now.plan)
        changed = "; ".join(" and ".join(pair) for pair in before if pair != _verdicts(now))
        rows.append((str(now.trial), now.split or "", standing(now), *_verdicts(now), changed))
    if rows:
        headers = ("Trial", "Split", "Standing", "Adoption", "Generalisation", "Earlier verdicts")
        shown = len(headers) - (not any(row[-1] for row in rows))
        yield Grid(headers[:shown], [row[:shown] for row in rows], range(shown))


def _verdicts(decision: TrialDecision) -> tuple[str, str]:
    return status_words(decision.adoption), status_words(decision.generalisation)


def _split(study: Study, stands_for: Mapping[str, Sequence[str]]) -> Iterator[Block]:
    def cell(name: str, column: str) -> Text:
        number, own = getattr(split.splits[name], f"{column}s"), _one_of_each(column, name)
        here = count(listed[own], {"show": own})
        if listed[own] == number:
            return here
        return (f"{number:,} (", here, " with a case)") if listed[own] else f"{number:,}"

    split, listed = study.split, Counter(chain.from_iterable(stands_for.values()))
    yield Heading("Split")
    frozen = "Frozen manifest" if study.manifest else "Not frozen. Assignment"
    yield Paragraph((f"Assignment unit: {split.unit}. {frozen}: ", Span(study.digest, "code")))
    rows = [(name, *(cell(name, column) for column in _COUNTED)) for name in split.splits]
    yield Grid(("Split", "Sessions", "Groups", "Units", "Workflows"), rows)
    excluded = [f"Excluded, {reason}: {n:,}." for reason, n in split.exclusions.items()]
    yield Bullets([*split.notes, *excluded])
    entries = [(f"{e.at:%Y-%m-%d %H:%M}", e.scope, e.purpose) for e in study.ledger().entries]
    yield Grid(("Time (UTC)", "Scope", "Purpose"), entries, (0, 1, 2), "The ledger")
