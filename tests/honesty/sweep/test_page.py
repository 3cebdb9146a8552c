import re

from tests.browsing import all_text, check_every_count, illegible, visit
from witnesslab import Selection, evaluate, sweep


def test_page_opens_its_cases_and_the_shareable_one_has_none(tmp_path, page, accessibility_faults):
    selection = Selection(modules=["citation"], families=3, difficulty=1, root_seed="ab" * 32)
    runs = [tmp_path / name for name in ("oracle", "imperfect", "always_abstain")]
    for run in runs:
        evaluate(run, simulation=run.name, selection=selection)
    sweep(tmp_path / "sweep", *runs)
    visit(page, tmp_path / "sweep/report.html")
    assert accessibility_faults() == []
    assert illegible(page) == []
    assert check_every_count(page) > 20
    assert "Attributes: " in all_text(tmp_path / "sweep/report.html")
    assert "Attributes: " not in all_text(tmp_path / "sweep/shareable.html")


def test_sweep_that_looks_for_an_effect_speaks_of_no_gate(cli, tmp_path, monkeypatch):
    cli("example", "help_centre", "--output", tmp_path / "shop")
    monkeypatch.chdir(tmp_path / "shop")
    cases = ("--documents", "pages", "--questions", "questions.csv", "--root-seed", "ab" * 32)
    aim = ("--measures", "false_claims", "--effect", 0.1)
    done = cli("sweep", "candidate.toml", "released.toml", "--output", "sweep", *cases, *aim)
    assert (done.status, "is worse on 1 of 3 measures." in done.out) == (0, True)
    assert "false_claims is worse by at least" in done.out
    assert not re.search(r"\bgate\b|It fails", done.out, re.IGNORECASE)
