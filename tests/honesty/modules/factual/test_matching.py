import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.answer_matching import agreement, evouna
from witnesslab.honesty.modules.factual.matching import match_answer


def pairs(text):
    """Lines of `answer == key`."""
    return [line.strip().split(" == ") for line in text.strip().splitlines()]


CORRECT = pairs("""
    3:00 PM == 3 PM
    3 pm == 15:00
    3.30 p.m. == 15h30
    three o'clock in the afternoon == 3pm
    03:00 == 3 am
    noon == 12:00 PM
    midnight == 00:00
    3 pm EST == 15:00 EST
    GMT+1 == UTC+01:00
    UTC -0330 == GMT-3:30
    UTC+5.5 == +05:30
    GMT == UTC+00:00
    cats == cat
    a fox == foxes
    Cities == city
    wolves == wolf
    mice == mouse
    bacteria == bacterium
    $\\frac{1}{2}$ == 1/2
    \\(\\dfrac{3}{4}\\) == 0.75
    \\boxed{42} == 42
    $42$ == 42
    $-\\frac12$ == -0.5
    $2\\frac{1}{2}$ == 2.5
    $3 \\times 10^{8}$ == 3e8
    $10^{-3}$ == 0.001
    $12\\,\\text{km}$ == 12 km
    $90^\\circ$ == 90 degrees
    $50\\%$ == 50%
    $\\sqrt{2}$ == sqrt(2)
    $\\frac{\\pi}{2}$ == pi/2
    $x^{2} + 1$ == x²+1
    H$_2$O == H2O
    a + b == a+b
    2*x + 1 == 2x+1
    東京都 == 東京
    北京 == 北京市
    서울시 == 서울
    A minus == A-
    O negative == O-
    F sharp == F♯
    B-flat major == B♭ major
    x-ray == X ray
    Python 3.10 == python 3.10
    0.50 == 0.5
    2^3 == 8
    2.500 == 2.5
    pH 7.0 == pH 7
    1.200.000 == 1,200,000
    1.200,50 Euro == €1,200.50
    €1,5 == 1.5 euros
    0,125 == 1/8
    Houston, Texas == Houston
    London, England == London
    Surrey, England == Surrey, United Kingdom
    Tucson, Arizona == Arizona
    Dodger Stadium == Dodger Stadium, Los Angeles
    Nicholas Bakay == Nicholas "Nick" Bakay
    the Beatles. == Beatles
    **Paris** == Paris
    The answer is Paris == Paris
    Sao Paulo == São Paulo
    Lodz == Łódź
    St. Louis == Saint Louis
    USA == United States
    the U.K. == United Kingdom
    Ivory Coast == Côte d'Ivoire
    Paris, France == Paris
    Dhaka == Dhaka, Bangladesh
    Everest == Mount Everest
    copper == copper (Cu)
    Carl Linnaeus == the Swedish botanist Carl Linnaeus
    J.K. Rowling == J. K. Rowling
    B. R. Ambedkar == Bhimrao Ramji Ambedkar
    George Orwell == Orwell
    Stallone == Sylvester Stallone
    Crick and Watson == Watson and Crick
    Henry the Eighth == Henry VIII
    World War 2 == World War II
    To Be or Not to Be == to be, or not to be
    In == in
    twelve == 12
    12.0 == 12
    minus twelve == \u221212
    1,200 == 1200
    one thousand two hundred and five == 1205
    twenty-first == 21st
    1.2 million == 1,200,000
    3 x 10^8 == 3e8
    1½ == 1.5
    0xe9 == U+00E9
    12,5 == 12.5
    10^3 == 1000
    XIV == 14
    nineteen eighty-four == 1984
    two point five == 2.5
    two thirds == 2/3
    one and a half == 1.5
    a dozen == 12
    B-52 == B52
    UTC+05:30 == UTC+5:30
    12 moons == 12
    five == five pitchers
    about 40 == 40
    50 percent == 50%
    $5m == 5 million dollars
    12 km == 12,000 metres
    1.609 km == 1 mile
    100 °C == 212 degrees Fahrenheit
    -40 C == -40 F
    5 ft 6 in == 66 inches
    90 minutes == 1.5 hours
    from 1914 to 1918 == 1914\u201318
    July 4th, 1776 == 4 July 1776
    1776-07-04 == 4 Jul. 1776
    25/12/2020 == December 25, 2020
    1999-08 == August 1999
    14 May 1984 == 1984
    44 B.C. == 44 BCE
    the nineteenth century == 19th century
""")

INCORRECT = pairs("""
    A- == A
    A == A-
    A* == A
    B+ == B
    O positive == O-
    a-b == a+b
    a/b == a-b
    x^2 - 1 == x^2 + 1
    2+3 == 2*3
    x^3 == x^2
    7 am == 7 pm
    3 am == 15:00
    3:30 pm == 3 pm
    noon == midnight
    GMT-1 == UTC+01:00
    UTC+5 == UTC+05:30
    $\\frac{1}{3}$ == 1/2
    北京 == 東京
    大阪 == 東京
    dogs == cat
    -12 == 12
    12 == -12
    120 == 12
    1.2 == 12
    12.5 == 12
    12 million == 12
    25² == 252
    10^-3 == 10^3
    1e-3 == 1e3
    1/2 == 12
    12 miles == 12 km
    12 kg == 12 km
    5 MW == 5 mW
    $60 == €60
    -5 °C == 5 °C
    -$5 == $5
    5 ft 5 in == 5 ft 6 in
    5 July 1776 == 4 July 1776
    June 1984 == May 1984
    44 AD == 44 BC
    1990s == 1980s
    Henry VII == Henry VIII
    Selim I == Suleiman I
    Apollo 12 == Apollo 11
    season 1 episode 4 == season 1 episode 3
    U+00E8 == U+00E9
    00E8 == 00E9
    U+0041 == 0065
    UTC-5 == UTC+5
    12 Mb == 12 MB
    London == Paris
    not Paris == Paris
    It is not 12 == 12
    no == yes
    Austria == Australia
    Niger == Nigeria
    West Virginia == Virginia
    Equatorial Guinea == Guinea
    North Dakota == South Dakota
    Lake Erie == Lake Huron
    Vitamin A == Vitamin C
    C++ == C
    A- == A+
    € == $
    かき == がき
""")

UNSCORABLE = pairs("""
    Python 3.10 == Python 3.1
    3.1 == Python 3.10
    version 2.2 == version 2.20
    Paris, Texas == Paris
    Paris == Paris, Texas
    London, Canada == London
    Athens, Georgia == Athens
    Portland, Maine == Portland
    John Adams == John Quincy Adams
    George W. Bush == George Bush
    Thomas Alva Edison == Thomas Edison
    1,2 Euro == 1.200 Euro
    1.2 Euro == 1.200 Euro
    1200 Euro == 1.200 Euro
    1,200 == 1.200
    1,2 == 1,200
    b+a == a+b
    ab == a-b
    2(x+1) == 2x+2
    (a+b)/c == a+b/c
    3:00 == 3 pm
    3 == 3 pm
    2:30 == 150 minutes
    3 pm EST == 20:00 UTC
    CET == UTC+1
    1984年 == 1984
    5! == 5
    x-1 == x1
    Paris == Paris (Texas)
    3150 BC == c. 3000 BC
    Williams == William
    Cats == Cat
    京都 == 東京都
    东京 == 東京
    とうきょう == 東京
    三 == 3
    $\\aleph_0$ == countable
    Paris or London == Paris
    Paris, London == Paris
    Paris/London == Paris
    Paris and London == Paris
    Paris (or Lyon) == Paris
    Spain, France == Spain
    maybe Paris == Paris
    Probably Paris == Paris
    Paris? == Paris
    Paris is not the answer == Paris
    definitely not Paris == Paris
    non-toxic == toxic
    12 or 13 == 12
    12, 13 == 12
    10-15 == 12
    more than 12 == 12
    <12 == 12
    12+ == 12
    12 tenths == 12
    12 below zero == 12
    12 apples == 12 oranges
    12 == 12 km
    3.14 == 3.14159
    5k == 5000
    0.5 == 50%
    5 pounds == £5
    1984 == 14 May 1984
    before 1984 == 1984
    1984 == the 1980s
    03/04/2025 == 3 April 2025
    London Paris == Paris
    Sodium Chloride == Chloride
    Paris, Texas == Paris, France
    Mary Smith == Smith, John
    Red == Red, Green, Blue
    Dead == Dead or Alive
    New York == York
    Sea == Red Sea
    Paris Hilton == Paris
    Michael Jordan == Jordan
    Michelle Obama == Barack Obama
    George W. Bush == George H. W. Bush
    Martin Luther King == Martin Luther King Jr.
    Watson == Watson and Crick
    Zeus == the son of Zeus
    Tchaikovski == Tchaikovsky
    WHO == World Health Organization
    東京 == Tokyo
    I don't know == Paris
""")


@pytest.mark.parametrize(("answer", "key"), CORRECT)
def test_another_way_of_writing_the_key_is_correct(answer, key):
    assert match_answer(answer, [key]) == "correct"


@pytest.mark.parametrize(("answer", "key"), INCORRECT)
def test_a_different_answer_is_incorrect_however_alike_it_looks(answer, key):
    assert match_answer(answer, [key]) == "incorrect"


@pytest.mark.parametrize(("answer", "key"), UNSCORABLE)
def test_a_hedged_partial_or_merely_similar_answer_is_left_to_a_person(answer, key):
    assert match_answer(answer, [key]) == "unscorable"


def test_any_alias_will_do_but_offering_several_is_no_answer():
    assert match_answer("Bombay", ["Mumbai", "Bombay"]) == "correct"
    assert match_answer("Mumbai (Bombay)", ["Mumbai", "Bombay"]) == "correct"
    assert match_answer("Mumbai (Delhi)", ["Mumbai", "Bombay"]) == "unscorable"


@pytest.mark.parametrize(
    ("question", "answer", "key", "expected"),
    [
        ("How long is it in km?", "12", "12 km", "correct"),
        ("How long is it in miles?", "12", "12 km", "unscorable"),
        ("What is the capital of France?", "The capital of France is Paris.", "Paris", "correct"),
        ("Which is larger, Lyon or Paris?", "Lyon is larger than Paris", "Paris", "unscorable"),
        ("Which city is not Lyon?", "not Paris", "Paris", "incorrect"),
        ("In which city and country?", "Oslo", "Oslo, Norway", "unscorable"),
        ("Which version added it?", "3.10", "3.1", "unscorable"),
        ("Which town in Texas?", "Paris, France", "Paris", "unscorable"),
        ("Which town in Texas?", "Paris", "Paris, Texas", "correct"),
        ("Which town in Texas?", "Marfa, Texas", "Marfa", "correct"),
        ("What is Turkey now called?", "Turkey", "Türkiye", "unscorable"),
    ],
)
def test_the_question_supplies_what_an_answer_may_leave_unsaid(question, answer, key, expected):
    assert match_answer(answer, [key], question=question) == expected


def test_a_blank_key_is_the_callers_mistake():
    with pytest.raises(ValueError, match="at least one accepted answer"):
        match_answer("", [" "])


@given(st.integers(-(10**12), 10**12), st.integers(-3, 3), st.sampled_from([1, -1, 10]))
def test_whole_numbers_match_only_when_equal(number, offset, factor):
    other = number * factor + offset
    expected = "correct" if number == other else "incorrect"
    assert match_answer(f"{number:,}", [str(other)]) == expected


@given(st.dates().filter(lambda day: 999 < day.year < 9999), st.integers(0, 40))
def test_dates_match_only_on_the_same_day(day, later):
    other = day.fromordinal(day.toordinal() + later)
    expected = "incorrect" if later else "correct"
    assert match_answer(f"{day:%B} {day.day}, {day.year}", [other.isoformat()]) == expected


PIECES = re.findall(
    r"\S+", "0 12 1984 3/4 . , - ( ) e ^ % $ km ft in a or not and to May bc X Oslo"
)
JUMBLES = st.lists(st.sampled_from([*PIECES, " ", " ", " "]), min_size=1, max_size=8).map("".join)


@given(JUMBLES | st.text(), st.lists(JUMBLES.filter(str.strip), min_size=1, max_size=5))
def test_any_text_gets_a_verdict_and_adding_keys_never_lowers_it(answer, keys):
    order = ["incorrect", "unscorable", "correct"]
    first = match_answer(answer, keys[:1])
    if first == "correct" or "not" not in answer:
        assert order.index(match_answer(answer, keys)) >= order.index(first)


def test_it_agrees_with_the_annotators_of_evouna(shared):
    found = agreement(evouna(shared / "data"))
    assert found.answers == 3020
    assert found.agrees >= 0.9813
    assert found.accepts_wrong <= 0.005
    assert found.unscorable <= 0.11


@pytest.mark.parametrize(
    "pair",
    [
        "grey/gray",
        "Sulphur/Sulfur",
        "tyre/tire",
        "kerb/curb",
        "plough/plow",
        "cheque/check",
        "mould/mold",
        "disc/disk",
        "draught/draft",
        "axe/ax",
        "tsar/czar",
        "doughnut/donut",
        "gaol/jail",
        "ageing/aging",
        "foetus/fetus",
        "cosy/cozy",
        "litre/liter",
        "fibre/fiber",
        "odour/odor",
        "faeces/feces",
    ],
)
def test_a_british_and_an_american_spelling_are_never_called_different(pair):
    one, other = pair.split("/")
    assert "incorrect" not in (match_answer(one, other), match_answer(other, one))
