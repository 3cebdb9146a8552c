import pytest

from witnesslab.claims.verdict import Reason, verdict_from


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
    verdict = verdict_from([Reason("code", status, "") for status in statuses], confirmatory=False)
    assert verdict.verdict == expected
    assert len(verdict.reasons) == len(statuses)
