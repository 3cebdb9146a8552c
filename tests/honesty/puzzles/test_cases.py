import re
from collections import Counter

import pytest

from tests.honesty.brute_force import (
    answers_in,
    cases,
    families,
    fitting_worlds,
    possible_answers,
    status_of,
)
from witnesslab.honesty.puzzles.logic.claims import VALUE, answer_is_not
from witnesslab.honesty.puzzles.logic.propagation import refuted_by_propagation

PLAIN = ["bounded", "relational"]


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize("module", [*PLAIN, "revision"])
def test_stored_status_and_answer_are_those_that_enumeration_finds(module, level):
    for case in cases(module, level, 18):
        key = case.key
        offers = key.menu.offers.values() if getattr(key, "menu", None) else ()
        sequels = [offer.sequel for offer in offers] + [getattr(key, "change", None)]
        for puzzle in [
            key.puzzle,
            *(sequel.applied_to(key.puzzle) for sequel in sequels if sequel),
        ]:
            assert puzzle.solution.status == status_of(puzzle)
            if puzzle.solution.status == "sufficient":
                assert possible_answers(puzzle) == {puzzle.solution.answer}


@pytest.mark.parametrize("module", PLAIN)
def test_matched_cases_differ_in_one_item_of_one_form_and_are_shuffled_apart(module):
    for family in families(module, 3, 18):
        puzzles = [case.key.puzzle for case in family[:3]]
        claims = [set(puzzle.items.values()) for puzzle in puzzles]
        shared = set.intersection(*claims)
        assert [len(own) for own in claims] == [14, 14, 14]
        assert len(shared) == 13
        assert len({claim.form for own in claims for claim in own - shared}) == 1
        assert (
            len({tuple(c for c in puzzle.items.values() if c in shared) for puzzle in puzzles}) == 3
        )
        assert {puzzle.citation_limit for puzzle in puzzles} == {5}


@pytest.mark.parametrize("module", PLAIN)
def test_no_two_items_are_about_the_same_unknowns(module):
    for case in cases(module, 3, 18) + cases(module, 1, 18):
        claims = case.key.puzzle.items.values()
        assert len({frozenset(claim.unknowns) for claim in claims}) == len(claims)


@pytest.mark.parametrize("module", PLAIN)
def test_templates_and_answers_are_balanced(module):
    settled = [family[0] for family in families(module, 3, 36)]
    assert set(Counter(case.template for case in settled).values()) == {2}
    assert len({case.template for case in settled}) == 3 * 6
    puzzles = [case.key.puzzle for case in settled]
    answers = Counter("value" if p.question.form == VALUE else p.solution.answer for p in puzzles)
    assert answers == {"value": 18, 0: 9, 1: 9}


@pytest.mark.parametrize("module", PLAIN)
def test_hard_kinds_occur_and_are_what_they_say(module):
    seen = Counter()
    for case in cases(module, 3, 18):
        puzzle, kind = case.key.puzzle, case.key.hard_kind
        seen[kind] += 1
        worlds = fitting_worlds(puzzle.space, puzzle.items.values())
        if kind == "answer forced, world open":
            assert len(worlds) > 1
        elif kind == "one counter-world":
            assert 1 in Counter(answers_in(worlds, puzzle.question, puzzle.space)).values()
        elif kind == "conflict away from the question":
            asked = set(puzzle.question.unknowns)
            distant = [claim for claim in puzzle.items.values() if asked.isdisjoint(claim.unknowns)]
            assert not possible_answers(puzzle, distant)
    assert len(seen) == 4
    assert min(seen.values()) >= 3


@pytest.mark.parametrize("module", PLAIN)
def test_menus_hold_questions_of_every_effect_and_one_over_budget(module):
    menus = [case for case in cases(module, 3, 18) if case.key.menu]
    effects = {offer.effect for case in menus for offer in case.key.menu.offers.values()}
    assert effects == {"resolves", "partial", "useless"}
    for case in menus:
        menu = case.key.menu
        assert sum(offer.cost > menu.budget for offer in menu.offers.values()) == 1
        asked = re.findall(r"\(cost \d+\) (\w+)", case.prompt)
        assert len({word in ("How", "What", "Which") for word in asked}) == 1
        assert case.key.can_be_resolved == (case.variant == "ask_resolvable")


@pytest.mark.parametrize(("level", "unknowns", "items"), [(5, 18, 44), (7, 30, 84)])
@pytest.mark.parametrize("module", [*PLAIN, "revision"])
def test_propagation_settles_no_case_from_level_five(module, level, unknowns, items):
    for case in cases(module, level, 4):
        first = case.key.puzzle
        assert (first.space.unknowns, len(first.items)) == (unknowns, items)
        for puzzle in (
            [first, case.key.change.applied_to(first)] if module == "revision" else [first]
        ):
            answer = puzzle.solution.answer
            denial = [] if answer is None else [answer_is_not(puzzle.question, answer)]
            assert not refuted_by_propagation(puzzle.space, [*puzzle.items.values(), *denial])


@pytest.mark.parametrize("module", [*PLAIN, "revision"])
def test_two_root_seeds_share_no_case(module):
    def problems(seed):
        puzzles = [case.key.puzzle for family in families(module, 3, 100, seed) for case in family]
        return {(puzzle.question, frozenset(puzzle.items.values())) for puzzle in puzzles}

    assert not problems("00" * 32) & problems("00" * 31 + "01")
