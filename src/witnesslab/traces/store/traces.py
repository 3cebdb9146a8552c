"""The part of a store that arms and rankers may read, by column or session by session."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec
import polars as pl

from witnesslab.traces.sessions import Session, Step
from witnesslab.traces.store.manifest import Declared
from witnesslab.traces.store.tables import SCHEMAS, scan_files, to_parquet, to_records

_DECLARABLE = ("run", "task", "workflow", "repository", "harness", "version")
_STEPS_WORTH_PROCESSES = 300_000


class TraceShard(msgspec.Struct, frozen=True):
    """Some whole sessions as Parquet bytes, which can travel to a worker by value."""

    session_bytes: bytes
    step_bytes: bytes

    def session_table(self) -> pl.DataFrame:
        return pl.read_parquet(self.session_bytes)

    def step_table(self) -> pl.DataFrame:
        return pl.read_parquet(self.step_bytes)

    def sessions(self) -> list[Session]:
        return _assembled(self.session_table(), self.step_table())


@dataclass(frozen=True)
class Traces:
    """Sessions in import order, each one's steps together and in order."""

    session_files: tuple[Path, ...]
    step_files: tuple[Path, ...]
    declared: tuple[Declared, ...]  # by input
    selected: frozenset[str] | None = None

    def only(self, ids: Iterable[str]) -> "Traces":
        """The same traces, narrowed to these sessions. A view can never be widened."""
        wanted = frozenset(ids)
        return replace(self, selected=wanted if self.selected is None else wanted & self.selected)

    def session_table(self) -> pl.DataFrame:
        """A row per session: `Session`'s fields but `steps`, and four more.

        They are `step_count`, `content_digest` (equal for exact duplicates), `source` (an index
        into the manifest's inputs) and `place` (where in that file).
        """
        return self._sessions(self.session_files)

    def step_table(self) -> pl.LazyFrame:
        """A row per step: `session`, `index` and `Step`'s fields."""
        return self.scan("traces/steps", self.step_files)

    def sessions(self) -> Iterator[Session]:
        """Stream the sessions, holding one part of the store in memory at a time."""
        for sessions, part in self._parts():
            yield from _assembled(sessions, part.step_table().collect())

    def shards(self) -> Iterator[TraceShard]:
        """The sessions in pieces of some megabytes, for `map_shards`."""
        for sessions, part in self._parts():
            if part.selected is None:
                steps = part.step_files[0].read_bytes()
            else:
                steps = to_parquet(part.step_table().collect())
            yield TraceShard(to_parquet(sessions), steps)

    @property
    def large(self) -> bool:
        """Whether work on every step is worth starting processes for."""
        counts = self.scan("traces/sessions", self.session_files, "id").select("step_count")
        return bool(counts.sum().collect().item() >= _STEPS_WORTH_PROCESSES)

    def scan(self, table: str, files: Iterable[Path], by: str = "session") -> pl.LazyFrame:
        """The rows of these files that belong to the selected sessions."""
        paths = list(files)
        rows = scan_files(paths) if paths else pl.LazyFrame(schema=SCHEMAS[table])
        return rows if self.selected is None else rows.filter(pl.col(by).is_in(self._selection))

    @cached_property
    def _selection(self) -> pl.Series:
        return pl.Series(list(self.selected or ()), dtype=pl.String).implode()

    @cached_property
    def _declarations(self) -> pl.DataFrame:
        names = (*_DECLARABLE, "not_applicable", "synthetic")
        return pl.DataFrame(
            {name: [getattr(one, name) for one in self.declared] for name in names},
            schema={name: SCHEMAS["traces/sessions"][name] for name in names},
        )

    def _parts(self) -> Iterator[tuple[pl.DataFrame, "Traces"]]:
        for session_file, step_file in zip(self.session_files, self.step_files, strict=True):
            part = replace(self, session_files=(session_file,), step_files=(step_file,))
            if self.selected is not None:  # a filter costs as much as its list is long
                part = part.only(scan_files([session_file]).select("id").collect()["id"].to_list())
            if (sessions := part.session_table()).height:
                yield sessions, part

    def _sessions(self, files: Iterable[Path]) -> pl.DataFrame:
        sessions = self.scan("traces/sessions", files, "id").collect()
        declared = self._declarations[sessions["source"]]
        return sessions.with_columns(
            *(pl.col(name).fill_null(declared[name]) for name in _DECLARABLE),
            pl.col("not_applicable").list.set_union(declared["not_applicable"]).list.sort(),
            pl.col("synthetic") | declared["synthetic"],
        )


def token_total(sessions: pl.DataFrame) -> tuple[int | None, int]:
    """Input plus output tokens of the sessions that record both, and how many don't."""
    tokens = sessions["input_tokens"] + sessions["output_tokens"]
    return int(tokens.sum()) if tokens.count() else None, tokens.null_count()


def _assembled(sessions: pl.DataFrame, steps: pl.DataFrame) -> list[Session]:
    every_step = to_records(steps.drop("session", "index"), Step)
    whole, start = [], 0
    for session, count in zip(to_records(sessions, Session), sessions["step_count"], strict=True):
        own = tuple(every_step[start : start + count])
        whole.append(msgspec.structs.replace(session, steps=own))
        start += count
    return whole
