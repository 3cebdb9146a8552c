"""What a freeze rejects: groups across splits, missing ids and ambiguous provenance."""

from collections.abc import Collection, Iterator

import polars as pl

from witnesslab.records.errors import some_of
from witnesslab.traces.sessions import ID_KINDS, IdKind
from witnesslab.traces.study.formats import MAIN_SPLITS, AssignmentUnit

_PRESENT = {"entity": pl.col("entities").list.len() > 0, "time": pl.col("started").is_not_null()}


def objections(
    sessions: pl.DataFrame, unit: AssignmentUnit, not_applicable: Collection[IdKind]
) -> Iterator[str]:
    """`sessions` are those in some split, with their `split` and a freshly computed `group`."""
    if crossing := _with_several(sessions, "group", "split"):
        yield f"These groups lie in more than one split: {some_of(crossing)}. Split again."
    main = sessions.filter(pl.col("split").is_in(MAIN_SPLITS))
    if unit != "group" and (crossing := _with_several(main, unit, "split")):
        yield f"A held-out {unit} lies in more than one split: {some_of(crossing)}. Split again."
    yield from _missing_ids(sessions, not_applicable)
    yield from _ambiguities(sessions)


def _with_several(sessions: pl.DataFrame, key: str, column: str) -> list[str]:
    counted = sessions.drop_nulls([key, column]).group_by(key).agg(pl.col(column).n_unique())
    return counted.filter(pl.col(column) > 1)[key].sort().to_list()


def _missing_ids(sessions: pl.DataFrame, not_applicable: Collection[IdKind]) -> Iterator[str]:
    missing = []
    for kind in ID_KINDS:
        present = _PRESENT.get(kind, pl.col(kind).is_not_null())
        lacking = sessions.filter(~present, ~pl.col("not_applicable").list.contains(kind))["id"]
        if len(lacking) and kind not in not_applicable:
            missing.append(kind)
            names = some_of(lacking.to_list(), 3)
            yield f"No {kind} for {len(lacking):,} of {sessions.height:,} sessions: {names}."
    if missing:
        yield (
            "An id is never guessed. Declare it by importing the same files again with --run,"
            " --task, --workflow, --repository, --harness or --harness-version. If these sessions"
            f" have none, freeze with: --not-applicable {' '.join(missing)}"
        )


def _ambiguities(sessions: pl.DataFrame) -> Iterator[str]:
    advice = "Correct the source, or leave them out with `traces split --exclude`."
    for origin in ("harness", "repository"):
        if digests := _with_several(sessions, "content_digest", origin):
            ids = sessions.filter(pl.col("content_digest").is_in(digests))["id"].to_list()
            yield (
                f"Ambiguous provenance: identical traces name more than one {origin}:"
                f" {some_of(ids)}. {advice}"
            )
    if runs := _with_several(sessions, "run", "harness"):
        yield f"Ambiguous provenance: a run names more than one harness: {some_of(runs)}. {advice}"
    if ids := sessions.filter(pl.col("ended") < pl.col("started"))["id"].to_list():
        yield f"Ambiguous provenance: sessions end before they start: {some_of(ids)}. {advice}"
