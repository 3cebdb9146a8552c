"""Signed, independent reviews of anything that has a digest, with objections kept on record."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from witnesslab.claims.ledger import now, read_ledger, record_look, start_ledger
from witnesslab.claims.signatures import (
    NAMESPACE,
    Issuer,
    check_signature,
    issuer_of,
    revoked,
    signature_file,
    signature_of,
)
from witnesslab.records.documents import Sealed, pretty_json, read_document, seal, write_document
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import write_atomic
from witnesslab.records.locks import locked
from witnesslab.records.printable import Printable

ReviewDecision = Literal["approve", "reject"]


class ReviewSubject(msgspec.Struct, frozen=True):
    """What is reviewed, and who made it."""

    kind: str
    digest: str
    author: str
    author_key: str | None = None  # the fingerprint, if the author signed it


class Objection(msgspec.Struct, frozen=True):
    id: str
    reviewer: str
    text: str

    @property
    def summary(self) -> str:
        return f"Unresolved objection {self.id} by {self.reviewer}: {self.text}"


class SignedReview(Sealed, frozen=True, kw_only=True, tag="independent-review/v1"):
    subject: ReviewSubject
    reviewer: str
    decision: ReviewDecision
    objections: tuple[Objection, ...]
    resolves: tuple[str, ...]
    note: str
    at: datetime


class Approval(Printable, msgspec.Struct, frozen=True):
    """Approved means that some reviewer's latest word on this very digest is to approve it."""

    approved: bool
    approvers: tuple[str, ...]
    rejecters: tuple[str, ...]
    unresolved: tuple[Objection, ...]  # also those to earlier versions
    discounted: tuple[str, ...]  # why some reviews don't count

    @property
    def summary(self) -> str:
        parts = [f"Approved by {', '.join(self.approvers)}." if self.approved else "Not approved."]
        if self.rejecters:
            parts.append(f"Rejected by {', '.join(self.rejecters)}.")
        if self.unresolved:
            parts.append(f"Unresolved objections: {len(self.unresolved)}.")
        return " ".join([*parts, *self.discounted])


class StoredReview(NamedTuple):
    path: Path
    review: SignedReview


def add_review(
    folder: Path,
    subject: ReviewSubject,
    *,
    reviewer: str,
    decision: ReviewDecision,
    signers: str,
    key: Path | str | None = None,
    objections: Sequence[str] = (),
    resolves: Sequence[str] = (),
    note: str = "",
) -> SignedReview:
    """Sign a review and add it to a folder of reviews. `signers` is an allowed_signers text."""
    if decision == "reject" and not objections:
        raise InputError("A rejection needs its reason. Give it as --objection.")
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, wait=True):
        earlier = read_reviews(folder)
        own = {raised.id for raised in _unresolved(earlier) if raised.reviewer == reviewer}
        if foreign := sorted(set(resolves) - own):
            raise InputError(f"{reviewer} has no open objection {', '.join(foreign)} to resolve.")
        number = len(earlier) + 1
        review = SignedReview(
            subject=subject,
            reviewer=reviewer,
            decision=decision,
            objections=tuple(
                Objection(f"{number}.{place}", reviewer, text)
                for place, text in enumerate(objections, 1)
            ),
            resolves=tuple(resolves),
            note=note,
            at=now(),
        )
        content = pretty_json(review := seal(review))
        signature = signature_of(content, key)
        issuer = check_signature(content, signature, signers, [reviewer, subject.author])
        if flaw := review_flaw(reviewer, subject, issuer):
            raise CheckFailedError(flaw)
        start_ledger(folder / "ledger.json")
        path = folder / f"review-{number}.json"
        write_atomic(signature_file(path), signature)
        write_document(path, review)
        record_look(folder / "ledger.json", scope="review", key=review.digest, purpose=decision)
    return review


def read_reviews(folder: Path) -> list[StoredReview]:
    """Every review in order. The folder's ledger shows when one has been removed or replaced."""
    ledger = read_ledger(folder / "ledger.json", missing_ok=not any(folder.glob("review-*")))
    reviews = []
    for number, entry in enumerate(ledger.entries, 1):
        path = folder / f"review-{number}.json"
        for needed in (path, signature_file(path)):
            if not needed.is_file():
                raise CheckFailedError(f"{needed}: is on record, but missing. Restore it.")
        review = read_document(path, SignedReview)
        if review.digest != entry.key:
            raise CheckFailedError(f"{path}: is not the review on record. Restore the original.")
        reviews.append(StoredReview(path, review))
    return reviews


def approval_of(folder: Path, subject: ReviewSubject, signers: str) -> Approval:
    """Check every signature afresh, and say where the subject stands."""
    reviews, latest, discounted = read_reviews(folder), {}, []
    for position, (path, review) in enumerate(reviews):
        issuer = issuer_of(path, signers, [review.reviewer, subject.author])
        if issuer.status == "invalid":
            raise CheckFailedError(f"{signature_file(path)}: is not a signature of {path.name}.")
        if flaw := review_flaw(review.reviewer, subject, issuer):
            discounted.append(f"{path.name} doesn't count. {flaw}")
            reviews[position] = StoredReview(path, msgspec.structs.replace(review, resolves=()))
        elif review.subject.digest == subject.digest:
            latest[review.reviewer] = review.decision
    approvers = tuple(name for name, decision in latest.items() if decision == "approve")
    rejecters = tuple(name for name in latest if name not in approvers)
    return Approval(bool(approvers), approvers, rejecters, _unresolved(reviews), tuple(discounted))


def same_person(name: str, other: str) -> bool:
    return name.strip().casefold() == other.strip().casefold()


def review_flaw(reviewer: str, subject: ReviewSubject, issuer: Issuer) -> str | None:
    """Why a review with this signature doesn't count, if it doesn't."""
    if issuer.status == "revoked":
        return f"The signature can't be trusted: {revoked(issuer)}"
    if same_person(reviewer, subject.author):
        return f"{reviewer} is the author, and can't be the independent reviewer."
    if subject.author in issuer.principals or (subject.author_key or "") == issuer.fingerprint:
        return f"The key belongs to the author, {subject.author}, so the review isn't independent."
    if reviewer not in issuer.principals:
        return (
            f"The allowed signers don't list the key {issuer.fingerprint} for {reviewer}."
            f' A line with namespaces="git" must say namespaces="git,{NAMESPACE}".'
        )
    return None


def _unresolved(reviews: Sequence[StoredReview]) -> tuple[Objection, ...]:
    resolved = {(name, review.reviewer) for _, review in reviews for name in review.resolves}
    raised = (objection for _, review in reviews for objection in review.objections)
    return tuple(each for each in raised if (each.id, each.reviewer) not in resolved)
