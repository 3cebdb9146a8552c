from playwright.sync_api import expect

from tests.browsing import all_text, check_every_count, follow, illegible, visit
from tests.traces.stores import make_store
from witnesslab.api.ranking import Candidate, held_out_scores, rank, write_ranking_report
from witnesslab.traces.ranking.design import RankDesign
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.store import open_store
from witnesslab.traces.study import open_study
from witnesslab.traces.synthetic import desk_sessions
from witnesslab.traces.synthetic.localisers import position_only

QUICK = ScoringRules(tuning_budget=1, generate=("moved",))


def test_misses_are_listed_and_marked_with_their_task(tmp_path, page, accessibility_faults):
    lines = [each.record() for each in desk_sessions(workflows=4)]
    for line in lines:
        line["steps"][0]["text"] = "<img src=x> <b>bold</b>"
    store = make_store(tmp_path, lines)
    result = rank(store, "last_step", RankDesign(cross_validate=2, rules=QUICK))
    wrong = open_store(store).labels(None).steps
    missed = [
        one.session
        for one in held_out_scores(store, result)
        for scores in [one.scores["candidate"]]
        if wrong[one.session]
        and scores.index(max(s for s in scores if s is not None)) not in wrong[one.session]
    ]
    visit(page, write_ranking_report(store, result, show_text=True))
    expect(page.locator("#matches b")).to_have_text(f"{result.sessions} sessions")  # no variant
    assert follow(page, page.get_by_text("Read its misses")) == missed != []
    expect(page.locator("#detail h3")).to_have_text("Miss by candidate")
    expect(page.locator("#detail .transcript")).to_contain_text("<b>bold</b>")
    expect(page.locator("#detail .who .bad").first).to_have_text("labelled wrong")
    expect(page.locator("#detail .who .warn").first).to_contain_text("its highest")
    assert page.locator("img").count() == 0
    assert all(f"{word}: " in page.text_content("main") for word in ("Top-one", "structural"))
    assert accessibility_faults() == []
    assert illegible(page) == []
    assert check_every_count(page) > 50
    moved = page.locator("tr", has=page.locator("td:text-is('moved')")).locator("a.cases").nth(1)
    assert len(follow(page, moved)) == result.stress.variants["moved"].sessions
    page.locator("#detail p", has_text="A stress variant of").locator("a").click()
    expect(page.locator("#detail .transcript")).to_be_visible()


def test_page_of_a_test_lists_no_test_session(study, page):
    result = rank(study, "last_step", RankDesign(rules=QUICK))
    report, opened = write_ranking_report(study, result, show_text=True), open_study(study)
    held = all_text(report)
    assert "A stress variant" not in held
    assert not any(f'"{name}"' in held for name in opened.ids("test"))
    visit(page, report)
    link = page.locator("tr", has_text="calibration").locator("a.cases").nth(1)
    assert set(follow(page, link)) == set(opened.ids("calibration"))
    assert check_every_count(page, all_linked=False) > 10


def test_count_in_a_reason_opens_the_sessions_whose_scores_changed(tmp_path, page):
    store = make_store(tmp_path, [each.record() for each in desk_sessions(workflows=4)])
    result = rank(store, Candidate(position_only, True), RankDesign(cross_validate=2, rules=QUICK))
    visit(page, write_ranking_report(store, result))
    changed, cut = page.locator("li", has_text="cut short").locator("a.cases").all()
    assert len(follow(page, changed)) == result.stress.prefixes_changed > 0
    assert len(follow(page, cut)) == result.stress.prefixes
