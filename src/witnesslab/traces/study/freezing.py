"""Freezing a study: the private manifest, and the commitment that can be published."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import polars as pl

from witnesslab.claims.ledger import now, record_look
from witnesslab.claims.protocol.frozen import read_frozen
from witnesslab.records.digests import file_digest
from witnesslab.records.documents import seal, write_document
from witnesslab.records.errors import CheckFailedError
from witnesslab.records.files import write_atomic
from witnesslab.traces.grouping.groups import (
    EXACT,
    NEAR,
    Grouping,
    components,
    group_sessions,
    named,
)
from witnesslab.traces.labels.rulepack import load_rulepack
from witnesslab.traces.sessions import IdKind
from witnesslab.traces.store.freezes import FREEZE
from witnesslab.traces.study.access import Study
from witnesslab.traces.study.assigning import with_failures
from witnesslab.traces.study.exposure import relative_path
from witnesslab.traces.study.formats import (
    BRIDGE,
    COMMITMENT,
    EXCLUDED,
    LEDGER,
    MANIFEST,
    SESSIONS,
    SPLIT,
    BoundFile,
    Commitment,
    StudyManifest,
    Window,
)
from witnesslab.traces.study.provenance import objections
from witnesslab.traces.study.splitting import split_counts, write_rows
from witnesslab.traces.study.withholding import record_freeze

_RECORDED = (
    *("id", "split", "group", "unit", "duplicate_group", "run", "parent", "task", "workflow"),
    *("entities", "corrections", "repository", "harness", "version", "model", "started", "ended"),
    *("not_applicable", "synthetic", "content_digest", "source", "place"),
)


def freeze(
    study: Study,
    protocol: Path | None,
    files: Mapping[str, Sequence[Path]],
    not_applicable: Collection[IdKind],
) -> StudyManifest:
    """`files` are copied into the study and bound, by role."""
    store = study.snapshot()
    protocol_digest = _protocol_digest(study, protocol) if protocol else None
    rulepack_digest = load_rulepack(next(iter(files["rulepack"]), None)).digest
    contents = [(role, path, path.read_bytes()) for role in files for path in files[role]]
    sessions = _checked_sessions(study, not_applicable)
    write_rows(study.path / SESSIONS, sessions.select(_RECORDED))
    bound = tuple(_copied(study.path, *each) for each in contents)
    digests = {name: file_digest(study.path / name) for name in (SPLIT, SESSIONS)}
    excluded = sessions.drop_nulls("reason").group_by("reason").agg("id").sort("reason")
    copies = sessions.drop_nulls("duplicate_group").group_by("duplicate_group").agg("id")
    manifest = StudyManifest(
        frozen_at=now(),
        store_digest=store.digest,
        inputs=store.manifest.inputs,
        assignment_digest=study.split.assignment_digest,
        unit=study.split.unit,
        policy=study.split.policy,
        splits=split_counts(with_failures(sessions, store)),
        windows={name: _window(sessions.filter(split=name)) for name in study.split.splits},
        duplicate_groups=tuple(sorted(map(tuple, copies["id"].to_list()))),
        exclusions={reason: tuple(ids) for reason, ids in excluded.iter_rows()},
        not_applicable=tuple(sorted(set(not_applicable))),
        protocol=relative_path(protocol, study.path) if protocol else None,
        protocol_digest=protocol_digest,
        rulepack_digest=rulepack_digest,
        bound=bound,
        files=study.split.files | digests | {each.path: each.sha256 for each in bound},
    )
    manifest = seal(manifest)
    record_freeze(store, study.path, manifest.digest, study.split.policy.rule)
    write_document(study.path / COMMITMENT, commitment_of(manifest))
    write_document(study.path / MANIFEST, manifest, private=True)
    record_look(study.path / LEDGER, scope=FREEZE, key=manifest.digest, purpose=MANIFEST)
    return manifest


def commitment_of(manifest: StudyManifest) -> Commitment:
    return Commitment(
        manifest_digest=manifest.digest,
        assignment_digest=manifest.assignment_digest,
        store_digest=manifest.store_digest,
        protocol_digest=manifest.protocol_digest,
        rulepack_digest=manifest.rulepack_digest,
        bound={
            role: tuple(each.sha256 for each in manifest.bound if each.role == role)
            for role in dict.fromkeys(each.role for each in manifest.bound)
        },
        splits={
            name: {"sessions": counts.sessions, "groups": counts.groups, "units": counts.units}
            for name, counts in manifest.splits.items()
        },
        excluded=sum(map(len, manifest.exclusions.values())),
    )


def _protocol_digest(study: Study, path: Path) -> str:
    protocol, assignment = read_frozen(path), study.split.assignment_digest
    if protocol.terms.commitments.split != assignment:
        raise CheckFailedError(
            f"{path}: commits to another split. This study's assignment is {assignment}."
        )
    return protocol.digest


def _checked_sessions(study: Study, not_applicable: Collection[IdKind]) -> pl.DataFrame:
    # Grouped afresh, since ids may have been declared after the split.
    grouping = group_sessions(study.grouped().traces, study.rule)
    assigned = study.assignment.select("split", "group", "unit", "reason", id="session")
    sessions = grouping.sessions.with_columns(
        regrouped=grouping.names, duplicate_group=_duplicate_groups(grouping)
    ).join(assigned, on="id", how="left", maintain_order="left")
    used = sessions.filter(pl.col("split") != EXCLUDED)
    found = list(objections(used.with_columns(group="regrouped"), study.split.unit, not_applicable))
    if not found and not sessions["regrouped"].equals(sessions["group"]):
        found.append("Ids declared since the split have joined some groups. Split again.")
    if found:
        raise CheckFailedError("\n".join([f"{study.path}: can't be frozen.", *found]))
    if sessions.height == assigned.height:
        return sessions
    bridges = study.snapshot().traces.session_table().join(assigned.filter(reason=BRIDGE), on="id")
    return pl.concat([sessions, bridges.sort("id")], how="diagonal")


def _duplicate_groups(grouping: Grouping) -> pl.Series:
    ties = grouping.ties.filter(pl.col("kind").is_in([EXACT, NEAR]))
    names = named(grouping.sessions["id"], components(grouping.sessions.height, ties))
    return pl.select(pl.when(names.is_duplicated()).then(names)).to_series()


def _copied(study: Path, role: str, source: Path, content: bytes) -> BoundFile:
    digest = hashlib.sha256(content).hexdigest()
    name = f"frozen/{role}-{digest[:12]}{source.suffix}"
    (study / "frozen").mkdir(mode=0o700, exist_ok=True)
    write_atomic(study / name, content, private=True)
    return BoundFile(role, name, digest)


def _window(sessions: pl.DataFrame) -> Window:
    first, last = pl.col("started").min(), pl.coalesce("ended", "started").max().alias("last")
    start, end = sessions.select(first, last).row(0)
    return Window(start, end, sessions["started"].null_count())
