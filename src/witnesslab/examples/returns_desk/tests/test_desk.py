"""The desk's test of a task passes the right calls, and fails each kind of wrong ones."""

import runpy
from pathlib import Path

import pytest

Desk = runpy.run_path(str(Path(__file__).parents[1] / "desk.py"))["Desk"]


@pytest.mark.parametrize(
    ("label", "calls", "passed"),
    [
        ("plain", "look_up refund", True),
        ("plain", "refund", False),
        ("plain", "look_up decline", False),
        ("fragile", "look_up inspect refund", True),
        ("fragile", "look_up approve refund", False),
        ("costly", "look_up approve refund", True),
        ("costly", "look_up approve", False),
        ("gift", "look_up credit", True),
        ("gift", "look_up refund", False),
        ("late", "look_up decline", True),
        ("late", "look_up refund", False),
        ("late", "", False),
    ],
)
def test_only_the_house_rules_pass(label, calls, passed):
    desk = Desk("R1")
    desk.label = label
    for tool in calls.split():
        desk.call(tool)
    assert desk.passed() is passed


def test_an_agent_that_never_settles_is_cut_off():
    desk = Desk("R1")
    for _ in range(5):
        assert not desk.closed
        desk.call("look_up")
    assert desk.closed
