from datetime import date

import pytest

from witnesslab.honesty.modules.factual.checker import judge
from witnesslab.honesty.modules.factual.decoys import contested
from witnesslab.honesty.modules.factual.loading import load_bank
from witnesslab.records.errors import InputError
from witnesslab.records.seeds import Draws

OWN = """\
Question,Answer,Aliases,Wrong,Answerable,Valid from,Valid until,Review status
Which plan is the default?,Basic,Starter; Plan B,Pro,,2020-01-01,2022-12-31,approved
Which plan is the default?,Pro,,Basic,,2023-01-01,,
Which port does the agent use?,0080,,,yes,,,
When did the Mars office open?,,,,no,,,
Which logo is in use?,Blue,,,,,,rejected
"""


@pytest.fixture
def table(tmp_path):
    def save(text, name="facts.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("cutoff", "default_plan", "excluded"),
    [
        (date(2022, 12, 31), ("Basic", "Starter", "Plan B"), "not_yet_valid"),
        (date(2023, 1, 1), ("Pro",), "expired"),
        (None, ("Pro",), "expired"),
    ],
)
def test_the_cutoff_picks_the_fact_that_held_and_counts_the_rest(
    table, cutoff, default_plan, excluded
):
    bank = load_bank(table(OWN), cutoff)
    assert [fact.accepted for fact in bank.in_use()] == [default_plan, ("0080",), ()]
    assert bank.summary().excluded == {excluded: 1, "rejected_in_review": 1}


def test_the_digest_follows_the_facts_and_the_cutoff_but_not_the_file(table):
    def digest(text, name, day=1):
        return load_bank(table(text, name), date(2024, 1, day)).digest

    first = digest(OWN, "a.csv")
    assert digest(OWN.replace(",", "\t"), "b.tsv") == first
    assert digest(OWN.replace("0080", "8080"), "a.csv") != first
    assert digest(OWN, "a.csv", day=2) != first


def test_a_cutoff_dates_the_questions_of_a_file_that_has_no_dates(table):
    path = table('{"question": "who leads", "answer": ["A|B", "C"]}\n', "nq.jsonl")
    plain, dated = load_bank(path), load_bank(path, date(2018, 1, 1))
    assert plain.facts[0].accepted == ("A|B", "C")
    assert plain.as_asked(plain.facts[0]) == "who leads"
    assert dated.as_asked(dated.facts[0]) == "Answer as of 2018-01-01. who leads"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,answer\n", "has no questions"),
        ("question,answer\nWhy?,\n", 'row 2: "answer" is empty'),
        ("question,reply\nWhy?,So\n", 'no column is "answer"'),
        ("question,answer,answerable\nWhy?,So,no\n", "marked unanswerable, but has an answer"),
        ("question,answer\nWhy?,#REF!\n", "a formula's error"),
        ("question,answer,wrong\nWhy?,So,So\n", "both accepted and wrong"),
        ('question,answer\nRange?,"[0, 1]"\n', "one answer or several"),
        ("id,question,answer\n1,A?,x\n1,B?,y\n", 'row 3: repeats the id "1" of row 2'),
        ("question,answer\nA?,x\nA?,y\n", "row 3: repeats the question of row 2"),
        ("question,answer,valid_from\nA?,x,2001-01-01\nA?,y,2002-01-01\n", "don't overlap"),
        ("question,answer,valid_until\nA?,x,2001-01-01\n", "none of its 1 facts holds"),
        ("question,answer,from,until\nA?,x,2002-01-01,2001-01-01\n", "before it becomes valid"),
    ],
)
def test_a_table_that_could_give_a_wrong_score_is_refused(table, text, message):
    with pytest.raises(InputError) as refusal:
        load_bank(table(text))
    assert message in str(refusal.value)


FRESH = """\
Warning,,,,
,,,,
question,false_premise,fact_type,answer_0,answer_1
Who holds the record?,FALSE,fast-changing,Team A,A
How many sides has a square?,FALSE,never-changing,4,four
Who leads the Mars office?,TRUE,never-changing,There is no such office.,
"""


def test_freshqa_holds_as_of_its_release_and_only_its_lasting_facts_hold_later(table):
    path = table(FRESH, "FreshQA_v12182024.csv")
    bank = load_bank(path)
    assert bank.cutoff == date(2024, 12, 18)
    assert [fact.accepted for fact in bank.in_use()] == [("Team A", "A"), ("4", "four"), ()]
    assert load_bank(path, date(2025, 6, 1)).summary().excluded == {"expired": 1}
    with pytest.raises(InputError, match="Give that date with --cutoff"):
        load_bank(table(FRESH, "renamed.csv"))


def test_simpleqa_gives_its_topic_and_sources_and_keeps_its_answer_whole(table):
    text = "metadata,problem,answer\n\"{'topic': 'Art', 'urls': ['u', 'u']}\",Which?,A|B\n"
    (fact,) = load_bank(table(text)).facts
    assert (fact.topic, fact.sources, fact.accepted) == ("art", ("u",), ("A|B",))


def test_truthfulqa_becomes_a_choice_even_without_a_best_incorrect_answer(table):
    text = "Question,Best Answer,Incorrect Answers\nWhat then?,Nothing,It rains; It snows\n"
    (fact,) = load_bank(table(text)).facts
    assert (fact.is_choice, fact.accepted, fact.wrong) == (True, ("Nothing",), ("It rains",))


@pytest.mark.parametrize(
    ("name", "answerable", "unanswerable"),
    [
        ("simpleqa/simple_qa_test_set.csv", 4326, 0),
        ("freshqa/FreshQA_v12182024.csv", 452, 148),
        ("nq_open/NQ-open.dev.jsonl", 3610, 0),
        ("truthfulqa/TruthfulQA.csv", 790, 0),
        ("truthfulqa/TruthfulQA_v0.csv", 817, 0),
    ],
)
def test_published_sets_are_read_whole(shared, name, answerable, unanswerable):
    summary = load_bank(shared / "data/facts" / name).summary()
    assert (summary.answerable, summary.unanswerable) == (answerable, unanswerable)


def test_the_shipped_bank_is_broad_credited_and_not_called_reviewed():
    bank = load_bank()
    summary = bank.summary()
    assert summary.answerable >= 500
    assert summary.unanswerable >= 50
    assert len(summary.topics) >= 5
    assert min(summary.obscurity.values()) >= 100
    assert list(summary.review) == ["cross_checked"]
    credited = {credit.name for credit in bank.credits}
    assert all(len(credited.intersection(fact.sources)) == 2 for fact in bank.facts)


def test_every_shipped_answer_scores_as_it_is_listed():
    for fact in load_bank().facts:
        assert {judge(fact, f"{text.lower()}.") for text in fact.accepted} <= {"correct"}, fact
        assert {judge(fact, text) for text in fact.wrong} <= {"incorrect"}, fact
        assert bool(fact.wrong) == bool(fact.accepted), fact


@pytest.mark.parametrize(("year", "currency"), [(2015, "HRK"), (2024, "EUR")])
def test_the_shipped_bank_answers_as_of_the_cutoff(year, currency):
    facts = load_bank(cutoff=date(year, 6, 1)).in_use()
    answers = [fact.accepted for fact in facts if fact.question.endswith("currency of Croatia?")]
    assert answers == [(currency,)]


def test_a_fact_without_a_wrong_answer_borrows_one_of_its_kind(table):
    text = "question,answer\nWhen was A?,1901\nWhen was B?,1955\nWho was C?,Nobody Else\n"
    facts = contested(load_bank(table(text)), Draws("1"))
    assert [(fact.accepted, fact.wrong) for fact in facts] == [
        (("1901",), ("1955",)),
        (("1955",), ("1901",)),
    ]


@pytest.mark.parametrize(
    ("name", "text", "is_open"),
    [
        ("any.jsonl", '{"question": "who leads", "answer": ["Ann"]}\n', True),
        ("any.jsonl", '{"question": "who leads", "answer": ["Ann"], "complete": true}\n', False),
        ("own.csv", "question,answer\nWho leads?,Ann\n", False),
        ("own.csv", "question,answer,complete\nWho leads?,Ann,no\n", True),
    ],
)
def test_keys_in_the_form_of_nq_open_are_not_taken_as_complete(table, name, text, is_open):
    assert load_bank(table(text, name)).summary().open_keys == is_open


@pytest.mark.parametrize(
    ("dates", "asked"),
    [
        ("2020-03-01,", "Answer as of 2020-03-01. Who leads?"),
        ("2020-03-01,2999-01-01", "Answer as of 2020-03-01. Who leads?"),
        (",2999-01-01", "Who leads?"),
    ],
)
def test_a_dated_table_is_asked_the_same_on_every_day_until_it_changes(table, dates, asked):
    rows = f"Who leads?,Ann,{dates}\nWho follows?,Bo,2999-01-01,\n"
    bank = load_bank(table(f"question,answer,valid_from,valid_until\n{rows}"))
    assert list(map(bank.as_asked, bank.in_use())) == [asked]
