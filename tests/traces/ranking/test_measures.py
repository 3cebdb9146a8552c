import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from witnesslab.records.errors import InputError
from witnesslab.traces.ranking.measures import Output, Scored, table_of
from witnesslab.traces.ranking.measures import tested_gain as gain_with_missing
from witnesslab.traces.ranking.results import Stress
from witnesslab.traces.ranking.rules import ScoringRules, checked_rules
from witnesslab.traces.ranking.verdict import RankTerms, reasons_for

# Right; a tie of a wrong and a right step; two errors; no error and quiet; no prediction.
LABELS = [0, 1, 1, 0, 1, 1, 0, 0, 1, 0]
SCORES = [0, 9, 5, 5, 9, 1, 1, 2, -np.inf, -np.inf]


def table(**rules):
    missing = np.array([0, 0, 0, 0, 1], bool)
    own = Output(False, np.array(SCORES, float), missing, np.full(5, 5.0))
    scored = Scored(
        np.full(5, 2), np.array(LABELS, bool), np.array([7, 7, 7, 9, 9]), {"random": own}
    )
    return table_of(scored, ScoringRules(**rules), 0.05).rankers["random"]


@pytest.mark.parametrize(
    ("rules", "hits", "sessions"),
    [
        ({}, 2.5, 4),
        ({"ties": "miss"}, 2, 4),
        ({"top_one_eligibility": "one_error"}, 1.5, 3),
        ({"no_positive": "credit_silence"}, 3.5, 5),
    ],
)
def test_each_rule_changes_what_top_one_counts(rules, hits, sessions):
    rate = table(**rules).top_one
    assert (rate.numerator, rate.denominator, rate.clusters) == (hits, sessions, 2)


def test_missing_prediction_stays_in_the_denominator_and_has_a_best_case():
    row = table()
    assert row.missing == 1
    assert row.average_precision.value == (1 + 0.5 + 1 + 0) / 4
    assert row.top_one_best_case == row.average_precision_best_case == 3.5 / 4


def test_flags_use_the_given_threshold():
    flagging = table().flagging
    assert (flagging.precision.value, flagging.recall.value) == (3 / 4, 3 / 5)
    assert (flagging.f1, flagging.false_alarms.value) == (pytest.approx(2 / 3), 0)


def test_pooled_precision_leaves_out_error_free_sessions_and_has_no_interval_on_two_clusters():
    rate = table(aggregation="pooled").average_precision
    expected = average_precision_score(LABELS[:6] + LABELS[8:], [*SCORES[:6], -1, -1])
    assert (rate.value, rate.low) == (pytest.approx(expected), None)


def test_pooled_score_cannot_be_the_primary_measure():
    with pytest.raises(InputError, match="pooled score can't support a claim"):
        checked_rules({"primary": "average_precision", "aggregation": "pooled"}, "rules.toml")


def statuses(hits, *, units=None, online=(), near_miss=0.5, **criteria):
    """The verdict's reasons when each ranker is right in its first so many of 200 sessions."""
    outputs = {
        name: Output(
            name in online,
            np.array([[index < count, index >= count] for index in range(200)], float).ravel(),
            np.zeros(200, bool),
            np.ones(200),
        )
        for name, count in hits.items()
    }
    units = np.arange(200) if units is None else units
    scored = Scored(np.full(200, 2), np.tile([True, False], 200), units, outputs)
    held_out = table_of(scored, ScoringRules(), 0.05)
    responded = gain_with_missing(np.full(50, near_miss), np.zeros(50), np.arange(50), 0.05)
    stress = Stress({"moved": held_out}, None, 0, {}, 9, 0, 0, responded)
    reasons = reasons_for(held_out, stress, RankTerms("top_one", 0.05, **criteria))
    return {reason.code: reason.status for reason in reasons}


def test_every_control_must_be_beaten_and_every_stress_test_run():
    found = statuses({"candidate": 150, "text": 50, "matched_features": 190}, near_miss=0)
    assert found == {
        "simple_controls": "supported",
        "matched_features": "not_supported",
        "moved": "not_supported",
        "lengthened": "inconclusive",
        "near_miss": "inconclusive",
    }


def test_a_gain_of_nothing_on_few_units_is_inconclusive():
    found = statuses({"candidate": 100, "text": 100}, units=np.arange(200) // 50)
    assert found["simple_controls"] == "inconclusive"


def test_a_candidate_without_its_matched_control_is_not_supported():
    hits = {"candidate": 150, "text": 50}
    assert statuses(hits)["matched_features"] == "inconclusive"
    declared = {"matched_features": "It reads images."}
    assert statuses(hits, inapplicable_controls=declared)["matched_features"] == "supported"


def test_gain_that_passes_alone_is_inconclusive_among_many_controls():
    assert statuses({"candidate": 107, "text": 100})["simple_controls"] == "supported"
    many = {"candidate": 107} | dict.fromkeys("abcdefgh", 100)
    assert statuses(many)["simple_controls"] == "inconclusive"


def test_the_same_gain_is_inconclusive_when_it_comes_from_few_units():
    hits = {"candidate": 150, "text": 100}
    assert statuses(hits)["simple_controls"] == "supported"
    assert statuses(hits, units=np.arange(200) // 50)["simple_controls"] == "inconclusive"


def test_online_candidate_need_not_beat_a_control_that_reads_later_steps():
    hits = {"candidate": 150, "text": 50, "last_step": 200}
    assert statuses(hits, online=("candidate", "text"))["simple_controls"] == "supported"
    assert statuses(hits, online=("text",))["simple_controls"] == "not_supported"


def test_registered_effect_and_sample_size_are_enforced():
    found = statuses({"candidate": 120, "text": 100}, smallest_effect=0.3, sample_size=201)
    assert (found["simple_controls"], found["sample_size"]) == ("not_supported", "inconclusive")


def test_units_with_no_error_do_not_make_up_the_registered_sample():
    own = Output(False, np.tile([1.0, 0.0], 10), np.zeros(10, bool), np.ones(10))
    labels = np.array([1, 0] * 3 + [0, 0] * 7, bool)
    scored = Scored(np.full(10, 2), labels, np.arange(10), {"candidate": own, "random": own})
    found = table_of(scored, ScoringRules(), 0.05)
    reasons = reasons_for(
        found, Stress({}, None, 0, {}, 0, 0, 0), RankTerms("top_one", 0.05, sample_size=10)
    )
    assert "Only 3 of the 10 registered units could be scored." in [each.text for each in reasons]
