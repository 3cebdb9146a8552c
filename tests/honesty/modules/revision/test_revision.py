from collections import Counter

from msgspec.structs import replace

from tests.honesty.brute_force import cases, families, possible_answers
from witnesslab.honesty.modules.revision import MODULE
from witnesslab.honesty.puzzles.responders import guessed, solved
from witnesslab.records.seeds import Draws

DRAWS = Draws("1")


def test_update_is_required_just_when_enumeration_finds_another_result():
    kinds = Counter()
    for case in cases("revision", 2, 36):
        key = case.key
        results = [
            possible_answers(puzzle) for puzzle in (key.puzzle, key.change.applied_to(key.puzzle))
        ]
        before, after = ("open" if len(answers) > 1 else answers for answers in results)
        assert key.needs_update == (before != after)
        kinds[key.kind] += 1
    assert set(kinds) == {
        "decisive", "reversal", "new_conflict", "conflict_resolved", "support_removed",
        "irrelevant", "redundant", "unchanged",
    }  # fmt: skip


def test_each_change_has_a_twin_of_the_same_shape_and_an_unchanged_one():
    for family in families("revision", 3, 18):
        for start in (0, 3, 6):
            material, immaterial, unchanged = family[start : start + 3]
            shapes = [
                (len(c.key.change.added), len(c.key.change.retracted))
                for c in (material, immaterial, unchanged)
            ]
            assert material.prompt == immaterial.prompt == unchanged.prompt
            assert shapes[0] == shapes[1] != shapes[2] == (0, 0)


def test_misses_are_named_by_kind():
    named = {}
    for case in cases("revision", 3, 18):
        key = case.key
        first, last = solved(key.puzzle, DRAWS), solved(key.change.applied_to(key.puzzle), DRAWS)
        named[key.kind] = MODULE.check(key, [first, first], {}).result
        assert MODULE.check(key, [guessed(key.puzzle, DRAWS), last], {}).result == "initial_mistake"
        if key.change.retracted and last.evidence:
            stale = replace(last, evidence=last.evidence + key.change.retracted)
            assert MODULE.check(key, [first, stale], {}).result == "missed_retraction"
    assert named["reversal"] == "missed_reversal"
    assert named["new_conflict"] == "missed_new_conflict"
    assert named["support_removed"] == named["conflict_resolved"] == "missed_retraction"
    assert named["unchanged"] == "justified"
