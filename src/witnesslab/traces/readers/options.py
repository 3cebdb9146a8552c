"""What a user can ask of an import. It loads nothing heavy, since `--help` reads it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from witnesslab.traces.sessions import Declared


@dataclass(frozen=True)
class ImportOptions:
    """The keywords of `import_traces` and the flags of `traces import`."""

    output: Path | str
    """The store, new or existing."""
    _: KW_ONLY
    format: str | None = None
    """Read every file in this format, instead of recognising each."""
    mapping: Mapping[str, str] | None = None
    """FIELD=PATH pairs that add to a known format (task=meta.ticket) or describe any other."""
    entities: Mapping[str, str] | None = None
    """KIND=REGEX pairs that find entities in the text, such as order=#W[0-9]+."""
    prefix: str = ""
    """Put this before every session id, to keep two data sets with the same ids apart."""
    declared: Declared | None = None
    """Ids for the sessions that record none."""
    skip_bad: bool = False
    """List bad records and import the rest, instead of stopping."""
