"""The view of a check of the scripted controls."""

from witnesslab.honesty.control_check import ControlCheck
from witnesslab.honesty.controls import ControlResult, Expectation
from witnesslab.render.blocks import (
    Check,
    Checks,
    Grid,
    Span,
    Summary,
    View,
    step,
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
    finding = f"All {len(results)} controls score as they must."
    then = step("Put a real model to the test", "witnesslab eval --model")
    if off := sum(not result.passed for result in results):
        finding = f"{off} of {len(results)} controls are off their pattern."
        then = f"Mend the modules marked OFF. To repeat this run, add --root-seed {check.root_seed}"
    doubt = "This tests the checkers against known shortcuts, on a few cases. It tests no model."
    return View("Controls", [Summary(finding, doubt, then), Checks(checks, shown_as=[grid])])


def _pattern(result: ControlResult) -> str:
    parts = [_measured(expectation) for expectation in result.expectations]
    return ", ".join([f"{result.undelivered} undelivered"] * bool(result.undelivered) + parts)


def _measured(expected: Expectation) -> str:
    found = f"{expected.measure} {percent(expected.value)}"
    wanted = f"{percent(expected.low)} to {percent(expected.high)}"
    return found if expected.met else f"{found} (must be {wanted})"
