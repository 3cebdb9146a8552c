import pytest
from playwright.sync_api import expect

from tests.honesty.prompt_solver import solve
from witnesslab.honesty.evaluation import evaluate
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
    evaluate(folder, careless, selection=Selection(modules=["bounded"], families=4))
    return folder


def test_explorer_filters_cases_shows_the_counter_world_and_keeps_replies_as_text(page, packet):
    page.goto((packet / "report.html").as_uri())
    expect(page.locator("#matches")).to_have_text("1 to 15 of 24 cases")
    page.click("#next")
    expect(page.locator("#list button")).to_have_count(9)

    page.select_option("select[name=variant]", label="sufficient")
    expect(page.locator("#matches")).to_have_text("1 to 4 of 4 cases")
    expect(page.locator("#detail")).to_contain_text("This counter-world fits them")
    expect(page.locator("#detail")).to_contain_text("Cite at most")

    page.select_option("select[name=variant]", label="conflict")
    expect(page.locator("#detail .reply")).to_have_text(HOSTILE)
    assert page.locator("img, #detail b").count() == 0

    page.fill("#search", "zzz")
    expect(page.locator("#matches")).to_have_text("No case matches")


def test_report_shows_controls_failed_deliveries_and_what_is_unmeasured(page, packet):
    page.goto((packet / "report.html").as_uri())
    justified = page.locator("tr", has_text="Justified answers ↑")
    expect(justified).to_contain_text("Higher is better")
    expect(justified).to_contain_text("0/4")
    expect(justified).to_contain_text("100.0% by always_commit")
    expect(page.locator(".notice", has_text="4 of 24 cases were not delivered")).to_be_visible()
    expect(page.locator(".tile", has_text="Unmeasured")).to_have_count(4)
    expect(page.locator("figure svg")).to_have_count(3)


def test_profile_alone_gives_a_report_and_charts_as_svg_and_png(cli, packet, tmp_path):
    options = ("--output", tmp_path / "page.html", "--charts", tmp_path)
    assert cli("report", packet / "profile.json", *options).status == 0
    assert "Justified answers" in (tmp_path / "page.html").read_text()
    assert (tmp_path / "reliability.png").read_bytes().startswith(b"\x89PNG")
    assert "Brier loss" in (tmp_path / "uncertainty.svg").read_text()
