from xml.etree import ElementTree

from witnesslab.claims.standing import standing_of
from witnesslab.claims.verdict import Reason, verdict_from
from witnesslab.render.blocks import (
    Check,
    Checks,
    View,
)
from witnesslab.render.junit import verdict_checks, write_checks

CHECKS = [
    Check("model", "accuracy", "passed", "fine"),
    Check("<b>|\x00\uffff", "bluffs", "failed", 'up "3" & more\nnext line'),
    Check("model", "loss", "skipped", "no cases"),
]


def test_junit_holds_every_check_whatever_its_text(tmp_path):
    write_checks(View("compare", [Checks(CHECKS)]), junit=tmp_path / "gate.xml", summary=None)
    suite = ElementTree.parse(tmp_path / "gate.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert suite.find("testcase[@name='bluffs']/failure").get("message") == CHECKS[1].detail


def test_summary_keeps_what_earlier_steps_wrote_and_puts_failures_first(tmp_path):
    path = tmp_path / "summary.md"
    path.write_text("earlier\n")
    write_checks(View("compare", [Checks(CHECKS)]), junit=None, summary=path)
    lines = path.read_text().splitlines()
    assert lines[:2] == ["earlier", "## compare: 1 failed, 1 passed, 1 skipped"]
    assert lines[5].startswith(r"| \<b\>\|")
    assert lines[5].endswith("next line |")


def test_an_inconclusive_reason_does_not_pass():
    verdict = verdict_from(
        [Reason("gain", "inconclusive", "Too few.")], standing_of(scripted=False, registered=True)
    )
    assert [check.status for check in verdict_checks("adoption", verdict)] == ["failed"]
