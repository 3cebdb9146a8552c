"""Scores candidates and the controls, after pinning what the score depends on."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from witnesslab.models.config import ModelConfig
from witnesslab.models.runner import Progress, RunOptions
from witnesslab.records.digests import digest_of
from witnesslab.records.documents import read_document
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import make_private_folder, write_atomic
from witnesslab.render.blocks import Explorer
from witnesslab.traces.labels.rulepack import Rulepack, load_rulepack
from witnesslab.traces.ranking.assessment import Assessment
from witnesslab.traces.ranking.candidates import Candidate, ToScore
from witnesslab.traces.ranking.controls import classifier, controls
from witnesslab.traces.ranking.definitions import (
    require_identified,
    stress_digest,
    with_definitions,
)
from witnesslab.traces.ranking.design import RankDesign
from witnesslab.traces.ranking.entrants import CANDIDATE, MATCHED, Entrant
from witnesslab.traces.ranking.export import RankingExport, write_export
from witnesslab.traces.ranking.features import computing, require_online
from witnesslab.traces.ranking.ranker import Prediction, Ranker
from witnesslab.traces.ranking.results import Ranking, SessionScores
from witnesslab.traces.ranking.rules import ScoringRules, pinned, rules_text
from witnesslab.traces.ranking.scoresheet import Scoresheet, scoresheet_path
from witnesslab.traces.ranking.shortcuts import content
from witnesslab.traces.ranking.sources import RankSource, open_source, rank_terms
from witnesslab.traces.ranking.variant_files import read_variants
from witnesslab.traces.ranking.variants import Variant, generate
from witnesslab.traces.ranking.verdict import PAIRABLE
from witnesslab.traces.store import Store, open_store
from witnesslab.traces.study import is_study, open_study

_CHECKED_SESSIONS = 50
_UNCHECKED = "What an outside candidate was trained or tuned on can't be checked."
_VOUCHED = "The stress tests rest on your word that each session was scored alone."
_CANT_COUNT = "scores stress tests that can't count"

_Answers = dict[str, Prediction]


def score_candidates(
    source: Path,
    candidates: Sequence[Candidate],
    design: RankDesign,
    run: RunOptions | None,
    progress: Progress | None,
) -> Ranking:
    """All of them share one look, and one fit of each control."""
    _require_effect(candidates, design, run)
    opened = open_source(source, design)
    notes, variants, sessions = list(opened.notes), [], ToScore()
    for candidate in candidates:
        opened.require_on_roster(candidate)
    if candidates:
        # Whether any is online decides which variants are made, and features must cover those.
        online = any(candidate.is_online for candidate in candidates)
        variants = _variants(opened, design, notes, prefixes=online)
        sessions = _to_score(opened, variants)
    answers: list[_Answers] = [{} for _ in candidates]
    entrants, rankers = _field(candidates, sessions, answers, design, opened.rulepack)
    rules = with_definitions(opened.rules, rankers.values(), design.stress)
    if any(candidate.file for candidate in candidates):
        notes.append(_UNCHECKED)
    notes += [_VOUCHED] * design.scored_alone
    # Files come first, so that a fault in one is found before a model is paid.
    for candidate, own in sorted(
        zip(candidates, answers, strict=True), key=lambda it: not it[0].file
    ):
        if candidate.file or isinstance(candidate.given, ModelConfig):
            found, more = _answers(candidate, opened, sessions, variants, run, progress)
            own.update(found)
            notes += [f"{candidate.title}: " * (len(candidates) > 1) + note for note in more]
    if registered := bool(variants and opened.tested and opened.tested.protocol):
        _require_chance(candidates, answers, variants, design)
    rules = msgspec.structs.replace(rules, target=opened.layout.labelled.target)
    assessment = Assessment(opened.layout, entrants, rankers, variants, rules)
    plugins = [own.key for own, each in zip(entrants, candidates, strict=True) if each.is_plugin]
    # A scorer may share the caches of its features.
    with computing([each for own in entrants for each in rankers[own.key].features]):
        predicted = assessment.predict([] if design.scored_alone else plugins)
    # Only now, since this shows sessions to code that may share a plugin's memory.
    batch = opened.layout.labelled.batch
    for feature in dict.fromkeys(sessions.claimed_online):
        require_online(feature, batch[:: max(1, len(batch) // _CHECKED_SESSIONS)])
    if registered and all(each.pairable for each in predicted.entrants):
        _refuse_look(candidates, _CANT_COUNT, PAIRABLE)
    purpose = f"traces rank: {', '.join(each.name for each in entrants) or 'controls'}"
    look, standing = opened.record_look(predicted.look_key, purpose), opened.standing()
    shortfalls = standing.reasons
    if standing.status == "control" and not opened.tested:
        notes.append("Some sessions are synthetic fixtures, so this result is a control.")
    sheet = assessment.scoresheet(predicted, standing)
    return opened.keep(
        sheet,
        assessment.result(
            sheet,
            predicted,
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
    variants = _variants(opened, design, [], prefixes=online)
    # No id or order can hide a near miss from whoever holds its source: they differ in one step.
    safe = [each for each in variants if design.scored_alone or each.kind != "near_miss"]
    return write_export(output, opened.layout, safe, len(variants) - len(safe))


def write_pinned_rules(
    path: Path, candidates: Sequence[Candidate], design: RankDesign
) -> ScoringRules:
    if path.exists():
        raise InputError.at(path, None, "exists already. Choose a new file for the rules.")
    unpinned = msgspec.structs.replace(design.scoring_rules(), features_digest="", stress_digest="")
    pack = load_rulepack(design.rulepack)
    _, rankers = _field(candidates, ToScore(), [{} for _ in candidates], design, pack)
    require_identified(rankers.values())
    rules = with_definitions(unpinned, rankers.values(), design.stress)
    write_atomic(path, rules_text(rules))
    return rules


def stored_scores(source: Path, result: Ranking) -> Iterator[SessionScores]:
    """Each held-out session's scores, in order of id. They hold no label."""
    sheet = _stored_sheet(source, result)
    return sheet.scores(sheet.held_out().tolist())


def explored_sessions(source: Path, result: Ranking, *, with_text: bool) -> Explorer | None:
    """None if the result kept no predictions, or the labels have changed since."""
    from witnesslab.traces.ranking.explorer import ranking_explorer

    if not result.scoresheet:
        return None
    sheet, store = _stored_sheet(source, result), _store_of(source)
    labels = store.only(sheet.sessions).labels(result.rules.target or None).steps
    errors = [labels.get(session) for session in sheet.sessions]
    if digest_of(errors) != sheet.labels:
        return None
    return ranking_explorer(
        result, sheet, [own or () for own in errors], store if with_text else None
    )


def _store_of(source: Path) -> Store:
    return open_study(source).snapshot() if is_study(source) else open_store(source)


def _stored_sheet(source: Path, result: Ranking) -> Scoresheet:
    if not result.scoresheet:
        raise InputError("Version 0.1.0 kept no predictions with a ranking. Rank again.")
    sheet = read_document(file := scoresheet_path(source, result.scoresheet), Scoresheet)
    if sheet.digest != result.scoresheet:
        raise CheckFailedError(f"{file}: is not what this ranking was measured from.")
    return sheet


def example_texts(source: Path, result: Ranking) -> dict[str, list[str]]:
    """The text of each step of the sessions that a result's page shows."""
    shown = _store_of(source).traces.only(example.session for example in result.examples).sessions()
    return {each.id: [content(step).strip() for step in each.steps] for each in shown}


def _require_effect(
    candidates: Sequence[Candidate], design: RankDesign, run: RunOptions | None
) -> None:
    if run and not any(isinstance(each.given, ModelConfig) for each in candidates):
        raise InputError("Options for calls need a model as the candidate.")
    if design.scored_alone and not any(each.file or each.is_plugin for each in candidates):
        raise InputError("--scored-alone needs a file of predictions or a plugin as the candidate.")
    if not candidates and (design.stress or design.held_out_only):
        raise InputError(f"--{'stress' if design.stress else 'held-out-only'} needs a candidate.")
    if not candidates and design.on_test:
        raise InputError("Give a candidate, or --cross-validate K to run the controls alone.")


def _field(
    candidates: Sequence[Candidate],
    sessions: ToScore,
    answers: Sequence[_Answers],
    design: RankDesign,
    pack: Rulepack,
) -> tuple[list[Entrant], dict[str, Ranker]]:
    """Every ranker by its key. Candidates that declare the same features share their control."""
    own = [each.ranker(sessions, its) for each, its in zip(candidates, answers, strict=True)]
    declared = [(tuple(ranker.features), ranker.reads_text) for ranker in own]
    distinct = list(dict.fromkeys(filter(any, declared)))
    keys = {each: MATCHED + f"_{at}" * (len(distinct) > 1) for at, each in enumerate(distinct, 1)}
    entrants = [
        Entrant(
            CANDIDATE + f":{each.title}" * (len(candidates) > 1),
            each.title,
            keys.get(reads),
            pairable=bool(each.file) and not design.scored_alone,
        )
        for each, reads in zip(candidates, declared, strict=True)
    ]
    rankers = {entrant.key: ranker for entrant, ranker in zip(entrants, own, strict=True)}
    rankers |= {key: classifier(key, reads, text=text) for (reads, text), key in keys.items()}
    return entrants, rankers | {control.name: control for control in controls(pack)}


def _variants(
    opened: RankSource, design: RankDesign, notes: list[str], *, prefixes: bool
) -> list[Variant]:
    if design.held_out_only:
        return []
    sessions, errors = opened.layout.held_out_sessions(), opened.layout.labelled.errors
    variants = generate(sessions, opened.rules, prefixes=prefixes)
    if design.stress:
        labels = {name: errors[at] for name, at in sessions.places.items()}
        own, others = read_variants(Path(design.stress), sessions, labels)
        notes.append(f"Your own stress tests: {len(own):,} used, {others:,} of other sessions.")
        variants += own
    return variants


def _to_score(opened: RankSource, variants: Sequence[Variant]) -> ToScore:
    batch = opened.layout.labelled.batch
    sizes = dict(zip(opened.layout.labelled.ids, batch.sizes.tolist(), strict=True))
    return ToScore(
        sizes | {each.session.id: len(each.session.steps) for each in variants},
        {each.session.id for each in variants if each.kind in ("near_miss", "prefix")},
    )


def _answers(
    candidate: Candidate,
    opened: RankSource,
    sessions: ToScore,
    variants: Sequence[Variant],
    run: RunOptions | None,
    progress: Progress | None,
) -> tuple[_Answers, list[str]]:
    """A file's or model's predictions, and notes. A plugin makes its own later, fold by fold."""
    layout, labelled = opened.layout, opened.layout.labelled
    if isinstance(model := candidate.given, ModelConfig):
        from witnesslab.traces.ranking.prompted import ask_model

        # Nobody needs to pay for a model's score on data that it isn't trained on here.
        unasked = set(layout.folds[0].development) if opened.tested else set()
        asked = [session for index, session in enumerate(labelled.batch) if index not in unasked]
        asked += [each.session for each in variants if each.kind != "prefix"]
        make_private_folder(folder := opened.path / "replies" / digest_of(model)[:12])
        answers, notes = ask_model(asked, labelled.target, model, folder, run, progress)
    else:
        answers, notes = candidate.read(Path(str(candidate.file)), sessions)
    if not any(answers.get(labelled.ids[index]) is not None for index in layout.held_out):
        wanted = labelled.ids[layout.held_out[0]]
        cause = f"has no prediction for any held-out session, such as {wanted}."
        advice = ["Use the ids that --export writes."] * bool(candidate.file)
        raise InputError.at(candidate.file or "The model", None, " ".join([cause, *notes, *advice]))
    return answers, notes


def _require_chance(
    candidates: Sequence[Candidate],
    answers: Sequence[_Answers],
    variants: Sequence[Variant],
    design: RankDesign,
) -> None:
    """A registered look isn't spent by accident where no candidate could be supported."""
    if not all(each.file for each in candidates):
        return
    if not any(each.session.id in own for own in answers for each in variants):
        advice = "Score all that --export --scored-alone writes."
        _refuse_look(candidates, "scores no stress test", advice)
    if not design.scored_alone:
        _refuse_look(candidates, _CANT_COUNT, PAIRABLE)


def _refuse_look(candidates: Sequence[Candidate], cause: str, advice: str) -> None:
    raise InputError(
        f"{', '.join(each.title for each in candidates)}: {cause}, so it would spend a registered"
        f" look on no verdict. {advice} To spend it all the same, give --held-out-only."
    )
