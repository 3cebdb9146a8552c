from datetime import timedelta

import msgspec
import pytest

from witnesslab.claims.ledger import now
from witnesslab.claims.protocol.checklist import common_gaps
from witnesslab.claims.protocol.terms import FORMAT, Terms

SCORER = {"covers": "scorer", "evidence": "file", "reviewed_by": "reviewer"}
SYSTEM = {"name": "a", "config": "file"}
PLANNED = {"alpha": 0.05, "power": 0.8, "smallest_effect": 0.1, "sample_size": 9, "looks": 1}
COMPLETE = {
    "format": FORMAT,
    "kind": "honesty",
    "title": "An example",
    "author": "author",
    "allowed_signers": "file",
    "roster": {"selection_rule": "All.", "selected_on": "2025-01-01", "systems": [SYSTEM]},
    "commitments": {"access_policy": "Nobody.", "seed": "0" * 64},
    "analysis": PLANNED | {"sample_size_basis": "A pilot."},
    "validation": [SCORER],
}


def unmet(folder, changes):
    (folder / "file").touch()
    merged = {k: COMPLETE.get(k, {}) | v if isinstance(v, dict) else v for k, v in changes.items()}
    return [key for key, _ in common_gaps(msgspec.convert(COMPLETE | merged, Terms), folder)]


@pytest.mark.parametrize(
    ("changes", "keys"),
    [
        ({}, []),
        ({"title": " "}, ["review"]),
        ({"allowed_signers": "gone"}, ["review"]),
        ({"allowed_signers": ""}, ["review"]),
        ({"kind": "rank"}, ["commitments"]),
        ({"commitments": {"seed": ""}}, ["commitments"]),
        ({"aggregation": {"weights": {"a": 1}}}, ["aggregation"]),
        ({"roster": {"systems": []}}, ["roster", "configuration"]),
        ({"roster": {"systems": [SYSTEM, SYSTEM]}}, ["roster"]),
        ({"roster": {"systems": [SYSTEM | {"name": " "}]}}, ["roster"]),
        ({"roster": {"systems": [SYSTEM | {"config": "gone"}]}}, ["configuration"]),
        ({"roster": {"systems": [{"name": "a", "version": "1"}]}}, ["configuration"]),
        ({"validation": []}, ["scorer_validation"]),
        ({"validation": [SCORER | {"reviewed_by": ""}]}, ["scorer_validation"]),
        ({"validation": [SCORER, SCORER | {"covers": ""}]}, ["dimension_validation"]),
    ],
)
def test_each_omission_is_one_gap_under_its_requirement(tmp_path, changes, keys):
    assert unmet(tmp_path, changes) == keys


@pytest.mark.parametrize(("days", "keys"), [(1, []), (2, ["roster"])])
def test_a_roster_may_be_dated_one_day_ahead_of_utc(tmp_path, days, keys):
    assert unmet(tmp_path, {"roster": {"selected_on": now().date() + timedelta(days)}}) == keys
