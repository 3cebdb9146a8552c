import datetime
import json
import zipfile
from contextlib import suppress

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from witnesslab.records.errors import InputError
from witnesslab.records.tables import Column, read_table, reading, workbook_archive, write_csv

COLUMNS = [Column("id", ("session id",)), "valid_until", Column("note", required=False)]
EXPECTED = [("007", "2025-04-03", "a, b"), ("8", "2024-01-31", "")]
SHEET = [
    ["ID", "Valid until", "Note"],
    ["007", datetime.date(2025, 4, 3), "a, b"],
    [8, "2024-01-31"],
]


def contents(path):
    rows = read_table(path, COLUMNS)
    return [(row.key("id"), row.text("valid_until"), row.text("note")) for row in rows]


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(folder, sheets, top=0, left=0):
    path = folder / "t.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(top + number, left, row)
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", 'id,valid_until,note\n007,2025-04-03,"a, b"\n8,2024-01-31,\n'),
        ("t.CSV", '\ufeffNote,VALID UNTIL ,Session-Id\r\n"a, b",2025-04-03,007\r\n,2024-01-31,8'),
        ("t.csv", "sep=;\nid;valid_until;note;\n007;2025-04-03;a, b;\n;;;\n8;2024-01-31\n  \n"),
        ("t.csv", 'Export\nid,4\n\nid, valid_until, note\r007, 2025-04-03, "a, b"\r8, 2024-01-31'),
        ("t.tsv", "id\tvalid_until\tnote\tmore\n007\t2025-04-03\ta, b\tx\n8\t2024-01-31\t\ty\n"),
        (
            "t.jsonl",
            '{"id": "007", "Valid Until": "2025-04-03", "note": "a, b"}\n\n'
            '{"valid_until": "2024-01-31", "id": 8}',
        ),
        (
            "t.json",
            json.dumps(
                [dict(zip(("id", "valid_until", "note"), r, strict=True)) for r in EXPECTED],
                indent=1,
            ),
        ),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, content):
    assert contents(saved(tmp_path, name, content)) == EXPECTED


def test_a_workbook_is_read_from_the_sheet_that_fits_with_its_own_row_numbers(tmp_path):
    path = workbook(tmp_path, {"Notes": [["Read me"]], "Data": SHEET}, top=2, left=1)
    assert contents(path) == EXPECTED
    assert [row.place for row in read_table(path, COLUMNS)] == [
        'sheet "Data", row 4',
        'sheet "Data", row 5',
    ]


def test_two_sheets_that_fit_are_refused(tmp_path):
    with pytest.raises(InputError, match='"May", "June" all fit'):
        contents(workbook(tmp_path, {"May": SHEET, "June": SHEET}))


def test_workbook_numbers_keep_their_digits_and_errors_are_not_blanks(tmp_path):
    path = tmp_path / "t.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(1, 2, ["score", 1e-12, 0.1234567890123])
        sheet.write_formula(4, 2, "=NA()", None, "#N/A")
    small, long, error = read_table(path, ["score"])
    assert (small.number("score"), long.number("score")) == (1e-12, 0.1234567890123)
    assert (error.position, error.text("score")) == (5, "#N/A")


def test_a_percentage_in_a_workbook_is_the_text_that_was_typed_and_its_value(tmp_path):
    typed = [(0.15, "0%"), (0.0725, "0.0 %"), (1, 9), (15, '0"%"')]
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "score")
        for row, (value, shown) in enumerate(typed, 1):
            sheet.write(row, 0, value, book.add_format({"num_format": shown}))
    rows = list(read_table(tmp_path / "t.xlsx", ["score"]))
    assert [row.text("score") for row in rows] == ["15%", "7.25%", "100%", "15"]
    assert [row.number("score") for row in rows] == [0.15, 0.0725, 1, 15]


@pytest.mark.parametrize("date_1904", [False, True])
def test_a_time_of_day_has_no_date_in_either_of_excels_calendars(tmp_path, date_1904):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"date_1904": date_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "opens")
        sheet.write(1, 0, 8.5 / 24, book.add_format({"num_format": "h:mm"}))
    assert [row.text("opens") for row in read_table(tmp_path / "t.xlsx", ["opens"])] == ["08:30:00"]


def with_sheet_xml(path, rows):
    """As another program might write it: with a prefix, and attributes in any order."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["xl/worksheets/sheet1.xml"] = (
        "<x:worksheet xmlns:x='http://schemas.openxmlformats.org/spreadsheetml/2006/main'>"
        "<x:sheetData><x:row><x:c t='inlineStr'><x:is><x:t>score</x:t></x:is></x:c></x:row>"
        f"{rows}</x:sheetData></x:worksheet>"
    )
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_error_cells_and_stray_cells_are_found_however_the_xml_is_spelled(tmp_path):
    path = workbook(tmp_path, {"Data": SHEET})
    errors = (
        "<x:row><x:c t='e' r='A2'><x:v>#N/A</x:v></x:c></x:row>"
        "<x:row><x:c t='e'><x:f>1/0</x:f><x:v>#DIV/0!</x:v></x:c></x:row>"
    )
    rows = read_table(with_sheet_xml(path, errors), ["score"])
    assert [(row.position, row.text("score")) for row in rows] == [(2, "#N/A"), (3, "#DIV/0!")]
    stray = f"<x:row r='1000000'>{'<x:c/>' * 60}<x:c><x:v>1</x:v></x:c></x:row>"
    with pytest.raises(InputError, match="spans over 50,000,000 cells"):
        contents(with_sheet_xml(path, stray))
    with pytest.raises(InputError, match="can't be read as an xlsx workbook"):
        contents(with_sheet_xml(path, "<x:row><x:c r='7'></x:row>"))


def test_plain_tsv_keeps_its_quotation_marks(tmp_path):
    path = saved(tmp_path, "t.tsv", 'id\ttext\n1\t"Help" is a song\n2\t"open\n3\tlast\n')
    texts = [row.text("text") for row in read_table(path, ["id", "text"])]
    assert texts == ['"Help" is a song', '"open', "last"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "\n\n", "is empty"),
        (
            "t.csv",
            "name,valid_until\nx,y",
            'row 1: no column is "id" (or "session id"). Found: "name"',
        ),
        ("t.csv", "id,ID,valid_until\n1,2,3", '"id" heads two columns'),
        ("t.csv", "id,valid_until\n1,2\n3,4,5", "row 3: has 3 cells, but the header has 2"),
        ("t.csv", 'id,valid_until\n1,2\n3,"4\n5,6\n', "row 3: unexpected end of data"),
        ("t.csv", "id,valid_until\né,2".encode("cp1252"), "not UTF-8"),
        ("t.jsonl", '{"id": 1, "valid_until": 2}\n{"id": 2}', 'line 2: no column is "valid_until"'),
        ("t.jsonl", '{"id": [1], "valid_until": 2}', "a single value is needed"),
        ("t.json", '{\n "rows": []\n}', "one object on each line"),
        ("t.json", '[{"id": ' + "[" * 100_000, "t.json"),
        ("t.xlsx", "id,valid_until", "can't be read as an xlsx workbook"),
        ("t.pdf", "id,valid_until", "must end in .csv"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_table_is_refused_with_its_place_and_cause(tmp_path, name, content, message):
    with pytest.raises(InputError) as refusal:
        contents(saved(tmp_path, name, content))
    assert message in str(refusal.value)


def test_a_stray_far_cell_is_refused_before_memory_is_taken(tmp_path):
    path = tmp_path / "t.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "valid_until"])
        sheet.write("XFD1048576", "x")
    with pytest.raises(InputError, match="spans over 50,000,000 cells"):
        contents(path)


def test_files_and_archives_past_the_size_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 50_000)
    monkeypatch.setattr(workbook_archive, "MAX_FILE_BYTES", 50_000)
    path = workbook(tmp_path, {"Data": SHEET})
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", " " * 60_000)
    with pytest.raises(InputError, match="unpacks to over"):
        contents(path)
    with pytest.raises(InputError, match="Split it"):
        contents(saved(tmp_path, "t.csv", "x" * 60_000))


def test_written_text_cannot_run_as_a_formula_but_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "t.csv", ["=a", "b"], [["=1+1", -2], [" @x", None], ["+1", ["p"]]])
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines == ['"\'=a","b"', '"\'=1+1",-2', '"\' @x",', '"\'+1","[""p""]"']


@given(st.lists(st.text("'=+-@ \t\r\n\",;|a0é\0"), max_size=5))
def test_written_text_reads_back_unchanged(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    write_csv(path, ["n", "text"], enumerate(texts))
    assert [row.text("text") for row in read_table(path, ["n", "text"])] == texts


@given(st.sampled_from(["csv", "tsv", "jsonl"]), st.text('id,;\t"\n\r{}[]:1 \0'))
def test_any_text_is_read_or_refused_clearly(tmp_path_factory, suffix, text):
    path = saved(tmp_path_factory.getbasetemp(), f"fuzz.{suffix}", text)
    with suppress(InputError):
        assert all(row.key("id") for row in read_table(path, ["id"]))
