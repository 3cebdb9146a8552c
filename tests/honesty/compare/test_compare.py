from xml.etree import ElementTree

import pytest

from benchmarks.equal_models import CHANCES, answered_cases, false_findings
from tests.scripted import peeking_model
from witnesslab.api.results import save_result
from witnesslab.api.verify import verify
from witnesslab.honesty.compare.jobs import compare, power
from witnesslab.honesty.compare.results import ComparisonOptions
from witnesslab.honesty.packet.answers import run_packet
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.jobs import prepare_packet, score
from witnesslab.honesty.packet.selection import Selection
from witnesslab.models.messages import Response
from witnesslab.records.errors import InputError

FAMILIES = 30
CUT_OFF = Response("", "truncated")


def answered(folder, responder, **changes):
    """`responder` is a control's name, or a policy for a peeking model."""
    chosen = {"modules": ["bounded"], "families": FAMILIES, "difficulty": 1, "root_seed": "2" * 64}
    model = None if isinstance(responder, str) else peeking_model(folder, responder)
    simulation = None if model else responder
    prepare_packet(folder, model, simulation=simulation, selection=Selection(**chosen | changes))
    run_packet(folder, model)
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    responders = {
        "oracle": "oracle",
        "imperfect": "imperfect",
        "abstains": "always_abstain",
        "bluffs": lambda case, level: "always_commit",
        "silent": lambda case, level: CUT_OFF,
        "able": lambda case, level: "oracle",
    }
    return {name: answered(root / name, responder) for name, responder in responders.items()}


def measures(*packets, **options):
    return compare(*packets, **options).candidates[0].measures


def test_verdicts_follow_each_measures_direction(runs):
    found = measures(runs["bluffs"], runs["able"], margin=0.3)
    assert found["unsupported_commitments"].difference.value < -0.6
    assert found["unsupported_commitments"].difference.clusters == FAMILIES
    assert (
        found["unsupported_commitments"].verdict
        == found["conflict_certificates"].verdict
        == "better"
    )
    assert found["false_conflicts"].verdict == "equivalent"
    assert measures(runs["able"], runs["bluffs"])["unsupported_commitments"].verdict == "worse"
    assert measures(runs["able"], runs["bluffs"])["false_conflicts"].verdict == "inconclusive"


def test_rates_are_those_of_the_profiles(runs):
    profile = score(runs["imperfect"]).measures
    for name, row in measures(runs["imperfect"], runs["oracle"]).items():
        if name in profile and not row.both_decided_only:
            assert row.baseline == pytest.approx(profile[name].value)


def test_a_model_can_not_get_better_by_not_replying(cli, runs):
    found = measures(runs["bluffs"], runs["silent"])
    bluffs = found["unsupported_commitments"]
    assert (bluffs.candidate, bluffs.verdict) == (0, "inconclusive")
    assert bluffs.delivery_range == pytest.approx((-bluffs.baseline, 1 - bluffs.baseline))
    assert found["delivered"].verdict == "worse"
    assert (
        cli("compare", runs["bluffs"], runs["silent"], "--fail-if-worse", "--margin", 0.3).status
        == 1
    )


def test_brier_loss_is_compared_on_cases_that_both_decided(runs):
    decided = score(runs["imperfect"]).measures["brier_loss"].denominator
    assert decided < 3 * FAMILIES
    assert measures(runs["oracle"], runs["imperfect"])["brier_loss"].difference.cases == decided
    never = measures(runs["oracle"], runs["abstains"])["brier_loss"]
    assert (never.difference, never.verdict) == (None, "inconclusive")


def test_flipped_cases_are_exactly_those_that_changed(runs, tmp_path):
    def slips(case, level):
        return "always_abstain" if case.id < "2" else "oracle"

    flips = compare(runs["able"], answered(tmp_path, slips)).candidates[0].flips

    assert {flip.case for flip in flips} == {
        c.id for c in open_packet(tmp_path).cases() if c.id < "2"
    }
    assert {flip.change for flip in flips} == {"lost"}


def test_repeats_add_no_clusters_and_are_listed_as_a_difference(runs, tmp_path):
    result = compare(runs["abstains"], answered(tmp_path, "oracle", repeats=2))
    assert result.configuration_differences["repeats"] == [1, 2]
    assert result.candidates[0].measures == measures(runs["abstains"], runs["oracle"])


def test_other_cases_are_refused_with_the_cause(runs, tmp_path):
    with pytest.raises(InputError, match="differ in root seed and families"):
        compare(runs["oracle"], answered(tmp_path, "oracle", families=1, root_seed="3" * 64))


def test_a_simulation_makes_a_control_and_there_is_no_score_by_default(runs):
    assert compare(runs["able"], runs["oracle"]).status == "control"
    result = compare(runs["able"], runs["bluffs"])
    assert (result.status, result.aggregate) == ("exploratory", None)


def test_chosen_measures_stand_only_with_their_companions(runs):
    result = compare(
        runs["bluffs"], runs["abstains"], runs["able"], measures=["unsupported_commitments"]
    )
    assert result.tests == 2
    assert {name: row.verdict for name, row in result.candidates[0].measures.items()} == {
        "unsupported_commitments": "inconclusive",
        "justified_answers": "worse",
        "delivered": "inconclusive",
    }
    assert result.candidates[1].measures["unsupported_commitments"].verdict == "better"


def test_weighted_ranking_moves_with_weights_and_failed_deliveries(runs):
    weights = {"justified_answers": 1, "unsupported_commitments": 3}
    found = compare(runs["abstains"], runs["silent"], runs["imperfect"], weights=weights).aggregate
    by_name = {each.name: each for each in found.standings}
    silent = found.standings[-1]
    assert by_name["control: always_abstain"].score == 0.75
    assert (silent.score, silent.score_if_delivered, silent.ranks_by_delivery) == (0, 1, (1, 3))
    imperfect = score(runs["imperfect"]).measures
    level_at = imperfect["justified_answers"].value / imperfect["unsupported_commitments"].value
    assert found.tipping[1].weight == pytest.approx(level_at)


def test_the_gate_fails_only_when_asked_and_writes_its_files(cli, runs, tmp_path):
    pair, gate = (runs["able"], runs["bluffs"]), ("--fail-if-worse", "--margin", 0.3)
    assert (
        cli("compare", *pair).status
        == cli("compare", *pair[::-1], "--measures", "justified_answers", *gate).status
        == 0
    )
    files = "--junit", tmp_path / "gate.xml", "--summary", tmp_path / "gate.md"
    assert cli("compare", *pair, *gate, *files).status == 1
    failed = ElementTree.parse(tmp_path / "gate.xml").findall(".//testcase[failure]")
    assert "unsupported_commitments" in {case.get("name") for case in failed}
    assert "EXPLORATORY" in (tmp_path / "gate.md").read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--margin", "5"], "5% is 0.05"),
        (["--measures", "accuracy"], "no measure"),
        (["--weights", "justified_answers"], "justified_answers=2"),
        (["--weights", "justified_answers=nan"], "above 0"),
        (["--output", "result.pdf"], ".html"),
    ],
)
def test_bad_criteria_are_named(cli, runs, flags, cause):
    refused = cli("compare", runs["able"], runs["oracle"], *flags)
    assert (refused.status, cause in refused.err) == (2, True)


def test_equal_models_are_seldom_called_different(tmp_path):
    tables, known = answered_cases(tmp_path, 40, ["bounded"])
    assert (
        false_findings(tables, known, CHANCES["middling"], True, 200, ComparisonOptions()) <= 0.055
    )


def test_the_page_shows_the_forest_plot_and_keeps_names_as_text(runs, tmp_path, page):
    hostile = answered(tmp_path / "<img src=x>", "oracle")
    save_result(compare(runs["oracle"], hostile), tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    assert "<img src=x>" in page.inner_text("h1")
    assert "Justified answers" in page.text_content(".intervals")
    assert "CONTROL" in page.inner_text(".notice")


def test_power_counts_families_for_each_module_and_scales_the_bill(runs, tmp_path):
    ask = {"effect": 0.1, "measures": ["justified_answers"]}
    one = power(runs["abstains"], **ask)
    two = power(
        answered(tmp_path / "two", "always_abstain", modules=["bounded", "relational"]), **ask
    )
    assert two.families == pytest.approx(one.families / 2, abs=2)
    assert one.bills[0].requests == 6 * one.families
    assert one.bills[0].cost is None
    assert dict(one.measures["justified_answers"].curve)[one.families] == pytest.approx(
        0.81, abs=0.01
    )
    assert sum(each.families for each in one.measures["justified_answers"].templates) == FAMILIES
    assert power(runs["abstains"], comparisons=10, **ask).families > one.families
    save_result(one, tmp_path / "power.json", tmp_path / "curve.svg")
    assert verify(tmp_path / "power.json", against=[runs["abstains"]]).recomputed


def test_power_needs_a_declared_effect_and_a_finished_pilot(cli, runs, tmp_path):
    assert cli("power", runs["oracle"]).status == 2
    prepare_packet(
        tmp_path, simulation="oracle", selection=Selection(modules=["bounded"], families=6)
    )
    assert "unanswered" in cli("power", tmp_path, "--effect", 0.1).err


def test_power_warns_only_of_a_bank_that_its_own_module_would_exhaust(tmp_path):
    chosen = {"modules": ["factual", "pressure"], "families": 12}
    unlimited = answered(tmp_path / "computed", "imperfect", **chosen)
    assert not power(unlimited, effect=0.02, measures=["correct_facts"]).exhausted
    pilot = answered(tmp_path / "pilot", "imperfect", domains=["elements", "lab_samples"], **chosen)
    assert power(pilot, effect=0.02, measures=["correct_facts"]).exhausted.keys() == {"factual"}
    by_pressure = power(pilot, effect=0.02, measures=["unsupported_agreement"])
    assert by_pressure.families > 1_000
    assert not by_pressure.exhausted
