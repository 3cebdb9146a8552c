import csv
import json
import re
from pathlib import Path

import pytest
import xlsxwriter

from witnesslab.api.review import (
    calibrate_checker,
    export_disputes,
    export_review,
    import_ratings,
    review_status,
)
from witnesslab.records.errors import CheckFailedError, InputError


def table(path, text):
    path.write_text(text, encoding="utf-8")
    return path


@pytest.fixture
def items(tmp_path):
    rows = (
        f"case-{n},What is {n} squared?,{n * n},acme/zebra-7b,with-notes,auto-pass"
        for n in range(20)
    )
    return table(tmp_path / "items.csv", "\n".join(["id,question,answer,model,arm,verdict", *rows]))


def page_of(file):
    return json.loads(
        re.search(r'type="application/json">(.*?)</script>', Path(file).read_text())[1]
    )


def download(file, choose, at="2025-01-01T00:00:00Z"):
    """What the page's download holds after each item was given `choose(its answer)`."""
    page = page_of(file)
    ratings = [
        {"code": item["code"], "label": choose(dict(item["shown"])["Answer"]), "rated_at": at}
        for item in page["items"]
    ]
    content = {"format": "review-ratings/v1", "reviewer": page["reviewer"], "ratings": ratings}
    return table(Path(f"{file}.{at[:4]}.json"), json.dumps(content))


def export(items, *reviewers, **options):
    return export_review(items, reviewers, labels=["yes", "no"], **options).files


def test_no_file_for_a_reviewer_holds_an_id_model_arm_or_verdict(items):
    table(
        items, items.read_text() + "\nx,Who are you?,I am Zebra-7B.,acme/zebra-7b,plain,auto-fail"
    )
    for file in export(items, "first", "second", spreadsheet=True):
        content = Path(file).read_text().lower()
        assert "i am [name withheld]." in content
        assert not re.search("case-\\d|zebra|acme|with-notes|auto-pass|auto-fail", content)


def test_reviewers_get_the_same_sample_in_their_own_order_under_their_own_codes(items):
    first, second = (page_of(f)["items"] for f in export(items, "first", "second", sample=15))
    texts = [[item["shown"] for item in page] for page in (first, second)]
    assert len(first) == 15
    assert texts[0] != texts[1]
    assert sorted(texts[0]) == sorted(texts[1])
    assert not {item["code"] for item in first} & {item["code"] for item in second}


def test_a_dispute_is_kept_ruled_on_blind_and_settled(items):
    first, second = export(items, "first", "second")
    files = [
        download(first, lambda a: "yes"),
        download(second, lambda a: "no" if a == "49" else "yes"),
    ]
    assert import_ratings(items, files).kinds["item"].disputed == 1

    (disputes,) = export_disputes(items, "third").files
    (shown,) = page_of(disputes)["items"]
    assert shown.keys() == {"code", "question", "shown", "labels"}
    status = import_ratings(items, [download(disputes, lambda a: "no")])
    assert status.kinds["item"].settled == {"agreement": 19, "ruling": 1}
    (kept,) = status.disagreements
    assert (kept.id, kept.labels, kept.final) == ("case-7", {"first": "yes", "second": "no"}, "no")
    assert export_disputes(items, "third").files == []


def test_importing_again_changes_nothing_and_an_old_download_undoes_no_correction(items):
    (page,) = export(items, "first")
    old, new = (
        download(page, lambda a: "yes"),
        download(page, lambda a: "no", "2026-01-01T00:00:00Z"),
    )
    for file in (new, old, new, old):
        status = import_ratings(items, [file])
    assert (status.ratings, status.kinds["item"].labels) == (40, {"no": 20})


def test_a_rating_of_text_that_has_since_changed_settles_nothing(items):
    (page,) = export(items, "first")
    ratings = download(page, lambda a: "yes")
    table(items, items.read_text().replace(",49,", ",50,"))
    export(items, "first")
    status = import_ratings(items, [ratings])
    assert (status.ratings, status.kinds["item"].unrated) == (20, 1)


def test_an_exported_sheet_comes_back_as_a_workbook_and_is_never_overwritten(items, tmp_path):
    sheet = Path(export(items, "first", spreadsheet=True)[1])
    header, *rows = csv.reader(sheet.read_text().splitlines(keepends=True))
    filled = [header, *([*row[:5], " YES", ""] for row in rows[:12]), *rows[12:]]
    with xlsxwriter.Workbook(tmp_path / "filled.xlsx") as book:
        cells = book.add_worksheet()
        for number, row in enumerate(filled):
            cells.write_row(number, 0, row)
    (rater,) = import_ratings(items, [tmp_path / "filled.xlsx"]).raters
    assert (rater.name, rater.rated, rater.waiting) == ("first", 12, 8)

    with sheet.open("w", newline="") as file:
        csv.writer(file).writerows(filled)
    with pytest.raises(InputError, match="has labels in it"):
        export(items, "first", spreadsheet=True)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("case-2,a,maybe", r"row 3: .*one of: yes, no, unsure"),
        ("case-99,a,yes", "row 3: .* is case-99, but no item of this review"),
        ("case-1,A,no", 'row 3: a gives this item "no" here and "yes" in row 2'),
        ("case-2,,no", 'row 3: "reviewer" is empty'),
    ],
)
def test_one_bad_row_refuses_the_whole_file(items, tmp_path, rows, message):
    export(items, "a")
    ratings = table(tmp_path / "ratings.csv", f"id,reviewer,label\ncase-1,a,yes\n{rows}")
    with pytest.raises(InputError, match=message):
        import_ratings(items, [ratings])
    assert review_status(items).ratings == 0


def test_a_download_from_another_review_is_refused(items, tmp_path):
    (elsewhere,) = export(items, "first", output=tmp_path / "other")
    export(items, "first")
    with pytest.raises(InputError, match="another review"):
        import_ratings(items, [download(elsewhere, lambda a: "yes")])


def test_a_reviewers_name_cannot_become_a_path(items, tmp_path):
    (page,) = export(items, "../../outside", output=tmp_path / "review")
    assert Path(page).parent == tmp_path / "review" / "pages"


def test_a_review_never_takes_over_a_folder_that_is_in_use(items, tmp_path):
    (tmp_path / "project").mkdir()
    ignored = table(tmp_path / "project" / ".gitignore", "build/")
    with pytest.raises(InputError, match="holds other files"):
        export(items, "first", output=ignored.parent)
    assert ignored.read_text() == "build/"


def test_long_and_wide_spreadsheets_give_the_same_agreement(tmp_path):
    pairs = [("yes", "yes")] * 20 + [("yes", "no")] * 5 + [("no", "yes")] * 10 + [("no", "no")] * 15
    wide = "id;Rater 1;Rater 2\n" + "".join(f"{n};{a};{b}\n" for n, (a, b) in enumerate(pairs))
    long = "item,rater,rating\n" + "".join(
        f"{n},x,{a}\n{n},y,{b}\n" for n, (a, b) in enumerate(pairs)
    )
    for name, text in {"wide": wide, "long": long}.items():
        status = import_ratings(tmp_path / name, [table(tmp_path / f"{name}.csv", text)])
        assert status.kinds["item"].pairs[0].kappa == pytest.approx((0.7 - 0.5) / (1 - 0.5))


def test_two_spellings_of_a_label_never_count_as_disagreement(tmp_path):
    floats = table(tmp_path / "floats.csv", "id,rater1,rater2\na,1,1.0\nb,0,0.0\nc,1,")
    assert import_ratings(tmp_path / "floats", [floats]).kinds["item"].pairs[0].kappa == 1
    words = table(tmp_path / "words.csv", "id,rater1,rater2\na,yes,Y\nb,no,N")
    with pytest.raises(InputError, match="one spelling"):
        import_ratings(tmp_path / "words", [words])


@pytest.fixture
def controls(tmp_path):
    """A judge that accepts every long answer, and is right about all short ones but one."""
    rows = [f"Q{n},{'long ' * 30},{'yes' if n < 4 else 'no'},yes" for n in range(10)]
    rows += [
        f"Q{n},short,{label},{label}"
        for n in range(10, 30)
        for label in ["yes" if n < 20 else "no"]
    ]
    rows += ["Q30,short,yes,no", "Q31,short,no,"]
    file = table(tmp_path / "controls.csv", "\n".join(["question,answer,rater1,judge", *rows]))
    import_ratings(tmp_path / "controls", [file], checkers=["judge"])
    return tmp_path / "controls"


def test_calibration_exposes_a_bias_for_long_answers(controls):
    found = calibrate_checker(controls)
    rates = (found.overall.false_accepts, found.overall.false_rejects, found.overall.undecided)
    assert [(rate.numerator, rate.denominator) for rate in rates] == [(6, 16), (1, 15), (1, 32)]
    by_length = found.subgroups["characters in answer"]
    assert {name: part.false_accepts.value for name, part in by_length.items()} == {
        "5 to 5": 0,
        "149 to 149": 1,
    }


def test_controls_that_overlap_the_evaluated_items_are_refused_under_any_id(controls, tmp_path):
    fresh = table(tmp_path / "fresh.csv", "id,question,answer\n1,Q77,short")
    assert calibrate_checker(controls, evaluated=[fresh]).disjoint_from == ("fresh.csv",)
    seen = table(tmp_path / "seen.csv", "id,prompt,response\n1,Q77,short\nnew-id, q12 ,another")
    with pytest.raises(CheckFailedError, match=r"1 of the evaluated items \(new-id\)"):
        calibrate_checker(controls, evaluated=[seen], output=tmp_path / "calibration.json")
    assert not (tmp_path / "calibration.json").exists()


def test_calibration_never_guesses_which_label_accepts(tmp_path):
    file = table(tmp_path / "r.csv", "id,rater1,judge\n1,keep,keep\n2,drop,keep")
    import_ratings(tmp_path / "r", [file], checkers=["judge"])
    with pytest.raises(InputError, match="--accept"):
        calibrate_checker(tmp_path / "r")
    assert calibrate_checker(tmp_path / "r", accept=["keep"]).overall.false_accepts.value == 1


def test_nq301s_two_raters_import_to_their_published_agreement(cli, shared, tmp_path):
    folder = shared / "data/judgements/nq301"
    status = cli("review", "import", tmp_path, folder / "NQ301_human.tsv", "--json").json
    pair = status["kinds"]["item"]["pairs"][0]
    assert pair["reviewers"] == ["annotator1", "annotator2"]
    assert (round(pair["kappa"], 3), round(pair["agreed"]["value"], 3)) == (0.735, 0.869)

    cli(
        "review",
        "import",
        tmp_path,
        folder / "NQ301_human.tsv",
        "--adjudicators",
        "majority=Acceptable?",
    )
    cli("review", "import", tmp_path, folder / "NQ301_gpt-4.tsv", "--checkers", "gpt-4=Acceptable?")
    assert re.search(r"all +\S+ = 13\.[23]%", cli("review", "calibrate", tmp_path).out)


def test_overlap_is_found_however_accents_are_stored(tmp_path):
    rated = "id,question,rater1,judge\n1,Caf\u00e9?,yes,yes\n2,Bar?,no,no"
    import_ratings(tmp_path / "controls", [table(tmp_path / "r.csv", rated)], checkers=["judge"])
    seen = table(tmp_path / "seen.csv", "question\nCafe\u0301?")
    with pytest.raises(CheckFailedError, match="1 of the evaluated items"):
        calibrate_checker(tmp_path / "controls", evaluated=[seen])


def test_a_calibration_never_replaces_the_ratings(controls):
    with pytest.raises(InputError, match="holds something else"):
        calibrate_checker(controls, output=controls / "review.json")
    assert review_status(controls).ratings


def test_a_finished_review_gives_each_items_label_ratings_and_notes(cli, items, tmp_path):
    export(items, "a", "b")
    rows = "case-1,a,yes,=1+1\ncase-1,b,yes,\ncase-2,a,no,\ncase-2,b,yes,close\ncase-3,a,,later"
    import_ratings(items, [table(tmp_path / "r.csv", f"id,reviewer,label,note\n{rows}")])
    assert re.search(r"case-1 +yes +a: yes, b: yes +a: =1\+1", cli("review", "status", items).out)
    found = cli("review", "status", items, "--output", tmp_path / "labels.csv", "--json").json
    assert [one["final"] for one in found["items"][:3]] == [None, "yes", None]
    with (tmp_path / "labels.csv").open(newline="") as file:
        written = list(csv.DictReader(file))
    columns = ("id", "final_label", "basis", "a: label", "a: note", "b: note", "Answer", "arm")
    assert [[row[name] for name in columns] for row in written[1:4]] == [
        ["case-1", "yes", "agreement", "yes", "'=1+1", "", "1", "with-notes"],
        ["case-2", "", "disputed", "no", "", "close", "4", "with-notes"],
        ["case-3", "", "unrated", "", "later", "", "9", "with-notes"],
    ]
    assert cli("review", "status", items, "--output", tmp_path / "labels.csv").status == 0
    assert "holds something else" in cli("review", "status", items, "--output", items).err


@pytest.mark.parametrize(
    "change", [{"question": "Is it polite?"}, {"labels": ["good", "bad"]}, {"show": ["answer"]}]
)
def test_another_task_never_displaces_rated_items(items, change):
    (page,) = export(items, "first")
    import_ratings(items, [download(page, lambda a: "yes")])
    with pytest.raises(InputError, match=r"void the ratings of 20 items.*another --output"):
        export_review(items, ["first"], **{"labels": ["yes", "no"]} | change)
    assert review_status(items).kinds["item"].labels == {"yes": 20}


def test_rewording_while_pages_are_out_is_reported_at_export_and_at_import(cli, items):
    ratings = download(export(items, "first")[0], lambda a: "yes")
    again = ("--reviewers", "first", "--labels", "yes", "no", "--question", "Right?")
    assert "Changed since the last export: 20" in cli("review", "export", items, *again).out
    assert "count for nothing: 20" in cli("review", "import", items, ratings).out


def test_names_that_stay_readable_are_listed_and_can_be_masked(cli, tmp_path):
    rows = "id,answer_gpt4,answer_fid,model\n1,The llama,Ask Claude,llama\n2,I'm Claude,No,llama"
    command = ("review", "export", table(tmp_path / "t.csv", rows), "--reviewers", "a")
    command += ("--labels", "yes", "no", "--show", "answer_gpt4", "answer_fid")
    found = cli(*command, "--json").json
    assert found["unmasked"] == {"Answer_fid": ["1", "2"], "Claude": ["1"], "llama": ["1"]}
    assert (found["masked_items"], found["renamed"]) == (["2"], {"Answer_gpt4": "Answer A"})
    assert "--mask WORD" in cli(*command).out
    cli(*command, "--mask", "fid", "claude")
    assert cli(*command, "--json").json["unmasked"] == {"llama": ["1"]}
    page = Path(found["files"][0]).read_text()
    assert "The llama" in page
    assert not re.search("(?i)gpt4|_fid|claude", page)


def test_an_answer_is_shown_or_its_absence_refused(tmp_path):
    (page,) = export(table(tmp_path / "a.csv", "question,completion\nWhy?,Because."), "a")
    assert page_of(page)["items"][0]["shown"] == [["Question", "Why?"], ["Completion", "Because."]]
    with pytest.raises(InputError, match="no answer, as prediction would stay hidden"):
        export(table(tmp_path / "b.csv", "question,prediction\nWhy?,Because."), "a")


def test_a_review_without_a_tables_completions_still_takes_its_ratings(tmp_path):
    rated = table(tmp_path / "t.csv", "question,completion,rater1\nWhy?,Because.,yes")
    export(rated, "rater1", show=["question"])
    assert import_ratings(rated, [rated]).kinds["item"].labels == {"yes": 1}


def test_ruling_on_ones_own_dispute_is_pointed_out(cli, items):
    first, second = export(items, "first", "second", sample=1)
    import_ratings(items, [download(first, lambda a: "yes"), download(second, lambda a: "no")])
    assert export_disputes(items, "third").own_disputes == []
    assert "own dispute" in cli("review", "adjudicate", items, "--adjudicator", "First").out
    ruling = download(export_disputes(items, "first").files[0], lambda a: "yes")
    assert "one of the item's own reviewers" in cli("review", "import", items, ruling).out
