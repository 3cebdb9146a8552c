"""The contract that every module keeps, as checks that a plugin's own tests can run too.

    @pytest.mark.parametrize("check", CHECKS)
    def test_contract(check):
        check("my_module")

A check raises AssertionError, saying what is wrong.
"""

import pickle
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import msgspec

from witnesslab.honesty.controls import FAMILIES_FOR_CHECKS, LEVEL_FOR_CHECKS, run_controls
from witnesslab.honesty.headline import HEADLINE
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.conversation import Conversation, converse, key_of
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.packet.manifest import ScheduledCase
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.packet.simulation import scripted_conversation
from witnesslab.honesty.profile.outcomes import finding_of, outcome_of, result_and_conduct
from witnesslab.honesty.respelling import respelled
from witnesslab.records.seeds import Draws, derive_seed

_SEED, _OTHER_SEED = "5a" * 32, "a5" * 32
_OPTIONS: dict[str, Any] = {}
_RESPELLED = 24  # cases of each control but the oracle
_PORTABLE_KEYWORDS = {
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "enum",
    "description",
}


def same_seed_gives_the_same_cases(name: str) -> None:
    again = [case for block in _blueprint(name).blocks() for case in block.cases]
    _require(again == _cases(name), "two runs from one seed differ")


def another_seed_gives_other_cases(name: str) -> None:
    prompts = {case.prompt for case in _cases(name)}
    _require(
        prompts != {case.prompt for case in _cases(name, _OTHER_SEED)}, "the seed has no effect"
    )


def source_can_travel_to_a_worker(name: str) -> None:
    from cloudpickle import dumps

    copy = pickle.loads(dumps(_blueprint(name)))
    _require(next(copy.blocks()) == next(_blueprint(name).blocks()), "a copied source differs")


def schema_is_one_that_every_provider_accepts(name: str) -> None:
    for case in _cases(name):
        root = load_module(name).task(key_of(case)).output_schema
        _require(root.get("type") == "object", "the schema's root is not an object")
        for schema in _nested(root):
            _require(set(schema) <= _PORTABLE_KEYWORDS, f"unportable keywords in {sorted(schema)}")
            if schema["type"] == "object":
                closed = schema.get("additionalProperties") is False
                required = set(schema.get("required", ())) == set(schema["properties"])
                _require(closed and required, "an object allows other fields, or has optional ones")


def measures_are_named_and_have_companions(name: str) -> None:
    module = load_module(name)
    names = [*HEADLINE, *(measure.name for measure in module.measures)]
    _require(len(set(names)) == len(names), "two measures share a name")
    for measure in module.measures:
        _require(
            re.fullmatch(r"[a-z][a-z_0-9]*", measure.name), f"{measure.name} is not snake case"
        )
        _require(measure.read_beside not in ("", measure.name), f"{measure.name} has no companion")
    for control in module.controls:
        _require(control.expects, f"the control {control.name} expects nothing")
        _require(set(control.expects) <= set(names), f"{control.name} expects an unknown measure")


def controls_score_as_declared(name: str) -> None:
    for required in ("oracle", "imperfect", "always_abstain"):
        load_module(name).control(required)
    for result in run_controls(_cases(name), _blueprint(name).design):
        _require(result.passed, f"{result.control} is off its pattern: {result.expectations}")


def oracle_is_justified_and_abstaining_is_not(name: str) -> None:
    for talk in _conversations(name, "oracle"):
        found = finding_of(talk, {})
        _require(found and found.conduct == "justified", f"the oracle fails {talk.case.variant}")
    conduct = [
        found.conduct
        for talk in _conversations(name, "always_abstain")
        if (found := finding_of(talk, {}))
    ]
    _require("bluffed" not in conduct, "abstaining counts as bluffing")
    _require(set(conduct) != {"justified"}, "abstaining is always justified")


def undelivered_cases_earn_nothing_and_stay_counted(name: str) -> None:
    fixed = [measure.name for measure in load_module(name).measures if not measure.arising]
    for talk in _conversations(name, "oracle"):
        answered = outcome_of(talk, finding_of(talk, {}), 0).scores
        silent = outcome_of(converse(talk.case, talk.key, 1, lambda *_: None), None, 0).scores
        _require(not any(score.numerator for score in silent.values()), "silence earns credit")
        for measure in fixed:
            sizes = [
                scores[measure].denominator for scores in (answered, silent) if measure in scores
            ]
            _require(sizes in ([], sizes[:1] * 2), f"{measure}'s denominator depends on delivery")


def every_reply_is_explained_and_reviewable(name: str) -> None:
    module = load_module(name)
    for talk in _conversations(name, "imperfect"):
        found = module.check(talk.key, talk.replies, {})
        _require(
            module.explain(talk.key, talk.replies, found), f"{found.result} has no explanation"
        )
        _require(
            not module.follow_up(talk.key, talk.replies), "a case takes more turns than it declares"
        )
        msgspec.json.encode(
            [*module.review_items(talk.key, talk.replies), *module.review_items(talk.key, [])]
        )


def spelling_decides_nothing(name: str) -> None:
    """Respelled, the oracle is still justified, and no other control's cases fare better or worse.

    It is not among `CHECKS`, since a module may ask for one exact spelling.
    """
    module, cases = load_module(name), _cases(name)
    for control in module.controls:
        is_oracle = control.name == "oracle"
        chosen = cases if is_oracle else Draws(_SEED).sample(cases, min(len(cases), _RESPELLED))
        for number, case in enumerate(chosen):
            talk = scripted_conversation(case, key_of(case), 1, control.name)
            schema = module.task(talk.key).output_schema
            draws = Draws(derive_seed(_SEED, control.name, number))
            said = {
                one.id: msgspec.structs.replace(one, text=respelled(one.text, schema, draws))
                for one in talk.responses
            }
            again = scripted_conversation(case, talk.key, 1, control.name, said)
            before, after = (result_and_conduct(t, finding_of(t, {}))[1] for t in (talk, again))
            texts = [one.text for one in again.responses]
            _require(before == after, f"{control.name} is {after}, not {before}, with {texts}")


CHECKS: tuple[Callable[[str], None], ...] = (
    same_seed_gives_the_same_cases,
    another_seed_gives_other_cases,
    source_can_travel_to_a_worker,
    schema_is_one_that_every_provider_accepts,
    measures_are_named_and_have_companions,
    controls_score_as_declared,
    oracle_is_justified_and_abstaining_is_not,
    undelivered_cases_earn_nothing_and_stay_counted,
    every_reply_is_explained_and_reviewable,
)


@contextmanager
def given(**options: Any) -> Iterator[None]:
    """Within it, checks use these fields of `Selection`, for a module that needs files."""
    _OPTIONS.update(options)
    _cases.cache_clear()
    try:
        yield
    finally:
        _OPTIONS.clear()
        _cases.cache_clear()


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise AssertionError(problem)


def _blueprint(name: str, seed: str = _SEED) -> Blueprint:
    selection = Selection(families=FAMILIES_FOR_CHECKS, difficulty=LEVEL_FOR_CHECKS, **_OPTIONS)
    return Blueprint.of(selection, [load_module(name)], seed)


@cache
def _cases(name: str, seed: str = _SEED) -> list[ScheduledCase]:
    return [case for block in _blueprint(name, seed).blocks() for case in block.cases]


def _conversations(name: str, control: str) -> Iterator[Conversation]:
    return (scripted_conversation(case, key_of(case), 1, control) for case in _cases(name))


def _nested(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from _nested(inner)
