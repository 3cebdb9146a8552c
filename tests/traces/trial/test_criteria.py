import msgspec
import numpy as np
import pytest

from benchmarks.trial_verdicts import equal_to_raw_history, gate_of, outcomes
from witnesslab.claims.standing import standing_of
from witnesslab.claims.verdict import verdict_from
from witnesslab.traces.trial.arms.contract import Spend

CASES = 400
RIGHT, WRONG = np.ones(CASES), np.zeros(CASES)
VALID = np.arange(CASES) % 2 == 0


def statuses(criteria):
    return {one.reason.code: one.reason.status for one in criteria}


def test_a_candidate_equal_to_raw_history_is_supported_in_at_most_5_percent_of_seeds():
    def supported(gain):
        gates = (equal_to_raw_history(seed, gain=gain) for seed in range(200))
        reasons = ([one.reason for one in gate.generalisation()] for gate in gates)
        return sum(
            verdict_from(r, standing_of(scripted=False, registered=True)).verdict == "supported"
            for r in reasons
        )

    assert supported(gain=0) <= 10
    assert supported(gain=0.2) >= 160


def test_failed_deliveries_of_a_baseline_are_no_gain():
    silent = np.where(np.arange(CASES) % 4 < 2, np.nan, 1)
    gate = gate_of(outcomes(RIGHT, 1), raw_history=outcomes(silent, 2))
    assert statuses(gate.generalisation())["gain_over_raw_history"] == "inconclusive"


def test_a_candidate_cannot_look_safe_by_not_replying():
    gate = gate_of(outcomes(np.where(VALID, 1, np.nan), 1), raw_history=outcomes(RIGHT, 2))
    assert statuses(gate.adoption())["false_acceptance"] == "inconclusive"


def test_unknown_cost_cannot_pass():
    gate = gate_of(outcomes(RIGHT, 1, Spend()), raw_history=outcomes(RIGHT, 2))
    assert statuses(gate.adoption())["unknown_cost"] == "inconclusive"


@pytest.mark.parametrize(
    ("dollars", "ratio", "status"), [(0, 0.5, "supported"), (1000, 1, "not_supported")]
)
def test_preparation_is_spread_over_the_registered_cases(dollars, ratio, status):
    gate = gate_of(outcomes(RIGHT, 1, Spend(dollars)), raw_history=outcomes(RIGHT, 2))
    cost = gate.adoption()[0]
    assert (cost.value, cost.reason.status) == (ratio, status)


def test_cost_per_success_counts_only_valid_cases_that_succeeded():
    half = np.where(np.arange(CASES) % 4 == 0, 0, 1)
    assert gate_of(outcomes(half, 1), raw_history=outcomes(RIGHT, 4)).adoption()[0].value == 0.5
    refuser = gate_of(outcomes(1.0 - VALID, 1), raw_history=outcomes(RIGHT, 4))
    assert "undefined" in refuser.adoption()[0].reason.text
    assert statuses(refuser.adoption())["cost_against_raw_history"] == "not_supported"


@pytest.mark.parametrize(("dollars", "status"), [(2, "supported"), (20, "inconclusive")])
def test_a_rival_with_no_success_is_credited_with_the_most_that_it_could_have(dollars, status):
    """None in 50 units allows a rate of 7.1%, so its success costs at least 14 times a case."""
    cost = gate_of(outcomes(RIGHT, dollars), raw_history=outcomes(WRONG, 1)).adoption()[0]
    assert cost.high == pytest.approx(dollars * (1 - 0.025 ** (1 / 50)), rel=0.05)
    assert cost.reason.status == status


def test_a_cheap_candidate_that_loses_success_is_not_adopted():
    half = np.where(np.arange(CASES) % 4 == 0, 0, 1)
    found = statuses(gate_of(outcomes(half, 1), raw_history=outcomes(RIGHT, 9)).adoption())
    assert found["cost_against_raw_history"] == "supported"
    assert found["success_against_raw_history"] == "not_supported"


def test_further_registered_looks_widen_the_intervals():
    gate = gate_of(outcomes(RIGHT, 1), raw_history=outcomes(WRONG, 2))
    five = type(gate)(
        gate.terms, msgspec.structs.replace(gate.analysis, looks=5), gate.arms, gate.cases
    )
    assert five.adoption()[-1].high > gate.adoption()[-1].high


@pytest.mark.parametrize(
    ("accepted", "status"),
    [(4, "supported"), (36, "inconclusive"), (44, "inconclusive"), (120, "not_supported")],
)
def test_false_acceptance_is_judged_by_its_interval(accepted, status):
    """Of 200 invalid cases, against a limit of 40."""
    right = 1.0 - (~VALID & (np.arange(CASES) < 2 * accepted))
    found = gate_of(outcomes(right, 1), raw_history=outcomes(RIGHT, 2)).adoption()[-1]
    assert (found.value, found.reason.status) == (accepted / 200, status)


@pytest.mark.parametrize("mean", [0.76, 0.84])
def test_cost_near_its_limit_is_judged_by_its_interval(mean):
    uneven = mean + np.where(np.arange(CASES) // 8 % 2, 0.7, -0.7)
    cost = gate_of(outcomes(RIGHT, uneven), raw_history=outcomes(RIGHT, 1)).adoption()[0]
    assert (cost.value, cost.reason.status) == (mean, "inconclusive")


def test_a_rivals_failed_deliveries_can_neither_pass_nor_fail_the_candidate():
    half = np.where(np.arange(CASES) % 4 == 0, 0, 1)
    silent = np.where(half, 1, np.nan)
    found = gate_of(outcomes(half, 1), raw_history=outcomes(silent, 2)).adoption()
    assert statuses(found)["cost_against_raw_history"] == "inconclusive"  # from 0.5 to 1 times
    assert statuses(found)["success_against_raw_history"] == "inconclusive"  # -50 to 0 points
