"""Damaged input gives a result or an `InputError`: never a traceback, and never a hang."""

import csv
import faulthandler
import gzip
import json
import random
import zipfile

import pytest

from tests.traces.samples import NATIVE, SAMPLE, SAMPLES, SPEC
from tests.traces.stores import imported, make_store, session, store_of, write_lines
from witnesslab.api.ranking import RankDesign, export_for_ranking
from witnesslab.records.errors import InputError
from witnesslab.traces.grouping.given_split import read_split
from witnesslab.traces.labels import result_files
from witnesslab.traces.labels.jobs import (
    add_labels,
    add_test_results,
    compile_traces,
    label_by_rules,
)
from witnesslab.traces.labels.rulepack import load_rulepack
from witnesslab.traces.ranking import rules as scoring
from witnesslab.traces.ranking.prediction_files import read_features, read_predictions
from witnesslab.traces.ranking.shortcuts import STRUCTURE
from witnesslab.traces.ranking.variant_files import read_variants
from witnesslab.traces.ranking.variants import generate
from witnesslab.traces.readers import inspect_archive, json_records, sharding
from witnesslab.traces.study.audit import audit_traces
from witnesslab.traces.trial.arms.development import history_of
from witnesslab.traces.trial.arms.imported import ImportedResults
from witnesslab.traces.trial.cases.builder import derive_cases
from witnesslab.traces.trial.cases.files import read_cases, read_corrections, read_rules
from witnesslab.traces.trial.cases.mistakes import derive_corrections, derive_rules

ROUNDS = 120
DEEP = "<deep>"
ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 2**70, 1e308, float("nan"), float("inf")),
    *("", " ", "x", "0", "٣", "²", "\0", "\ud83d", "9" * 5000, "{", "[1]", "0001-01-01T00:00+09"),
    *([], [None], [[]], [{}], ["x", 1], {}, {"type": None}, {"role": "tool"}, {"text": 1}, DEEP),
]
ODD_BYTES = [
    b"\0",
    b"\xff",
    b'"',
    b",",
    b";",
    b"\n",
    b"\r",
    b"[",
    b"}",
    b"<",
    b"-",
    b"e999",
    b"9" * 30,
]


@pytest.fixture(autouse=True)
def _a_hang_ends_the_run():
    faulthandler.dump_traceback_later(300, exit=True, file=2)
    yield
    faulthandler.cancel_dump_traceback_later()


def places_in(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


def reshaped(records, draw):
    """The records as JSON Lines, with one value removed or of another kind."""
    records = json.loads(json.dumps(records))
    holder, key = draw.choice(list(places_in(records)))
    if draw.random() < 0.15:
        del holder[key]
    else:
        holder[key] = draw.choice(ODD_VALUES)
    depth = draw.choice([60, 300, 900, 5000])
    text = "".join(json.dumps(record) + "\n" for record in records)
    return text.replace(f'"{DEEP}"', '{"a":' * depth + "1" + "}" * depth).encode()


def damaged(content, draw):
    """The bytes with a stretch cut out, repeated or replaced."""
    start = draw.randrange(len(content))
    end = start + draw.choice([0, 1, 1, 4, 20, len(content)])
    middle = draw.choice([b"", content[start:end] * 2, *ODD_BYTES])
    return content[:start] + middle + content[end:]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return path


def inspect_log(path, sample=SAMPLE, name="samples/1.json"):
    return zipped(path, {"header.json": json.dumps({"eval": SPEC}), name: json.dumps(sample)})


def use(store):
    """What got into a store must not break the commands that read it."""
    audit_traces(store.path)
    compile_traces(store.path)
    label_by_rules(store.path)
    history = history_of(store)
    derive_cases(history, dict.fromkeys(history.passed, "unit"), None)
    derive_rules(history, derive_corrections(history, store.keys()))
    sessions = [each for each in store.traces.sessions() if each.steps]
    generate({each.id: each for each in sessions}, scoring.ScoringRules(), prefixes=True)
    for each in sessions:
        for feature in STRUCTURE:
            feature.of(each)


@pytest.mark.parametrize("name", SAMPLES)
def test_reshaped_traces_are_imported_or_named_as_bad(tmp_path, name):
    draw, files = random.Random(name), []
    clean = write_lines(tmp_path / "clean.jsonl", SAMPLES[name])
    assert imported(tmp_path, clean)[1].manifest.inputs[0].format == name
    for number in range(ROUNDS):
        # Each file has its own ids, or all but one would be refused as a clash.
        own = (
            json.dumps(SAMPLES[name]).replace('"s"', f'"s{number}"').replace('"t"', f'"t{number}"')
        )
        own = own.replace("ab" * 16, f"{number:032}").replace('"x"', f'"x{number}"')
        files.append(tmp_path / f"{number}.jsonl")
        files[-1].write_bytes(reshaped(json.loads(own), draw))
    done, store = imported(tmp_path, *files, skip_bad=True)
    assert done.rejected
    assert store.traces.session_table().height > ROUNDS / 10
    use(store)


def test_reshaped_records_are_mapped_or_named_as_bad(tmp_path):
    draw, file = random.Random(0), tmp_path / "a.jsonl"
    file.write_bytes(b"".join(reshaped([NATIVE | {"id": n}], draw) for n in range(ROUNDS)))
    names = ("steps", "calls", "is_error", "time", "cost", "error_steps", "reward")
    mapping = {name: name for name in names} | {"entities.customer": "entities.customer"}
    done, store = imported(tmp_path, file, mapping=mapping, skip_bad=True)
    assert done.rejected
    use(store)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.jsonl.gz", "a.eval", "a.csv"])
def test_damaged_trace_files_are_imported_or_refused(tmp_path, name):
    lines = "".join(json.dumps(NATIVE | {"id": n}) + "\n" for n in range(2)).encode()
    content = {
        "a.json": json.dumps([NATIVE], indent=1).encode(),
        "a.jsonl": lines,
        "a.jsonl.gz": gzip.compress(lines, mtime=0),
        "a.eval": inspect_log(tmp_path / "clean.eval").read_bytes(),
        "a.csv": b"id,role,text,order,time,cost,error_steps\na,user,Hi,1,13/04/2025 14:30,0.5,0\n",
    }[name]
    fields = content.partition(b"\n")[0].decode().split(",") if name == "a.csv" else ()
    draw, refused = random.Random(name), 0
    for number in range(ROUNDS // 2):
        (tmp_path / name).write_bytes(damaged(content, draw))
        try:
            imported(tmp_path / str(number), tmp_path / name, mapping={f: f for f in fields})
        except InputError as error:
            assert name in str(error)  # noqa: PT017
            refused += 1
    assert refused


SIZES, SPLITS = {"s": 4}, {"s": "development"}
PROPOSAL = {
    "conversation": [{"role": "user", "text": "Hi"}],
    "call": {"name": "f", "arguments": {}},
}
CONDITION = {"tool": "f", "argument": "a", "must": "be_at_most", "value": 5}
FAILURE = {"failure_id": 1, "step_number": 3, "failed_agent": "coder"}


def labels(path, store):
    add_labels(store.path, path, index_base=0, target="decisive", replace=True)


def stress(path, store):
    read_variants(path, {each.id: each for each in store.traces.sessions()}, {"s": (3,)})


TABLES = {
    "labels": ([{"session": "s", "step": 3, "speaker": "coder"}], labels),
    "nested labels": ([{"id": "s", "failures": [FAILURE], "root_cause": FAILURE}], labels),
    "rewards": ([{"session": "s", "reward": 1}], lambda p, store: add_test_results(store.path, p)),
    "split": ([{"id": "s", "split": "train"}, {"id": "s", "split": "test"}], read_split),
    "scores": (
        [{"session": "s", "step": 1, "score": 0.5}],
        lambda path, _: read_predictions(path, SIZES, 0),
    ),
    "score lists": (
        [{"session": "s", "scores": [1, 2, 3, 4]}],
        lambda path, _: read_predictions(path, SIZES, 0),
    ),
    "features": (
        [{"session": "s", "step": 0, "size": 3}],
        lambda path, _: read_features(path, {"s": 1}, 0, online=False),
    ),
    "stress": ([NATIVE | {"source": "s", "kind": "moved"}], stress),
    "cases": (
        [{"id": "a", "session": "s", "kind": "valid", "input": PROPOSAL, "check": {"output": 1}}],
        lambda path, _: read_cases(path, SPLITS, {"s"}),
    ),
    "corrections": (
        [{"session": "s", "done": PROPOSAL["call"], "right": "Ask.", "note": "Too much."}],
        lambda path, _: read_corrections(path, SPLITS),
    ),
    "rules": (
        [{"text": "Never.", "corrections": ["c1"], "condition": CONDITION}],
        lambda path, _: read_rules(path, {"c1"}),
    ),
    "results": (
        [{"id": "q", "decision": "accept", "output": [1], "dollars": 0.1, "input_tokens": 3}],
        lambda path, _: ImportedResults(path),
    ),
}
TEXTS = {
    "s.xml": (
        '<testsuite><properties><property name="session" value="s"/></properties>'
        '<testcase name="a"><failure/></testcase></testsuite>',
        lambda path, store: add_test_results(store.path, path),
    ),
    "rulepack.toml": (
        'format = "rulepack/v1"\nname = "a"\n[vocabulary]\nerror = "^(E|F){1,2}"\n'
        '[[rules]]\nname = "big"\ncheck = "pattern"\npattern = "[0-9]{4,}"\n',
        lambda path, _: load_rulepack(path),
    ),
    "rules.toml": (
        'format = "rank-rules/v1"\ntuning_budget = 3\ngenerate = ["moved"]\n',
        lambda path, _: scoring.read_rules(path),
    ),
}


def refusals(path, contents, read, store):
    causes = []
    for content in contents:
        path.write_bytes(content)
        try:
            read(path, store)
        except InputError as error:
            causes.append(str(error))
    assert all(path.name in cause for cause in causes)
    return len(causes)


@pytest.mark.parametrize("name", TABLES)
def test_damaged_tables_are_read_or_refused(tmp_path, name):
    (records, read), draw = TABLES[name], random.Random(name)
    store, path = store_of(tmp_path, [NATIVE]), write_lines(tmp_path / "table.jsonl", records)
    read(path, store)
    assert refusals(path, (reshaped(records, draw) for _ in range(ROUNDS // 2)), read, store)
    with (path := path.with_suffix(".csv")).open("w", newline="") as file:
        cells = [[v if isinstance(v, str) else json.dumps(v) for v in r.values()] for r in records]
        csv.writer(file).writerows([records[0], *cells])
    clean = path.read_bytes()
    assert refusals(path, (damaged(clean, draw) for _ in range(ROUNDS // 4)), read, store)


@pytest.mark.parametrize("name", TEXTS)
def test_damaged_reports_and_settings_are_read_or_refused(tmp_path, name):
    (text, read), draw = TEXTS[name], random.Random(name)
    store, path = store_of(tmp_path, [NATIVE]), tmp_path / name
    assert not refusals(path, [text.encode()], read, store)
    assert refusals(path, (damaged(text.encode(), draw) for _ in range(ROUNDS)), read, store)


@pytest.fixture
def small_limits(monkeypatch):
    for module in (json_records, inspect_archive):
        monkeypatch.setattr(module, "MAX_RECORD", 100_000)
    monkeypatch.setattr(json_records, "MAX_EXPANSION", 50)
    monkeypatch.setattr(sharding, "MAX_SESSION", 100_000)
    monkeypatch.setattr(result_files, "MAX_REPORT_BYTES", 100)


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("filler", ['{"id": "a", "steps": []}\n', "\n", " "])
@pytest.mark.parametrize("opening", ["", "[\n", '{"id": "a", "steps": []}\n'])
def test_gzip_that_expands_without_end_is_refused(tmp_path, opening, filler):
    filler += "," * (opening == "[\n" and not filler.isspace())
    (tmp_path / "a.json.gz").write_bytes(gzip.compress((opening + filler * 300_000).encode()))
    with pytest.raises(InputError, match="expands to over 50 times its size"):
        imported(tmp_path, tmp_path / "a.json.gz")


@pytest.mark.usefixtures("small_limits")
def test_archives_sessions_and_reports_past_their_limits_are_refused(tmp_path):
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        imported(tmp_path, inspect_log(tmp_path / "a.eval", SAMPLE | {"target": "0" * 200_000}))
    with pytest.raises(InputError, match="one session is over the limit"):
        imported(tmp_path, write_lines(tmp_path / "a.jsonl", SAMPLES["claude_code"] * 400))
    (tmp_path / "s.xml").write_text(TEXTS["s.xml"][0])
    with pytest.raises(InputError, match="over the limit"):
        add_test_results(store_of(tmp_path, [NATIVE]).path, tmp_path / "s.xml")


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.eval"])
def test_endless_nesting_is_refused(tmp_path, name):
    text = '{"id": "a", "steps": ' + "[" * 100_000
    (tmp_path / name).write_text(text)
    if name == "a.eval":
        zipped(tmp_path / name, {"header.json": text})
    with pytest.raises(InputError, match=r"nested too deeply|recursion"):
        imported(tmp_path, tmp_path / name)


def test_an_id_becomes_neither_a_path_nor_a_formula(tmp_path):
    names = ["../escaped", str(tmp_path / "absolute"), "a/../../b", "=1+1", "@SUM(A1)", "-2+3"]
    home = tmp_path / "deep" / "home"
    store = make_store(home, [session(name, error_steps=[0], workflow=name) for name in names])
    label_by_rules(store)
    compile_traces(store)
    export_for_ranking(store, home / "export", RankDesign(cross_validate=2))
    imported(home, inspect_log(home / "a.eval", name="samples/../../../escaped.json"))
    assert {path.name for path in [*tmp_path.iterdir(), *home.parent.iterdir()]} == {"deep", "home"}
    assert not [path for path in home.rglob("*") if path.stem in ("escaped", "b")]
    for path in (store / "evidence" / "process-counts.csv", home / "export" / "splits.csv"):
        cells = [
            cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row
        ]
        assert "'=1+1" in cells
        assert not [cell for cell in cells if cell.startswith(("=", "@", "-", "+"))]
