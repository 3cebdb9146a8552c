import pytest

from witnesslab.models.reading import is_quoted_from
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
