"""Scores a candidate and the controls, after pinning what the score depends on."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from witnesslab.models.config import ModelConfig
from witnesslab.models.runner import Progress, RunOptions
from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.records.files import make_private_folder, write_atomic
from witnesslab.traces.labels.rulepack import Rulepack, load_rulepack
from witnesslab.traces.ranking.assessment import Assessment
from witnesslab.traces.ranking.candidates import Candidate
from witnesslab.traces.ranking.controls import CANDIDATE, MATCHED, classifier, controls
from witnesslab.traces.ranking.definitions import (
    require_identified,
    stress_digest,
    with_definitions,
)
from witnesslab.traces.ranking.design import RankDesign
from witnesslab.traces.ranking.export import RankingExport, write_export
from witnesslab.traces.ranking.features import computing
from witnesslab.traces.ranking.ranker import Prediction, Ranker
from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.ranking.rules import ScoringRules, pinned, rules_text
from witnesslab.traces.ranking.shortcuts import content
from witnesslab.traces.ranking.sources import RankSource, open_source, rank_terms
from witnesslab.traces.ranking.variant_files import read_variants
from witnesslab.traces.ranking.variants import Variant, generate
from witnesslab.traces.sessions import Session
from witnesslab.traces.store import open_store
from witnesslab.traces.study import is_study, open_study


def score_candidate(
    source: Path,
    candidate: Candidate | None,
    design: RankDesign,
    run: RunOptions | None,
    progress: Progress | None,
) -> Ranking:
    if run and not (candidate and isinstance(candidate.given, ModelConfig)):
        raise InputError("Options for calls need a model as the candidate.")
    if candidate is None and design.stress:
        raise InputError("--stress needs a candidate.")
    if candidate is None and design.on_test:
        raise InputError("Give a candidate, or --cross-validate K to run the controls alone.")
    opened = open_source(source, design)
    notes, variants, ranker = list(opened.notes), [], None
    answers: dict[str, Prediction] = {}
    if candidate:
        # Whether it is online decides which variants are made, and features must cover those.
        variants = _variants(opened, design, notes, prefixes=candidate.is_online)
        ranker = candidate.ranker([*opened.layout.labelled.batch, *_changed(variants)], answers)
        opened.require_on_roster(candidate, ranker.name)
    rankers = _rankers(ranker, opened.rulepack)
    rules = with_definitions(opened.rules, rankers.values(), design.stress)
    if candidate:
        answers |= _answers(candidate, opened, variants, notes, run, progress)
    rules = msgspec.structs.replace(rules, target=opened.layout.labelled.target)
    assessment = Assessment(opened.layout, rankers, variants, rules)
    purpose = f"traces rank: {ranker.name if ranker else 'controls'}"
    with computing(ranker.features if ranker else ()):  # its scorer may share their caches
        look = opened.record_look(assessment.digest, purpose)
    standing = opened.standing()
    shortfalls = standing.reasons
    if standing.status == "control" and not opened.tested:
        notes.append("Some sessions are synthetic fixtures, so this result is a control.")
    sheet = assessment.scoresheet(standing)
    return opened.keep(
        sheet,
        assessment.result(
            sheet,
            rank_terms(opened.tested, rules, look),
            notes=notes + [f"Exploratory. {' '.join(shortfalls)}"] * bool(shortfalls),
            source=opened.digest,
            look=look.digest,
        ),
    )


def export_sessions(
    source: Path, output: Path, design: RankDesign, *, online: bool
) -> RankingExport:
    opened = open_source(source, design)
    pinned(opened.rules, stress_digest=stress_digest(design.stress))
    return write_export(output, opened.layout, _variants(opened, design, [], prefixes=online))


def write_pinned_rules(path: Path, candidate: Candidate | None, design: RankDesign) -> ScoringRules:
    if path.exists():
        raise InputError.at(path, None, "exists already. Choose a new file for the rules.")
    unpinned = msgspec.structs.replace(design.scoring_rules(), features_digest="", stress_digest="")
    rankers = _rankers(
        candidate.ranker([], {}) if candidate else None, load_rulepack(design.rulepack)
    )
    require_identified(rankers.values())
    rules = with_definitions(unpinned, rankers.values(), design.stress)
    write_atomic(path, rules_text(rules))
    return rules


def example_texts(source: Path, result: Ranking) -> dict[str, list[str]]:
    """The text of each step of the sessions that a result's page shows."""
    store = open_study(source).snapshot() if is_study(source) else open_store(source)
    shown = store.traces.only(example.session for example in result.examples).sessions()
    return {each.id: [content(step).strip() for step in each.steps] for each in shown}


def _rankers(candidate: Ranker | None, pack: Rulepack) -> dict[str, Ranker]:
    rankers = {CANDIDATE: candidate} if candidate else {}
    if candidate and (candidate.features or candidate.reads_text):
        rankers[MATCHED] = classifier(MATCHED, candidate.features, text=candidate.reads_text)
    return rankers | {control.name: control for control in controls(pack)}


def _variants(
    opened: RankSource, design: RankDesign, notes: list[str], *, prefixes: bool
) -> list[Variant]:
    batch, errors = opened.layout.labelled.batch, opened.layout.labelled.errors
    sessions = {batch[index].id: batch[index] for index in opened.layout.held_out}
    variants = generate(sessions.values(), opened.rules, prefixes=prefixes)
    if design.stress:
        labels = {batch[index].id: errors[index] for index in opened.layout.held_out}
        own, others = read_variants(Path(design.stress), sessions, labels)
        notes.append(f"Your own stress tests: {len(own):,} used, {others:,} of other sessions.")
        variants += own
    return variants


def _changed(variants: Sequence[Variant]) -> list[Session]:
    return [variant.session for variant in variants]


def _answers(
    candidate: Candidate,
    opened: RankSource,
    variants: Sequence[Variant],
    notes: list[str],
    run: RunOptions | None,
    progress: Progress | None,
) -> dict[str, Prediction]:
    """A file's or model's predictions. A plugin makes its own later, fold by fold."""
    layout, batch, changed = opened.layout, opened.layout.labelled.batch, _changed(variants)
    if isinstance(candidate.given, ModelConfig):
        from witnesslab.traces.ranking.prompted import ask_model

        # Nobody needs to pay for a model's score on data that it isn't trained on here.
        unasked = set(layout.folds[0].development) if opened.tested else set()
        asked = [session for index, session in enumerate(batch) if index not in unasked]
        make_private_folder(folder := opened.path / "replies" / digest_of(candidate.given)[:12])
        target = layout.labelled.target
        answers, more = ask_model(asked + changed, target, candidate.given, folder, run, progress)
    elif candidate.file:
        answers, more = candidate.read(candidate.file, [*batch, *changed])
    else:
        return {}
    name = candidate.file or "The model"
    if not any(answers.get(batch[index].id) is not None for index in layout.held_out):
        wanted = batch[layout.held_out[0]].id
        cause = f"has no prediction for any held-out session, such as {wanted}. {' '.join(more)}"
        advice = " Use the ids that --export writes." if candidate.file else ""
        raise InputError.at(name, None, cause + advice)
    limited = opened.tested and opened.tested.protocol
    if limited and changed and not any(session.id in answers for session in changed):
        cause = "scores no stress test, so it would spend a registered look on no verdict."
        raise InputError.at(name, None, f"{cause} Score all the sessions that --export writes.")
    notes += more
    return answers
