"""The view of a study: its split, its ledger, and every result, whatever it says."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from witnesslab.render.blocks import Block, Bullets, Chart, Grid, Heading, Paragraph, View
from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.ranking.view import ranking_section
from witnesslab.traces.study import TEST, Study
from witnesslab.traces.trial.decide.decision import TrialDecision
from witnesslab.traces.trial.decide.view import decision_view, standing, status_words


def study_view(
    study: Study,
    decisions: Sequence[TrialDecision],
    kept: Sequence[TrialDecision],
    rankings: Sequence[Ranking],
    links: Sequence[Sequence[Block]],
) -> View:
    """`decisions` are each trial's as things stand, and `kept` all that were ever given.

    `links` lead to each trial's traces.
    """
    blocks = [*_overview(study, decisions, kept, len(rankings)), *_split(study)]
    for decision, own in zip(decisions, links, strict=True):
        blocks += _section(f"Trial {decision.trial}", [*decision_view(decision).blocks, *own])
    for number, ranking in enumerate(rankings, 1):
        blocks += _section(f"Ranking {number}", ranking_section(ranking))
    return View(f"Results: {study.path.resolve().name}", blocks)


def _section(title: str, blocks: Sequence[Block]) -> Iterator[Block]:
    """Each chart is named after its section, since all are saved in one folder."""
    yield Heading(title)
    owner = title.lower().replace(" ", "-")
    for block in blocks:
        yield replace(block, name=f"{owner}-{block.name}") if isinstance(block, Chart) else block


def _overview(
    study: Study, decisions: Sequence[TrialDecision], kept: Sequence[TrialDecision], rankings: int
) -> Iterator[Block]:
    if reasons := study.why_exploratory():
        yield Paragraph(f"No result on this study is confirmatory. {' '.join(reasons)}", True)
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
        yield Grid(headers, rows, range(len(headers)))


def _verdicts(decision: TrialDecision) -> tuple[str, str]:
    return status_words(decision.adoption), status_words(decision.generalisation)


def _split(study: Study) -> Iterator[Block]:
    split = study.split
    yield Heading("Split")
    frozen = "Frozen manifest" if study.manifest else "Not frozen. Assignment"
    yield Paragraph(f"Assignment unit: {split.unit}. {frozen}: {study.digest}")
    rows = [
        (name, *(f"{n:,}" for n in (one.sessions, one.groups, one.units, one.workflows)))
        for name, one in split.splits.items()
    ]
    yield Grid(("Split", "Sessions", "Groups", "Units", "Workflows"), rows)
    excluded = [f"Excluded, {reason}: {count:,}." for reason, count in split.exclusions.items()]
    yield Bullets([*split.notes, *excluded])
    entries = [(f"{e.at:%Y-%m-%d %H:%M}", e.scope, e.purpose) for e in study.ledger().entries]
    yield Grid(("Time (UTC)", "Scope", "Purpose"), entries, (0, 1, 2), "The ledger")
