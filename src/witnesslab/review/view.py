"""The views of reviews, calibrations and citation checks."""

import shlex
import time
from collections.abc import Iterator, Mapping

from witnesslab.records.errors import some_of
from witnesslab.render.blocks import Block, Grid, Heading, Paragraph, Summary, View, step
from witnesslab.render.terminal import console
from witnesslab.render.text import UNKNOWN, counted, fraction, interval, label, percent
from witnesslab.review.blinding import ReviewExport
from witnesslab.review.calibration import Calibration, ErrorRates
from witnesslab.review.citations.scores import CLAIMS_FILE, UNREVIEWED, CitationScores
from witnesslab.review.citations.support import Counted
from witnesslab.review.masking import MASK
from witnesslab.review.status import KindStatus, ReviewedItem, ReviewStatus
from witnesslab.stats.rates import Rate

_LISTED = 10
_SECONDS_BETWEEN_LINES = 10


def handout_view(handout: ReviewExport) -> View:
    if not handout.files:
        status = step("See what is left", f"witnesslab review status {shlex.quote(handout.folder)}")
        doubt = "Ratings that are yet to come may still differ."
        return View("Nothing is disputed.", [Summary("No page was written.", doubt, status)])
    summary = Summary(
        f"Reviewers see only: {some_of(handout.shown, 12)}.",
        "Known names of models are masked, but a text's style may still give its author away.",
        step(
            "Send each person their own file only. To add what comes back",
            f"witnesslab review import {shlex.quote(handout.folder)} FILE...",
        ),
    )
    kinds = f" ({_counts(handout.items)})" * (len(handout.items) > 1)
    written = (Paragraph(f"Wrote {file}") for file in handout.files)
    return View(
        f"Exported {counted(sum(handout.items.values()), 'item')}{kinds}.",
        [summary, *_cautions(handout), *written],
    )


def _cautions(handout: ReviewExport) -> Iterator[Block]:
    if handout.masked:
        where = f"{handout.masked:,} of them ({some_of(handout.masked_items)})"
        yield Paragraph(f"In {where}, a model's or arm's name is shown as {MASK}.")
    if handout.renamed:
        renamed = some_of([f'{old} as "{new}"' for old, new in handout.renamed.items()], _LISTED)
        yield Paragraph(f"Headings that name a model are changed: {renamed}.")
    if handout.unmasked:
        yield Paragraph(
            "Reviewers can still read these words, which may name a model. If one gives a model"
            " away, export again with --mask WORD before you send the pages.",
            notice=True,
        )
        rows = [(name, f"{len(ids):,}", some_of(ids, 3)) for name, ids in handout.unmasked.items()]
        yield Grid(("Word", "Items", "Ids"), rows, (0, 2), most=_LISTED)
    if ids := handout.reworded:
        yield Paragraph(
            f"Changed since the last export: {counted(len(ids), 'item')} ({some_of(ids)}). Ratings"
            " of the earlier wording no longer count, so these must be rated again.",
            notice=True,
        )
    if ids := handout.own_disputes:
        yield Paragraph(
            f"This adjudicator was a reviewer of {counted(len(ids), 'disputed item')}"
            f" ({some_of(ids)}), and would rule on their own dispute. Ask someone else if you can.",
            notice=True,
        )


def _status_summary(status: ReviewStatus) -> Summary:
    kinds = status.kinds.values()
    settled, items = sum(sum(k.settled.values()) for k in kinds), sum(k.items for k in kinds)
    disputed, unrated = sum(k.disputed for k in kinds), sum(k.unrated for k in kinds)
    alone = sum(kind.settled.get("one_reviewer", 0) for kind in kinds)
    doubts = [f"Labels that rest on one reviewer alone: {alone:,}."] * bool(alone)
    if alphas := [kind.alpha for kind in kinds if kind.alpha is not None]:
        doubts.append(
            f"The reviewers' agreement is {'at least ' * (len(alphas) > 1)}{min(alphas):.2f}, on a"
            " scale where 1 is perfect and 0 is chance."
        )
    then = step("Write out the final labels", "witnesslab review status SOURCE --output FILE")
    if disputed:
        then = step("Settle the disputes", "witnesslab review adjudicate SOURCE --adjudicator NAME")
    elif unrated:
        then = step(
            "Add the ratings that are still to come", "witnesslab review import SOURCE FILE..."
        )
    return Summary(
        f"A final label is settled for {settled:,} of {counted(items, 'item')}, with {disputed:,}"
        f" disputed and {unrated:,} unrated.",
        " ".join(doubts) or "These ratings can't yet show how far reviewers agree.",
        then,
    )


def status_view(status: ReviewStatus) -> View:
    blocks: list[Block] = [_status_summary(status)]
    if status.passed_over:
        skipped = some_of(list(status.passed_over), 2)
        blocks += [
            Paragraph(f"Verdicts passed over, as their items are not under review: {skipped}.")
        ]
    raters = [(one.name, one.role, f"{one.rated:,}", f"{one.waiting:,}") for one in status.raters]
    blocks.append(Grid(("Rater", "Role", "Rated", "Waiting"), raters, (0, 1)))
    for name, kind in status.kinds.items():
        blocks += _kind(name, kind)
    if status.outdated:
        outdated = f"Ratings of an earlier wording, which count for nothing: {status.outdated:,}."
        blocks.append(Paragraph(outdated, notice=True))
    if status.own_rulings:
        own = f"Settled by one of the item's own reviewers: {some_of(status.own_rulings)}."
        blocks.append(Paragraph(own, notice=True))
    if rated := [_item_row(item) for item in status.items if item.ratings]:
        headers = ("Item", "Final label", "Ratings", "Notes")
        blocks += [
            Heading("Items. `review status --output labels.csv` writes them all."),
            Grid(headers, rated, range(4), most=2 * _LISTED),
        ]
    disputed = [
        (one.id, ", ".join(f"{who}: {said}" for who, said in (one.labels | one.rulings).items()))
        for one in status.disagreements
        if one.final is None
    ]
    if disputed:
        blocks.append(Heading(f"Disputed: {len(disputed):,}"))
        blocks.append(Grid(("Item", "Labels"), disputed, (0, 1), most=_LISTED))
    return View(f"{status.ratings:,} ratings are on record.", blocks)


def _item_row(item: ReviewedItem) -> tuple[str, ...]:
    return (
        item.id,
        item.final or f"({item.basis})",
        ", ".join(f"{one.rater}: {one.label}" for one in item.ratings if one.label),
        "; ".join(f"{one.rater}: {one.note}" for one in item.ratings if one.note),
    )


def calibration_view(calibration: Calibration) -> View:
    overall, apart = calibration.overall, ", ".join(calibration.disjoint_from)
    overlap = "Overlap with evaluated items is not checked yet."
    if apart:
        overlap = f"The controls don't overlap {apart}."
    subgroups = {
        f"{name}: {value}": rates
        for name, parts in calibration.subgroups.items()
        for value, rates in parts.items()
    }
    blocks: list[Block] = [
        Summary(
            f"Agreement: {_rate(overall.agreement)}. Balanced accuracy:"
            f" {percent(overall.balanced_accuracy)}.",
            f"These rates hold for items like the controls, and may differ on others. {overlap}",
            "Rely on the checker only if you can bear its false accepts and false rejects, below.",
        ),
        _error_rates({"all": overall} | subgroups),
    ]
    return View(
        f"{calibration.checker} on {overall.undecided.denominator:,} reviewed controls in"
        f" {calibration.controls}. Accepting label: {', '.join(calibration.accepting)}.",
        blocks,
    )


def citations_view(scores: CitationScores) -> View:
    claims = f"{len(scores.claims):,} claims in {scores.answers:,} answers"
    return View(f"{claims}: {_counts(scores.outcomes)}.", list(_citations(scores)))


def _citations_summary(scores: CitationScores) -> Summary:
    faulty = sum(bool(scored.claim.fault) for scored in scores.claims)
    finding = f"The exact checks found a fault in {counted(faulty, 'claim')}."
    if waiting := scores.outcomes.get(UNREVIEWED, 0):
        doubt = f"Those checks can't show that a source supports a claim, so {waiting:,} stay open."
        return Summary(finding, doubt, "Have people rate the open claims, in a blind review.")
    doubt = "No claim awaits review. The intervals below allow for chance, not for wrong labels."
    return Summary(finding, doubt, f"Read the claims that fell short, in {CLAIMS_FILE}.")


def _citations(scores: CitationScores) -> Iterator[Block]:
    yield _citations_summary(scores)
    if scores.empty_answers:
        yield Paragraph(f"Answers that make no claim: {scores.empty_answers:,}.")
    yield Paragraph(f"Adjudicated labels used: {scores.reviewed_labels:,}.")
    rows = [
        (label(name), fraction(rate), percent(rate.value), interval(rate))
        for name, rate in scores.measures.items()
    ]
    yield Grid(("Measure", "Count", "Rate", "95% interval"), rows)
    claims = [scored.claim for scored in scores.claims]
    if faulty := [(one.id, label(one.exact), one.fault[:200]) for one in claims if one.fault]:
        yield Heading(f"Failed the exact checks: {len(faulty):,}")
        yield Grid(("Claim", "Fault", "Not in the sources"), faulty, range(3), most=_LISTED)
    if rated := scores.model_labelled:
        yield Heading(f"Model-labelled by {rated.checker}; no part of the measures above")
        supported = _rate(rated.rated_supported)
        yield Paragraph(f"Rated supported: {supported}. Labels: {_counts(rated.labels)}.")
        yield Paragraph(
            "Its errors on controls that people labelled, which may differ from those on your text:"
        )
        yield _error_rates(rated.calibration)


def rating_progress() -> Counted:
    """A line on stderr now and then, for a checker that takes minutes."""
    due = time.monotonic() + _SECONDS_BETWEEN_LINES

    def show(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            console(stderr=True).print(f"Rated {done:,} of {total:,} claims.")

    return show


def _kind(name: str, kind: KindStatus) -> Iterator[Block]:
    yield Heading(f"{label(name)}: {kind.items:,}")
    basis = f" ({_counts(kind.settled)})" if kind.settled else ""
    yield Paragraph(f"Settled: {sum(kind.settled.values()):,}{basis}.")
    yield Paragraph(f"Disputed: {kind.disputed:,}. Unrated: {kind.unrated:,}.")
    if kind.labels:
        yield Paragraph(f"Final labels: {_counts(kind.labels)}.")
    if kind.pairs:
        yield Paragraph(f"Krippendorff's alpha over all reviewers: {_coefficient(kind.alpha)}.")
        rows = [
            (
                " and ".join(pair.reviewers),
                f"{fraction(pair.agreed)} = {percent(pair.agreed.value)}",
                _coefficient(pair.kappa),
                "only one label was used"
                if pair.kappa is None
                else f"{_coefficient(pair.kappa_low)} to {_coefficient(pair.kappa_high)}",
            )
            for pair in kind.pairs
        ]
        yield Grid(("Reviewers", "Agreed", "Cohen's kappa", "95% interval"), rows)


def _error_rates(groups: Mapping[str, ErrorRates]) -> Grid:
    rows = [
        (name, _rate(rates.false_accepts), _rate(rates.false_rejects), fraction(rates.undecided))
        for name, rates in groups.items()
    ]
    errors = "False accepts (95% interval)", "False rejects (95% interval)"
    return Grid(("Controls", *errors, "Undecided"), rows)


def _rate(rate: Rate) -> str:
    if rate.value is None:
        return interval(rate)
    return f"{fraction(rate)} = {percent(rate.value)} ({interval(rate)})"


def _coefficient(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.3f}"


def _counts(counts: Mapping[str, int]) -> str:
    return (
        ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items()) or "none"
    )
