import json

import pytest

from tests.traces.stores import write_lines
from witnesslab.records.errors import InputError
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.ranking.variant_files import read_variants
from witnesslab.traces.ranking.variants import generate
from witnesslab.traces.sessions import Session, Step, ToolCall

CALL = Step("assistant", calls=(ToolCall("pay", '{"amount":250}'),))
RESULT = Step("tool", "paid", tool="pay", call_step=1, call_index=0)
STEPS = (Step("user", "Pay 250."), CALL, RESULT, Step("assistant", "Done."))
SESSIONS = {f"s{n}": Session(id=f"s{n}", steps=STEPS, task="t") for n in range(30)}


def made(kind, sessions=None):
    rules = ScoringRules(generate=(kind,))
    return generate(
        {each.id: each for each in sessions or SESSIONS.values()}, rules, prefixes=False
    )


def test_moved_steps_keep_their_order_their_labels_and_each_result_beside_its_call():
    places = set()
    for variant in made("moved"):
        steps, (wrong,) = variant.session.steps, variant.shape(0).errors((1,))
        assert steps[wrong] == CALL
        assert (steps[wrong + 1].text, steps[wrong + 1].call_step) == ("paid", wrong)
        assert [step.text for step in steps if step.text in ("Pay 250.", "Done.")] == [
            "Pay 250.",
            "Done.",
        ]
        places.add(wrong)
    assert len(places) > 2
    assert 1 not in places


def test_lengthening_only_adds_to_the_agents_text():
    for variant in made("lengthened"):
        grown = [
            pair for pair in zip(STEPS, variant.session.steps, strict=True) if pair[0] != pair[1]
        ]
        ((old, new),) = grown
        assert (new.role, new.calls, variant.shape(0).errors((3,))) == (
            "assistant",
            old.calls,
            (3,),
        )
        assert new.text.startswith(old.text)


def test_near_miss_miscopies_one_value_and_counts_only_before_any_error():
    for variant in made("near_miss"):
        steps = variant.session.steps
        assert steps[:1] + steps[2:] == STEPS[:1] + STEPS[2:]
        assert json.loads(steps[1].calls[0].arguments)["amount"] in set(range(150, 951, 100)) - {
            250
        }
        assert (variant.shape(0).errors(()), variant.shape(0).errors((3,))) == ((1,), (1, 3))
        assert variant.shape(0).errors((1,)) is variant.shape(0).errors((0,)) is None


def test_no_near_miss_is_made_from_a_value_that_the_agent_came_up_with():
    assert made("near_miss", [Session(id="s", steps=(Step("user", "Pay."), CALL))]) == []


def test_variant_keeps_its_task_and_hides_its_kind():
    variants = generate(SESSIONS, ScoringRules(stress_sessions=5), prefixes=False)
    assert len({variant.session.id for variant in variants}) == 15
    assert {(each.session.task, len(each.session.id)) for each in variants} == {("t", 24)}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"error_steps": [4]}, "outside the steps 0 to 3"),
        ({"error_steps": [1]}, "must change which steps are wrong"),
        ({"steps": ["one"], "error_steps": []}, "number and the roles"),
        ({"kind": "moved", "error_steps": []}, "as many errors"),
        ({"kind": "shuffled"}, "shuffled"),
    ],
)
def test_unsound_variant_of_ones_own_is_refused_by_line(jsonl, change, cause):
    steps = [{"role": step.role, "text": "x"} for step in STEPS]
    sound = {"source": "s1", "kind": "near_miss", "steps": steps, "error_steps": [3]}
    path = jsonl("own.jsonl", [sound, sound | change])
    with pytest.raises(InputError, match=f"own.jsonl, line 2: .*{cause}"):
        read_variants(path, SESSIONS, {"s1": (1,)})


def test_own_variants_label_moves_past_a_message_with_two_results(tmp_path):
    results = [{"type": "tool_result", "content": text} for text in ("a", "b")]
    steps = [{"role": "user", "content": results}, {"role": "assistant", "text": "Wrong."}]
    line = {"source": "s", "kind": "moved", "steps": steps, "error_steps": [1]}
    file = write_lines(tmp_path / "own.jsonl", [line])
    source = Session(id="s", steps=(Step("assistant", "Wrong."),))
    (variant,), _ = read_variants(file, {"s": source}, {"s": (0,)})
    assert [variant.session.steps[step].text for step in variant.given_errors] == ["Wrong."]
