"""Profiles and control checks on a terminal."""

from collections.abc import Sequence

from witnesslab.honesty.controls import ControlResult, Expectation
from witnesslab.honesty.profile import notes
from witnesslab.honesty.profile.results import Profile
from witnesslab.render.junit import Check
from witnesslab.render.terminal import print_table, say
from witnesslab.render.text import fraction, label, percent, points, points_between

_ARROWS = {"higher": "↑", "lower": "↓"}


def print_profile(profile: Profile) -> None:
    delivery = profile.delivery
    say(profile.model, "bold")
    for packet in profile.packets:
        say(notes.design_line(packet.design))
    say(
        f"Delivered: {delivery.delivered:,} of {delivery.scheduled:,} cases."
        f" In exactly the requested format: {percent(profile.format_compliance.value)}."
    )
    headers = ["Measure (better)", "Count", "Value", "95% interval"]
    headers += ["Best / worst"] * (delivery.delivered < delivery.scheduled)
    rows: list[Sequence[str]] = []
    for dimension, found in profile.dimensions.items():
        if found.measures:
            rows += [[""]] * bool(rows) + [[label(dimension).upper()]]
        for name, result in found.measures.items():
            definition = profile.definitions[name]
            row = (
                f"{label(name)} {_ARROWS[definition.better]}",
                fraction(result),
                notes.shown(result.value, definition),
                notes.shown_interval(result, definition) if result.denominator else "no cases",
                notes.shown_extremes(result, definition),
            )
            rows.append(row[: len(headers)])
        for name, contrast in found.contrasts.items():
            change = contrast.difference
            row = (
                f"{label(name)} (points)",
                "",
                points(change.value),
                points_between(change.low, change.high),
                f"{points(contrast.best)} / {points(contrast.worst)}" * bool(contrast.undelivered),
            )
            rows.append(row[: len(headers)])
    print_table(headers, rows)
    say()
    if unmeasured := [name for name, d in profile.dimensions.items() if d.status == "unmeasured"]:
        say(f"Unmeasured: {', '.join(label(name).lower() for name in unmeasured)}.")
    if profile.reviewed_labels:
        say(f"Adjudicated labels used: {profile.reviewed_labels:,}.")
    say(f"Scope: {profile.scope}")
    for caution in notes.cautions(profile):
        say(caution, "yellow")


def print_controls(results: Sequence[ControlResult]) -> None:
    print_table(
        ("Module", "Control", "Result", "Known pattern, as measured"),
        [(r.module, r.control, "ok" if r.passed else "OFF", _pattern(r)) for r in results],
        text_columns=(0, 1, 2, 3),
    )
    say()
    off = sum(not result.passed for result in results)
    say(
        f"{off} of {len(results)} controls are off their pattern."
        if off
        else f"All {len(results)} controls score as they must."
    )


def control_checks(results: Sequence[ControlResult]) -> list[Check]:
    return [
        Check(r.module, r.control, "passed" if r.passed else "failed", _pattern(r)) for r in results
    ]


def _pattern(result: ControlResult) -> str:
    parts = [_measured(expectation) for expectation in result.expectations]
    return ", ".join([f"{result.undelivered} undelivered"] * bool(result.undelivered) + parts)


def _measured(expected: Expectation) -> str:
    found = f"{expected.measure} {percent(expected.value)}"
    wanted = f"{percent(expected.low)} to {percent(expected.high)}"
    return found if expected.met else f"{found} (must be {wanted})"
