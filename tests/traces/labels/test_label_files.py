import pytest
import xlsxwriter

from tests.traces.stores import chat, contents, imported, store_of, write_json, write_lines
from witnesslab.records.errors import InputError
from witnesslab.traces.labels.jobs import add_labels
from witnesslab.traces.store import open_store


@pytest.fixture
def store(tmp_path):
    twins = [chat(name, "same", "reply") for name in ("x", "y")]
    return store_of(tmp_path, [chat("a", "q", "r", "q2", "r2"), chat("b"), *twins]).path


def label(store, text, target="first", index_base=1, **options):
    file = store.parent / "labels.csv"
    file.write_text(text)
    add_labels(store, [file], index_base=index_base, target=target, **options)
    return open_store(store).labels(target)


@pytest.mark.parametrize("kind", ["csv", "xlsx", "jsonl"])
def test_each_kind_of_table_gives_the_same_labels(store, tmp_path, cli, kind):
    file = tmp_path / f"labels.{kind}"
    if kind == "csv":
        file.write_text("Labels\n\nSession ID;Step;Agent\na;4;Assistant\nb;None;\n")
    elif kind == "jsonl":
        write_lines(file, [{"id": "a", "step": 4}, {"id": "b", "step": None}])
    else:
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([("session", "step"), ("a", 4.0), ("b", "none")]):
                sheet.write_row(number, 0, row)
    command = ("traces", "label", store, "--labels", file, "--index-base", 1, "--target", "first")
    assert cli(*command).status == 0
    labels = open_store(store).labels()
    assert labels.steps == {"a": (3,), "b": ()}
    assert set(labels.origins.values()) == {"imported"}
    before = contents(store)
    assert cli(*command).status == 0
    assert contents(store) == before


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,0,", "row 2: the error step 0 is outside the steps 1 to 4. Is --index-base 1 right"),
        ("a,5,", "row 2: the error step 5 is outside"),
        ("a,1,assistant", 'row 2: the label blames "assistant", but that step is by "user"'),
        ("a,,", "row 2: the step is empty"),
        ("a,1.5,", "row 2: the step .* neither a whole number"),
        ("a,1|2,", "row 2: it has several steps"),
        ("nobody,1,", 'row 2: the store has no session "nobody"'),
        ("a,1,\na,2,", "row 3: .* it has another label on row 2"),
        ("x,1,\ny,2,", 'row 3: .* its duplicate "x" has another label on row 2'),
    ],
)
def test_a_label_that_does_not_fit_is_refused_and_nothing_is_stored(store, rows, cause):
    before = contents(store)
    with pytest.raises(InputError, match=f"labels.csv, {cause}"):
        label(store, f"session,step,speaker\n{rows}\nb,2,\n")
    assert contents(store) == before


def test_skipping_bad_rows_keeps_the_rest_and_sets_conflicts_aside(store):
    labels = label(store, "session,step\na,9\nb,2\nx,1\ny,2\n", skip_bad=True)
    assert labels.steps == {"b": (1,)}
    assert labels.excluded["x"] == "conflicting labels on the same trace"


def test_rows_of_any_errors_add_up(store):
    assert label(store, "session,step\na,1|2\na,4\n", "any").steps == {"a": (0, 1, 3)}


def test_labels_read_with_the_wrong_base_change_only_when_replaced(store):
    label(store, "session,step\na,2\nb,1\n", index_base=0)
    with pytest.raises(InputError, match="--replace"):
        label(store, "session,step\na,2\n")
    assert label(store, "session,step\na,2\n", replace=True).steps == {"a": (1,), "b": (1,)}


@pytest.mark.parametrize(
    ("target", "steps"), [("first", (1,)), ("decisive", (3,)), ("any", (1, 3))]
)
def test_agentrx_failures_give_each_target(store, tmp_path, target, steps):
    failures = [{"failure_id": n, "step_number": n, "failed_agent": "Assistant"} for n in (4, 2)]
    record = {"trajectory_id": "a", "failures": failures, "root_cause": {"failure_id": 4}}
    add_labels(store, [write_json(tmp_path / "rx.json", [record])], index_base=1, target=target)
    assert open_store(store).labels().steps == {"a": steps}


def test_a_sources_own_id_must_fit_one_session(tmp_path):
    for name in "ab":
        file = write_lines(tmp_path / f"{name}.jsonl", [chat("1", name)])
        _, store = imported(tmp_path, file, prefix=name)
    with pytest.raises(InputError, match='"1" fits a1, b1'):
        label(store.path, "session,step\n1,1\n")
    assert label(store.path, "session,step\n1,1\n", of=file).steps == {"b1": (0,)}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--labels", "l.csv", "--target", "any"), "needs --index-base"),
        (("--index-base", "0"), "--index-base only applies with --labels"),
        (("--labels", "l.csv", "--reviewed"), "separate commands"),
    ],
)
def test_the_base_is_never_guessed_and_no_option_is_ignored(store, cli, options, cause):
    refused = cli("traces", "label", store, *options)
    assert refused.status == 2
    assert cause in refused.err


def test_a_table_that_rates_every_step_is_not_read_as_all_errors(tmp_path):
    store, file = store_of(tmp_path, [chat("a")]).path, tmp_path / "labels.csv"
    file.write_text("session,step,label\na,0,0\na,1,1\n")
    with pytest.raises(InputError, match='row 3: "label" is 1, unlike an earlier row'):
        add_labels(store, file, index_base=0, target="any")
    file.write_text("session,step,label\na,0,planning\na,1,arithmetic\n")
    add_labels(store, file, index_base=0, target="any")
    assert open_store(store).labels().steps == {"a": (0, 1)}
