"""Making a study from a store."""

from collections.abc import Iterator, Mapping, Set
from pathlib import Path

import msgspec
import polars as pl
from msgspec.structs import replace

from witnesslab.claims.ledger import read_ledger, start_ledger
from witnesslab.records.digests import digest_of, file_digest
from witnesslab.records.documents import write_document
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.files import atomic_writer, make_private_folder, require_empty_folder
from witnesslab.stats.power import smallest_detectable_effect
from witnesslab.traces.grouping.giants import grouping_notes, require_choice
from witnesslab.traces.grouping.groups import USER_KINDS, Grouping, group_sessions
from witnesslab.traces.store import Store
from witnesslab.traces.store.freezes import store_ledger
from witnesslab.traces.study.access import is_study
from witnesslab.traces.study.assigning import Assigned, assign, with_failures
from witnesslab.traces.study.exposure import relative_path
from witnesslab.traces.study.extending import EarlierStudy, extend
from witnesslab.traces.study.formats import (
    ASSIGNMENT,
    CALIBRATION,
    DEVELOPMENT,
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
from witnesslab.traces.study.history import StoreHistory, history_of, record_split
from witnesslab.traces.study.holdouts import set_aside
from witnesslab.traces.study.integrity import traces_digest
from witnesslab.traces.study.withholding import Hold, held_back


def make_study(
    store: Store,
    path: Path,
    policy: SplitPolicy,
    exclusions: Mapping[str, str],
    earlier: EarlierStudy | None = None,
) -> Split:
    _require_unused(path)
    history, extension = history_of(store), None
    if earlier:
        grouping, assigned, extension = extend(store, earlier, policy, exclusions, history.seen)
    else:
        grouping = group_sessions(store.traces, policy.rule)
        require_choice(grouping)
        assigned = fresh_assignment(store, grouping, policy, exclusions, history.seen)
    sessions, unit, notes = assigned
    extended = earlier.path.resolve() if earlier else None
    for hold in history.holds:
        if hold.study != extended:
            sessions = _keeping_closed(hold, store, sessions, notes)
    choices = {kind: it for kind, it in policy.rule.choices().items() if it is not None}
    policy = replace(policy, rule=grouping.rule.settled())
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
        assignment_digest=_assignment_digest(policy, sessions),
        policy=policy,
        unit=unit,
        splits=split_counts(sessions),
        exclusions=dict(reasons.iter_rows()),
        notes=(
            *notes,
            *_warnings(sessions, grouping, history.scored),
            *grouping_notes(grouping),
        ),
        synthetic=sessions.filter(pl.col("split") != EXCLUDED)["synthetic"].any(),
        traces_digest=traces_digest(store.manifest),
        store_ledger=entries[-1].digest if entries else None,
        files=files,
        link_choices=choices,
        former_development=_former_development(sessions, history, earlier),
        extension=extension
        and replace(extension, study=relative_path(Path(extension.study), path)),
    )
    record_split(store, path, sessions.filter(split=DEVELOPMENT)["id"])
    return write_document(path / SPLIT, split, private=True)


def fresh_assignment(
    store: Store,
    grouping: Grouping,
    policy: SplitPolicy,
    exclusions: Mapping[str, str],
    seen: Set[str],
) -> Assigned:
    sessions = with_failures(grouping.sessions.with_columns(group=grouping.names), store)
    return assign(set_aside(sessions, policy, exclusions), grouping, policy, seen)


def _assignment_digest(policy: SplitPolicy, sessions: pl.DataFrame) -> str:
    """Without the links that came after version 0.1.0, it is the digest that that version gave."""
    terms = msgspec.to_builtins(policy)
    for later in ("link_users", "exact_requests"):
        if not terms["rule"][later]:
            del terms["rule"][later]
    rows = sessions.select("id", "content_digest", "split", "unit").sort("id").rows()
    return digest_of([terms, rows])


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


def _keeping_closed(
    hold: Hold, store: Store, sessions: pl.DataFrame, notes: list[str]
) -> pl.DataFrame:
    """Exclude what a frozen study holds back from development, and its test from calibration."""
    test = hold._replace(sessions=hold.test_sessions)
    opened = pl.any_horizontal(
        (pl.col("split") == split) & pl.col("id").is_in(list(held_back(store, [closed])))
        for split, closed in ((DEVELOPMENT, hold), (CALIBRATION, test))
    )
    if not (count := sessions.filter(opened).height):
        return sessions
    name = f'the frozen study "{hold.study.name}"'
    sessions = sessions.with_columns(
        split=pl.when(opened).then(pl.lit(EXCLUDED)).otherwise("split"),
        reason=pl.when(opened).then(pl.lit(f"held back by {name}")).otherwise("reason"),
    )
    advice = "To keep every session in use, --extend that study."
    if empty := [split for split in (DEVELOPMENT, CALIBRATION) if split not in sessions["split"]]:
        raise InputError(f"No split is feasible: {name} holds back all of {empty[0]}. {advice}")
    notes.append(f"{count:,} sessions were excluded, since {name} holds them back. {advice}")
    return sessions


def _former_development(
    sessions: pl.DataFrame, history: StoreHistory, earlier: EarlierStudy | None
) -> int:
    """An extension answers for its newcomers, and not for the drafts that its study replaced."""
    kept = set(earlier.assignment["id"]) if earlier else set()
    inherited = earlier.split.former_development if earlier and not earlier.fresh_test else 0
    return max(inherited, _test_groups_with(sessions, history.developed | (history.drafted - kept)))


def _test_groups_with(sessions: pl.DataFrame, ids: Set[str]) -> int:
    tested = sessions.filter(pl.col("split").str.starts_with(TEST))["group"]
    among = sessions.filter(pl.col("id").is_in(list(ids)))["group"]
    return tested.filter(tested.is_in(among.implode())).n_unique()


def _warnings(sessions: pl.DataFrame, grouping: Grouping, scored: Set[str]) -> Iterator[str]:
    held_out = sessions.filter(pl.col("split").str.starts_with(TEST))
    if seen := _test_groups_with(held_out, scored):
        yield (
            f"{seen:,} of {held_out['group'].n_unique():,} test groups were already scored against"
            " labels, so results on this study can't be confirmatory. New sessions can make a"
            " clean test, with --extend and --fresh-test."
        )
    if sessions["failure"].any():
        for name in MAIN_SPLITS:
            if not sessions.filter(split=name)["failure"].any():
                yield f"No session in {name} has a labelled error or a failed test."
    entities = grouping.unlinked_entities().filter(~pl.col("kind").is_in(USER_KINDS))
    used = sessions.filter(pl.col("split") != EXCLUDED).select("id", "split")
    entities = entities.with_columns(grouping.sessions["id"][entities["member"]]).join(
        used, on="id"
    )
    crossing = entities.filter(pl.col("split").n_unique().over("kind", "value") > 1)
    if kinds := crossing["kind"].unique().sort().to_list():
        yield (
            f"Entities of these kinds recur across splits: {some_of(kinds)}. If knowing one gives"
            " an answer away, declare its kind with --entities."
        )
