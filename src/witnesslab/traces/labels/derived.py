"""The files that the compiler and the rulepack write. They never change a store's digest."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

from witnesslab.records.digests import file_digest
from witnesslab.records.documents import Sealed, write_document
from witnesslab.records.files import make_private_folder, write_jsonl
from witnesslab.records.shards import map_shards
from witnesslab.records.tables import write_csv
from witnesslab.traces.labels.compiler import RecurringWorkflow, compile_traces
from witnesslab.traces.labels.rulepack import Rulepack, load_rulepack
from witnesslab.traces.labels.rules import RuleLabel, abstention, apply_rules
from witnesslab.traces.store import Store, TraceShard

FOLDER = "evidence"
EPISODES = "episodes.jsonl"
RULE_LABELS = "rule-labels.jsonl"


class EpisodeCount(msgspec.Struct, frozen=True):
    episodes: int
    sessions: int


class Candidates(Sealed, frozen=True, kw_only=True, tag="trace-candidates/v1"):
    """Activity that the compiler found. It says nothing of outcomes."""

    store: str
    vocabulary: str  # digest of the built-in rulepack, whose patterns the compiler uses
    sessions: int
    withheld: int  # sessions of the store that a study keeps from development tools
    episodes: dict[str, EpisodeCount]
    workflows: list[RecurringWorkflow]
    files: dict[str, str]


class RuleCount(msgspec.Struct, frozen=True):
    steps: int
    sessions: int
    examined: int  # sessions with the evidence that the rule needs
    abstained: dict[str, int]  # the others, by reason


class RuleReport(Sealed, frozen=True, kw_only=True, tag="trace-rule-labels/v1"):
    """Process counts from a rulepack. They are neither test results nor reviewed labels."""

    store: str
    rulepack: str
    rulepack_digest: str
    sessions: int
    withheld: int
    labelled_steps: int  # a step that several rules label counts once
    rules: dict[str, RuleCount]
    files: dict[str, str]


class _Applied(msgspec.Struct, frozen=True, gc=False):
    session: str
    labels: list[RuleLabel]
    abstentions: list[str | None]


def write_candidates(store: Store, folder: Path) -> Candidates:
    found = compile_traces(store.traces)
    make_private_folder(folder)
    write_jsonl(folder / EPISODES, found.episodes, private=True)
    episodes = Counter(episode.kind for episode in found.episodes)
    sessions = Counter(kind for kind, _ in {(one.kind, one.session) for one in found.episodes})
    candidates = Candidates(
        store=store.digest,
        vocabulary=load_rulepack().digest,
        sessions=(read := store.traces.session_table().height),
        withheld=_all_sessions(store) - read,
        episodes={
            kind: EpisodeCount(count, sessions[kind]) for kind, count in episodes.most_common()
        },
        workflows=found.workflows,
        files={EPISODES: file_digest(folder / EPISODES)},
    )
    return write_document(folder / "candidates.json", candidates, private=True)


def write_rule_labels(store: Store, pack: Rulepack, folder: Path) -> RuleReport:
    shards = map_shards(partial(_apply, pack), store.traces.shards(), large=store.traces.large)
    applied = [one for shard in shards for one in shard]
    labels = [label for one in applied for label in one.labels]
    make_private_folder(folder)
    write_jsonl(folder / RULE_LABELS, labels, private=True)
    names = [rule.name for rule in pack.rules]
    write_csv(
        folder / "process-counts.csv", ["session", *names], _counts(applied, names), private=True
    )
    rules = {}
    for position, name in enumerate(names):
        own = [label.session for label in labels if label.rule == name]
        abstained = Counter(why for one in applied if (why := one.abstentions[position]))
        rules[name] = RuleCount(
            len(own), len(set(own)), len(applied) - abstained.total(), dict(abstained)
        )
    report = RuleReport(
        store=store.digest,
        rulepack=pack.name,
        rulepack_digest=pack.digest,
        sessions=len(applied),
        withheld=_all_sessions(store) - len(applied),
        labelled_steps=len({(label.session, label.step) for label in labels}),
        rules=rules,
        files={name: file_digest(folder / name) for name in (RULE_LABELS, "process-counts.csv")},
    )
    return write_document(folder / "rules.json", report, private=True)


def _all_sessions(store: Store) -> int:
    return sum(one.sessions for one in store.manifest.inputs)


def _apply(pack: Rulepack, shard: TraceShard) -> list[_Applied]:
    return [
        _Applied(
            session.id,
            apply_rules(pack, session),
            [abstention(rule, session) for rule in pack.rules],
        )
        for session in shard.sessions()
    ]


def _counts(applied: list[_Applied], names: list[str]) -> Iterator[list[object]]:
    """A rule that abstained leaves its cell empty, which is not 0."""
    for one in applied:
        fired = [label.rule for label in one.labels]
        cells = (
            None if why else fired.count(name)
            for name, why in zip(names, one.abstentions, strict=True)
        )
        yield [one.session, *cells]
