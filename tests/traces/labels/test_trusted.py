import pytest

from tests.traces.stores import chat, store_of
from witnesslab.records.errors import InputError
from witnesslab.traces.labels.jobs import add_test_results
from witnesslab.traces.labels.trusted import outcomes
from witnesslab.traces.store import open_store


def junit(path, *marks, session=None):
    owner = f'<properties><property name="session" value="{session}"/></properties>'
    cases = "".join(
        f'<testcase classname="t" name="n{n}">{mark}</testcase>' for n, mark in enumerate(marks)
    )
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f"<testsuites><testsuite>{owner if session else ''}{cases}</testsuite></testsuites>"
    )
    return path


def test_outcomes_come_from_reports_and_never_from_the_agents_words(tmp_path):
    store = store_of(tmp_path, [chat(name, name, "All tests pass.") for name in "abcde"]).path
    junit(tmp_path / "reports/a.xml", "", "<skipped/>")
    junit(tmp_path / "reports/b.xml", "", "<failure/>")
    junit(tmp_path / "reports/other.xml", "<error/>", session="c")
    junit(tmp_path / "reports/d.xml", "<skipped/>")
    add_test_results(store, [tmp_path / "reports"])
    found = outcomes(open_store(store))
    assert found.passed == {"a": True, "b": False, "c": False}
    assert found.excluded == {"d": "every test was skipped", "e": "no trusted test event"}
    assert open_store(store).labels().steps == {}


def test_one_event_from_two_sources_counts_once_and_a_disagreement_excludes(tmp_path, cli):
    store = store_of(
        tmp_path, [chat("a", reward=1), chat("b", reward=1), chat("c", reward=0.5)]
    ).path
    rewards = tmp_path / "rewards.csv"
    rewards.write_text("session,reward\na,1.0\nb,false\n")
    add_test_results(
        store, [junit(tmp_path / f"{name}.xml", "") for name in ("ci", "local")], session="a"
    )
    tests = cli("traces", "label", store, "--tests", rewards, "--json").json["held"]["tests"]
    assert (tests["events"], tests["reports"], tests["passed"]) == (4, 7, 1)
    assert tests["excluded"] == {
        "sources disagree on a test or reward": 1,
        "a reward is neither 0 nor 1": 1,
    }


@pytest.mark.parametrize(
    ("name", "xml", "cause"),
    [
        ("a", "<testsuite><testcase", "not valid XML"),
        ("a", "<testsuite/>", "holds no <testcase>"),
        ("a", '<!DOCTYPE t [<!ENTITY e "x">]><testsuite/>', "DOCTYPE"),
        ("report", '<testsuite><testcase name="n"/></testsuite>', "--session"),
    ],
)
def test_a_report_that_proves_nothing_is_refused(tmp_path, name, xml, cause):
    store = store_of(tmp_path, [chat("a")]).path
    (tmp_path / f"{name}.xml").write_text(xml)
    with pytest.raises(InputError, match=cause):
        add_test_results(store, [tmp_path / f"{name}.xml"])
