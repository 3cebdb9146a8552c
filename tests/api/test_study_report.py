import itertools

from playwright.sync_api import expect

from tests.browsing import all_text, check_every_count, follow, illegible, visit
from tests.trials import make_lab
from witnesslab import trial_cases
from witnesslab.api.study_report import write_study_report
from witnesslab.traces.trial.arms.contract import Answer, Guidance, Prepared


def test_the_page_shows_every_trial_and_no_trace_text(tmp_path, page):
    lab = make_lab(tmp_path, {"candidates": ["reference", "incumbent"]}, workflows=60)
    secret = lab.sessions("test")[0].steps[1].text
    leaky = Prepared([Guidance(secret)], answer=lambda *_: Answer("accept"))
    lab.run(lambda development: leaky, split="calibration")
    lab.decide("incumbent")
    lab.run(extra_look=True)
    path = write_study_report(lab.study, charts=tmp_path / "charts")
    page.goto(path.as_uri())
    rows = page.locator("table").first.locator("tr").all_inner_texts()[1:]
    assert [text.split("\t")[3] for text in rows] == ["invalid"] * 3
    assert "not supported and not supported" in rows[1]
    assert page.locator("figure").count() == 4
    assert "near duplicate from" in path.read_text()
    assert secret not in all_text(path)
    assert (tmp_path / "charts/trial-2-cost.png").exists()


def test_false_acceptances_open_with_each_arm_beside_the_others(
    cli, tmp_path, page, accessibility_faults
):
    lab = make_lab(tmp_path, {"candidates": ["reference"]}, workflows=10)
    eager = Prepared([Guidance("Accept it.")], answer=lambda *_: Answer("accept"))
    lab.run(lambda development: eager, split="calibration")
    cases = [one for one in trial_cases(lab.study) if one.split == "calibration"]
    report = lab.study / "report.html"
    assert cli("report", lab.study).status == 0
    assert ">Input<" not in all_text(report)

    assert cli("report", lab.study, "--show-text").status == 0
    assert report.stat().st_mode & 0o077 == 0
    visit(page, report)
    row = page.locator("tr", has=page.locator("td:first-child:text-is('candidate')")).first
    opened = follow(page, row.locator("td[data-label='False acceptance'] a").first)
    assert sorted(opened) == sorted(one.case for one in cases if one.check.decision == "reject")
    expect(page.locator("#detail .label").first).to_have_text("Input")
    candidate, other, *_ = page.locator("#detail .columns").nth(1).locator("> div").all()
    expect(candidate).to_contain_text("false acceptance")
    shown = page.inner_text("#detail .about a >> nth=0")
    context = max(
        (own.context for one in cases if one.case == shown for own in one.arms.values()), key=len
    )
    assert context[0][:200] in page.text_content("#detail")
    assert candidate.bounding_box()["y"] == other.bounding_box()["y"]
    assert page.locator(".notice", has_text="Control").count() == 1
    assert accessibility_faults() == []
    assert illegible(page) == []
    assert check_every_count(page) > 50

    row = page.locator("tr", has=page.locator("td:first-child:text-is('incumbent')")).first
    follow(page, row.locator("td[data-label='False acceptance'] a").first)
    assert set(page.locator("#list b.bad").all_inner_texts()) == {"Incumbent: false acceptance"}
    expect(page.locator("#detail h3.bad")).to_have_text("Incumbent: false acceptance")
    sessions = page.locator("td[data-label=Sessions]")
    opened = follow(page, sessions.nth(1).locator("a"))
    from_each = sorted(one.session for one in cases if one.case in opened)
    assert from_each == sorted({one.session for one in cases})
    assert sessions.nth(2).locator("a").count() == 0  # the test split is still shut


def test_counts_that_include_cases_without_a_reply_open_those_too(tmp_path, page):
    def flaky(*_):
        if not next(calls) % 3:
            raise TimeoutError
        return Answer("accept")

    lab, calls = make_lab(tmp_path, {"candidates": ["reference"]}, workflows=10), itertools.count()
    lab.run(
        lambda development: Prepared([Guidance("Accept it.")], answer=flaky), split="calibration"
    )
    visit(page, write_study_report(lab.study))
    assert page.locator("td", has_text="up to").count() > 0
    assert page.locator("li", has_text="False acceptance: ").locator("a.cases").count() == 2
    assert check_every_count(page) > 50
