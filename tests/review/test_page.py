import json
from pathlib import Path

from witnesslab.api.review import export_review, import_ratings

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
        claim = page.locator("#shown h3:text-is('Claim') + div").inner_text()
        page.keyboard.press("3" if "Peru" in claim else "1")

    assert HOSTILE in page.inner_text("#shown")
    page.keyboard.type("nsee page 1, dated\n")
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
            {"3": "1", "15": "12\n", "20": "x"}[page.inner_text("#shown div").split()[0]]
        )
    status = import_ratings(items, [downloaded(page, tmp_path / "ratings.json")])
    assert status.kinds["item"].labels == {"1": 1, "12": 1, "none": 1}
