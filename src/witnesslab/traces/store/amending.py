"""Changes that a user asks for, which must not break a frozen study of the store."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from witnesslab.records.errors import InputError
from witnesslab.traces.store.freezes import freezes
from witnesslab.traces.store.writing import StoreChange, changing


@contextmanager
def amending(path: Path) -> Iterator[StoreChange]:
    with changing(path) as change:
        yield change
        if change.altered and (frozen := freezes(change.before)):
            study = (path.resolve() / frozen[0].purpose).resolve()
            cause = (
                f"the frozen study {study} binds it, wherever that study is now, and would not"
                " open after a change. Import into a new store."
            )
            raise InputError.at(path, None, cause)
