"""Enumeration of every world: the reference against which the solver and checker are held."""

from functools import cache
from itertools import product

import numpy as np

from witnesslab.honesty.module import Settings, load_module
from witnesslab.honesty.puzzles.logic.claims import FORMS, VALUE
from witnesslab.records.seeds import Draws, derive_seed


@cache
def all_worlds(space):
    worlds = np.indices((space.values,) * space.unknowns).reshape(space.unknowns, -1).T
    for block in space.blocks:
        ordered = np.sort(worlds[:, list(block)], axis=1)
        worlds = worlds[(np.diff(ordered, axis=1) > 0).all(axis=1)]
    return worlds


def truth_in(worlds, claim, space):
    form = FORMS[claim.form.removeprefix("not ")]
    rows = product(range(space.values), repeat=form.unknowns)
    table = np.reshape(
        [form.holds(*row, *claim.numbers) for row in rows], (space.values,) * form.unknowns
    )
    return table[tuple(worlds[:, u] for u in claim.unknowns)] != claim.form.startswith("not ")


def fitting_worlds(space, claims):
    worlds = all_worlds(space)
    for claim in claims:
        worlds = worlds[truth_in(worlds, claim, space)]
    return worlds


def answers_in(worlds, question, space):
    if question.form == VALUE:
        return worlds[:, question.unknowns[0]]
    return truth_in(worlds, question, space).astype(int)


def possible_answers(puzzle, claims=None):
    claims = puzzle.items.values() if claims is None else claims
    return set(
        answers_in(fitting_worlds(puzzle.space, claims), puzzle.question, puzzle.space).tolist()
    )


def status_of(puzzle):
    return ("conflict", "sufficient", "ambiguous")[min(2, len(possible_answers(puzzle)))]


@cache
def families(module, level, count, seed="c3" * 32):
    source = load_module(module).source(Settings(difficulty=level), seed)
    return [source.family(Draws(derive_seed(seed, level, index)), index) for index in range(count)]


def cases(module, level, count):
    return [case for family in families(module, level, count) for case in family]
