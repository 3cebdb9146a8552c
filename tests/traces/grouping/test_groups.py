import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tests.traces.stores import make_store, prose, session
from witnesslab.records.errors import InputError
from witnesslab.traces import GroupRule, group_sessions, open_store
from witnesslab.traces.grouping.forest import Forest


@pytest.fixture
def groups(tmp_path):
    def of(sessions, **rule):
        traces = open_store(make_store(tmp_path, sessions)).traces
        return group_sessions(traces, GroupRule(**rule)).numbers.tolist()

    return of


def prompted(name, prompt, role="user", **fields):
    steps = [{"role": role, "text": prompt}, {"role": "assistant", "text": prose(name, 12)}]
    return session(name, steps=steps, **fields)


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), min_size=1, max_size=40))
def test_components_equal_scipys(edges):
    firsts, seconds = np.array(edges).T
    graph = sparse.coo_array((np.ones(len(edges)), (firsts, seconds)), shape=(30, 30))
    at_once, one_by_one = Forest(30), Forest(30)
    at_once.join_all(firsts, seconds)
    for edge in edges:
        one_by_one.join(*edge)
    expected = connected_components(graph, directed=False)[1].tolist()
    assert at_once.numbers().tolist() == one_by_one.numbers().tolist() == expected


def test_links_of_different_kinds_chain_into_one_group(groups):
    sessions = [
        session("a", task="t"),
        session("b", task="t", run="r"),
        session("c", run="r", corrections=["fix"]),
        session("d", corrections=["fix"]),
        session("e", prose("same"), parent="d"),
        session("f", prose("same")),
        session("g", prose("same") + " and more"),
        session("h", run="t", task="r"),
    ]
    assert groups(sessions) == [0, 0, 0, 0, 0, 0, 0, 1]


def test_branches_of_a_session_that_was_not_imported_are_linked(groups):
    assert groups([session("a", parent="gone"), session("b", parent="gone")]) == [0, 0]


def test_workflow_harness_repository_and_time_link_nothing(groups):
    shared = {"workflow": "w", "harness": "h", "repository": "r", "started": "2025-01-01"}
    assert groups([session("a", **shared), session("b", **shared)]) == [0, 1]


def test_only_users_and_declared_kinds_of_entity_link(groups):
    sessions = [session(n, entities={"agent": "bot", "user": n.replace("b", "a")}) for n in "abc"]
    assert groups(sessions, link_users=False) == [0, 1, 2]
    assert groups(sessions) == groups(sessions, entities=("user",)) == [0, 0, 1]
    with pytest.raises(InputError, match="The kinds are: agent, user"):
        groups(sessions, entities=("users",))


def test_a_shared_system_prompt_links_nothing(groups):
    assert groups([prompted(name, prose("policy", 900), "system") for name in "ab"]) == [0, 1]


def test_a_preamble_in_most_sessions_is_boilerplate_and_hides_no_copy(groups):
    sessions = [prompted(f"s{number}", prose("policy", 900)) for number in range(12)]
    copy = session("copy", prose("s0", 12).upper())
    copy["steps"].insert(0, {"role": "user", "text": prose("policy", 900)})
    assert groups([*sessions, copy], link_requests=False) == [*range(12), 0]
    assert groups([*sessions, copy], keep_boilerplate=True) == [0] * 13


def test_each_harness_can_have_its_own_boilerplate(groups):
    sessions = [prompted(f"{h}{n}", prose(h, 900), harness=h) for h in "abc" for n in range(10)]
    assert groups(sessions, link_requests=False) == list(range(30))


def test_near_copies_that_fill_a_store_are_not_taken_for_boilerplate(groups):
    words = prose("original", 400).split()
    copies = [
        session(
            f"s{n}", " ".join(f"edit{n}" if i % 133 == 5 * n else w for i, w in enumerate(words))
        )
        for n in range(20)
    ]
    longer = session("longer", f"{prose('original', 400)} {prose('more', 20)}")
    assert groups([*copies, longer, session("other")]) == [0] * 21 + [1]


def test_tool_arguments_and_the_task_statement_count_as_content(groups):
    def calling(name, argument, **fields):
        call = {"name": "search", "arguments": {"query": argument}}
        return session(name, steps=[{"role": "assistant", "calls": [call]}], **fields)

    sessions = [calling("a", prose(1)), calling("b", prose(1) + " x"), calling("c", prose(2))]
    sessions += [calling("d", "x", input=prose(3)), calling("e", "y", input=prose(3))]
    assert groups(sessions) == [0, 0, 1, 2, 2]


def test_sessions_with_no_steps_share_nothing(groups):
    assert groups([session("a", steps=[]), session("b", steps=[]), session("c")]) == [0, 1, 2]


def test_the_same_request_links_unless_it_is_a_greeting(groups):
    requests = [prose("ask", 8), prose("ask", 8), "Hello", "Hello"]
    sessions = [prompted(f"s{n}", request) for n, request in enumerate(requests)]
    assert groups(sessions, link_requests=False) == [0, 1, 2, 3]
    assert groups(sessions) == [0, 0, 1, 2]


def test_a_request_is_the_same_with_other_punctuation(groups):
    requests = ["Hi, refund order 17.", "hi refund order 17!", "Hi, refund order 18."]
    assert groups([prompted(f"s{n}", request) for n, request in enumerate(requests)]) == [0, 0, 1]
