import json
import re
from pathlib import Path

import pytest

from witnesslab.api.review import export_disputes, export_review, import_ratings

HOSTILE = "</script><img src=x onerror=document.title='run'>"


def downloaded(page, path):
    with page.expect_download() as download:
        page.keyboard.press("d")
    download.value.save_as(path)
    return path


def test_claims_are_labelled_reloaded_exported_imported_and_rescored(cli, page, tmp_path):
    answer = "It opened in 1932 [1]. It has eight lanes [1]. It is in Peru [1]."
    answers, out = tmp_path / "answers.jsonl", tmp_path / "out"
    answers.write_text(
        json.dumps({"answer": answer, "sources": [f"Opened 1932, 8 lanes. {HOSTILE}"]})
    )
    cli("citations", "check", answers, "--output", out)
    (file,) = cli("review", "export", out, "--reviewers", "reviewer-1", "--json").json["files"]
    page.goto(Path(file).as_uri())

    def label():
        claim = page.locator("#pinned .text").inner_text()
        page.keyboard.press("3" if "Peru" in claim else "1")

    assert HOSTILE in page.inner_text("#shown")
    page.keyboard.type("nsee page 1, dated")
    page.keyboard.press("Escape")
    label()
    label()
    page.reload()
    assert (page.inner_text("#count"), page.inner_text("#position")) == (
        "2 of 3 rated",
        "Item 3 of 3",
    )
    label()
    assert page.is_visible("#done")

    ratings = downloaded(page, tmp_path / "ratings.json")
    assert "see page 1, dated" in [
        one.get("note") for one in json.loads(ratings.read_text())["ratings"]
    ]
    assert cli("review", "import", out, ratings).status == 0
    scores = cli("citations", "score", out, "--json").json
    assert scores["reviewed_labels"] == 3
    assert [claim["outcome"] for claim in scores["claims"]] == [
        "supported",
        "supported",
        "unsupported",
    ]

    page.evaluate("localStorage.clear()")
    page.reload()
    assert page.inner_text("#count") == "0 of 3 rated"
    page.set_input_files("#file", ratings)
    page.wait_for_selector("#count:text-is('3 of 3 rated')")


def test_where_labels_are_numbers_a_digit_means_that_number(page, tmp_path):
    items = tmp_path / "items.jsonl"
    rows = [{"text": f"{n} steps", "labels": ["none", *map(str, range(n))]} for n in (3, 15, 20)]
    items.write_text("\n".join(map(json.dumps, rows)))
    page.goto(Path(export_review(items, ["reviewer-1"]).files[0]).as_uri())
    for _ in rows:
        page.keyboard.type(
            {"3": "1", "15": "12\n", "20": "x"}[page.inner_text("#shown .text").split()[0]]
        )
    status = import_ratings(items, [downloaded(page, tmp_path / "ratings.json")])
    assert status.kinds["item"].labels == {"1": 1, "12": 1, "none": 1}


@pytest.fixture
def opened(page, tmp_path):
    """Export rows as a table, open the page, and give the table's path."""

    def open_rows(rows, labels=("yes", "no"), **options):
        items = tmp_path / "items.jsonl"
        items.write_text("\n".join(map(json.dumps, rows)))
        page.goto(Path(export_review(items, ["a"], labels=labels, **options).files[0]).as_uri())
        return items

    return open_rows


ROWS = [{"id": f"q{n}", "answer": f"q{n}"} for n in range(6)]
LINES_IN_VIEW = """() => {
  const text = document.querySelector("#shown .text").firstChild, seen = [];
  for (const line of text.data.matchAll(/line \\d+/g)) {
    const range = new Range();
    range.setStart(text, line.index);
    range.setEnd(text, line.index + line[0].length);
    const box = range.getBoundingClientRect();
    const uncovered = (y) => document.elementFromPoint(box.left + 2, y) === text.parentNode;
    if (uncovered(box.top + 1) && uncovered(box.bottom - 1)) seen.push(line[0]);
  }
  return seen;
}"""


@pytest.mark.parametrize("size", [(1280, 720), (390, 700), (640, 360)])
def test_paging_down_shows_every_line_whatever_the_guides_length(page, opened, tmp_path, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    (tmp_path / "guide.txt").write_text("A rule.\n" * 200)
    lines = [f"line {n}" for n in range(100)]
    opened([{"claim": "It is long.", "answer": "\n".join(lines)}], guide=tmp_path / "guide.txt")
    seen = set(page.evaluate(LINES_IN_VIEW))
    assert "line 0" in seen
    for _ in range(16):
        page.keyboard.press("PageDown")
        seen.update(page.evaluate(LINES_IN_VIEW))
    assert seen == set(lines)


def test_a_double_click_rates_once_and_undo_takes_back_an_imported_rating(page, opened, tmp_path):
    items = opened(ROWS)
    page.dblclick("#labels button")
    assert page.inner_text("#count") == "1 of 6 rated"
    first = downloaded(page, tmp_path / "first.json")
    assert import_ratings(items, [first]).kinds["item"].labels == {"yes": 1}
    page.keyboard.press("z")
    assert page.inner_text("#position") == "Item 1 of 6"
    status = import_ratings(items, [downloaded(page, tmp_path / "second.json"), first])
    assert (status.kinds["item"].unrated, status.raters[0].rated) == (6, 0)


def test_notes_stay_with_their_items_rated_or_not(page, opened, tmp_path):
    items = opened(ROWS)
    rated = page.inner_text("#shown .text")
    page.keyboard.type("2nsee below\n1 or 2, unsure")
    page.keyboard.press("Escape")
    unrated = page.inner_text("#shown .text")
    page.keyboard.type("nask later")
    page.keyboard.press("Escape")
    status = import_ratings(items, [downloaded(page, tmp_path / "ratings.json")])
    assert {i.id: (i.final, r.note) for i in status.items for r in i.ratings} == {
        rated: ("no", "see below\n1 or 2, unsure"),
        unrated: (None, "ask later"),
    }


def test_a_newer_download_of_the_same_name_is_loaded_with_a_message(page, opened, tmp_path):
    opened(ROWS)
    versions = []
    for keys in ("1", "21"):
        page.keyboard.type(keys)
        versions.append(downloaded(page, tmp_path / "ratings.json").read_text())
    page.evaluate("localStorage.clear()")
    page.reload()
    page.keyboard.type("na later note, which takes no label away")
    for content, message in zip(versions, ("1 updated, 0", "2 updated, 1"), strict=True):
        (tmp_path / "ratings.json").write_text(content)
        page.set_input_files("#file", tmp_path / "ratings.json")
        page.wait_for_selector(f"#message:has-text('Loaded ratings.json: {message}')")
        assert page.input_value("#file") == ""
    assert page.inner_text("#count") == "3 of 6 rated"


@pytest.mark.parametrize(
    ("labels", "keys", "expected"),
    [
        (["3 - good", "2 - fair", "1 - poor"], "1", "1 - poor"),
        (["Answer 1", "Answer 2", "tie", "neither"], "c", "neither"),
        ([f"{n} points" for n in range(1, 11)], "10\n", "10 points"),
        (["-1", "0", "1"], "1", "1"),
    ],
)
def test_a_label_that_holds_a_number_has_it_as_its_key(page, opened, labels, keys, expected):
    opened(ROWS, labels)
    page.keyboard.type(keys)
    assert page.inner_text("#message") == f"Rated item 1: {expected}."


def test_the_list_shows_each_items_label_and_opens_it(page, opened, accessibility_faults):
    opened(ROWS[:3])
    page.keyboard.type("l2")
    entries = page.locator("#items button")
    states = [text.splitlines()[0] for text in entries.all_inner_texts()]
    assert states == ["Item 1: no", "Item 2: not rated", "Item 3: not rated"]
    assert accessibility_faults() == []
    entries.last.click()
    assert page.inner_text("#shown .text") == entries.last.inner_text().splitlines()[1]


def test_a_claim_stays_in_view_over_numbered_sources(cli, page, tmp_path, accessibility_faults):
    filler = "Nothing of note happened.\n\n" * 60
    sources = ["Unused.", filler, f"{filler}The harbour bridge opened in 1932. It rained."]
    answers, out = tmp_path / "answers.jsonl", tmp_path / "out"
    answers.write_text(
        json.dumps({"answer": "The bridge opened in 1932 [2][3].", "sources": sources})
    )
    cli("citations", "check", answers, "--output", out)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(Path(export_review(out, ["a"]).files[0]).as_uri())
    assert page.locator(".source h4").all_inner_texts() == ["Source 2", "Source 3"]
    assert page.locator("mark").all_inner_texts() == ["The harbour bridge opened in 1932."]
    page.keyboard.press("j")
    for part in ("#pinned .text", "mark"):
        assert 0 < page.locator(part).bounding_box()["y"] < 600
    assert accessibility_faults() == []


def test_a_step_is_chosen_in_the_transcript(cli, page, tmp_path, accessibility_faults):
    call = {"id": "c", "function": {"name": "find", "arguments": json.dumps({"to": HOSTILE})}}
    messages = [
        {"role": "system", "content": "You are Claude. " + "Obey the policy. " * 99},
        {"role": "user", "content": HOSTILE},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "zebra-7b has none"},
    ]
    traces, store = tmp_path / "traces.jsonl", tmp_path / "store"
    traces.write_text(json.dumps({"id": "s1", "model": "zebra-7b", "messages": messages}))
    cli("traces", "import", traces, "--output", store)
    file = Path(export_review(store, ["a"]).files[0])
    assert not re.search("Claude|zebra", file.read_text())
    page.goto(file.as_uri())
    assert not page.is_visible(".turn.system .text")
    assert page.inner_text(".turn.user .text") == HOSTILE
    assert page.inner_text(".turn.assistant .call") == f'to: "{HOSTILE}"'
    assert page.locator("#labels b").all_inner_texts() == ["none", "unsure"]
    page.keyboard.type("jj\n")
    assert page.inner_text("#message") == "Rated item 1: 1."
    page.click("text=Choose step 2")
    assert accessibility_faults() == []
    (item,) = import_ratings(store, [downloaded(page, tmp_path / "ratings.json")]).items
    assert (item.final, item.shown) == ("2", {})


def test_a_tables_conversation_and_its_disputes_page_keep_their_form_and_guide(
    page, opened, tmp_path, accessibility_faults
):
    (tmp_path / "guide.txt").write_text(f"Be strict. {HOSTILE}")
    chat = [{"role": "user", "content": "Hello?"}, {"role": "assistant", "content": "Go away."}]
    items = opened([{"messages": chat}], guide=tmp_path / "guide.txt")
    page.keyboard.press("u")
    import_ratings(items, [downloaded(page, tmp_path / "ratings.json")])
    page.goto(Path(export_disputes(items, "b").files[0]).as_uri())
    assert page.inner_text("#guide") == f"Be strict. {HOSTILE}"
    assert page.inner_text(".turn.assistant .text") == "Go away."
    assert accessibility_faults() == []
