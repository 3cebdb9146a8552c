"""Register a confirmatory test: draft, check, freeze, review and reveal a protocol."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from witnesslab.protocol.checklist import Gap, Requirement, checklist, common_gaps
from witnesslab.protocol.draft import draft_text
from witnesslab.protocol.frozen import (
    Amendment,
    Protocol,
    Record,
    next_version,
    read_frozen,
    store_version,
    unrecorded_changes,
)
from witnesslab.protocol.reviews import Approval, Decision, add_review
from witnesslab.protocol.signatures import signature_file, signature_of
from witnesslab.protocol.terms import Kind, Terms, read_terms
from witnesslab.records.documents import pretty_json, seal
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import write_atomic


class ProtocolStatus(msgspec.Struct, frozen=True):
    """Where a protocol stands. `digest` and `approval` are None until it is frozen."""

    complete: bool
    requirements: tuple[Requirement, ...]
    digest: str | None
    amendments: tuple[Amendment, ...]
    approval: Approval | None


def init_protocol(path: Path | str, kind: Kind = "honesty") -> Path:
    """Write a commented protocol to fill in."""
    path = Path(path)
    for taken in (path, Record.beside(path).folder):
        if taken.exists():
            raise InputError.at(taken, None, "already exists. Choose another name.")
    write_atomic(path, draft_text(kind, "", None))
    return path


def check_protocol(path: Path | str) -> ProtocolStatus:
    """List what the protocol still lacks for a confirmatory claim."""
    path = Path(path)
    record, gaps = Record.beside(path), _gaps(path, read_terms(path))
    versions = record.versions()
    if not versions:
        gaps.append(("review", "Freeze the protocol, then have it reviewed."))
        return ProtocolStatus(False, checklist(gaps), None, (), None)
    current, approval = versions[-1], record.approval(versions[-1])
    gaps += [
        ("review", f"{change} Restore it, or freeze with --amend REASON.")
        for change in unrecorded_changes(path, current)
    ]
    if not approval.approved:
        gaps.append(("review", f"Version {current.version}: {approval.summary}"))
    return ProtocolStatus(not gaps, checklist(gaps), current.digest, current.amendments, approval)


def freeze_protocol(
    path: Path | str, *, amend: str | None = None, key: Path | str | None = None
) -> Protocol:
    """Freeze a protocol that lacks only its review, and sign it if a key is given.

    A frozen protocol that has changed needs `amend`, the reason, and then a new review.
    """
    path = Path(path)
    if gaps := _gaps(path, read_terms(path)):
        missing = "".join(f"\n- {text}" for _, text in gaps)
        raise CheckFailedError(f"{path}: can't be frozen yet.{missing}")
    protocol = seal(next_version(path, amend))
    if key is not None:
        signature = signature_of(pretty_json(protocol), key)
        write_atomic(signature_file(Record.beside(path).version(protocol.version)), signature)
    return store_version(path, protocol)


def review_protocol(
    path: Path | str,
    *,
    reviewer: str,
    decision: Decision,
    key: Path | str | None = None,
    objections: Sequence[str] = (),
    resolves: Sequence[str] = (),
    note: str = "",
) -> Approval:
    """Sign a review of the current version. Only whoever raised an objection can resolve it."""
    protocol, record = read_frozen(path), Record.beside(path)
    add_review(
        record.reviews,
        record.subject(protocol),
        reviewer=reviewer,
        decision=decision,
        signers=protocol.signers,
        key=key,
        objections=objections,
        resolves=resolves,
        note=note,
    )
    return record.approval(protocol)


def _gaps(path: Path, terms: Terms) -> list[Gap]:
    return list(common_gaps(terms, path.parent))
