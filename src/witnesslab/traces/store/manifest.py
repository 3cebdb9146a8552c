"""`store.json`: what was imported, and the digest of every file in the store."""

import msgspec

from witnesslab.records.documents import Sealed
from witnesslab.records.errors import InputError
from witnesslab.traces.sessions import Declared as Declared

MANIFEST = "store.json"


class Rejected(msgspec.Struct, frozen=True):
    """A record that could not be read."""

    file: str
    place: str | None
    cause: str

    def __str__(self) -> str:
        return f"{self.file}{', ' + self.place if self.place else ''}: {self.cause}"


def refusal(rejected: list[Rejected], shown: int = 10) -> InputError:
    lines = [str(one) for one in rejected[:shown]]
    if len(rejected) > shown:
        lines.append(f"There are {len(rejected) - shown:,} more.")
    advice = "Nothing was imported. Fix this, or pass --skip-bad to record it and import the rest."
    return InputError("\n".join([*lines, advice]))


class Input(msgspec.Struct, frozen=True, kw_only=True):
    """An imported file of traces, labels or test results."""

    path: str
    sha256: str
    format: str
    options: str = ""  # digest of the options that shaped how it was read
    sessions: int = 0
    declared: Declared = Declared()
    rejected: tuple[Rejected, ...] = ()


class StoreManifest(Sealed, frozen=True, kw_only=True, tag="trace-store/v1"):
    inputs: tuple[Input, ...] = ()
    files: dict[str, str] = msgspec.field(default_factory=dict)
