"""Making a study from a store."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from witnesslab.claims.ledger import read_ledger, start_ledger
from witnesslab.records.digests import digest_of, file_digest
from witnesslab.records.documents import write_document
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.files import atomic_writer, make_private_folder, require_empty_folder
from witnesslab.stats.power import smallest_detectable_effect
from witnesslab.traces.grouping.giants import grouping_notes
from witnesslab.traces.grouping.groups import Grouping, entity_values, group_sessions
from witnesslab.traces.labels.trusted import outcomes
from witnesslab.traces.store import Store
from witnesslab.traces.store.freezes import store_ledger
from witnesslab.traces.study.access import is_study
from witnesslab.traces.study.assigning import assign
from witnesslab.traces.study.exposure import exposed_sessions, relative_path
from witnesslab.traces.study.formats import (
    ASSIGNMENT,
    EXCLUDED,
    HOLDOUTS,
    LEDGER,
    LINKS,
    MAIN_SPLITS,
    MANIFEST,
    SPLIT,
    TEST,
    Split,
    SplitCounts,
    SplitPolicy,
)
from witnesslab.traces.study.holdouts import set_aside
from witnesslab.traces.study.integrity import traces_digest
from witnesslab.traces.study.withholding import Hold, holds_on


def make_study(
    store: Store, path: Path, policy: SplitPolicy, exclusions: Mapping[str, str]
) -> Split:
    _require_unused(path)
    holds = holds_on(store)
    grouping = group_sessions(store.traces, policy.rule)
    sessions = grouping.sessions.with_columns(group=grouping.names)
    sessions = set_aside(with_failures(sessions, store), policy, exclusions)
    exposed = exposed_sessions(store)
    sessions, unit, notes = assign(sessions, grouping, policy, exposed)
    make_private_folder(path)
    columns = ("split", "group", "unit", "workflow", "reason")
    write_rows(path / ASSIGNMENT, sessions.select(pl.col("id").alias("session"), *columns))
    write_rows(path / LINKS, _links(grouping))
    start_ledger(path / LEDGER, private=True)
    files = {name: file_digest(path / name) for name in (ASSIGNMENT, LINKS)}
    reasons = sessions["reason"].drop_nulls().value_counts().sort("reason")
    entries = store_ledger(store).entries
    split = Split(
        store=relative_path(store.path, path),
        assignment_digest=digest_of(
            [policy, sessions.select("id", "content_digest", "split", "unit").sort("id").rows()]
        ),
        policy=policy,
        unit=unit,
        splits=split_counts(sessions),
        exclusions=dict(reasons.iter_rows()),
        notes=(
            *notes,
            *_reopened(sessions, holds),
            *_warnings(sessions, policy, exposed),
            *grouping_notes(grouping),
        ),
        synthetic=sessions.filter(pl.col("split") != EXCLUDED)["synthetic"].any(),
        traces_digest=traces_digest(store),
        store_ledger=entries[-1].digest if entries else None,
        files=files,
    )
    return write_document(path / SPLIT, split, private=True)


def with_failures(sessions: pl.DataFrame, store: Store) -> pl.DataFrame:
    """Add `failure`: a labelled error or, lacking a label, a failed trusted test; else null."""
    labelled: dict[str, bool] = {}
    for target in store.label_targets():
        for session, steps in store.labels(target).steps.items():
            labelled[session] = labelled.get(session, False) or bool(steps)
    failed = {session: not passed for session, passed in outcomes(store).passed.items()} | labelled
    flags = pl.Series([failed.get(session) for session in sessions["id"]], dtype=pl.Boolean)
    return sessions.with_columns(failure=flags)


def split_counts(sessions: pl.DataFrame) -> dict[str, SplitCounts]:
    counts = {}
    for name in (*MAIN_SPLITS, *HOLDOUTS):
        if (own := sessions.filter(split=name)).height:
            sizes = own["unit"].value_counts()["count"].sort().to_numpy()
            counts[name] = SplitCounts(
                sessions=own.height,
                groups=own["group"].n_unique(),
                units=len(sizes),
                workflows=own["workflow"].drop_nulls().n_unique(),
                labelled=own["failure"].count(),
                failures=int(own["failure"].sum()),
                smallest_detectable_effect=(
                    smallest_detectable_effect(sizes) if name.startswith(TEST) else None
                ),
            )
    return counts


def write_rows(path: Path, rows: pl.DataFrame) -> None:
    with atomic_writer(path, private=True) as file:
        rows.write_ndjson(file)


def _require_unused(path: Path) -> None:
    """A split can be made again until it has been frozen or scored."""
    if not is_study(path):
        require_empty_folder(path)
    elif (path / MANIFEST).exists() or read_ledger(path / LEDGER, missing_ok=True).entries:
        cause = "is a study that has been frozen or used. Choose a new folder for --output."
        raise InputError.at(path, None, cause)


def _links(grouping: Grouping) -> pl.DataFrame:
    ties = grouping.ties.with_columns(sessions=grouping.sessions["id"][grouping.ties["member"]])
    return ties.group_by("tie", "kind", "value").agg("sessions").sort("tie").drop("tie")


def _reopened(sessions: pl.DataFrame, holds: list[Hold]) -> Iterator[str]:
    """Say beforehand that using this study would spoil a frozen one."""
    opened = sessions.filter(pl.col("split").is_in(MAIN_SPLITS), pl.col("split") != TEST)["id"]
    for hold in holds:
        if count := len(hold.test_sessions & set(opened)):
            yield (
                f'{count:,} test sessions of the frozen study "{hold.study.name}" are in'
                " development or calibration here. Scoring this study will make that one's"
                " results exploratory. To avoid it, use the same options and seed, or --exclude"
                " them."
            )


def _warnings(sessions: pl.DataFrame, policy: SplitPolicy, exposed: set[str]) -> Iterator[str]:
    held_out = sessions.filter(pl.col("split").str.starts_with(TEST))
    if seen := held_out.filter(pl.col("id").is_in(list(exposed)))["group"].n_unique():
        yield (
            f"{seen:,} of {held_out['group'].n_unique():,} test groups were already scored against"
            " labels, so results on this study can't be confirmatory."
        )
    if sessions["failure"].any():
        for name in MAIN_SPLITS:
            if not sessions.filter(split=name)["failure"].any():
                yield f"No session in {name} has a labelled error or a failed test."
    used = sessions.filter(pl.col("split") != EXCLUDED)
    entities = entity_values(used).filter(~pl.col("kind").is_in(list(policy.rule.entities)))
    entities = entities.with_columns(split=used["split"][entities["member"]])
    crossing = entities.filter(pl.col("split").n_unique().over("kind", "value") > 1)
    if kinds := crossing["kind"].unique().sort().to_list():
        yield (
            f"Entities of these kinds recur across splits: {some_of(kinds)}. If knowing one gives"
            " an answer away, declare its kind with --entities."
        )
