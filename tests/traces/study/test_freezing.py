import hashlib
import json
import re
import shutil

import pytest

from tests.signing import AUTHOR, REVIEWER, approve, trace_protocol
from tests.traces.stores import make_store, prose, session
from witnesslab.claims.protocol.reviews import add_review
from witnesslab.records.documents import Sealed
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.traces import Declared, SplitPolicy, open_store, open_study
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.study import development_store, record_exposure
from witnesslab.traces.study.jobs import freeze_study, split_store, study_problems

SESSIONS = [
    session(f"private-{n}", prose(n // 2), task=f"secret-{n // 2}", started=f"2025-03-{n + 1:02d}")
    | {"error_steps": [0], "key": "the answer"}
    for n in range(20)
]


class Note(Sealed, frozen=True, kw_only=True, tag="note/v1"):
    text: str


@pytest.fixture
def study(tmp_path):
    split_store(make_store(tmp_path, SESSIONS), tmp_path / "study")
    return tmp_path / "study"


@pytest.fixture
def frozen(study, tmp_path):
    (tmp_path / "guide.md").write_text("How to label.")
    freeze_study(study, label_guide=tmp_path / "guide.md")
    return study


def ids_in(store):
    return set(store.traces.session_table()["id"])


def test_the_manifest_records_inputs_ids_windows_and_duplicates(frozen, tmp_path):
    manifest = json.loads((frozen / "manifest.json").read_text())
    rows = [json.loads(line) for line in (frozen / "sessions.jsonl").read_text().splitlines()]
    digest = hashlib.sha256((tmp_path / "store.jsonl").read_bytes()).hexdigest()
    assert (manifest["format"], manifest["inputs"][0]["sha256"]) == ("trace-bench/v1", digest)
    assert manifest["bound"][0]["sha256"] == hashlib.sha256(b"How to label.").hexdigest()
    assert len(manifest["duplicate_groups"]) == 10
    assert min(window["first"] for window in manifest["windows"].values()).startswith("2025-03-01")
    assert [(row["id"], row["task"]) for row in rows] == [(s["id"], s["task"]) for s in SESSIONS]


def test_the_commitment_holds_digests_and_counts_only(frozen):
    text = (frozen / "commitment.json").read_text()
    values = re.findall(r'"([^"]*)"(?![:\w])', re.sub(r'"\w+":', "", text))
    assert {value for value in values if not re.fullmatch("[0-9a-f]{64}", value)} == {
        "trace-bench-commitment/v1"
    }
    assert not re.search("private|secret|guide.md", text)


def test_a_study_is_private(frozen):
    assert (frozen / ".gitignore").read_text() == "*\n"
    shared = {path.name for path in [frozen, *frozen.rglob("[!.]*")] if path.stat().st_mode & 0o077}
    assert shared <= {"commitment.json"}


def test_a_changed_or_removed_file_is_refused_by_name(cli, frozen, tmp_path):
    open_study(frozen).keep_result("note", Note(text="a negative result"))
    files = [p for top in (frozen, tmp_path / "store") for p in top.rglob("[!.]*") if p.is_file()]
    assert len(files) > 12
    for path in files:
        original = path.read_bytes()
        path.write_bytes(original[:-2] + b" " + original[-1:])
        assert path.name in " ".join(study_problems(frozen))
        assert cli("traces", "freeze", frozen).status == 1
        path.unlink()
        assert study_problems(frozen)
        path.write_bytes(original)
    assert study_problems(frozen) == []


def test_a_store_that_was_rebuilt_with_other_labels_is_refused(frozen, tmp_path):
    shutil.rmtree(tmp_path / "store")
    make_store(tmp_path, [each | {"error_steps": []} for each in SESSIONS])
    with pytest.raises(CheckFailedError, match="store has changed since the freeze"):
        open_study(frozen)


def test_freezing_again_changes_nothing_and_cannot_rebind(cli, frozen, tmp_path):
    before = (frozen / "manifest.json").read_bytes()
    (tmp_path / "guide.md").write_text("Another guide.")
    assert cli("traces", "freeze", frozen).status == 0
    assert cli("traces", "freeze", frozen, "--label-guide", tmp_path / "guide.md").status == 1
    assert cli("traces", "split", tmp_path / "store", "--output", frozen, "--seed", 1).status == 2
    assert (frozen / "manifest.json").read_bytes() == before


def test_a_study_moves_together_with_its_store(frozen, tmp_path):
    (tmp_path / "moved").mkdir()
    for name in ("study", "store"):
        (tmp_path / name).rename(tmp_path / "moved" / name)
    assert study_problems(tmp_path / "moved/study") == []


def test_missing_ids_must_be_declared(cli, tmp_path):
    store = make_store(tmp_path, [each | {"not_applicable": []} for each in SESSIONS])
    split_store(store, tmp_path / "study")
    refused = cli("traces", "freeze", tmp_path / "study")
    assert refused.status == 1
    assert "--not-applicable run workflow entity repository harness version\n" in refused.err
    import_traces(tmp_path / "store.jsonl", store, declared=Declared(harness="h", version="1"))
    absent = ("run", "workflow", "entity", "repository")
    assert cli("traces", "freeze", tmp_path / "study", "--not-applicable", *absent).status == 0


def test_an_id_declared_after_the_split_that_joins_splits_is_refused(tmp_path):
    store = make_store(tmp_path, [each | {"not_applicable": []} for each in SESSIONS])
    split_store(store, tmp_path / "study")
    import_traces(tmp_path / "store.jsonl", store, declared=Declared(run="one"))
    with pytest.raises(CheckFailedError, match="groups lie in more than one split"):
        freeze_study(tmp_path / "study")


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({"harness": "a"}, {"harness": "b"}, "identical traces name more than one harness"),
        ({"repository": "a"}, {"repository": "b"}, "more than one repository"),
        ({"ended": "2020-01-01"}, {}, "end before they start: private-0"),
    ],
)
def test_ambiguous_provenance_is_refused_until_it_is_excluded(tmp_path, first, second, cause):
    store = make_store(tmp_path, [SESSIONS[0] | first, SESSIONS[1] | second, *SESSIONS[2:]])
    split_store(store, tmp_path / "study")
    with pytest.raises(CheckFailedError, match=cause):
        freeze_study(tmp_path / "study")
    split_store(store, tmp_path / "study", exclude={"private-0": "origin unknown"})
    assert freeze_study(tmp_path / "study").commitment.excluded == 1


def test_development_tools_get_development_data_only(frozen, tmp_path):
    development = set(open_study(frozen).ids("development"))
    assert len(development) == 12
    for path in (frozen, tmp_path / "store"):
        view = development_store(path)
        assert ids_in(view) == set(view.keys()) == set(view.labels().steps) == development
        assert ids_in(view.only(each["id"] for each in SESSIONS)) == development


def test_the_test_split_opens_only_when_frozen_and_on_record(study):
    with pytest.raises(InputError, match="is not frozen"):
        open_study(study).open_test(key="a", purpose="p")
    freeze_study(study)
    opened = open_study(study)
    assert ids_in(opened.explore(key="a", purpose="p").store).isdisjoint(opened.ids("test"))
    for _ in range(2):
        assert len(ids_in(opened.open_test(key="a", purpose="p", limit=1).store)) == 20
    with pytest.raises(CheckFailedError, match="looks"):
        opened.open_test(key="b", purpose="p", limit=1)
    assert (len(opened.ledger().within("test")), opened.exposed_test_groups()) == (1, 0)


def test_scoring_elsewhere_exposes_the_test_split(frozen, tmp_path):
    copy = shutil.copytree(frozen, tmp_path / "copy")
    open_study(copy).open_test(key="a", purpose="p")
    assert open_study(frozen).exposed_test_groups() == 2
    again = split_store(tmp_path / "store", tmp_path / "again", SplitPolicy(seed=1))
    assert any("can't be confirmatory" in note for note in again.notes)


def test_every_result_is_kept_in_order(frozen):
    for text in ("negative", "positive", "negative"):
        open_study(frozen).keep_result("note", Note(text=text))
    assert [note.text for note in open_study(frozen).results(Note)] == ["negative", "positive"]


def test_a_confirmatory_study_needs_its_protocol_a_review_and_unseen_groups(study, tmp_path):
    other = approve(trace_protocol(tmp_path / "other"))
    with pytest.raises(CheckFailedError, match="commits to another split"):
        freeze_study(study, protocol=other)
    digest = open_study(study).split.assignment_digest
    protocol = approve(trace_protocol(tmp_path / "own", split=digest))
    reasons = freeze_study(study, protocol=protocol).why_exploratory
    assert reasons == ("The assignment has no independent approval.",)
    folder, subject, signers = open_study(study).review_target()

    def review(name):
        key = protocol.parent / name
        add_review(folder, subject, reviewer=name, decision="approve", signers=signers, key=key)

    with pytest.raises(CheckFailedError, match="is the author"):
        review(AUTHOR)
    review(REVIEWER)
    assert open_study(study).why_exploratory() == []
    record_exposure(open_store(tmp_path / "store"), key="k", purpose="cross-validation")
    assert open_study(study).why_exploratory() == [
        "Test groups already scored outside this study: 2."
    ]
    protocol.write_text(protocol.read_text().replace("alpha = 0.05", "alpha = 0.5"))
    assert "protocol.toml" in study_problems(study)[0]
