"""Recomputing the trial decisions and rankings that a study or store keeps. No user's code runs."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from witnesslab.api.verification.examination import Examination, NotRecomputed
from witnesslab.api.verification.recomputation import check_result, earlier_rules
from witnesslab.claims.ledger import Entry
from witnesslab.claims.rules import VERDICT_RULE
from witnesslab.claims.verdict import RULE_VERSION
from witnesslab.records.digests import digest_of
from witnesslab.records.documents import format_of, read_document
from witnesslab.records.errors import CheckFailedError
from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.ranking.scoresheet import Scoresheet, measured, scoresheet_path
from witnesslab.traces.ranking.sources import rank_standing, rank_terms
from witnesslab.traces.store import Store, is_store, open_store
from witnesslab.traces.store.freezes import store_ledger
from witnesslab.traces.study import TEST, Study, is_study, open_study
from witnesslab.traces.trial.decide.decision import TrialDecision
from witnesslab.traces.trial.decide.jobs import decision_basis, decision_on
from witnesslab.traces.trial.formats import trials_of

_RANKING, _DECISION = Ranking.__struct_config__.tag, TrialDecision.__struct_config__.tag


def check_kept_results(
    paths: Sequence[Path], study: Study | None, store: Store, audit: Examination
) -> None:
    kinds = {path: format_of(path) for path in paths}
    for path in paths:
        if kinds[path] == _RANKING:
            with audit.checking():
                _check_ranking(path, study, store, audit)
    if study:
        _check_decisions([path for path in paths if kinds[path] == _DECISION], study, audit)


def check_result_file(path: Path, audit: Examination) -> None:
    """One that lies in the `results` of its study or store is recomputed from that."""
    source = path.resolve().parent.parent
    if is_study(source):
        study = open_study(source)
        check_kept_results([path], study, study.snapshot(), audit)
    elif is_store(source) and audit.kind == _RANKING:
        check_kept_results([path], None, open_store(source), audit)
    else:
        stored: Ranking | TrialDecision
        stored = (
            read_document(path, Ranking)
            if audit.kind == _RANKING
            else read_document(path, TrialDecision)
        )
        audit.notes.append("Verify its study or store to recompute it.")
        if why := _earlier_rule(path, stored.rule_version):
            audit.not_recomputed.append(NotRecomputed(str(path), why, []))


def _check_decisions(paths: Sequence[Path], study: Study, audit: Examination) -> None:
    """A decision that one on today's files has superseded stays as history."""
    trials = {trial.plan.digest: trial for trial in trials_of(study)} if paths else {}
    bases = {plan: decision_basis(study, trial) for plan, trial in trials.items()}
    stored, excuses = {path: read_document(path, TrialDecision) for path in paths}, {}
    for path, decision in stored.items():
        excuses[path] = _earlier_rule(path, decision.rule_version)
        if not excuses[path] and decision.basis != bases.get(decision.plan or ""):
            excuses[path] = "it says that it was made before later replies, reviews or looks"
    current = {stored[path].plan: place for place, path in enumerate(paths) if not excuses[path]}
    for place, (path, decision) in enumerate(stored.items()):
        with audit.checking():
            if (trial := trials.get(decision.plan or "")) is None:
                raise CheckFailedError(f"{path}: decides a trial that the study doesn't hold.")
            if excuses[path] and place < current.get(decision.plan, 0):
                audit.notes.append(f"{path}: not recomputed, as a later decision supersedes it.")
                continue
            recompute = partial(decision_on, study, trial)
            check_result(path, decision, recompute, audit, excuse=excuses[path], figures=_verdicts)


def _check_ranking(path: Path, study: Study | None, store: Store, audit: Examination) -> None:
    stored = read_document(path, Ranking)
    earlier = _earlier_rule(path, stored.rule_version)
    if earlier and not stored.scoresheet:
        why = f"{earlier}, whose release kept no predictions"
        audit.not_recomputed.append(NotRecomputed(str(path), why, []))
        return
    sheet, look = _bound_scoresheet(path, stored, study, store)
    tested = study if sheet.design == "test" else None
    if tested:
        _require_assigned(path, sheet, tested)
    scored = store.only(sheet.sessions)
    labels = scored.labels(stored.rules.target or None).steps
    errors = [labels.get(session) for session in sheet.sessions]
    if digest_of(errors) != sheet.labels:
        why = "the store no longer has the labels that it says it was measured against"
        audit.not_recomputed.append(NotRecomputed(str(path), why, []))
        return
    opened = store.only(tested.ids(*tested.split.splits)) if tested else store
    scripted = bool(scored.traces.session_table()["synthetic"].any())
    standing = rank_standing(tested, opened, scripted=scripted)
    moved = None if standing == sheet.standing else "it says that it had another standing then"

    def recompute() -> Ranking:
        terms, known = rank_terms(tested, stored.rules, look), [own or () for own in errors]
        return replace(
            stored, **measured(replace(sheet, standing=standing), known, stored.rules, terms)
        )

    check_result(path, stored, recompute, audit, excuse=earlier or moved, figures=_ranked)


def _bound_scoresheet(
    path: Path, stored: Ranking, study: Study | None, store: Store
) -> tuple[Scoresheet, Entry]:
    """The ledger took the predictions' digest before anything was measured."""
    file = scoresheet_path(study.path if study else store.path, stored.scoresheet)
    if not file.is_file():
        raise CheckFailedError(f"{file}: the predictions behind {path.name} are missing.")
    sheet, ledger = (
        read_document(file, Scoresheet),
        study.ledger() if study else store_ledger(store),
    )
    look = next((entry for entry in ledger.entries if entry.digest == stored.look), None)
    if not (
        look and sheet.digest == stored.scoresheet and look.key == sheet.look_key(stored.rules)
    ):
        raise CheckFailedError(f"{file}: is not what the ledger recorded for {path.name}.")
    if (look.scope == TEST) != (sheet.design == "test"):
        raise CheckFailedError(f"{file}: names other held-out data than its look opened.")
    return sheet, look


def _require_assigned(path: Path, sheet: Scoresheet, study: Study) -> None:
    splits, units = (
        [names.get(session, "") for session in sheet.sessions]
        for names in map(study.by_session, ("split", "unit"))
    )
    if (splits, np.unique(units, return_inverse=True)[1].tolist()) != (sheet.splits, sheet.units):
        raise CheckFailedError(f"{path}: its splits or units are not those of the study.")


def _earlier_rule(path: Path, version: int) -> str | None:
    return earlier_rules(path, {VERDICT_RULE: version}, {VERDICT_RULE: RULE_VERSION}, {})


def _verdicts(decision: TrialDecision) -> dict[str, object]:
    return {
        "adoption": decision.adoption.verdict,
        "generalisation": decision.generalisation.verdict,
    }


def _ranked(ranking: Ranking) -> dict[str, object]:
    verdict = ranking.verdict
    return {"verdict": verdict.verdict, "confirmatory": verdict.confirmatory} if verdict else {}
