"""Check that something is as it was recorded and, separately, who signed it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from witnesslab.api.verification import protocols, results
from witnesslab.api.verification.examination import Examination, NotRecomputed
from witnesslab.claims.protocol.frozen import Record
from witnesslab.claims.protocol.reviews import Approval
from witnesslab.claims.signatures import (
    Issuer,
    check_signature,
    git_allowed_signers,
    issuer_of,
    revoked,
    signature_file,
)
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.profile.baseline import is_manual, read_baseline
from witnesslab.honesty.sweep.folder import COMPARISON, is_sweep, state_of
from witnesslab.records.digests import LINE_ENDINGS
from witnesslab.records.documents import broken_seal, format_of, seal_holds
from witnesslab.records.errors import InputError
from witnesslab.records.printable import Printable
from witnesslab.records.settings import read_typed_text

_RECOMPUTED = {
    "profile/v1": results.check_profile,
    "plan/v1": results.check_plan,
    "comparison/v1": results.check_comparison,
    "power/v1": results.check_power,
}


class Verification(Printable, msgspec.Struct, frozen=True):
    """`unbound` contents, such as a Markdown file's, have only a signature to vouch for them."""

    path: str
    kind: str
    passed: bool
    contents: Literal["intact", "changed", "unbound"]
    recomputed: bool
    problems: list[str]
    issuers: dict[str, Issuer]  # by file
    issuer_problems: list[str]
    approval: Approval | None
    notes: list[str]
    not_recomputed: list[NotRecomputed] = []  # such as results that an earlier rule scored


def verify(
    path: Path | str,
    *,
    against: Sequence[Path | str] = (),
    allowed_signers: Path | str | None = None,
    signer: str | None = None,
) -> Verification:
    """Verify a packet, profile, plan, comparison, protocol, review, study, store or signed file.

    `against` names the packets or profile that a result came from, to recompute it. Signers are
    looked up in `allowed_signers`, or else in git's file. Giving that file, or the `signer` whom
    you expect, makes a missing or unknown signature a failure.
    """
    path = Path(path)
    if not path.exists() and not Record.beside(path).folder.is_dir():
        raise InputError.at(path, None, "does not exist.")
    listing = Path(allowed_signers) if allowed_signers else git_allowed_signers()
    known = listing is not None and (allowed_signers or listing.is_file())
    audit = Examination(read_typed_text(listing) if listing and known else None)
    _check_contents(path, [Path(source) for source in against], audit)
    signed = [file for file in audit.signed if signature_file(file).exists()]
    issuers = {
        str(file): issuer_of(file, audit.signers, [signer] if signer else [])
        for file in dict.fromkeys([audit.main, *signed])
        if file and file.is_file()
    }
    doubts = _issuer_problems(issuers, audit, bool(allowed_signers), signer)
    return Verification(
        path=str(path),
        kind=audit.kind,
        passed=not (audit.problems or doubts),
        contents="changed" if audit.problems else "intact" if audit.bound else "unbound",
        recomputed=audit.recomputed and not audit.not_recomputed,
        problems=audit.problems,
        issuers=issuers,
        issuer_problems=doubts,
        approval=audit.approval,
        notes=list(dict.fromkeys(audit.notes)),
        not_recomputed=audit.not_recomputed,
    )


def _check_contents(path: Path, against: Sequence[Path], audit: Examination) -> None:
    if path.is_dir():
        _check_folder(path, audit)
    elif path.name == files.MANIFEST:
        results.check_packet(path.parent, audit)
        audit.main = path
    elif path.suffix == ".toml" and Record.beside(path).folder.is_dir():
        protocols.check_protocol_file(path, audit)
    else:
        audit.main = path
        with audit.checking():
            _check_file(path, against, audit)
    if against and not (audit.kind in _RECOMPUTED or audit.problems):
        raise InputError(
            "--against is for the JSON of a profile, plan, comparison or power analysis."
        )


def _check_folder(path: Path, audit: Examination) -> None:
    if any((path / name).exists() for name in (files.MANIFEST, files.CASES)):
        return results.check_packet(path, audit)
    if is_sweep(path):
        audit.kind, audit.main = "sweep", path / COMPARISON
        if not audit.main.is_file():
            raise InputError.at(path, None, "is an unfinished sweep. Resume it first.")
        with audit.checking():
            packets = [path / name for name in state_of(path).systems]
            results.check_comparison(audit.main, packets, audit)
        return None
    if Record(path).version(1).exists():
        return protocols.check_record(Record(path), audit)
    from witnesslab.api.verification.traces import check_kept_results
    from witnesslab.traces.store.reading import is_store, open_store
    from witnesslab.traces.study import is_study

    if is_study(path):
        return protocols.check_study(path, audit)
    if not is_store(path):
        raise InputError.at(path, None, "is not a packet, sweep, study, store or protocol record.")
    audit.kind = "store"
    with audit.checking():
        check_kept_results(sorted(path.glob("results/*.json")), None, open_store(path), audit)
    return None


def _check_file(path: Path, against: Sequence[Path], audit: Examination) -> None:
    if seal_holds(path.read_bytes()):
        audit.kind = format_of(path) or audit.kind
        if audit.kind in _RECOMPUTED:
            _RECOMPUTED[audit.kind](path, against, audit)
        elif audit.kind in ("ranking/v1", "trial-decision/v1"):
            from witnesslab.api.verification.traces import check_result_file

            check_result_file(path, audit)
        elif audit.kind == "independent-review/v1":
            protocols.check_review(path, audit)
        else:
            audit.notes.append("Only its own digest was checked. Verify its folder for the rest.")
    elif is_manual(path):
        audit.kind, audit.bound = "profile written by hand", False
        audit.notes.append(f"Its id is {read_baseline(path).record.id}.")
    elif path.suffix.lower() == ".json":
        raise broken_seal(path, "it has no digest")
    else:
        audit.bound = False


def _issuer_problems(
    issuers: dict[str, Issuer], audit: Examination, demanding: bool, signer: str | None
) -> list[str]:
    problems = []
    for file, issuer in issuers.items():
        if issuer.status == "invalid":
            problems.append(f"{file}.sig: is not a signature of {file}. One of them has changed.")
            plain = Path(file).read_bytes().replace(b"\r\n", b"\n")
            if check_signature(plain, signature_file(Path(file)).read_bytes(), None).fingerprint:
                problems[-1] = f"{file}: {LINE_ENDINGS}"
        elif issuer.status == "revoked":
            problems.append(f"{file}.sig: {revoked(issuer)}")
        elif issuer.status == "unlisted" and demanding:
            problems.append(
                f"{file}.sig: the allowed signers don't list its key, {issuer.fingerprint}, for the"
                ' namespace "witnesslab".'
            )
    main = issuers.get(str(audit.main), Issuer("unsigned"))
    # What vouches for a protocol or a study is its review; the author's signature is optional.
    reviewed = audit.kind in ("protocol", "study") and audit.approval and audit.approval.approved
    if signer and signer not in main.principals:
        problems.append(
            f"{audit.main}: has no signature that the allowed signers give to {signer}."
        )
    elif main.status == "unsigned" and (not audit.bound or (demanding and not reviewed)):
        problems.append(f"{audit.main or audit.kind}: is not signed.")
    if demanding and audit.approval and audit.approval.discounted:
        problems += audit.approval.discounted
    return problems
