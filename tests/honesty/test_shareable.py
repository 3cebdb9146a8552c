"""Nothing that is written for sharing holds a prompt, a setting, a document, a reply or a case."""

import csv
import json
import re

import pytest

from tests.browsing import all_text, check_every_count, follow, illegible, visit
from witnesslab import InputError, compare, save_result

SECRETS = ("Tern Cycles", "Never answer from memory", "internal-host", "secret.txt")
CANDIDATE = """
import assistant

def reply(messages, output_schema):
    asked = messages[-1]["content"]
    if len(asked) % 3:
        return assistant.reply(messages, output_schema)
    return {"decision": asked.rpartition("Question: ")[2]}  # malformed, and its reason quotes it
"""


@pytest.fixture
def swept(cli, tmp_path, monkeypatch):
    """A sweep of two system prompts over the example's documents, in the current folder."""
    cli("example", "help_centre", "--output", tmp_path / "shop")
    monkeypatch.chdir(tmp_path / "shop")
    (tmp_path / "shop/sloppy.py").write_text(CANDIDATE)
    (tmp_path / "shop/careful.txt").rename("secret.txt")
    (tmp_path / "shop/candidate.toml").write_text(
        'model = "python/sloppy:reply"\ncheckpoint = "v2"\nrunner = "internal-host"\n'
        'system_prompt = "secret.txt"\n'
    )
    own = ("--documents", "pages", "--questions", "questions.csv", "--root-seed", "ab" * 32)
    cli("eval", "--config", "released.toml", *own, "--output", "old")
    same = ("--same-cases-as", "old", "--keep-going")
    cli("eval", "--config", "candidate.toml", *same, "--output", "new")
    assert cli("sweep", "old", "new", "--output", "sweep").status == 0
    return tmp_path / "shop"


def private_words(folder):
    with (folder / "questions.csv").open(encoding="utf-8") as table:
        asked = [row["question"][:24] for row in csv.DictReader(table)]
    pages = [file.read_text() for file in (folder / "pages").iterdir()]
    passages = [found for page in pages for found in re.findall(r"[A-Z][a-z ]{24}", page)]
    lines = (folder / "old/private/outcomes.jsonl").read_text().splitlines()[1:]
    cases = [json.loads(line)["case"] for line in lines]
    return {"settings": SECRETS, "questions": asked, "passages": passages, "cases": cases}


def test_no_shareable_form_holds_what_the_full_one_does(cli, swept):
    def held(text):
        return {kind for kind, words in private.items() if any(one in text for one in words)}

    private = private_words(swept)
    cli("compare", "old", "new", "--output", "full.html")
    for full in ("full.html", "new/report.html", "sweep/report.html"):
        assert held(all_text(swept / full)) == private.keys()

    cli("report", "new", "--shareable")
    cli("report", "new/profile.json", "--shareable", "--output", "profile.html")
    printed = cli("compare", "old", "new", "--shareable", "--output", "a.html", "a.md", "--verbose")
    assert held(printed.out) == set()
    assert re.search(r"system_prompt +value 1 +value 2", printed.out)
    for name in ("new/shareable.html", "profile.html", "a.html", "a.md", "sweep/shareable.html"):
        assert held(all_text(swept / name)) == set(), name
        assert "This copy is for sharing" in (swept / name).read_text()
    assert "report.html" not in all_text(swept / "sweep/shareable.html")

    found = compare("old", "new")
    save_result(found, "own.md")
    assert (swept / "own.md").stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="always whole"):
        save_result(found, "record.json", shareable=True)
    assert cli("compare", "old", "new", "--shareable", "--json").status == 2


def test_counts_in_the_notices_of_these_pages_open_their_cases(cli, swept, page):
    for name, notice in (("new", "were not delivered"), ("sweep", "didn't deliver")):
        visit(page, swept / name / "report.html")
        lost = page.locator(".notice", has_text=notice).locator("a.cases").first
        assert (
            len(follow(page, lost)) == cli("score", "new", "--json").json["delivery"]["malformed"]
        )
        assert check_every_count(page) > 20
        assert illegible(page) == []
