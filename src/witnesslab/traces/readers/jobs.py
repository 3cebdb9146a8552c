"""Reading agent traces into a store."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from witnesslab.records.errors import InputError
from witnesslab.records.options import takes_fields_of
from witnesslab.records.plugins import load_plugin
from witnesslab.traces.readers.importing import import_files
from witnesslab.traces.readers.mapped import check_mapping, describes_format
from witnesslab.traces.readers.options import ImportOptions
from witnesslab.traces.readers.parsing import ParseOptions
from witnesslab.traces.readers.summary import ImportedTraces, summarise
from witnesslab.traces.store import Declared
from witnesslab.traces.store.reading import open_store


@takes_fields_of(ImportOptions)
def import_traces(files: Iterable[Path | str] | Path | str, given: ImportOptions) -> ImportedTraces:
    """Stream trace files and folders into a store, new or existing.

    `ImportOptions` explains the other arguments. A bad record raises `InputError` and leaves the
    store as it was, unless `skip_bad` is set, which lists it in the result and in the store.
    """
    paths = [Path(files)] if isinstance(files, Path | str) else [Path(file) for file in files]
    mapping, entities = dict(given.mapping or {}), dict(given.entities or {})
    options = ParseOptions(
        format=given.format, mapping=mapping, entities=entities, prefix=given.prefix
    )
    declared = given.declared or Declared()
    declared = replace(declared, not_applicable=tuple(sorted(set(declared.not_applicable))))
    _check(paths, options, declared)
    tally = import_files(paths, Path(given.output), options, declared, skip_bad=given.skip_bad)
    return summarise(open_store(given.output), tally)


def _check(paths: list[Path], options: ParseOptions, declared: Declared) -> None:
    if not paths:
        raise InputError("Name at least one trace file or folder.")
    if options.format and describes_format(options.mapping):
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
