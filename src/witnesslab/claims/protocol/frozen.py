"""Frozen protocols and their amendments.

`NAME.toml` is what people edit. `NAME.record/` beside it holds each frozen version, the reviews,
the ledger and the secrets, and nothing in it is ever rewritten but the ledgers.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import msgspec

from witnesslab.claims.ledger import now, read_ledger, record_look, start_ledger
from witnesslab.claims.protocol.reviews import Approval, ReviewSubject, approval_of
from witnesslab.claims.protocol.terms import Kind, Terms, read_terms
from witnesslab.claims.signatures import issuer_of, signature_file
from witnesslab.records.digests import changed_files, file_digest
from witnesslab.records.documents import Sealed, read_document, write_document
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import guard_for_git
from witnesslab.records.settings import flattened, read_typed_text

T = TypeVar("T")

FREEZE = "freeze"


class Amendment(msgspec.Struct, frozen=True):
    replaces: str  # the digest of the version before
    reason: str
    changes: tuple[str, ...]
    looks_before: int  # above 0, test data had been seen when it was made
    at: datetime

    @property
    def summary(self) -> str:
        when = "AFTER the test had been opened" if self.looks_before else "before any test"
        return f"Amended on {self.at:%Y-%m-%d}, {when} ({'; '.join(self.changes)}): {self.reason}"


class Protocol(Sealed, frozen=True, kw_only=True, tag="protocol/v1"):
    frozen_at: datetime
    terms: Terms
    source: str  # the TOML file, comments included
    signers: str  # the allowed_signers file as it stood, so that later hires change nothing
    files: dict[str, str]  # digests, by path from the TOML file's folder
    pins: dict[str, str] = {}  # noqa: RUF012 - digests of things that are not files, by name
    amendments: tuple[Amendment, ...] = ()

    @property
    def version(self) -> int:
        return len(self.amendments) + 1

    def section(self, name: Kind, kind: type[T]) -> T:
        """The table of this kind of protocol, as the record type that its user defines."""
        return self.terms.section(name, kind)


class Record(msgspec.Struct, frozen=True):
    """The places in a protocol's record folder."""

    folder: Path

    @classmethod
    def beside(cls, path: Path | str) -> "Record":
        return cls(Path(path).with_suffix(".record"))

    @property
    def ledger(self) -> Path:
        return self.folder / "ledger.json"

    @property
    def reviews(self) -> Path:
        return self.folder / "reviews"

    def version(self, number: int) -> Path:
        return self.folder / f"version-{number}.json"

    def versions(self) -> list[Protocol]:
        """Every frozen version in order. The ledger shows when one has been removed or replaced."""
        ledger = read_ledger(self.ledger, missing_ok=not self.version(1).exists())
        versions = []
        for number, entry in enumerate(ledger.within(FREEZE), 1):
            path = self.version(number)
            if not path.is_file() or (found := read_document(path, Protocol)).digest != entry.key:
                raise CheckFailedError(f"{path}: the version on record is gone. Restore it.")
            versions.append(found)
        return versions

    def public_files(self) -> list[Path]:
        """The versions, reviews, signatures and ledgers."""
        patterns = ("version-*", "ledger.json", "reviews/review-*", "reviews/ledger.json")
        return sorted(path for pattern in patterns for path in self.folder.glob(pattern))

    def subject(self, protocol: Protocol) -> ReviewSubject:
        path = self.version(protocol.version)
        issuer = issuer_of(path, protocol.signers, [protocol.terms.author])
        if issuer.status == "invalid":
            raise CheckFailedError(f"{signature_file(path)}: is not a signature of {path.name}.")
        return ReviewSubject("protocol", protocol.digest, protocol.terms.author, issuer.fingerprint)

    def approval(self, protocol: Protocol, signers: str | None = None) -> Approval:
        """By default, reviewers are checked against the signers that the protocol registered."""
        return approval_of(self.reviews, self.subject(protocol), signers or protocol.signers)


def read_frozen(path: Path | str) -> Protocol:
    """The current version of the protocol in this TOML file, refusing any unrecorded change."""
    path = Path(path)
    versions = Record.beside(path).versions()
    if not versions:
        read_terms(path)
        raise InputError.at(path, None, "is not frozen. Run `witnesslab protocol freeze` on it.")
    if problems := unrecorded_changes(path, versions[-1]):
        advice = "Restore the original, or record the change with `protocol freeze --amend REASON`."
        raise CheckFailedError("\n".join([*problems, advice]))
    return versions[-1]


def approval(path: Path | str) -> Approval:
    """Whether someone other than its author has signed an approval of the current version."""
    return Record.beside(path).approval(read_frozen(path))


def unrecorded_changes(path: Path, protocol: Protocol) -> list[str]:
    return changed_files(path.parent, {path.name: protocol.files[_SELF]} | _others(protocol.files))


def next_version(
    path: Path, amend: str | None = None, also: Sequence[str] = (), pins: Mapping[str, str] = {}
) -> Protocol:
    """What freezing would store now, binding `also` too. The caller sees to the checklist."""
    record, terms = Record.beside(path), read_terms(path)
    versions = record.versions()
    files = {name: file_digest(path.parent / name) for name in (*terms.named_files, *also)}
    protocol = Protocol(
        frozen_at=now(),
        terms=terms,
        source=read_typed_text(path),
        signers=read_typed_text(path.parent / terms.allowed_signers),
        files={_SELF: file_digest(path), **files},
        pins=dict(pins),
    )
    if not versions:
        if amend is not None:
            raise InputError.at(path, None, "is not frozen yet, so there is nothing to amend.")
        return protocol
    last, changes = versions[-1], _changes(versions[-1], protocol)
    if not changes:
        raise InputError.at(path, None, f"is already frozen as version {last.version}, unchanged.")
    if not (amend and amend.strip()):
        cause = (
            f"is frozen, and has changed: {'; '.join(changes)}. Give --amend REASON to record it."
        )
        raise CheckFailedError(f"{path}: {cause}")
    looks = len(read_ledger(record.ledger).entries) - len(versions)
    amendment = Amendment(last.digest, amend, changes, looks, protocol.frozen_at)
    return msgspec.structs.replace(protocol, amendments=(*last.amendments, amendment))


def store_version(path: Path, protocol: Protocol) -> Protocol:
    record = Record.beside(path)
    start_ledger(record.ledger)
    guard_for_git(record.folder)
    protocol = write_document(record.version(protocol.version), protocol)
    record_look(record.ledger, scope=FREEZE, key=protocol.digest, purpose=protocol.terms.title)
    return protocol


# The TOML file is bound under this name, so that it can be renamed together with its record.
_SELF = "."


def _others(files: dict[str, str]) -> dict[str, str]:
    return {name: digest for name, digest in files.items() if name != _SELF}


def _changes(old: Protocol, new: Protocol) -> tuple[str, ...]:
    before, after = (
        flattened(msgspec.json.decode(msgspec.json.encode(each.terms))) for each in (old, new)
    )
    changes = [
        f"{key.replace('own.', f'{new.terms.kind}.', 1)} from {before.get(key)} to {after.get(key)}"
        for key in sorted(before.keys() | after.keys())
        if before.get(key) != after.get(key)
    ]
    kept = _others(old.files).keys() & new.files.keys()
    changes += [
        f"the contents of {name}" for name in sorted(kept) if old.files[name] != new.files[name]
    ]
    changes += [f"the {name}" for name in old.pins if old.pins[name] != new.pins.get(name)]
    if old.signers != new.signers:
        changes.append("the allowed signers")
    if not changes and old.files[_SELF] != new.files[_SELF]:
        changes.append("comments or layout")
    return tuple(changes)
