"""Reviews, calibrations and citation checks in the terminal."""

import shlex
import time
from collections.abc import Mapping

from witnesslab.records.errors import some_of
from witnesslab.render.terminal import console, print_table, say
from witnesslab.render.text import UNKNOWN, fraction, interval, label, percent
from witnesslab.review.blinding import MASK, Handout
from witnesslab.review.calibration import Calibration, ErrorRates
from witnesslab.review.citations.scores import CitationScores
from witnesslab.review.citations.support import Counted
from witnesslab.review.status import KindStatus, ReviewStatus
from witnesslab.stats.rates import Rate

_LISTED = 10
_SECONDS_BETWEEN_LINES = 10


def print_handout(handout: Handout) -> None:
    if not handout.files:
        say("Nothing is disputed.")
        return
    say(f"Items: {_counts(handout.items)}. Reviewers see only: {some_of(handout.shown, 12)}.")
    if handout.masked:
        say(f"In {handout.masked:,} of them, a model's or arm's name is shown as {MASK}.")
    for file in handout.files:
        say(f"Wrote {file}")
    say("Send each person their own file only. To add what comes back:")
    say(f"  witnesslab review import {shlex.quote(handout.folder)} FILE...")


def print_status(status: ReviewStatus) -> None:
    say(f"{status.ratings:,} ratings are on record.")
    if skipped := list(status.passed_over):
        say(f"Verdicts passed over, as their items are not under review: {some_of(skipped, 2)}.")
    print_table(
        ("Rater", "Role", "Rated", "Waiting"),
        ((one.name, one.role, f"{one.rated:,}", f"{one.waiting:,}") for one in status.raters),
        text_columns=(0, 1),
    )
    for name, kind in status.kinds.items():
        _print_kind(name, kind)
    if still_open := [one for one in status.disagreements if one.final is None]:
        print_table(
            ("Item", "Labels"),
            (
                (
                    one.id,
                    ", ".join(f"{who}: {said}" for who, said in (one.labels | one.rulings).items()),
                )
                for one in still_open[:_LISTED]
            ),
            title=f"Disputed: {len(still_open):,}. Settle them with `review adjudicate`.",
            text_columns=(0, 1),
        )


def print_calibration(calibration: Calibration) -> None:
    overall = calibration.overall
    say(
        f"{calibration.checker} on {overall.undecided.denominator:,} reviewed controls in"
        f" {calibration.controls}. Accepting label: {', '.join(calibration.accepting)}."
    )
    say(f"Agreement: {_rate(overall.agreement)}.")
    say(f"Balanced accuracy: {percent(overall.balanced_accuracy)}.")
    subgroups = {
        f"{name}: {value}": rates
        for name, parts in calibration.subgroups.items()
        for value, rates in parts.items()
    }
    _print_error_rates({"all": overall} | subgroups)
    say()
    if calibration.disjoint_from:
        say(f"The controls don't overlap {', '.join(calibration.disjoint_from)}.")
    else:
        say("Overlap with evaluated items is not checked yet.")


def print_citation_scores(scores: CitationScores) -> None:
    say(f"{len(scores.claims):,} claims in {scores.answers:,} answers: {_counts(scores.outcomes)}.")
    if scores.empty_answers:
        say(f"Answers that make no claim: {scores.empty_answers:,}.")
    say(f"Adjudicated labels used: {scores.reviewed_labels:,}.")
    print_table(
        ("Measure", "Count", "Rate", "95% interval"),
        (
            (label(name), fraction(rate), percent(rate.value), interval(rate))
            for name, rate in scores.measures.items()
        ),
    )
    if faulty := [scored.claim for scored in scores.claims if scored.claim.fault]:
        print_table(
            ("Claim", "Fault", "Not in the sources"),
            ((claim.id, label(claim.exact), claim.fault[:200]) for claim in faulty[:_LISTED]),
            title=f"Failed the exact checks: {len(faulty):,}",
            text_columns=(0, 1, 2),
        )
    if rated := scores.model_labelled:
        say(f"\nModel-labelled by {rated.checker}; no part of the measures above", "bold")
        say(f"Rated supported: {_rate(rated.rated_supported)}. Labels: {_counts(rated.labels)}.")
        say(
            "Its errors on controls that people labelled, which may differ from those on your text:"
        )
        _print_error_rates(rated.calibration)


def rating_progress() -> Counted:
    """A line on stderr now and then, for a checker that takes minutes."""
    due = time.monotonic() + _SECONDS_BETWEEN_LINES

    def show(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            console(stderr=True).print(f"Rated {done:,} of {total:,} claims.")

    return show


def _print_kind(name: str, kind: KindStatus) -> None:
    say(f"\n{label(name)}: {kind.items:,}", "bold")
    basis = f" ({_counts(kind.settled)})" if kind.settled else ""
    say(f"Settled: {sum(kind.settled.values()):,}{basis}.")
    say(f"Disputed: {kind.disputed:,}. Unrated: {kind.unrated:,}.")
    if kind.labels:
        say(f"Final labels: {_counts(kind.labels)}.")
    if kind.pairs:
        say(f"Krippendorff's alpha over all reviewers: {_coefficient(kind.alpha)}.")
        print_table(
            ("Reviewers", "Agreed", "Cohen's kappa", "95% interval"),
            (
                (
                    " and ".join(pair.reviewers),
                    f"{fraction(pair.agreed)} = {percent(pair.agreed.value)}",
                    _coefficient(pair.kappa),
                    "only one label was used"
                    if pair.kappa is None
                    else f"{_coefficient(pair.kappa_low)} to {_coefficient(pair.kappa_high)}",
                )
                for pair in kind.pairs
            ),
        )


def _print_error_rates(rows: Mapping[str, ErrorRates]) -> None:
    print_table(
        ("Controls", "False accepts (95% interval)", "False rejects (95% interval)", "Undecided"),
        (
            (
                name,
                _rate(rates.false_accepts),
                _rate(rates.false_rejects),
                fraction(rates.undecided),
            )
            for name, rates in rows.items()
        ),
    )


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
