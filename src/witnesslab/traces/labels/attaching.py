"""What label files and test reports share: naming a session, and being recorded in the store."""

from collections import defaultdict
from pathlib import Path

import msgspec

from witnesslab.records.digests import digest_of, file_digest
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.tables import Row
from witnesslab.traces.readers.reader import cause_of
from witnesslab.traces.store import Input, Store
from witnesslab.traces.store.manifest import Rejected
from witnesslab.traces.store.writing import StoreChange

_ID_OR_FILE = "Use the full id, or name the trace file with --of"


class Attached(msgspec.Struct, frozen=True):
    """What files of labels or test results added to a store."""

    added: int
    already_held: int
    rejected: list[Rejected]


class SessionFinder:
    """Finds a session by its id or, failing that, by the name that its source gave it."""

    def __init__(self, store: Store, traces_file: Path | None) -> None:
        rows = store.traces.session_table()
        if traces_file is not None:
            sha256 = file_digest(traces_file)
            sources = [n for n, one in enumerate(store.manifest.inputs) if one.sha256 == sha256]
            if not sources:
                raise InputError.at(traces_file, None, f"was not imported into {store.path}.")
            rows = rows.filter(rows["source"].is_in(sources))
        self._ids = set(rows["id"])
        self._by_source_id: dict[str, list[str]] = defaultdict(list)
        for name, source_id in rows.select("id", "source_id").drop_nulls().iter_rows():
            self._by_source_id[source_id].append(name)

    def find(self, name: str, advice: str = _ID_OR_FILE) -> str:
        """The session's id. Raises ValueError unless the name fits exactly one."""
        found = [name] if name in self._ids else self._by_source_id.get(name)
        if not found:
            raise ValueError(f'the store has no session "{name}"')
        if len(found) > 1:
            raise ValueError(f'"{name}" fits {some_of(found, 3)}. {advice}')
        return found[0]

    def named_in(self, row: Row) -> str:
        """The id of the row's session, for a table that is refused whole and has no `--of`."""
        try:
            return self.find(row.key("session"), "Use the full id")
        except ValueError as error:
            raise row.error(f"{error}.") from None


def rejected_row(row: Row, error: Exception) -> Rejected:
    cause = error.cause if isinstance(error, InputError) else cause_of(error)
    return Rejected(str(row.path), row.place, cause)


def record_input(
    change: StoreChange, path: Path, kind: str, options: object, rejected: list[Rejected]
) -> None:
    entry = Input(
        path=str(path),
        sha256=file_digest(path),
        format=kind,
        options=digest_of(options)[:16],
        rejected=tuple(one for one in rejected if one.file == str(path)),
    )
    if not any((one.sha256, one.options) == (entry.sha256, entry.options) for one in change.inputs):
        change.inputs.append(entry)
