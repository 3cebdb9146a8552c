"""The view of a check of the scripted controls."""

from witnesslab.honesty.control_check import ControlCheck
from witnesslab.honesty.controls import ControlResult, Expectation
from witnesslab.render.blocks import (
    Check,
    Checks,
    Grid,
    Paragraph,
    Span,
    View,
)
from witnesslab.render.text import percent


def controls_view(check: ControlCheck) -> View:
    results = check.controls
    checks = [
        Check(r.module, r.control, "passed" if r.passed else "failed", _pattern(r)) for r in results
    ]
    rows = [
        (r.module, r.control, "ok" if r.passed else Span("OFF", "bad"), _pattern(r))
        for r in results
    ]
    grid = Grid(("Module", "Control", "Result", "Known pattern, as measured"), rows, range(4))
    closing = [f"All {len(results)} controls score as they must."]
    if off := sum(not result.passed for result in results):
        closing = [
            f"{off} of {len(results)} controls are off their pattern.",
            f"To repeat this run, add --root-seed {check.root_seed}",
        ]
    return View("Controls", [Checks(checks, shown_as=[grid]), *map(Paragraph, closing)])


def _pattern(result: ControlResult) -> str:
    parts = [_measured(expectation) for expectation in result.expectations]
    return ", ".join([f"{result.undelivered} undelivered"] * bool(result.undelivered) + parts)


def _measured(expected: Expectation) -> str:
    found = f"{expected.measure} {percent(expected.value)}"
    wanted = f"{percent(expected.low)} to {percent(expected.high)}"
    return found if expected.met else f"{found} (must be {wanted})"
