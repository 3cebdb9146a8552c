"""Listing and reading sessions. Like every development tool, it sees no held-back session."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from witnesslab.records.errors import InputError, some_of
from witnesslab.records.options import takes_fields_of
from witnesslab.traces.grouping.rule import GroupRule
from witnesslab.traces.labels.trusted import outcomes
from witnesslab.traces.show.options import SessionFilter
from witnesslab.traces.show.results import ListedSession, SessionList, ShownSession, ShownSessions
from witnesslab.traces.store import Store, open_store
from witnesslab.traces.study import is_study, open_study
from witnesslab.traces.study.withholding import without_held_back

_IDS = ("task", "run", "workflow", "repository", "harness", "model")
_LISTED = ("id", "task", "workflow", "model", "started", "input_tokens", "output_tokens")
_OPENING = 200  # characters


@takes_fields_of(SessionFilter)
def list_sessions(source: Path | str, wanted: SessionFilter) -> SessionList:
    """List the sessions of a store, or of a study's development split, in import order.

    `SessionFilter` explains the keywords.
    """
    whole, store, _ = _opened(Path(source))
    sessions, passed, errors = store.traces.session_table(), outcomes(store).passed, _errors(store)
    found = sessions.filter(True, *_conditions(store, wanted))
    if wanted.outcome:
        outcome = {"passed": True, "failed": False}.get(wanted.outcome)
        found = found.filter(
            pl.Series([passed.get(n) is outcome for n in found["id"]], dtype=pl.Boolean)
        )
    if wanted.labelled:
        states = {name: "error" if steps else "clean" for name, steps in errors.items()}
        state = pl.col("id").replace_strict(states, default="none", return_dtype=pl.String)
        found = found.filter(state == wanted.labelled)
    shown = found.head(wanted.limit or found.height)
    asked = pl.when(role="user").then(pl.col("text").str.head(_OPENING))
    steps = store.traces.only(shown["id"]).step_table().group_by(id="session")
    counted = steps.agg(pl.col("calls").list.len().sum(), asked=asked.drop_nulls().first())
    rows = shown.join(counted.collect(), "id", "left", maintain_order="left")
    listed = [
        ListedSession(
            **{name: row[name] for name in _LISTED},
            steps=row["step_count"],
            calls=row["calls"] or 0,
            passed=passed.get(row["id"]),
            error_steps=errors.get(row["id"]),
            opening=row["input"][:_OPENING] or row["asked"] or "",
        )
        for row in rows.iter_rows(named=True)
    ]
    withheld = whole.traces.session_table().height - sessions.height
    return SessionList(sessions.height, withheld, found.height, listed)


def show_sessions(source: Path | str, sessions: Iterable[str] | str) -> ShownSessions:
    """Read sessions with their labels and test events. Of two, say what links them and differs.

    Each is named by its id, its `source_id`, or a start of its id that no other session has.
    """
    whole, store, rule = _opened(Path(source))
    names = [sessions] if isinstance(sessions, str) else sessions
    every, readable = whole.traces.session_table(), store.traces.session_table()
    ids = list(dict.fromkeys(_named(name, every, readable, Path(source)) for name in names))
    chosen = store.only(ids)
    labels, events, passed = chosen.error_labels(), chosen.test_events(), outcomes(chosen).passed
    origins = chosen.traces.session_table().select("source", "place").iter_rows()
    found = {
        one.id: ShownSession(
            one,
            store.manifest.inputs[file].path,
            place,
            [label for label in labels if label.session == one.id],
            [event for event in events if event.session == one.id],
            passed.get(one.id),
        )
        for one, (file, place) in zip(chosen.traces.sessions(), origins, strict=True)
    }
    shown = [found[name] for name in ids]
    if len(shown) != 2:
        return ShownSessions(shown, None)
    from witnesslab.traces.grouping.groups import entity_values, group_sessions  # loads scipy
    from witnesslab.traces.show.pairs import pair_of

    kinds = set(entity_values(readable)["kind"])
    rule = rule.changed(entities=tuple(kind for kind in rule.entities if kind in kinds))
    grouping = group_sessions(store.traces, rule)
    return ShownSessions(shown, pair_of(shown[0].session, shown[1].session, grouping))


def _opened(source: Path) -> tuple[Store, Store, GroupRule]:
    """All the sessions, those that may be read, and what links them."""
    if is_study(source):
        study = open_study(source)
        return study.snapshot(), study.development(), study.rule
    store = open_store(source)
    return store, without_held_back(store), GroupRule()


def _named(name: str, every: pl.DataFrame, readable: pl.DataFrame, source: Path) -> str:
    ids = pl.col("id")
    for fits in (ids == name, pl.col("source_id") == name, ids.str.starts_with(name)):
        if len(found := readable.filter(fits)["id"].to_list()) == 1:
            return str(found[0])
        if found:
            raise InputError.at(source, None, f'"{name}" fits {some_of(found)}. Give a full id.')
        if every.filter(fits).height:
            cause = f'a study holds "{name}" back from development, so it is not shown.'
            raise InputError.at(source, None, cause)
    raise InputError.at(source, None, f'has no session "{name}". Name none to list them.')


def _errors(store: Store) -> dict[str, tuple[int, ...]]:
    """The labelled steps of each labelled session, over all targets."""
    errors: dict[str, tuple[int, ...]] = {}
    for target in store.label_targets():
        for name, steps in store.labels(target).steps.items():
            errors[name] = tuple(sorted({*errors.get(name, ()), *steps}))
    return errors


def _conditions(store: Store, wanted: SessionFilter) -> Iterator[pl.Expr]:
    def with_step(condition: pl.Expr) -> pl.Expr:
        steps = store.traces.step_table().filter(condition).select("session").unique()
        return pl.col("id").is_in(steps.collect()["session"].implode())

    fields = pl.element().struct
    yield from (pl.col(name) == value for name in _IDS if (value := getattr(wanted, name)))
    if entity := wanted.entity:
        written = pl.concat_str(fields["kind"], fields["value"], separator="=")
        yield (
            pl.col("entities")
            .list.eval((written == entity) | (fields["value"] == entity))
            .list.any()
        )
    if wanted.tool:
        yield with_step(pl.col("calls").list.eval(fields["name"] == wanted.tool).list.any())
    if wanted.contains:
        pattern = f"(?i){pl.escape_regex(wanted.contains)}"
        called = pl.concat_str(fields["name"], fields["arguments"], separator=" ")
        said = pl.any_horizontal(
            pl.col("text", "reasoning", "observation").str.contains(pattern),
            pl.col("calls").list.eval(called.str.contains(pattern)).list.any(),
        )
        yield with_step(said) | pl.col("input").str.contains(pattern)
