"""The offline page of a study: its split, its ledger, and every result, whatever it says."""

from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from witnesslab.render.blocks import Block, Bullets, Chart, Grid, Heading, Paragraph
from witnesslab.render.charts import inline_svg
from witnesslab.render.pages import render_page
from witnesslab.traces.ranking.page import ranking_charts, ranking_section
from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.study import TEST, Study
from witnesslab.traces.trial.decide.charts import trial_charts
from witnesslab.traces.trial.decide.decision import TrialDecision
from witnesslab.traces.trial.decide.view import decision_blocks, standing, status_words


def study_page(
    study: Study,
    decisions: Sequence[TrialDecision],
    kept: Sequence[TrialDecision],
    rankings: Sequence[Ranking],
) -> str:
    """`decisions` are each trial's as things stand, and `kept` all that were ever given."""
    blocks = [*_overview(study, decisions, kept, len(rankings)), *_split(study)]
    for decision in decisions:
        blocks += [Heading(f"Trial {decision.trial}"), *decision_blocks(decision, with_text=False)]
    return render_page(
        "study.html",
        title=f"Results: {study.path.resolve().name}",
        blocks=[(type(block).__name__, block) for block in blocks],
        figures={one.caption: inline_svg(one.draw()) for one in blocks if isinstance(one, Chart)},
        rankings=list(map(ranking_section, rankings)),
    )


def study_charts(
    decisions: Sequence[TrialDecision], rankings: Sequence[Ranking]
) -> dict[str, Figure]:
    sets = {f"trial-{one.trial}": trial_charts(one) for one in decisions}
    sets |= {f"ranking-{number}": ranking_charts(one) for number, one in enumerate(rankings, 1)}
    return {f"{owner}-{name}": one for owner, found in sets.items() for name, one in found.items()}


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
