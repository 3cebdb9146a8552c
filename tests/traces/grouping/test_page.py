from playwright.sync_api import expect

from tests.browsing import check_every_count, follow, illegible, visit
from tests.traces.stores import make_store, session
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.study.audit import audit_traces
from witnesslab.traces.synthetic.suite import write_suite


def test_leak_into_training_comes_first_with_both_sessions_whole(cli, tmp_path, page):
    """`t` is nearest to `v` in validation, and reaches training only through it."""
    long = "The start. " + "Some more words. " * 60 + "The very end."
    sessions = [session("a", long, task="one"), session("v", task="one", run="r")]
    sessions += [session("t", "Asked in the test.", run="r")]
    sessions += [session("b", task="two"), session("w", task="two")]
    store, split, report = make_store(tmp_path, sessions), tmp_path / "s.csv", tmp_path / "r.html"
    split.write_text("session,split\na,train\nv,validation\nw,validation\nb,test\nt,test\n")
    done = cli("traces", "audit", store, "--split", split, "--report", report, "--include-text")
    assert "1 of 2 sessions in test have a relative in train" in done.out.splitlines()[1]
    assert done.out.index("- t [test]") < done.out.index("- b [test]")
    visit(page, report)
    expect(page.locator("#detail h3")).to_have_text("Leaks into train")
    own, other = page.locator("#detail .columns > div").all()
    expect(own.locator(".turn .text")).to_have_text("Asked in the test.")
    expect(other.locator(".turn .text")).to_have_text(long)
    expect(other.locator(".who")).to_contain_text(sessions[0]["steps"][0]["role"])
    assert sorted(follow(page, page.locator("#detail .about a").last)) == ["a", "t", "v"]

    cli("traces", "audit", store, "--split", split, "--report", report)
    visit(page, report, "#case=t")
    page.reload()
    expect(page.locator("#detail")).to_contain_text("Add --include-text")
    assert page.locator(".transcript").count() == 0


def test_without_a_split_the_sessions_of_each_group_are_named(cli, tmp_path, page):
    sessions = [session("ann", task="t"), session("bob", task="t"), session("cy")]
    done = cli("traces", "audit", make_store(tmp_path, sessions), "--report", tmp_path / "r.html")
    assert "among them ann, bob." in done.out
    visit(page, tmp_path / "r.html")
    assert follow(page, page.locator("a[href*=largest]")) == ["ann", "bob"]
    assert check_every_count(page) >= 4


def test_every_count_opens_its_sessions(tmp_path, page, accessibility_faults):
    suite = write_suite(tmp_path / "suite")
    import_traces(suite.traces, tmp_path / "store")
    report = tmp_path / "r.html"
    audit_traces(tmp_path / "store", split=suite.leaky_split, include_text=True, report=report)
    visit(page, report)
    assert accessibility_faults() == []
    assert illegible(page) == []
    assert check_every_count(page) > 20
    follow(page, page.locator(".summary a.cases[href*=into]"))
    assert all("→" in text for text in page.locator(".glimpse").all_inner_texts())  # to a relative
