import pytest

from witnesslab.models.reading import is_quoted_from
from witnesslab.review.citations.answers import CitedAnswer, read_answers
from witnesslab.review.citations.checking import check_answer
from witnesslab.review.citations.claims import split_claims


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("It rose [1]. It fell [2][3].", [("It rose.", "1"), ("It fell.", "23")]),
        (
            "It rose.[1] It fell. [2], [3] Odd.",
            [("It rose.", "1"), ("It fell.", "23"), ("Odd.", "")],
        ),
        ("Both [1, 4] and more [2-3].", [("Both and more.", "1423")]),
        ("See [^1^] and [2](https://example.org/a.b).", [("See and.", "12")]),
        (
            "Dr. Lee of the U.S. Navy paid 3.5 m [1].",
            [("Dr. Lee of the U.S. Navy paid 3.5 m.", "1")],
        ),
        ('It says "Stop. Wait here" twice [1].', [('It says "Stop. Wait here" twice.', "1")]),
        ("## Causes\nThey are:\n1. **Heat** [1]\n- Cold [2]", [("Heat", "1"), ("Cold", "2")]),
        ("It was built\nin 1990 [1].", [("It was built in 1990.", "1")]),
        ("Use `rows[2]` since [2019] [1].\n```\nx[3]\n```", [("Use `rows[2]` since [2019].", "1")]),
        (
            "True.\n[1]\n\nSources:\n[1] A book.\n[2] Another.\nMore [2].",
            [("True.", "1"), ("More.", "2")],
        ),
        (
            "\u96e8\u3002[1]\u96ea\u30102\u3011\u3002",
            [("\u96e8\u3002", "1"), ("\u96ea\u3002", "2")],
        ),
        ("", []),
    ],
)
def test_each_claim_keeps_its_own_references(answer, expected):
    assert [(claim.text, "".join(claim.references)) for claim in split_claims(answer)] == expected


def test_a_term_in_quotation_marks_is_not_a_quotation():
    (claim,) = split_claims('The "fast lane" is \u201conly for buses\u201d [1].')
    assert claim.quotations == ("only for buses",)


SOURCE = "The owner\u2019s fee is 120 euros,\n  or 12.5 with a permit. It fell to -7 in May."


@pytest.mark.parametrize(
    ("quotation", "real"),
    [
        ("the owner's FEE is 120 euros, or", True),
        ("fee is 120 euros.", True),
        ("The owner's fee ... with a permit", True),
        ("-7 in May", True),
        ("with a permit \u2026 fee is", False),
        ("fee is 12", False),
        ("euros, or 12", False),
        ("5 with a permit", False),
        ("7 in May", False),
        ("the fee is 120 euros", False),
    ],
)
def test_a_quotation_may_differ_in_typography_but_not_in_words_or_numbers(quotation, real):
    assert is_quoted_from(quotation, SOURCE) == real


@pytest.mark.parametrize(
    "markers",
    [
        " (Sources 1 and 2)",
        " [[1]](https://example.org/a_(b)), [[2]](#two)",
        " [doc1][doc_2]",
        " [Source 1, Source 2]",
        " [cite: 1, 2]",
        "\xb9\u02d2\xb2",
        "<sup>[1]</sup><sup>2</sup>",
        " \\[1\\] [2, p. 14]",
        "\u30107:0\u2020a.pdf\u3011\u30102\u2020L3-L5\u3011",
        "[1][2]",
        " ([S1]; [S2])",
    ],
)
def test_every_common_marker_is_read(markers):
    (claim,) = split_claims(f"It runs daily{markers}.")
    assert (claim.text, claim.references) == ("It runs daily.", ("1", "2"))


@pytest.mark.parametrize(
    "answer",
    [
        "It covers 10\xb3 km\xb2 and 5 m<sup>2</sup> [1].",
        "Read arr[3] or my_rows[4][5], in the range [0, 9] [1].",
        "<think>Or [7]? No.</think>It runs [1].",
        "It runs [1].\n\n**References**\n- A book\n- https://example.org",
        "It runs [^1].\n\n[^1]: A book [7]\n[^2]: Another",
        "It runs [1].\n\n[1] A book\n[2] Another",
        "It runs.\nSource: [1]",
        "Sources:\n- Milk has calcium [1]",
        "According to Source 1, it runs.",
        "| Item | When |\n|:--|--:|\n| Ferry | Daily. Always [1] |",
    ],
)
def test_powers_indexes_reasoning_and_source_lists_cite_nothing(answer):
    assert [claim.references for claim in split_claims(answer)] == [("1",)]


TERMS = (
    "Refunds take thirty days [4] and cost 1,200.50 euros. He said it is not safe."
    " By 3 May 2021 it had 1.5 million users. \u7968\u4ef7\u662f\u56db\u6b27\u5143\u3002"
)


@pytest.mark.parametrize(
    ("claim", "exact", "fault"),
    [
        ("Refunds take 30 days and cost \u20ac1200.5", "passed", ""),
        ("It had 1,500,000 users in 2021, for two reasons, despite COVID-19", "passed", ""),
        ("Refunds take 90 days", "unsourced_number", "90"),
        ("Refunds take ninety days", "unsourced_number", "90"),
        ("It had 1.5 billion users", "unsourced_number", "1.5 billion"),
        ("Refunds cost 200 euros", "unsourced_number", "200"),
        ("\u7968\u4ef7\u662f4\u6b27\u5143", "passed", ""),
        ("\u7968\u4ef7\u662f\u4e5d\u6b27\u5143", "unsourced_number", "9"),
        ('It says "take thirty days and cost"', "passed", ""),
        ('"He said [the ferry] is not safe" in "Tales of the Harbour"', "passed", ""),
        ('"He said it is ... safe"', "fabricated_quotation", "He said it is ... safe"),
        (
            "\u300c\u7968\u4ef7\u662f\u514d\u8d39\u7684\u300d",
            "fabricated_quotation",
            "\u7968\u4ef7\u662f\u514d\u8d39\u7684",
        ),
    ],
)
def test_quotations_and_numbers_must_stand_in_a_cited_source(claim, exact, fault):
    answer = CitedAnswer("a", "a", split_claims(f"{claim} [1]."), {"1": TERMS}, "", {})
    assert [(one.exact, one.fault) for one in check_answer(answer).claims] == [(exact, fault)]


@pytest.mark.parametrize(
    "form",
    [
        "> {}. [1]",
        ">{} [1].",
        "> > *{}.* [1]",
        "The terms say [1]:\n\n> {}.",
        "> Refunds take\n> thirty days. {}.\n>\n> \u2014 The terms of sale [1]",
        '> "{}," in his words [1].',
        "> {}.\n\nSource: [1]",
        'The terms say "{} [1].',
        "The terms say \u201c{}. [1]",
        'The terms say \u201c{}" of the boat [1].',
        'The terms say "Refunds take thirty days. [1]\n{}." [1]',
    ],
)
def test_blockquotes_and_unpaired_marks_hold_quotations(form):
    def results(words):
        answer = CitedAnswer("a", "a", split_claims(form.format(words)), {"1": TERMS}, "", {})
        return [one.exact for one in check_answer(answer).claims]

    *before, last = results("He said it is not safe")
    assert {*before, last} == {"passed"}
    assert results("He said it is very safe") == [*before, "fabricated_quotation"]


@pytest.mark.parametrize(
    "answer",
    [
        "> **Note:** this may have changed [1].",
        "> [!WARNING]\n> This may have changed [1].",
        ">30 days is too late for it [1].",
        'A 12" pipe is too wide for it [1].',
        'They call it "slow", and it is so [1].',
    ],
)
def test_asides_comparisons_and_inches_quote_nothing(answer):
    assert {claim.quotations for claim in split_claims(answer)} == {()}


@pytest.mark.parametrize("cell", ["['It runs.', \"It's shut.\"]", "['It runs.'\n \"It's shut.\"]"])
def test_a_list_or_array_that_pandas_wrote_gives_its_sources(tmp_path, cell):
    quoted = cell.replace('"', '""')
    (tmp_path / "a.csv").write_text(f'response,retrieved_contexts\nIt runs [1].,"{quoted}"\n')
    assert read_answers(tmp_path / "a.csv")[0].sources == {"1": "It runs.", "2": "It's shut."}


@pytest.mark.parametrize(
    ("sentence", "quotations"),
    [
        ("She called it 'a disaster for the city'", ("a disaster for the city",)),
        ("She said \u2018it isn\u2019t safe here\u2019", ("it isn\u2019t safe here",)),
        ("She said \uff02it is not safe\uff02", ("it is not safe",)),
        ("In the '90s it was the workers' bridge", ()),
        ("It's the mayor's plan for the workers' bridge", ()),
        ("They gave 'em all of the workers' tools", ()),
    ],
)
def test_single_marks_enclose_a_quotation_and_apostrophes_do_not(sentence, quotations):
    assert [claim.quotations for claim in split_claims(f"{sentence} [1].")] == [quotations]


def test_a_hyphen_between_words_is_spelling_and_one_in_a_formula_is_not():
    assert is_quoted_from("a well known tower", "It is a well-known tower.")
    assert is_quoted_from("a well-known tower", "It is a well known tower.")
    assert not is_quoted_from("the sum is a-b", "The sum is a b.")


def test_a_terminals_colour_codes_are_no_part_of_a_claim():
    (claim,) = split_claims("\x1b[1;32mThe tower is 300 m tall [1].\x1b[0m")
    assert (claim.text, claim.references) == ("The tower is 300 m tall.", ("1",))
