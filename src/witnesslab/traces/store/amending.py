"""Changes that a user asks for, which must not break a frozen study of the store."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from witnesslab.records.errors import InputError
from witnesslab.traces.store.writing import Change, changing


@contextmanager
def amending(path: Path) -> Iterator[Change]:
    with changing(path) as change:
        yield change
        if change.altered and change.before.manifest.files:
            # Studies are built on stores, so the import can't be at the top.
            from witnesslab.traces.study.exposure import frozen_studies

            if studies := [study for study in frozen_studies(change.before) if study.is_dir()]:
                cause = (
                    f"the frozen study {studies[0]} binds it, and would not open after a change."
                    " Import into a new store."
                )
                raise InputError.at(path, None, cause)
