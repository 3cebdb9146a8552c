"""Verifying protocols, reviews and trace studies."""

from pathlib import Path

from witnesslab.api.verification.examination import Examination
from witnesslab.claims.protocol.frozen import Protocol, Record, read_frozen
from witnesslab.claims.protocol.reviews import SignedReview, approval_of, review_flaw
from witnesslab.claims.protocol.sealed_choices import can_read_choices, is_revealed, read_choices
from witnesslab.claims.signatures import issuer_of, signature_file
from witnesslab.records.documents import read_document


def check_protocol_file(path: Path, audit: Examination) -> None:
    with audit.checking():
        read_frozen(path)
    check_record(Record.beside(path), audit)


def check_record(record: Record, audit: Examination) -> None:
    """A protocol's record folder, without the files outside it that the protocol names."""
    audit.kind = "protocol"
    with audit.checking():
        if not (current := check_history(record, audit)):
            return
        audit.main = record.version(current.version)
        if can_read_choices(record):
            read_choices(record, current.terms.commitments)
        if is_revealed(record):
            audit.notes.append("The revealed seed and choices are those that were committed to.")
        elif current.terms.commitments.seed:
            audit.notes.append("The seed is committed to, and not yet revealed.")


def check_history(record: Record, audit: Examination) -> Protocol | None:
    """The frozen versions, ledgers and reviews. Returns the current version."""
    if not (versions := record.versions()):
        return None
    audit.signed += [path for path in record.public_files() if path.suffix == ".json"]
    audit.approval = record.approval(versions[-1], audit.signers)
    audit.notes += [amendment.summary for amendment in versions[-1].amendments]
    if audit.signers is None:
        audit.notes.append("Reviewers were checked against the protocol's own list of signers.")
    return versions[-1]


def check_review(path: Path, audit: Examination) -> None:
    review = read_document(path, SignedReview)
    subject = review.subject
    audit.notes.append(
        f"{review.reviewer} says {review.decision} to the {subject.kind} {subject.digest}."
    )
    audit.notes += [f"Objection {each.id}: {each.text}" for each in review.objections]
    issuer = issuer_of(path, audit.signers, [review.reviewer, subject.author])
    if issuer.status == "unsigned":
        audit.problems.append(f"{signature_file(path)}: is missing, and a review needs it.")
    elif (
        audit.signers
        and issuer.fingerprint
        and (flaw := review_flaw(review.reviewer, subject, issuer))
    ):
        audit.problems.append(f"{path}: {flaw}")


def check_study(path: Path, audit: Examination) -> None:
    from witnesslab.api.verification.traces import check_kept_results
    from witnesslab.traces.study import open_study
    from witnesslab.traces.study.jobs import study_problems
    from witnesslab.traces.trial.decide.jobs import trial_problems

    audit.kind, audit.main = "study", path / "manifest.json"
    audit.problems += study_problems(path) or trial_problems(path)
    if audit.problems:
        return
    study = open_study(path)
    check_kept_results(study.result_paths(), study, study.snapshot(), audit)
    audit.signed += [*study.result_paths(), *sorted(path.glob("*.json"))]
    audit.notes += [f"Exploratory: {reason}" for reason in study.why_exploratory()]
    if study.protocol:
        folder, subject, signers = study.review_target()
        audit.approval = approval_of(folder, subject, audit.signers or signers)
        audit.signed += sorted(folder.glob("review-*.json"))
