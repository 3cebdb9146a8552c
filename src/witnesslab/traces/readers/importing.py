"""The import: plans the files, merges repeated sessions, and commits all or nothing."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from witnesslab.records.digests import digest_of, file_digest
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.shards import map_shards
from witnesslab.traces.readers.checks import Warnings
from witnesslab.traces.readers.discovery import (
    SUFFIXES,
    TABLES,
    UnrecognisedError,
    check_packing,
    files_in,
    recognise,
    suffix_of,
)
from witnesslab.traces.readers.empty_files import cause_of_emptiness, without_empty_files
from witnesslab.traces.readers.mapped import describes_format
from witnesslab.traces.readers.parsing import MAPPED, ParseOptions, parse_shard
from witnesslab.traces.readers.sharding import PlannedFile, shards_of
from witnesslab.traces.store.manifest import Declared, Input, Rejected, refusal
from witnesslab.traces.store.merging import Merger
from witnesslab.traces.store.writing import StoreChange, changing

_BYTES_WORTH_PROCESSES = 32 * 2**20
_PACKED = (".gz", ".zst", ".eval", ".parquet")
_PACKING_RATIO = 6


class SkippedFile(msgspec.Struct, frozen=True):
    file: str
    reason: str


class ImportTally(msgspec.Struct):
    """What one import added, merged and skipped."""

    sources: list[int] = []
    sessions: Counter[int] = msgspec.field(default_factory=Counter)  # by input
    steps: int = 0
    notes: Counter[str] = msgspec.field(default_factory=Counter)
    warnings: Warnings = msgspec.field(default_factory=Warnings)
    empty: set[int] = set()  # inputs that gave only sessions with no steps
    skipped: list[SkippedFile] = []
    rejected: list[tuple[int, Rejected]] = []


def import_files(
    paths: Sequence[Path], store: Path, options: ParseOptions, declared: Declared, *, skip_bad: bool
) -> ImportTally:
    tally = ImportTally()
    found = list(files_in(paths))
    with changing(store) as change:
        if files := _plan(found, change, options, declared, tally, skip_bad):
            _read(files, change, options, tally)
        named = {path for path, is_named in found if is_named}
        for file in (file for file in files if file.source in tally.empty):
            cause = cause_of_emptiness(file.format)
            if file.path in named:
                tally.rejected.append((file.source, Rejected(str(file.path), None, cause)))
            else:
                tally.skipped.append(SkippedFile(str(file.path), cause))
        tally.rejected.sort(key=lambda found: found[0])
        if tally.rejected and not skip_bad:
            raise refusal([one for _, one in tally.rejected])
        if not change.files:
            reasons = [f"{one.file}: {one.reason}" for one in tally.skipped]
            reasons += [str(one) for _, one in tally.rejected]
            where = some_of([str(path) for path in paths])
            raise InputError("\n".join([f"No sessions were found in {where}.", *reasons[:10]]))
        _record_counts(change, tally)
    return tally


def _plan(
    found: list[tuple[Path, bool]],
    change: StoreChange,
    options: ParseOptions,
    declared: Declared,
    tally: ImportTally,
    skip_bad: bool,
) -> list[PlannedFile]:
    shaping = digest_of(replace(options, format=None))[:16]
    seen = {(one.sha256, one.options): index for index, one in enumerate(change.inputs)}
    is_mapped, nested = describes_format(options.mapping), options.mapping.get("records")
    suffixes = SUFFIXES | TABLES if is_mapped else SUFFIXES
    files = []
    for path, named in found:
        if not named and suffix_of(path) not in suffixes:
            tally.skipped.append(SkippedFile(str(path), "not a trace file, by its name"))
            continue
        sha256 = file_digest(path)
        index = seen.get((sha256, shaping))
        if index is not None and options.format in (None, change.inputs[index].format):
            tally.skipped.append(SkippedFile(str(path), _redeclare(change, index, declared, path)))
            continue
        try:
            check_packing(path)
            name, whole_file = (
                (MAPPED, False) if is_mapped else recognise(path, options.format, nested)
            )
        except InputError as error:
            if not skip_bad and (named or not isinstance(error, UnrecognisedError)):
                raise
            reason = f"{error.place}: {error.cause}" if error.place else error.cause
            tally.skipped.append(SkippedFile(str(path), reason))
            continue
        seen[sha256, shaping] = source = len(change.inputs)
        change.inputs.append(
            Input(path=str(path), sha256=sha256, format=name, options=shaping, declared=declared)
        )
        tally.sources.append(source)
        files.append(PlannedFile(source, path, name, whole_file))
    return files


def _redeclare(change: StoreChange, index: int, declared: Declared, path: Path) -> str:
    """Add new declarations to a file that was imported before, and say what happened."""
    earlier = change.inputs[index]
    given = {name: value for name, value in msgspec.structs.asdict(declared).items() if value}
    given["not_applicable"] = tuple(
        sorted({*earlier.declared.not_applicable, *declared.not_applicable} - given.keys())
    )
    merged = replace(earlier.declared, **given)
    change.inputs[index] = replace(earlier, declared=merged)
    reason = "already imported" + ("" if earlier.path == str(path) else f" as {earlier.path}")
    return reason + ("" if merged == earlier.declared else "; its declared ids were updated")


def _read(
    files: list[PlannedFile], change: StoreChange, options: ParseOptions, tally: ImportTally
) -> None:
    size = sum(
        file.path.stat().st_size * (_PACKING_RATIO if file.path.suffix in _PACKED else 1)
        for file in files
    )
    merger = Merger(change)
    shards = shards_of(files, options, change.before.path, tally.rejected)
    work = partial(parse_shard, options)
    pieces = map_shards(work, shards, large=size >= _BYTES_WORTH_PROCESSES)
    for parsed in without_empty_files(pieces, tally.empty):
        tally.warnings.merge(parsed.warnings)
        tally.notes.update(parsed.notes)
        tally.rejected += parsed.rejected
        merger.add(parsed.part, parsed.repeats)
    tally.sessions, tally.steps = merger.added, merger.steps
    tally.notes.update(merger.notes)
    tally.rejected += merger.rejected


def _record_counts(change: StoreChange, tally: ImportTally) -> None:
    rejected: dict[int, list[Rejected]] = {}
    for source, one in tally.rejected:
        rejected.setdefault(source, []).append(one)
    for source in tally.sources:
        change.inputs[source] = replace(
            change.inputs[source],
            sessions=tally.sessions[source],
            rejected=tuple(rejected.get(source, ())),
        )
