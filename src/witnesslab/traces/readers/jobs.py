"""Reading agent traces into a store."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from witnesslab.records.errors import InputError
from witnesslab.records.plugins import load_plugin
from witnesslab.traces.readers.importing import import_files
from witnesslab.traces.readers.mapped import check_mapping
from witnesslab.traces.readers.parsing import Options
from witnesslab.traces.readers.summary import ImportedTraces, summarise
from witnesslab.traces.store import Declared
from witnesslab.traces.store.reading import open_store


def import_traces(
    files: Iterable[Path | str] | Path | str,
    output: Path | str,
    *,
    format: str | None = None,  # noqa: A002
    mapping: Mapping[str, str] | None = None,
    declared: Declared | None = None,
    entities: Mapping[str, str] | None = None,
    prefix: str = "",
    skip_bad: bool = False,
) -> ImportedTraces:
    """Stream trace files, folders and gzip into a store, new or existing.

    Each file's format is recognised, unless `format` names a reader or `mapping` gives the path
    of each native field in the records. `declared` gives ids for the sessions that record none.
    `entities` maps an entity kind to the regular expression that finds it, and `prefix` goes
    before every session id. A bad record raises `InputError` and leaves the store as it was,
    unless `skip_bad` is set, which lists it in the result and in the store.
    """
    paths = [Path(files)] if isinstance(files, Path | str) else [Path(file) for file in files]
    options = Options(
        format=format, mapping=dict(mapping or {}), entities=dict(entities or {}), prefix=prefix
    )
    declared = declared or Declared()
    _check(paths, options, declared)
    tally = import_files(paths, Path(output), options, declared, skip_bad=skip_bad)
    return summarise(open_store(output), tally)


def _check(paths: list[Path], options: Options, declared: Declared) -> None:
    if not paths:
        raise InputError("Name at least one trace file or folder.")
    if options.format and options.mapping:
        raise InputError("--format and --map both say how to read the files. Give one of them.")
    if options.mapping:
        check_mapping(options.mapping)
    if options.format:
        load_plugin("reader", options.format)
    for kind, pattern in options.entities.items():
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise InputError(f'The pattern for the entity "{kind}" is invalid: {error}.') from None
    for name in declared.not_applicable:
        if getattr(declared, name, None):
            raise InputError(f"The {name} is both declared and not applicable. Give one of them.")
