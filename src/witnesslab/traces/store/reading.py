"""An opened store, with the keys, labels and test events that only scoring may read."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from witnesslab.records.digests import require_unchanged
from witnesslab.records.documents import read_document
from witnesslab.records.errors import InputError
from witnesslab.traces.labels.kinds import ErrorLabel, LabelOrigin, Target, TrustedEvent
from witnesslab.traces.store.manifest import MANIFEST, StoreManifest
from witnesslab.traces.store.tables import to_records
from witnesslab.traces.store.traces import Traces

UNLABELLED = "no label"
CONFLICTING = "conflicting labels on the same trace"


class StoredLabels(msgspec.Struct, frozen=True):
    """Every session is in `steps` (empty if it has no error) or in `excluded`, with a reason."""

    target: Target | None
    steps: dict[str, tuple[int, ...]]
    origins: dict[str, LabelOrigin]
    excluded: dict[str, str]


@dataclass(frozen=True)
class Store:
    """Hand `traces` to an arm or ranker, never the store."""

    path: Path
    manifest: StoreManifest
    traces: Traces

    @property
    def digest(self) -> str:
        """Binds the inputs, declared ids, traces, keys, error labels and test events."""
        return self.manifest.digest

    def only(self, ids: Iterable[str]) -> "Store":
        """The store narrowed to these sessions, their keys, labels and events included."""
        return replace(self, traces=self.traces.only(ids))

    def scan(self, table: str) -> pl.LazyFrame:
        return self.traces.scan(table, files_of(self.path, self.manifest, table))

    def keys(self) -> dict[str, Any]:
        """The answer key of each session that has one, as its format gave it."""
        rows = self.scan("keys/keys").select("session", "key").drop_nulls().collect()
        return {session: msgspec.json.decode(key) for session, key in rows.iter_rows()}

    def test_events(self) -> list[TrustedEvent]:
        """Every report of every event. `evidence.trusted.outcomes` counts each event once."""
        return to_records(self.scan("tests/events").collect(), TrustedEvent)

    def error_labels(self) -> list[ErrorLabel]:
        """Every label as it was given, those set aside included."""
        tables = [self.scan("labels/imported"), self.scan("labels/reviewed")]
        return to_records(pl.concat(tables).collect(), ErrorLabel)

    def label_targets(self) -> list[Target]:
        return sorted({label.target for label in self.error_labels()})

    def labels(self, target: Target | None = None) -> StoredLabels:
        """The labels to score against. A reviewed label is used in place of an imported one."""
        given = self.error_labels()
        target = target or self._only_target(given)
        by_session: dict[str, list[ErrorLabel]] = defaultdict(list)
        for label in given:
            if label.target == target:
                by_session[label.session].append(label)
        contents = dict(self.traces.session_table().select("id", "content_digest").iter_rows())
        return _resolved(target, by_session, contents)

    def _only_target(self, labels: list[ErrorLabel]) -> Target | None:
        targets = sorted({label.target for label in labels})
        if len(targets) > 1:
            cause = f"its labels have the targets {' and '.join(targets)}. Pick one with --target."
            raise InputError.at(self.path, None, cause)
        return targets[0] if targets else None


def is_store(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def open_store(path: Path | str) -> Store:
    """Open a store, refusing one in which any byte has changed."""
    path = Path(path)
    if not is_store(path):
        cause = "is not a trace store. Make one with: witnesslab traces import FILE --output STORE"
        raise InputError.at(path, None, cause)
    manifest = read_document(path / MANIFEST, StoreManifest)
    require_unchanged(path, manifest.files)
    return store_of(path, manifest)


def store_of(path: Path, manifest: StoreManifest) -> Store:
    traces = Traces(
        files_of(path, manifest, "traces/sessions"),
        files_of(path, manifest, "traces/steps"),
        tuple(source.declared for source in manifest.inputs),
    )
    return Store(path, manifest, traces)


def files_of(path: Path, manifest: StoreManifest, table: str) -> tuple[Path, ...]:
    return tuple(path.absolute() / name for name in manifest.files if name.startswith(table))


def _resolved(
    target: Target | None, by_session: dict[str, list[ErrorLabel]], contents: dict[str, str]
) -> StoredLabels:
    usable: dict[str, ErrorLabel] = {}
    opinions: dict[tuple[str, LabelOrigin], set[tuple[int, ...]]] = defaultdict(set)
    for session, labels in by_session.items():
        reviewed = [label for label in labels if label.origin == "reviewed"]
        for label in reviewed or labels:
            if label.problem is None:
                usable[session] = label
                opinions[contents[session], label.origin].add(label.steps)
    resolved = StoredLabels(target, {}, {}, {})
    for session, content in contents.items():
        chosen = usable.get(session)
        if chosen is None:
            given = by_session.get(session)
            resolved.excluded[session] = (given and given[-1].problem) or UNLABELLED
        elif len(opinions[content, chosen.origin]) > 1:
            resolved.excluded[session] = CONFLICTING
        else:
            resolved.steps[session] = chosen.steps
            resolved.origins[session] = chosen.origin
    return resolved
