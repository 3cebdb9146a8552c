from datetime import date

import pytest

from witnesslab.records.errors import InputError
from witnesslab.records.tables import read_table


@pytest.fixture
def cell(tmp_path):
    def read(text, separator=","):
        path = tmp_path / "facts.csv"
        quoted = text.replace('"', '""')
        path.write_text(f'Title\nid{separator}x\n1{separator}"{quoted}"\n', encoding="utf-8")
        return next(read_table(path, ["x"]))

    return read


@pytest.mark.parametrize(
    ("getter", "text", "expected"),
    [
        ("text", " 007 ", " 007 "),
        ("key", " 007 ", "007"),
        ("key", "e\u0301", "é"),
        ("whole", "12.0", 12),
        ("whole", "-1.2E+3", -1200),
        ("whole", "1,234,567", 1234567),
        ("whole", "\uff11\uff12", 12),
        ("number", "1.234", 1.234),
        ("number", "0,125", 0.125),
        ("number", "1.234,5", 1234.5),
        ("number", "1\u00a0234,5", 1234.5),
        ("number", "\u22121,234.5", -1234.5),
        ("date", "2025/4/3", date(2025, 4, 3)),
        ("date", "2025-04-03T10:00:00Z", date(2025, 4, 3)),
        ("date", "31.01.2024", date(2024, 1, 31)),
        ("date", "1/31/2024", date(2024, 1, 31)),
        ("date", "3 April 2025", date(2025, 4, 3)),
        ("yes_no", "TRUE", True),
        ("yes_no", "No.", False),
        ("items", "a | b,c ||", ["a", "b,c"]),
        ("items", '["a|b", 2]', ["a|b", "2"]),
        ("items", "['a', \"b's\"]", ["a", "b's"]),
        ("items", "[sic]", ["[sic]"]),
        ("items", "", []),
    ],
)
def test_values_are_read_as_people_type_them(cell, getter, text, expected):
    assert getattr(cell(text), getter)("x") == expected


@pytest.mark.parametrize(
    ("getter", "text", "cause"),
    [
        ("date", "03/04/25", "03/04/25, which could be March or April. Write it as 2025-03-04 or"),
        ("date", "31/01/24", "31/01/24, which leaves the year open"),
        ("date", "April 2025", "April 2025, which is not a full date"),
        ("date", "45355", "45355, which is not a full date"),
        ("date", "2025-02-30", "2025-02-30, which is not a day in the calendar"),
        ("whole", "1.200", '1.200, where "." could mark thousands or decimals'),
        ("whole", "2.5", "2.5, which is not a whole number"),
        ("number", "1,200", '1,200, where "," could mark thousands or decimals'),
        ("number", "NaN", "NaN, which is not a number"),
        ("number", "1e999", "1e999, which is not a number"),
        ("number", " ", "empty"),
        ("yes_no", "-1", "-1, but it must be yes or no"),
    ],
)
def test_an_ambiguous_or_bad_value_is_refused_by_file_row_and_column(cell, getter, text, cause):
    with pytest.raises(InputError) as refusal:
        getattr(cell(text), getter)("x")
    assert f'facts.csv, row 3: "x" is {cause}' in str(refusal.value)


def test_a_point_may_mark_thousands_where_semicolons_separate(cell):
    with pytest.raises(InputError, match="thousands or decimals"):
        cell("1.234", ";").number("x")


def test_a_choice_ignores_case_and_spacing_but_not_signs(cell):
    assert cell("Cross checked.").choice("x", ["cross_checked", "no"]) == "cross_checked"
    assert cell("-1").lookup("x", {"1": "up", "-1": "down"}) == "down"
    with pytest.raises(InputError, match="one of: good, bad"):
        cell("fine").choice("x", ["good", "bad"])


def test_columns_that_were_not_asked_for_are_still_at_hand(cell):
    assert cell("a").others() == {"id": "1"}
