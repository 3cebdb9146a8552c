"""Opens a store or study for ranking: what may be read, under which rules, and the ledger."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import polars as pl

from witnesslab.claims.ledger import Entry
from witnesslab.claims.standing import Standing, standing_of
from witnesslab.records.digests import digest_of, file_digest
from witnesslab.records.documents import seal, write_document
from witnesslab.records.errors import CheckFailedError, InputError, some_of
from witnesslab.records.files import make_private_folder
from witnesslab.traces.grouping.giants import require_choice
from witnesslab.traces.grouping.groups import group_sessions
from witnesslab.traces.labels.rulepack import Rulepack, load_rulepack
from witnesslab.traces.ranking.candidates import Candidate
from witnesslab.traces.ranking.design import RankDesign
from witnesslab.traces.ranking.layout import (
    FoldLayout,
    Labelled,
    fold_layout,
    labelled_sessions,
    split_layout,
)
from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.ranking.rules import ScoringRules, read_rules
from witnesslab.traces.ranking.scoresheet import Scoresheet, scoresheet_path
from witnesslab.traces.ranking.verdict import RankTerms
from witnesslab.traces.store import Store, open_store
from witnesslab.traces.study import (
    TEST,
    Study,
    development_store,
    is_study,
    open_study,
    record_exposure,
)
from witnesslab.traces.study.assigning import with_units
from witnesslab.traces.study.reserve import kept_for_test

_ALPHA = 0.05
_THESE_WORKFLOWS = "Workflows are not held out, so the results hold on these workflows only."
_ONLY_TEST_COUNTS = "Rankers learn on development and are tuned on calibration: only test counts."
_KEPT = "so that they can still confirm a result. --use-all scores them too, and gives that up."
_SPOILED = "With --use-all, no group that was scored here can serve in a confirmatory test."
_RULES_NOT_FROZEN = "The scoring rules, with their feature and stress digests, were not frozen."


@dataclass(frozen=True)
class RankSource:
    path: Path
    study: Study | None
    store: Store
    layout: FoldLayout
    rules: ScoringRules
    rulepack: Rulepack
    notes: list[str]

    @property
    def digest(self) -> str:
        return self.study.digest if self.study else self.store.digest

    @property
    def tested(self) -> Study | None:
        """The study, if its test split is what is held out."""
        return self.study if self.layout.design == "test" else None

    def record_look(self, key: str, purpose: str) -> Entry:
        if study := self.tested:
            limit = study.protocol.terms.analysis.looks if study.protocol else None
            return study.open_test(key=key, purpose=purpose, limit=limit).entry
        if self.study:
            return self.study.explore(key=key, purpose=purpose).entry
        return record_exposure(self.store, key=key, purpose=purpose)

    def require_on_roster(self, candidate: Candidate) -> None:
        """Refused before any look is spent, since the look is for the registered candidate."""
        if not (study := self.tested) or not study.protocol:
            return
        systems, bound = study.protocol.terms.roster.systems, study.protocol.files
        names = {name := candidate.title, str(candidate.given)}
        files = {bound[system.config] for system in systems if system.config}
        if not names & {system.name for system in systems} and not (
            candidate.file and file_digest(candidate.file) in files
        ):
            raise CheckFailedError(
                f'{study.protocol_path}: its roster doesn\'t name the candidate "{name}", so no'
                f" look was taken. It names: {some_of([system.name for system in systems])}."
                " Give one of those, or use --cross-validate."
            )

    def standing(self) -> Standing:
        return rank_standing(self.tested, self.store, scripted=self.layout.labelled.synthetic)

    def keep(self, sheet: Scoresheet, result: Ranking) -> Ranking:
        make_private_folder((file := scoresheet_path(self.path, sheet.digest)).parent)
        write_document(file, sheet, private=True)
        if self.study:
            return self.study.keep_result("rank", result)[1]
        return write_document(result_path(self.path, seal(result)), result, private=True)


def rank_terms(study: Study | None, rules: ScoringRules, look: Entry) -> RankTerms:
    """The protocol's or, without one, 5% shared among the looks at the test split so far."""
    if study is None:
        return RankTerms(rules.primary, _ALPHA)
    if study.protocol is None:
        looks = study.ledger().within(TEST).index(look) + 1
        return RankTerms(rules.primary, _ALPHA / looks)
    plan = study.protocol.terms.analysis
    return RankTerms(
        rules.primary,
        plan.alpha_per_look,
        plan.smallest_effect,
        plan.sample_size,
        plan.inapplicable_controls,
    )


def rank_standing(study: Study | None, store: Store, *, scripted: bool) -> Standing:
    """`study` is None unless its test split is what is held out."""
    registered = bool(study and study.protocol)
    return standing_of(
        scripted=scripted, registered=registered, shortfalls=_shortfalls(study, store)
    )


def _shortfalls(study: Study | None, store: Store) -> list[str]:
    if study is None:
        return ["Folds share training data, so their intervals are approximate."]
    frozen = _frozen_rules(study)
    registered = frozen and frozen.features_digest and frozen.stress_digest
    reasons = study.why_exploratory() + ([] if registered else [_RULES_NOT_FROZEN])
    if frozen and not frozen.target and len(store.label_targets()) > 1:
        reasons.append("The labels' target was chosen after the freeze.")
    return reasons


def result_path(source: Path | str, result: Ranking) -> Path:
    return Path(source) / "results" / f"rank-{result.digest[:12]}.json"


def open_source(path: Path, design: RankDesign) -> RankSource:
    if not is_study(path):
        return _of_store(path, design)
    study = open_study(path)
    if design.use_all:
        raise InputError.at(path, None, "a study keeps its test split. Omit --use-all.")
    if design.grouping:
        raise InputError.at(path, None, "a study's groups are fixed. Omit the grouping options.")
    frozen = _frozen_rules(study)
    rules = design.scoring_rules(frozen)
    pack = load_rulepack(design.rulepack or next(iter(study.bound_files("rulepack")), None))
    if design.on_test:
        notes = [_ONLY_TEST_COUNTS] + [_THESE_WORKFLOWS] * (study.split.unit != "workflow")
        _require_registered(study, design, rules, frozen, pack)
        store = study.prepare(key=digest_of("rank"), purpose="traces rank: sessions to score").store
    else:
        store = study.explore(key=digest_of("rank"), purpose="traces rank: folds").store
        notes = ["The study's test split was not opened."]
    labelled = labelled_sessions(store, rules.target or None)
    if left_out := len(study.ids("excluded")):
        labelled.exclusions["left out of the study"] = left_out
    if design.on_test:
        units, splits = (labelled.names(study.by_session(name)) for name in ("unit", "split"))
        layout = split_layout(labelled, study.split.unit, units, splits)
    else:
        sessions = study.assignment.rename({"session": "id"})
        sessions = sessions.filter(pl.col("id").is_in(labelled.ids))
        layout = _folds(labelled, sessions, study.split.unit, design, notes)
    return RankSource(path, study, store, layout, rules, pack, notes)


def _of_store(path: Path, design: RankDesign) -> RankSource:
    whole = open_store(path).traces.session_table().height
    if design.on_test:
        cause = "a store has no test split. Give --cross-validate K or --hold-out workflow,"
        raise InputError.at(path, None, f"{cause} or make a study with `witnesslab traces split`.")
    rules, pack, store = (
        design.scoring_rules(),
        load_rulepack(design.rulepack),
        development_store(path),
    )
    grouping = group_sessions(store.traces, design.grouping)
    require_choice(grouping)
    kept = set() if design.use_all else kept_for_test(store, grouping)
    store = store.only(set(grouping.sessions["id"]) - kept) if kept else store
    sessions = grouping.sessions.select("id", "workflow", group=grouping.names, unit=grouping.names)
    del grouping  # it holds every request and link
    labelled = labelled_sessions(store, rules.target or None)
    if held_back := whole - sessions.height:
        labelled.exclusions["held back by a frozen study"] = held_back
    notes = [_SPOILED] * design.use_all
    if kept:
        sessions = sessions.filter(~pl.col("id").is_in(list(kept)))
        labelled.exclusions["kept for a later test"] = len(kept)
        notes.append(f"{len(kept):,} sessions were not scored, {_KEPT}")
    layout = _folds(labelled, sessions, "group", design, notes)
    return RankSource(path, None, store, layout, rules, pack, notes)


def _folds(
    labelled: Labelled, sessions: pl.DataFrame, unit: str, design: RankDesign, notes: list[str]
) -> FoldLayout:
    if design.hold_out:
        named = zip(labelled.ids, labelled.workflows, strict=True)
        if unknown := [name for name, workflow in named if workflow is None]:
            raise InputError(
                f"These sessions name no workflow: {some_of(unknown)}."
                " Declare it with `witnesslab traces import --workflow`."
            )
        sessions, unit = with_units(sessions, "workflow"), "workflow"
    if unit != "workflow":
        notes.append(_THESE_WORKFLOWS)
    units, groups = (
        labelled.names(dict(sessions.select("id", name).iter_rows())) for name in ("unit", "group")
    )
    return fold_layout(labelled, unit, units, groups, design.cross_validate, design.seed)


def _frozen_rules(study: Study) -> ScoringRules | None:
    return next(map(read_rules, study.bound_files("scoring_rules")), None)


def _require_registered(
    study: Study,
    design: RankDesign,
    rules: ScoringRules,
    frozen: ScoringRules | None,
    pack: Rulepack,
) -> None:
    manifest = study.require_frozen()
    if design.seed:
        raise InputError("--seed draws folds, and the test split has none. Omit it.")
    if study.protocol and study.protocol.terms.kind != "rank":
        cause = (
            f"its protocol registers a {study.protocol.terms.kind}, whose looks this would spend."
        )
        raise InputError.at(study.path, None, f"{cause} Use --cross-validate.")
    for what, changed in (
        (
            "set of scoring rules",
            frozen and rules != msgspec.structs.replace(frozen, target=rules.target),
        ),
        ("target", frozen and frozen.target not in ("", rules.target)),
        ("rulepack", pack.digest != manifest.rulepack_digest),
    ):
        if changed:
            raise CheckFailedError(
                f"{study.path}: was frozen with another {what}. Omit that option."
            )
