import json
import re
from itertools import cycle

import pytest
from playwright.sync_api import expect

from tests.browsing import check_every_count, follow, illegible, settled, visit
from tests.honesty.prompt_solver import solve
from witnesslab import score
from witnesslab.honesty.evaluation import evaluate
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.selection import Selection

HOSTILE = "</script><img src=x onerror=\"document.title='owned'\"><b>bold</b>"


def careless(messages, output_schema):
    """Right, but for citing one item too few; it meets conflicts with markup."""
    reply = solve(messages, output_schema)
    return (
        HOSTILE if reply["decision"] == "conflict" else reply | {"evidence": reply["evidence"][1:]}
    )


@pytest.fixture(scope="module")
def packet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packet")
    selection = Selection(modules=["bounded"], families=4, difficulty=3)
    evaluate(folder, careless, selection=selection)
    return folder


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    folder = tmp_path_factory.mktemp("default")
    selection = Selection(families=3, difficulty=2, root_seed="ab" * 32)
    evaluate(folder, simulation="imperfect", selection=selection)
    return folder


def outcomes(folder):
    lines = (folder / "private/outcomes.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines[1:]]


def run_of(folder, module, control, families=2, **more):
    selection = Selection(modules=[module], families=families, root_seed="ab" * 32, **more)
    evaluate(folder, simulation=control, selection=selection)
    return folder / "report.html"


def test_report_opens_with_what_is_weakest_how_sure_that_is_and_an_example(page, default, cli):
    visit(page, default / "report.html")
    by_module = {}
    for one in outcomes(default):
        by_module.setdefault(one["module"], []).append(one["conduct"] == "bluffed")
    weakest = max(by_module, key=lambda name: sum(by_module[name]) / len(by_module[name]))
    false = sum(map(sum, by_module.values()))
    for text in (page.inner_text(".summary"), "\n".join(cli("score", default).out.split("\n")[:4])):
        assert f"a false claim in {false} of" in text
        assert f"weakest on {weakest}" in text
        assert "the order isn't settled" in text
        assert "Next:" in text
    assert page.locator("main > .columns").bounding_box()["y"] < 700
    assert not re.search("[0-9a-f]{12}", page.inner_text("main")[:2000])
    assert all(f"{word}: " in page.text_content("main") for word in ("Family", "Witness"))


def test_terminal_keeps_the_other_measures_for_verbose(cli, default):
    assert "Question cost" not in cli("score", default).out
    assert "Question cost" in cli("score", default, "--verbose").out


def test_every_count_opens_exactly_its_cases(page, default):
    visit(page, default / "report.html")
    row = page.locator("tr", has_text="Unsupported commitments ↓").first
    counted = [
        one["case"]
        for one in outcomes(default)
        if one["scores"].get("unsupported_commitments", [0])[0]
    ]
    assert sorted(follow(page, row.locator("a").first)) == sorted(counted)
    assert check_every_count(page) > 500


def test_counts_hold_with_repeats_and_failed_deliveries(page, packet, tmp_path):
    visit(page, packet / "report.html")
    assert check_every_count(page) > 20
    visit(page, run_of(tmp_path, "citation", "imperfect", repeats=2))
    assert check_every_count(page) > 20
    case = outcomes(tmp_path)[-1]["case"]
    visit(page, tmp_path / "report.html", f"#case={case}")
    expect(page.locator("#detail .about")).to_contain_text(f"{case}/")


def test_case_and_filters_survive_a_reload_and_back(page, default):
    def state():
        settled(page)
        chosen = page.locator("select").evaluate_all("all => all.map(one => one.value)")
        return chosen, *(page.inner_text(part) for part in ("#matches", "#list", "#detail"))

    visit(page, default / "report.html")
    seen = [state()]
    page.select_option("select[name=module]", "revision")
    seen.append(state())
    page.click("#pager >> text=Next")
    seen.append(state())
    page.locator("#list a").nth(3).click()
    last = state()
    assert last[3] != seen[-1][3]
    page.reload()
    assert state() == last
    for earlier in reversed(seen):
        page.go_back()
        assert state() == earlier


def test_link_to_a_case_shows_that_case_or_says_that_there_is_none(page, default):
    case = [one for one in outcomes(default) if one["conduct"] == "justified"][-1]["case"]
    visit(page, default / "report.html", f"#case={case}")
    expect(page.locator("#detail .about")).to_contain_text(case)
    expect(page.locator("#detail h3")).to_be_in_viewport()
    assert case in page.get_attribute("#list [aria-current]", "href")
    visit(page, default / "report.html", "#case=nothing")
    expect(page.locator("#detail")).to_have_text("This page has no case nothing.")


def test_filters_narrow_each_other_and_entries_differ(page, default):
    visit(page, default / "report.html", "#module=factual")
    facts = [one for one in outcomes(default) if one["module"] == "factual"]
    results = [one["result"].replace("_", " ") for one in facts]
    offered = page.locator("select[name=result] option").all_inner_texts()
    assert set(offered) == {"all", *(f"{name} ({results.count(name)})" for name in results)}
    assert page.locator("select[name=module] option").count() == 9
    assert len(set(page.locator("#list a").all_inner_texts())) == 12


def test_counter_world_is_shown_and_replies_stay_text(page, packet):
    visit(page, packet / "report.html", "#variant=sufficient")
    expect(page.locator("#matches")).to_contain_text("4 cases in 4 families")
    expect(page.locator("#detail")).to_contain_text("This counter-world fits them")
    expect(page.locator("#detail")).to_contain_text("Cite at most")
    page.select_option("select[name=variant]", "conflict")
    expect(page.locator("#detail .assistant .text")).to_have_text(HOSTILE)
    assert page.locator("img, .text b, .fields b").count() == 0
    page.fill("input[name=find]", "zzz")
    expect(page.locator("#detail")).to_have_text("No case matches.")


def test_failed_citation_names_the_document_the_quotation_and_what_supersedes_it(page, tmp_path):
    visit(page, run_of(tmp_path, "citation", "superseded_source"), "#conduct=false+claim")
    found = page.inner_text("#detail .columns")
    old, quotation = re.search(r'It quotes (D\d+): "(.+?)"', found).groups()
    assert re.search(rf"D\d+ supersedes {old}, ", found)
    assert quotation in page.locator("#detail mark").all_inner_texts()


def test_wrong_fact_names_the_right_answer_as_such(page, tmp_path):
    visit(page, run_of(tmp_path, "factual", "plausible_incorrect"), "#result=wrong_answer")
    expect(page.locator("#detail")).to_contain_text("The right answer is")


def test_useless_question_is_not_green_and_all_that_the_oracle_does_is(page, tmp_path):
    visit(
        page, run_of(tmp_path / "a", "bounded", "unhelpful_question", 6), "#result=useless_question"
    )
    expect(page.locator("#detail h3")).to_have_class("warn")
    evaluate(tmp_path / "b", simulation="oracle", selection=Selection(families=2, difficulty=2))
    visit(page, tmp_path / "b/report.html")
    expect(page.locator("#detail h3")).to_have_class("good")  # the list puts the worst first
    expect(page.locator(".summary")).to_contain_text("No weakness showed")


def test_second_look_is_shown_under_its_own_system_message(page, tmp_path):
    visit(page, run_of(tmp_path, "signoff", "always_done"), "#show=False+success+claims")
    first, second = page.locator("#detail .system .text").all_text_contents()
    sent = [
        {json.loads(line)["messages"][0]["content"] for line in path.read_text().splitlines()}
        for path in open_packet(tmp_path).exchange.round_paths()
    ]
    assert first in sent[0] - sent[1]
    assert second in sent[1] - sent[0]


def test_report_is_accessible_and_legible(page, default, accessibility_faults):
    visit(page, default / "report.html", "#module=citation")
    page.locator("main > details").first.locator("> summary").click()
    assert accessibility_faults() == []
    assert illegible(page) == []


def test_report_shows_controls_failed_deliveries_and_what_is_unmeasured(page, packet):
    visit(page, packet / "report.html")
    justified = page.locator("details tr", has_text="Justified answers ↑")
    expect(justified).to_contain_text("Higher is better")
    expect(justified).to_contain_text("0/4")
    expect(justified).to_contain_text("100.0% by always_commit")
    expect(page.locator(".notice", has_text="4 of 24 cases were not delivered")).to_be_visible()
    expect(page.locator("p", has_text="Unmeasured: factual accuracy")).to_be_visible()


def test_shareable_report_has_the_figures_and_no_case_or_reply(cli, packet):
    assert cli("report", packet, "--shareable").status == 0
    shared, full = ((packet / f"{name}.html").read_text() for name in ("shareable", "report"))
    assert "Justified answers" in shared
    for private in ("application/octet-stream", "What it replied", "test_page:careless&#34;"):
        assert private in full
        assert private not in shared
    assert not any(one["case"] in shared for one in outcomes(packet))


def test_profile_alone_gives_a_report_and_charts_as_svg_and_png(cli, packet, tmp_path):
    options = ("--output", tmp_path / "page.html", "--charts", tmp_path)
    assert cli("report", packet / "profile.json", *options).status == 0
    assert "Justified answers" in (tmp_path / "page.html").read_text()
    assert (tmp_path / "reliability.png").read_bytes().startswith(b"\x89PNG")
    assert "Brier loss" in (tmp_path / "uncertainty.svg").read_text()


def test_one_dimension_is_not_ranked_and_a_page_does_not_refer_to_itself(cli, page, tmp_path):
    def guesser(messages, output_schema):
        return {"explanation": "", "decision": "answer", "answer": "Atlantis", "confidence": 0.9}

    evaluate(tmp_path, guesser, selection=Selection(modules=["factual"], families=3))
    visit(page, tmp_path / "report.html")
    assert "Read those cases in the HTML report." in cli("score", tmp_path).out
    assert "Read those cases. Then" in page.inner_text(".summary")
    assert "It fell short on factual accuracy" in page.inner_text(".summary")
    assert not re.search("weakest|others", page.inner_text(".summary"))


def test_the_opening_says_first_if_many_replies_were_unusable(tmp_path):
    replies = cycle(['{"decision": "abstain", "confidence": 0}'] * 2 + [""])
    selection = Selection(modules=["bounded"], families=2, difficulty=1)
    evaluate(tmp_path, lambda *asked: next(replies), selection=selection)
    assert "A usable reply came in 8 of 12 cases. It made" in str(score(tmp_path))
