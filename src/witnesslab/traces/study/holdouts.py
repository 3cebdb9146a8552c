"""Which sessions stay out of the main splits: exclusions, and the declared holdouts."""

from collections.abc import Iterator, Mapping

import polars as pl

from witnesslab.records.errors import InputError, some_of
from witnesslab.traces.study.formats import EXCLUDED, SplitPolicy


def set_aside(
    sessions: pl.DataFrame, policy: SplitPolicy, exclusions: Mapping[str, str]
) -> pl.DataFrame:
    """Add `split` and `reason`. `split` stays null for the sessions that are yet to be assigned."""
    if exclusions and (unknown := sorted(exclusions.keys() - set(sessions["id"]))):
        raise InputError(f"These sessions to exclude are not in the store: {some_of(unknown)}.")
    given = pl.col("id").replace_strict(dict(exclusions), default=None, return_dtype=pl.String)
    empty = pl.when(pl.col("step_count") == 0).then(pl.lit("has no steps"))
    sessions = sessions.with_columns(reason=pl.coalesce(given, empty)).with_columns(
        split=pl.when(pl.col("reason").is_not_null()).then(pl.lit(EXCLUDED))
    )
    free = pl.col("split").is_null()
    for name, inside, touching in _holdouts(sessions, policy):
        # A relative of a held-out session would leak into development, and is no fair test either.
        related = free & touching.any().over("group") & ~inside
        sessions = sessions.with_columns(
            split=pl.when(free & inside)
            .then(pl.lit(name))
            .when(related)
            .then(pl.lit(EXCLUDED))
            .otherwise("split"),
            reason=pl.when(related).then(pl.lit(f"linked to {name}")).otherwise("reason"),
        )
        if name not in sessions["split"]:
            raise InputError(f"No session is left for the holdout {name}. Declare another.")
    return sessions


def require_known(sessions: pl.DataFrame, column: str, name: str) -> None:
    """Refuse to hold out by an id that some sessions lack, since they could be on either side."""
    if missing := sessions.filter(pl.col(column).is_null())["id"].to_list():
        advice = "Exclude them" if name == "time" else f"Import them with --{name}, or exclude them"
        raise InputError(
            f"Holding out by {name} needs every session's {name}, but {len(missing):,} have none:"
            f" {some_of(missing)}. {advice}."
        )


def _holdouts(
    sessions: pl.DataFrame, policy: SplitPolicy
) -> Iterator[tuple[str, pl.Expr, pl.Expr]]:
    """Each holdout's name, the sessions in it, and those that reach into it."""
    usable = sessions.filter(pl.col("split").is_null())
    axes = {"repository": policy.test_repositories, "harness": policy.test_harnesses}
    for axis, values in axes.items():
        if values:
            known = usable[axis].drop_nulls().unique().sort().to_list()
            if absent := [value for value in values if value not in known]:
                listed = some_of(known) or "none"
                raise InputError(f'No session has the {axis} "{absent[0]}". There are: {listed}.')
            require_known(usable.filter(~pl.col("not_applicable").list.contains(axis)), axis, axis)
            inside = pl.col(axis).is_in(list(values)).fill_null(False)
            yield f"test_{axis}", inside, inside
    if policy.test_from:
        require_known(usable, "started", "time")
        ended = pl.coalesce("ended", "started")
        yield "test_time", pl.col("started") >= policy.test_from, ended >= policy.test_from
