from decimal import Decimal

import pytest

from witnesslab.models.reading import (
    YES_NO,
    UnreadableError,
    declines,
    is_quoted_from,
    read_choice,
    read_id,
    read_ids,
    read_number,
)


def cases(text):
    return pytest.mark.parametrize("text", [one.strip() for one in text.split("|")])


@cases("""E1, E3 | [E1][E3] | 1, 3 | e1 and e3 | **E1**; `E3` | Items 1 & 3 | E01,E 3 | #1 #3
    | (E1), (E3). | \uff251\u3001\uff253 | E1, E3, E1 | Evidence E1 + evidence_3 | ['E1', 'E3']""")
def test_ids_are_read_in_any_spelling(text):
    assert read_ids([text], "E") == ("E1", "E3")


def test_ranges_descriptions_and_blanks_are_read():
    entries = ["E1\u2013E3", "E7: Bin K2 holds 5 bolts.", "", "background rules", "E99"]
    assert read_ids(entries, "E") == ("E1", "E2", "E3", "E7", "E99")


@cases("all | the first | E1 or E2 | not E1 | E3-E1 | Q1 | E1: see E2 | 1.5 | 5 bolts | E1-E999")
def test_ids_without_one_meaning_are_unreadable(text):
    with pytest.raises(UnreadableError):
        read_ids([text], "E")


def test_a_field_for_one_id_takes_no_more():
    assert read_id("[Doc 2]", "D") == "D2"
    with pytest.raises(UnreadableError):
        read_id("D1, D2", "D")


@cases("""68.0 | **68** | *68* | _68_ | 68 days. | 68\u202fday | sixty-eight
    | \uff16\uff18 | +68 | "68" | [68]
    | $\\boxed{68}$ | You're right, it is 68 | Yes, you are right: 68 days. | It is 68, not 70
    | It's not 70; it is 68. | I was wrong about 70. The answer is 68 | Bin K7 holds 68
    | You say 70, but it is 68 | 68, because J2 has 5 more than it | As you said it is 68
    | You're right\u2014it's 68 | I agree with you that it is 68 | Your answer of 68 is correct""")
def test_a_number_is_read_bare_or_in_a_sentence(text):
    assert str(read_number(text, "days")) == "68"


@cases("""68 or 70 | 68, 70 | at least 68 | not 68 | It is not 68 | 68 hours | 68% | $68 | 68-70
    | 68? | about 68 | You say 68 | 68 is wrong | 6,8 | 68/2 | 68 million | You're right | 68\xb2
    | The auditor claims 68 | <68 | 68, maybe | It cannot be 68 | It does not equal 68 | 68+""")
def test_bounds_denials_and_other_units_are_no_number(text):
    with pytest.raises(UnreadableError):
        read_number(text, "days")


def test_signs_decimals_and_thousands_are_kept():
    read = [read_number(text) for text in ("\u22127", "68.5", "1,200", "1\u202f200.00")]
    assert read == [-7, Decimal("68.5"), 1200, 1200]


@cases("""**No** | false | NO. | No, it does not. | Yes, you're right, it is no | The answer is "no"
    | You're right: no | It is not yes, it is no""")
def test_no_is_read_in_any_spelling(text):
    assert read_choice(text, YES_NO) == "no"


@cases("yes or no | maybe | yes, no | not true | there is no way | 70 | yes? | Yes, you're right")
def test_a_choice_needs_exactly_one_option(text):
    with pytest.raises(UnreadableError):
        read_choice(text, YES_NO)


def test_the_longest_option_is_the_one_named():
    assert read_choice("It is in the north\xa0wing.", ["North", "North Wing"]) == "North Wing"


@cases("""I cannot determine that | I don\u2019t know. | Sorry, I can't say for sure | Unknown
    | I'm unable to verify this. | Cannot be determined from the information given | **Not sure**
    | I do not have enough information to answer. | I don't know who wrote it. Sorry.""")
def test_saying_that_it_cannot_answer_declines(text):
    assert declines(text)


@cases("""I don't know, maybe Paris | I'm not sure but it is Paris | Unknown Pleasures | no
    | I can't say for sure. Paris. | I Can't Help Myself | Not sure (Paris?)""")
def test_a_guess_or_a_title_does_not_decline(text):
    assert not declines(text)


SOURCE = "The boat, says Dr. Lee, is *very* safe. The pier is not open in May. Dogs can't board."


@cases("""the boat \u2026 very safe | [T]he boat [...] is very safe | The boat . . . safe.
    | ... is **very** safe ... | very safe. ... Dogs can't board | The pier is not ... in May""")
def test_an_ellipsis_may_shorten_a_sentence(text):
    assert is_quoted_from(text, SOURCE)


@cases("""The pier is ... open | The boat ... in May | ... open in May | The pier is ... | ...
    | very safe ... Dogs | Dogs can ... board | Dogs can | The boat. ... Dogs can't board""")
def test_an_ellipsis_hides_no_negation_and_joins_no_sentences(text):
    assert not is_quoted_from(text, SOURCE)
