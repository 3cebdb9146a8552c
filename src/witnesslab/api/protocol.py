"""Register a confirmatory test: draft, check, freeze, review and reveal a protocol."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from witnesslab.api.protocol_draft import known_from_pilots, known_from_study
from witnesslab.claims.ledger import now
from witnesslab.claims.protocol.checklist import SCORER, Gap, Requirement, checklist, common_gaps
from witnesslab.claims.protocol.draft import Known, draft_text
from witnesslab.claims.protocol.frozen import (
    Amendment,
    Protocol,
    Record,
    next_version,
    read_frozen,
    store_version,
    unrecorded_changes,
)
from witnesslab.claims.protocol.reviews import Approval, ReviewDecision, add_review, approval_of
from witnesslab.claims.protocol.sealed_choices import Choices, keep_choices, reveal_choices
from witnesslab.claims.protocol.terms import Kind, Terms, read_terms
from witnesslab.claims.signatures import signature_file, signature_of
from witnesslab.honesty.compare.confirmation.binding import untested_systems
from witnesslab.honesty.compare.confirmation.gaps import honesty_gaps, registered_companions
from witnesslab.honesty.compare.confirmation.pins import protocol_pins
from witnesslab.honesty.compare.confirmation.terms import first_draft, honesty_terms
from witnesslab.records.documents import pretty_json, read_document, seal
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import write_atomic
from witnesslab.records.printable import Printable
from witnesslab.review.calibration import Calibration
from witnesslab.traces.trial.terms import TRIAL_TABLE, TrialTerms

__all__ = [
    "check_protocol",
    "freeze_protocol",
    "init_protocol",
    "reveal_protocol",
    "review_protocol",
]


class ProtocolStatus(Printable, msgspec.Struct, frozen=True):
    """Where a protocol stands. `digest` and `approval` are None until it is frozen."""

    complete: bool
    requirements: tuple[Requirement, ...]
    digest: str | None
    amendments: tuple[Amendment, ...]
    approval: Approval | None
    companions: dict[str, dict[str, float]]  # by claimed measure: how much each may lose


def init_protocol(
    path: Path | str,
    kind: Kind = "honesty",
    *,
    based_on: Sequence[Path | str] = (),
    measures: Sequence[str] = (),
    effect: float | None = None,
    held_out_domains: Sequence[str] = (),
    private_modules: Sequence[str] = (),
) -> Path:
    """Write a commented protocol to fill in.

    `based_on` names pilots, a sweep or a study, and fills in all that they know. Given pilots, an
    `effect` also sizes the test for these `measures`. Files that this makes go in `NAME.inputs`.

    For an honesty test this also draws the confirmation seed. The protocol holds only a digest of
    it, and of any held-out domains and private modules, until `reveal_protocol`.
    """
    path, record = Path(path), Record.beside(path)
    if path.suffix != ".toml":
        raise InputError.at(path, None, "a protocol's name ends in .toml.")
    for taken in (path, record.folder, path.with_suffix(".inputs")):
        if taken.exists():
            raise InputError.at(taken, None, "already exists. Choose another name.")
    choices, known = None, _known(path, kind, based_on, measures, effect)
    if kind == "honesty":
        for name in private_modules:  # a pilot that ran one is refused at the check, by its name
            known.values.get("honesty.modules", {}).pop(name, None)
        choices, own_table = first_draft(held_out_domains, private_modules)
        keep_choices(record, choices)
    elif held_out_domains or private_modules:
        raise InputError("Only an honesty protocol holds out domains or modules.")
    else:
        own_table = "\n" + TRIAL_TABLE if kind == "trial" else ""
    for name, content in known.files.items():
        write_atomic(path.parent / name, content)
    write_atomic(path, draft_text(kind, own_table, choices, known))
    return path


def _known(
    path: Path,
    kind: Kind,
    based_on: Sequence[Path | str],
    measures: Sequence[str],
    effect: float | None,
) -> Known:
    if isinstance(based_on, str | Path) or isinstance(measures, str):
        raise InputError('Give based_on and measures as lists, such as ["pilot"].')
    runs = [Path(run) for run in based_on]
    if runs and kind == "honesty":
        known = known_from_pilots(runs, path, measures, effect)
    elif measures or effect is not None:
        raise InputError("--measures and --effect need an honesty pilot, named with --based-on.")
    elif len(runs) > 1:
        raise InputError(f'A protocol of the kind "{kind}" is based on one study.')
    elif not runs:
        return Known()
    else:
        known = known_from_study(runs[0])
    known.values.update({"roster.selected_on": now().date(), "analysis.looks": 1})
    return known


def check_protocol(path: Path | str) -> ProtocolStatus:
    """List what the protocol still lacks for a confirmatory claim."""
    path = Path(path)
    record, terms = Record.beside(path), read_terms(path)
    gaps = _gaps(path, terms)
    companions = registered_companions(terms, path) if terms.kind == "honesty" else {}
    versions = record.versions()
    if not versions:
        gaps.append(("review", "Freeze the protocol, then have it reviewed."))
        return ProtocolStatus(False, checklist(gaps), None, (), None, companions)
    current, approval = versions[-1], record.approval(versions[-1])
    gaps += [
        ("review", f"{change} Restore it, or freeze with --amend REASON.")
        for change in unrecorded_changes(path, current)
    ]
    if not approval.approved:
        gaps.append(("review", f"Version {current.version}: {approval.summary}"))
    return ProtocolStatus(
        not gaps, checklist(gaps), current.digest, current.amendments, approval, companions
    )


def freeze_protocol(
    path: Path | str, *, amend: str | None = None, key: Path | str | None = None
) -> Protocol:
    """Freeze a protocol that lacks only its review, and sign it if a key is given.

    A frozen protocol that has changed needs `amend`, the reason, and then a new review.
    """
    path = Path(path)
    terms = read_terms(path)
    if gaps := _gaps(path, terms):
        missing = "".join(f"\n- {text}" for _, text in gaps)
        raise CheckFailedError(f"{path}: can't be frozen yet.{missing}")
    if terms.kind == "honesty":
        also, pins = honesty_terms(terms, path).named_files, protocol_pins(terms, path)
        protocol = seal(next_version(path, amend, also, pins))
    else:
        protocol = seal(next_version(path, amend))
    if key is not None:
        signature = signature_of(pretty_json(protocol), key)
        write_atomic(signature_file(Record.beside(path).version(protocol.version)), signature)
    return store_version(path, protocol)


def review_protocol(
    path: Path | str,
    *,
    reviewer: str,
    decision: ReviewDecision,
    key: Path | str | None = None,
    objections: Sequence[str] = (),
    resolves: Sequence[str] = (),
    note: str = "",
) -> Approval:
    """Sign a review of a protocol's current version, or of a frozen study's assignment.

    Only whoever raised an objection can resolve it.
    """
    if Path(path).is_dir():
        from witnesslab.traces.study import open_study

        folder, subject, signers = open_study(Path(path)).review_target()
    else:
        protocol, record = read_frozen(path), Record.beside(path)
        folder, subject, signers = record.reviews, record.subject(protocol), protocol.signers
    add_review(
        folder,
        subject,
        reviewer=reviewer,
        decision=decision,
        signers=signers,
        key=key,
        objections=objections,
        resolves=resolves,
        note=note,
    )
    return approval_of(folder, subject, signers)


def reveal_protocol(path: Path | str) -> Choices:
    """Publish the seed and the held-out choices in the protocol's record. No test can follow."""
    path = Path(path)
    terms, record = read_frozen(path).terms, Record.beside(path)
    if terms.kind != "honesty":
        raise InputError.at(path, None, "has nothing to reveal: it commits to a study's split.")
    if untested := untested_systems(record, terms):
        cause = f"{', '.join(untested)} has not been tested. Revealing now would end the test."
        raise CheckFailedError(f"{path}: {cause} Test it, or amend the roster.")
    return reveal_choices(record, terms.commitments)


def _gaps(path: Path, terms: Terms) -> list[Gap]:
    if unused := [name for name, value in _unused_terms(terms).items() if value]:
        cause = f'a protocol of the kind "{terms.kind}" has no use for {" or ".join(unused)}.'
        raise InputError.at(path, None, cause)
    gaps = [*common_gaps(terms, path.parent), *_scorer_gaps(terms, path.parent)]
    if terms.kind == "honesty":
        return gaps + list(honesty_gaps(terms, path))
    gaps += _control_gaps(terms)
    if terms.kind == "trial":
        try:
            terms.section("trial", TrialTerms, path)
        except InputError as error:
            gaps.append(("analysis", str(error)))
    return gaps


def _unused_terms(terms: Terms) -> dict[str, object]:
    """What this kind of test would ignore, by its name in the file."""
    analysis = terms.analysis
    if terms.kind == "honesty":
        return {"analysis.inapplicable_controls": analysis.inapplicable_controls}
    return {
        "analysis.measures": analysis.measures,
        "analysis.margin": analysis.margin,
        "analysis.companions": analysis.companions,
        "[aggregation]": terms.aggregation,
        "validation.items": any(each.items for each in terms.validation),
        "validation.max_wrong": any(each.max_wrong for each in terms.validation),
        "[rank]": terms.kind == "rank" and terms.own,
    }


def _control_gaps(terms: Terms) -> Iterator[Gap]:
    for name in terms.analysis.inapplicable_controls:
        if name not in (known := _control_names(terms.kind)):
            cause = f'names "{name}", which is no control. Choose from: {", ".join(known)}.'
            yield "analysis", f"analysis.inapplicable_controls {cause}"


def _control_names(kind: Kind) -> list[str]:
    from witnesslab.traces.labels.rulepack import load_rulepack
    from witnesslab.traces.ranking.controls import controls
    from witnesslab.traces.ranking.entrants import MATCHED
    from witnesslab.traces.trial.arms.controls import DECLARABLE

    if kind == "trial":
        return list(DECLARABLE)
    return [MATCHED, *(control.name for control in controls(load_rulepack()))]


class _Evidence(msgspec.Struct):
    format: str | None = None
    passed: bool | None = None


def _scorer_gaps(terms: Terms, folder: Path) -> Iterator[Gap]:
    """Our own kinds of evidence are read. Any other rests on the word of whoever reviewed it."""
    files = (folder / each.evidence for each in terms.validation if each.covers == SCORER)
    for file in filter(Path.is_file, files):
        try:
            evidence = msgspec.json.decode(file.read_bytes(), type=_Evidence)
        except (ValueError, RecursionError):
            evidence = _Evidence()
        flaw = None
        if not file.stat().st_size:
            flaw = "is empty."
        elif evidence.passed is False:
            flaw = "says that the controls failed."
        elif (
            evidence.format == "calibration/v1"
            and not read_document(file, Calibration).disjoint_from
        ):
            flaw = "was never checked for overlap with evaluated items."
        if flaw:
            yield "scorer_validation", f"{file} {flaw}"
