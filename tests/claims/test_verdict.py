import pytest

from witnesslab.claims.standing import standing_of
from witnesslab.claims.verdict import Reason, missing_control, too_few_units, verdict_from


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        ([], "inconclusive"),
        (["supported", "supported"], "supported"),
        (["supported", "inconclusive"], "inconclusive"),
        (["inconclusive", "not_supported", "supported"], "not_supported"),
        (["not_supported", "invalid"], "invalid"),
    ],
)
def test_the_gravest_reason_decides(statuses, expected):
    verdict = verdict_from(
        [Reason("code", status, "") for status in statuses],
        standing_of(scripted=False, registered=True),
    )
    assert verdict.verdict == expected
    assert len(verdict.reasons) == len(statuses)


@pytest.mark.parametrize(
    ("scripted", "registered", "shortfalls", "standing", "verdict"),
    [
        (False, True, [], "confirmatory", "supported"),
        (False, True, ["Not approved."], "exploratory", "inconclusive"),
        (False, False, [], "exploratory", "supported"),
        (False, False, ["No protocol."], "exploratory", "supported"),
        (True, True, [], "control", "supported"),
        (True, True, ["Not approved."], "control", "supported"),
    ],
)
def test_standing_labels_a_verdict_and_a_broken_protocol_blocks_it(
    scripted, registered, shortfalls, standing, verdict
):
    found = standing_of(scripted=scripted, registered=registered, shortfalls=shortfalls)
    judged = verdict_from([Reason("gain", "supported", "")], found)
    assert (found.status, judged.verdict) == (standing, verdict)
    assert judged.confirmatory == (standing == "confirmatory")


def test_a_short_sample_and_a_missing_control_never_pass():
    assert [each.status for each in too_few_units("sample", 9, 10)] == ["inconclusive"]
    assert list(too_few_units("sample", 10, 10)) == []
    assert missing_control("placebo", "", {"other": "why"}).status == "inconclusive"
    assert missing_control("placebo", "", {"placebo": "why"}).status == "supported"
