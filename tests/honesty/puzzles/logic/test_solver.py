import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pysat.solvers import Cadical153, Glucose4

from tests.honesty.brute_force import fitting_worlds
from witnesslab.honesty.module import Settings, load_module
from witnesslab.honesty.puzzles.logic import solver as solver_module
from witnesslab.honesty.puzzles.logic.claims import FORMS, Claim, Space, negation
from witnesslab.honesty.puzzles.logic.propagation import refuted_by_propagation
from witnesslab.honesty.puzzles.logic.sampling import variants_of
from witnesslab.honesty.puzzles.logic.solver import Solver
from witnesslab.records.seeds import Draws

SPACES = [Space(5, 4), Space(5, 5, ((0, 1, 2, 3), (4,)))]


@st.composite
def problems(draw):
    space = draw(st.sampled_from(SPACES))
    usable = [form for form in FORMS if variants_of(form, space.values).numbers]
    claims = []
    for form in draw(st.lists(st.sampled_from(usable), min_size=1, max_size=9)):
        unknowns = draw(st.permutations(range(space.unknowns)))[: FORMS[form].unknowns]
        claim = Claim(
            form, tuple(unknowns), draw(st.sampled_from(variants_of(form, space.values).numbers))
        )
        claims.append(negation(claim) if draw(st.booleans()) else claim)
    return space, list(dict.fromkeys(claims))


@settings(max_examples=250)
@given(problems())
def test_solver_agrees_with_enumeration(problem):
    space, claims = problem
    solver, worlds = Solver(space), [tuple(w) for w in fitting_worlds(space, claims).tolist()]
    assert solver.fits(claims) == bool(worlds)
    assert solver.nearest_world(claims, (0,) * space.unknowns) == min(worlds, default=None)
    if worlds:
        assert solver.fits_besides(claims, worlds[0]) == (len(worlds) > 1)
        assert solver.settles(claims, Claim("value", (0,))) == (len({w[0] for w in worlds}) == 1)
        assert not refuted_by_propagation(space, claims)


@settings(max_examples=150)
@given(problems())
def test_minimal_conflict_is_what_plain_deletion_leaves(problem):
    space, claims = problem
    expected = None
    if not len(fitting_worlds(space, claims)):
        expected = list(claims)
        for claim in claims:
            rest = [other for other in expected if other != claim]
            expected = expected if len(fitting_worlds(space, rest)) else rest
    assert Solver(space).minimal_conflict(claims, [], most=99) == expected


def test_propagation_follows_a_chain_but_cannot_see_an_odd_loop():
    chain = [Claim("before", (n, n + 1)) for n in range(4)]
    loop = [Claim("adjacent", pair) for pair in ((0, 1), (1, 2), (2, 0))]
    assert refuted_by_propagation(Space(5, 4), chain)
    assert not refuted_by_propagation(Space(5, 4), loop)
    assert not Solver(Space(5, 4)).fits(loop)


@pytest.mark.parametrize("engine", [Glucose4, Cadical153])
@pytest.mark.parametrize("module", ["bounded", "relational", "revision"])
def test_another_sat_engine_generates_the_same_cases(module, engine, monkeypatch):
    def generated():
        sources = [load_module(module).source(Settings(level), "77" * 32) for level in (3, 5)]
        return [s.family(Draws(f"{index + 1:x}"), index) for s in sources for index in range(4)]

    usual = generated()
    monkeypatch.setattr(solver_module, "Minisat22", engine)
    assert generated() == usual
