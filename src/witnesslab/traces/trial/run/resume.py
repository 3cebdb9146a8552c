"""From what a user asks for to a trial on record: a new one, or the one that it resumes."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from witnesslab.models.config import model_config
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import write_atomic
from witnesslab.records.identity import running
from witnesslab.records.plugins import load_named
from witnesslab.traces.study import CALIBRATION, DEVELOPMENT, TEST, Study
from witnesslab.traces.trial.arms.controls import CONTROLS
from witnesslab.traces.trial.arms.development import Development, history_of
from witnesslab.traces.trial.arms.identity import built_in_code, users_code
from witnesslab.traces.trial.arms.loading import ArmConfig, load_arm
from witnesslab.traces.trial.cases.material import Sources, gather
from witnesslab.traces.trial.cases.records import Material
from witnesslab.traces.trial.decide.validity import changed_trial_files
from witnesslab.traces.trial.formats import ARMS, Setup, Trial, TrialPlan, trial_folder, trials_of
from witnesslab.traces.trial.run import plan as planning
from witnesslab.traces.trial.run.checks import Checker
from witnesslab.traces.trial.run.matching import CHECKER, trial_to_resume
from witnesslab.traces.trial.run.options import TrialOptions
from witnesslab.traces.trial.run.stages import RunningTrial, close
from witnesslab.traces.trial.terms import ArmBudget


def start_or_resume(
    study: Study, options: TrialOptions, cleanup: ExitStack
) -> tuple[Trial, list[str] | None]:
    """The trial as it then stands, and the run's notices, which are None if nothing had to run."""
    files = (options.cases, options.corrections, options.rules)
    cases, corrections, rules = (Path(path) if path else None for path in files)
    sources, checker = Sources(cases, corrections, rules, options.per_unit), options.checker
    checker = load_named("checker", checker) if isinstance(checker, str) else checker
    terms, approved = planning.terms_of(study), planning.is_approved(study)
    budget = terms.budget if terms else None
    exploratory = planning.why_exploratory(study, sources)
    split = options.split or planning.default_split(study, exploratory)
    if split != TEST:
        exploratory.append("It ran on the calibration split, and left the test split unopened.")
    model = None
    if options.model is not None:
        model = planning.model_within(model_config(options.model), budget, approved)
    limit = _context_limit(options, budget)
    named = (options.incumbent, "raw_history", "explicit_rules", options.candidate)
    loaded = {role: load_arm(arm, budget, cleanup) for role, arm in zip(ARMS, named, strict=True)}
    controls = {n: ArmConfig(n, "control", built_in_code(n, n).digest) for n in CONTROLS}
    codes = {role: each.code for role, each in loaded.items()}
    if checker:
        loaded_from = options.checker if isinstance(options.checker, str) else None
        codes[CHECKER] = users_code(getattr(checker, "__name__", ""), checker, loaded_from)

    store = study.prepare(key="trials", purpose="cases and leak scans of trials").store
    history = history_of(study.development())
    material = gather(study, store, history, _splits(study, split, options), sources)
    _require_usable(study, material, split, checker)
    schedule, digest = planning.schedule_of(
        study, store, material, held_out_only=options.held_out_only
    )
    setup = Setup(
        study=study.digest,
        split=split,
        schedule=digest,
        arms={role: each.config for role, each in loaded.items()} | controls,
        model=model,
        checker=codes[CHECKER].digest if checker else None,
        context_characters=limit,
    )

    earlier = trials_of(study)
    trial = trial_to_resume(study, earlier, setup, codes, again=options.again)
    if trial and trial.closing:
        return trial, None
    if not (options.extra_look or (trial and study.ledger().find(TEST, trial.plan.digest))):
        planning.require_look_left(study, setup, [one for one in earlier if one is not trial])
    if trial is None:
        plan = TrialPlan(
            number=len(earlier) + 1,
            setup=setup,
            terms=terms,
            analysis=study.protocol.terms.analysis if study.protocol and terms else None,
            approved=approved,
            exploratory=tuple(exploratory),
            synthetic=study.split.synthetic,
            exclusions=material.exclusions,
        )
        trial = Trial(plan, trial_folder(study, plan.number), None)
        write_atomic(trial.schedule_path, schedule, private=True)
        trial = replace(trial, plan=study.keep_result("trial-plan", plan)[1])
    elif problems := changed_trial_files(trial):
        raise CheckFailedError("\n".join(problems))

    run = RunningTrial(study, store, trial, options, model, checker)
    if departed := list(planning.departures(study, trial.plan, sources)):
        close(study, trial, departed, ())
    else:
        stored = trial.schedule
        development = Development(history, stored.corrections, stored.rules, limit)
        plugins = [each.arm for each in loaded.values() if each.kind == "plugin"]
        with running(checker, *plugins):
            run.advance({role: each.arm for role, each in loaded.items()}, development)
    closing = trials_of(study)[trial.plan.number - 1].closing
    return replace(trial, closing=closing), run.notices


def _splits(study: Study, split: str, options: TrialOptions) -> list[str]:
    judged = list(study.test_splits) if split == TEST else [CALIBRATION]
    others = [DEVELOPMENT] if options.held_out_only else [DEVELOPMENT, CALIBRATION]
    return list(dict.fromkeys([*others, *judged]))


def _context_limit(options: TrialOptions, budget: ArmBudget | None) -> int | None:
    given = options.context_characters
    if budget and given is not None:
        raise InputError("The protocol sets the budget, so leave out --context-characters.")
    if not budget and ((options.model and given is None) or (given is not None and given < 1)):
        raise InputError(
            "No protocol sets a budget. Say how much history or guidance an arm may put in a"
            " prompt, with --context-characters and a number above 0."
        )
    return budget.context_characters if budget else given


def _require_usable(study: Study, material: Material, split: str, checker: Checker | None) -> None:
    judged = set(study.ids(split))
    if not any(case.source_session in judged for case in material.cases):
        left_out = material.exclusions.get(split, {})
        causes = "".join(f" Left out, {reason}: {count:,}." for reason, count in left_out.items())
        raise InputError.at(
            study.path,
            None,
            f"the {split} split has no case.{causes} Derived cases need tool calls in runs that"
            " passed a trusted test; or write your own, for --cases.",
        )
    tested = any(case.check.test is not None for case in material.cases)
    if tested != (checker is not None):
        raise InputError('Give --checker exactly when the check of some case has a "test".')
