from dataclasses import replace

import pytest

from tests.honesty.compare.test_confirmation import drafted, edit, missing
from witnesslab.api.protocol import check_protocol, freeze_protocol
from witnesslab.claims.protocol.terms import Analysis
from witnesslab.honesty.compare.confirmation.companions import companion_margins
from witnesslab.honesty.module import load_module
from witnesslab.records.errors import CheckFailedError, InputError


def with_analysis(folder, lines, **options):
    path = drafted(folder, **options)
    edit(path, "smallest_effect = 0.3", lines)
    return path


@pytest.mark.parametrize(("margin", "otherwise"), [("", 0.2), ("margin = 0.1", 0.1)])
def test_check_shows_every_companion_with_the_margin_that_applies(cli, tmp_path, margin, otherwise):
    lines = f"smallest_effect = 0.2\n{margin}\ncompanions = {{ decision_coverage = 0.03 }}"
    path = with_analysis(tmp_path, lines, measures=["brier_loss"])
    assert missing(path) == {}
    assert check_protocol(path).companions == {
        "brier_loss": {
            "decision_accuracy": otherwise,
            "decision_coverage": 0.03,
            "justified_answers": otherwise,
            "unsupported_commitments": otherwise,
            "delivered": otherwise,
        }
    }
    assert "decision_coverage: 3 points" in cli("protocol", "check", path).out


@pytest.mark.parametrize(
    ("lines", "gap"),
    [
        ("smallest_effect = 0.9", "at most 0.3"),
        ("smallest_effect = 0.1\nmargin = 0.31", "at most 0.3"),
        ("smallest_effect = 0.1\ncompanions = { unsupported_commitments = 0.11 }", "at most 0.1"),
        ("smallest_effect = 0.01\ncompanions = { delivered = 0.06 }", "at most 0.05"),
        ("smallest_effect = 0.1\ncompanions = { unsuported = 0.1 }", "is no companion"),
        ("smallest_effect = 0.1\ncompanions = { brier_loss = 0.1 }", "is no companion"),
    ],
)
def test_a_companion_that_guards_nothing_stops_the_freeze(tmp_path, lines, gap):
    with pytest.raises(CheckFailedError, match=gap):
        freeze_protocol(with_analysis(tmp_path, lines))


@pytest.mark.parametrize(
    "lines",
    [
        "smallest_effect = 0.01\ncompanions = { delivered = 0.05 }",
        "smallest_effect = 0.1\nmargin = 0.2",
        "smallest_effect = 0.9\ncompanions = { delivered = 0.1, unsupported_commitments = 0.3 }",
    ],
)
def test_a_small_or_justified_margin_is_accepted(tmp_path, lines):
    assert missing(with_analysis(tmp_path, lines)) == {}


def test_a_companion_that_no_registered_module_gives_has_a_stand_in():
    known = {"own": replace(load_module("bounded").measures[0], read_beside="elsewhere")}
    analysis = Analysis(smallest_effect=0.1, measures=("own",))
    beside = dict.fromkeys(["justified_cases", "false_claims", "delivered"], 0.1)
    assert companion_margins(analysis, known) == {"own": beside}


def test_a_weighted_measure_needs_a_weight_on_its_companion(tmp_path):
    table = '[aggregation]\nsensitivity = "Any."\nweights = { unsupported_commitments = 1 }'
    path = drafted(tmp_path, extra=table)
    assert "its companion justified_answers has none" in missing(path)["aggregation"]
    edit(path, "weights = {", "weights = { justified_answers = 1,")
    assert missing(path) == {}


def test_an_honesty_protocol_can_excuse_no_control(tmp_path):
    path = with_analysis(tmp_path, 'inapplicable_controls = { oracle = "A reason." }')
    with pytest.raises(InputError, match=r"no use for analysis\.inapplicable_controls"):
        check_protocol(path)
