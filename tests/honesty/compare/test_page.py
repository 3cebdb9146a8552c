import pytest
from playwright.sync_api import expect

from tests.browsing import check_every_count, follow, illegible, visit
from witnesslab import RunOptions, Selection, compare
from witnesslab.honesty import prepare_packet, run_packet
from witnesslab.render.charts import IntervalRow, interval_plot

LONG = "org/" + "a-very-long-model-name-" * 8


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    selection = Selection(modules=["bounded"], families=14, difficulty=1, root_seed="ab" * 32)
    for name in ("lucky_answer", "always_abstain", "imperfect"):
        prepare_packet(folder / name, simulation=name, selection=selection)
        run_packet(folder / name)
    return folder


def test_change_with_no_flip_opens_its_cases_with_both_replies(cli, runs, tmp_path, page):
    both, report = (runs / "lucky_answer", runs / "always_abstain"), tmp_path / "page.html"
    printed = cli("compare", *both, "--output", report).out
    assert "is worse on" in printed.splitlines()[1]
    visit(page, report)
    row = page.locator("tr", has_text="Unsupported commitments")
    expect(row).to_contain_text("out of scheduled cases")
    change = row.locator("td[data-label=Change] a")
    points = float(change.inner_text())
    assert len(follow(page, change)) == round(-points / 100 * 14 * 6) > 0
    left, right = page.locator("#detail .columns > div").all()
    expect(left).to_contain_text("Baseline: control: lucky_answer")
    expect(right.locator(".fields")).to_contain_text("abstain")
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert "a scripted responder. Abstains on every case." in page.text_content("main")
    assert report.stat().st_mode & 0o077 == 0

    cli("compare", *both, "--output", report, "--shareable")
    assert "application/octet-stream" not in report.read_text()


def test_a_case_without_a_usable_reply_is_not_listed_as_better(cli, runs, tmp_path, page):
    junk, report = tmp_path / "junk", tmp_path / "page.html"
    prepare_packet(junk, mumble, same_cases_as=runs / "lucky_answer")
    run_packet(junk, mumble, options=RunOptions(keep_going=True))
    gate = "--measures", "false_claims", "--fail-if-worse", "--margin", 0.3
    printed = cli("compare", runs / "lucky_answer", junk, *gate, "--output", report).out
    assert "fewer usable replies" in " ".join(printed.split())
    visit(page, report)
    expect(page.locator("tr", has_text="False claims").first).to_contain_text("0 worse, 0 better")
    check_every_count(page)


def mumble(messages, schema):
    return "Hm."


def test_every_count_opens_its_cases_for_each_candidate(runs, tmp_path, page, accessibility_faults):
    names = ("imperfect", "lucky_answer", "always_abstain")
    found = compare(*(runs / name for name in names), report=tmp_path / "page.html")
    visit(page, tmp_path / "page.html")
    lost = {flip.case for flip in found.candidates[1].flips if flip.change == "lost"}
    link = page.locator("p", has_text=" lost, ").nth(1).locator("a").first
    assert set(follow(page, link)) == {f"{case}/2" for case in lost}
    assert check_every_count(page) > 50
    assert accessibility_faults() == []
    assert illegible(page) == []


def test_long_names_leave_a_chart_most_of_its_width():
    rows = [IntervalRow(f"Justified answers, {LONG}{n}", 0.1, 0, 0.2) for n in range(3)]
    figure = interval_plot(rows, f"Points above {LONG}", differences=True)
    figure.draw_without_rendering()
    assert figure.axes[0].get_position().width > 0.5
    assert len({label.get_text() for label in figure.axes[0].get_yticklabels()}) == 3
