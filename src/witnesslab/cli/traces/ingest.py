"""`traces import`."""

from pathlib import Path
from typing import Annotated, Any

from witnesslab.cli.flags import Flags, with_flags
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.traces.readers.options import ImportOptions

_NAMES = {"mapping": "--map", "entities": "--entity", "version": "--harness-version"}


@with_flags
def import_traces(
    *files: Path,
    options: Annotated[dict[str, Any], Flags(ImportOptions, names=_NAMES)],
    json: JsonFlag = False,
) -> None:
    """Read agent traces into a store.

    Parameters
    ----------
    files
        Trace files and folders of them. JSON can be packed with gzip or Zstandard.
    """
    from witnesslab.traces.readers import jobs as trace_import

    done = trace_import.import_traces(files, **options)
    print_result(done, json)
