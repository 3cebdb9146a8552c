import csv

import msgspec
import pytest

from benchmarks import planted_episodes
from tests.traces.stores import chat, store_of
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.traces.labels.jobs import compile_traces, label_by_rules
from witnesslab.traces.labels.rulepack import BUILT_IN, load_rulepack
from witnesslab.traces.labels.rules import apply_rules
from witnesslab.traces.sessions import Session
from witnesslab.traces.store import open_store
from witnesslab.traces.study import open_study
from witnesslab.traces.study.jobs import freeze_study, split_store
from witnesslab.traces.synthetic import desk_sessions

PACK = 'format = "rulepack/v1"\nname = "ours"\n[[rules]]\nname = "sorry"\ncheck = "pattern"\n'
CALL = {"role": "assistant", "calls": [{"name": "book", "arguments": {"seat": "PRIVATE"}}]}
RETRY = [CALL, {"role": "tool", "text": "Error: full"}, CALL, {"role": "tool", "text": "ok"}]


def test_planted_episodes_are_found_with_their_exact_steps():
    scores = planted_episodes.score(200)
    assert len(scores) == 7
    for kind, (planted, precision, recall) in scores.items():
        assert planted >= 50, kind
        assert min(precision, recall) >= 0.95, kind


@pytest.mark.parametrize("seed", range(10))
def test_no_label_depends_on_later_steps(seed):
    script = planted_episodes.Script(seed)
    for scene in script.draw.choices(planted_episodes.SCENES, k=6):
        scene(script)
    steps = tuple(script.builder.steps)
    whole = apply_rules(load_rulepack(), Session(id="s", steps=steps))
    for end in range(len(steps)):
        so_far = apply_rules(load_rulepack(), Session(id="s", steps=steps[:end]))
        assert so_far == [label for label in whole if label.step < end]


def test_missing_evidence_is_an_abstention_and_rule_labels_are_not_error_labels(tmp_path):
    store = store_of(tmp_path, [{"id": "tools", "steps": RETRY}, chat("talk")])
    count = label_by_rules(store.path).rules["tool_error"]
    assert (count.steps, count.examined, count.abstained) == (1, 1, {"no tool results recorded": 1})
    with (store.path / "evidence/process-counts.csv").open() as file:
        assert [row["tool_error"] for row in csv.DictReader(file)] == ["1", ""]
    after = open_store(store.path)
    assert (after.digest, after.labels().steps, after.test_events()) == (store.digest, {}, [])


def test_a_workflow_recurs_in_two_sessions_and_cites_them(tmp_path):
    once = [step | {"calls": [{"name": "other"}]} if "calls" in step else step for step in RETRY]
    records = [{"id": name, "steps": RETRY} for name in "ab"] + [{"id": "c", "steps": once}]
    found = compile_traces(store_of(tmp_path, records).path)
    assert found.episodes["retry"].episodes == 3
    assert msgspec.json.decode(msgspec.json.encode(found.workflows)) == [
        {
            "kind": "retry",
            "tools": ["book"],
            "sessions": 2,
            "examples": [{"session": name, "steps": [0, 1, 2, 3]} for name in "ab"],
        }
    ]


@pytest.mark.parametrize("command", ["compile", "label"])
def test_reports_hold_trace_text_only_on_request(tmp_path, cli, command):
    store = store_of(tmp_path, [{"id": name, "steps": RETRY} for name in "ab"]).path
    plain = cli("traces", command, store)
    assert plain.status == 0
    assert "PRIVATE" not in plain.out + "".join(f.read_text() for f in store.glob("evidence/*"))
    assert "PRIVATE" in cli("traces", command, store, "--show", 1).out


def test_a_users_rulepack_is_pinned_by_its_meaning(tmp_path, cli):
    store = store_of(tmp_path, [chat("a", "Sorry to ask", "I am SORRY")]).path
    pack = tmp_path / "rules.toml"
    pack.write_text(PACK + 'pattern = "sorry"\nrole = "assistant"\n')
    report = label_by_rules(store, pack)
    assert report.labelled_steps == 1
    pinned = ("traces", "label", store, "--rulepack", pack, "--digest", report.rulepack_digest)
    pack.write_text("# A comment.\n" + pack.read_text())
    assert cli(*pinned).status == 0
    pack.write_text(pack.read_text().replace("assistant", "user"))
    assert cli(*pinned).status == 1


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("", '"pattern" is missing'),
        ('pattern = "("', "regular expression is invalid"),
        ('patern = "x"', "patern"),
        ('pattern = "x"\n[vocabulary]\nerors = "x"', "erors"),
    ],
)
def test_a_faulty_rulepack_is_named(tmp_path, ending, cause):
    (tmp_path / "rules.toml").write_text(PACK + ending)
    with pytest.raises(InputError, match=f"rules.toml.*{cause}"):
        load_rulepack(tmp_path / "rules.toml")


def test_a_frozen_study_gives_development_data_only_while_its_store_grows(tmp_path):
    records = [one.record() for one in desk_sessions("ab" * 32, workflows=20, tasks=2, runs=1)]
    store, study = store_of(tmp_path, records).path, tmp_path / "study"
    (tmp_path / "rules.toml").write_text(PACK + 'pattern = "order"')
    split_store(store, study)
    freeze_study(study, rulepack=tmp_path / "rules.toml")
    development = set(open_study(study).ids("development"))
    assert 0 < len(development) < 40
    assert label_by_rules(study).rulepack == "ours"
    lines = (study / "evidence/rule-labels.jsonl").read_bytes().splitlines()
    assert {msgspec.json.decode(line)["session"] for line in lines} == development
    for source in (study, store):
        assert compile_traces(source).withheld == 40 - len(development)
    with pytest.raises(CheckFailedError, match="is pinned"):
        label_by_rules(study, BUILT_IN)

    store_of(tmp_path, [chat("late")])
    assert compile_traces(study).withheld == 40 - len(development)
