"""From what a user asks for to a trial on record: a new one, or the one that it resumes."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from witnesslab.models.config import model_config
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import write_atomic
from witnesslab.records.identity import running
from witnesslab.traces.study import CALIBRATION, DEVELOPMENT, TEST, Study
from witnesslab.traces.trial.agent.elsewhere import outside_runs, require_export_folder
from witnesslab.traces.trial.arms.development import Development, history_of
from witnesslab.traces.trial.cases.material import Sources, gather
from witnesslab.traces.trial.cases.records import Material
from witnesslab.traces.trial.decide.design import SizeNeeded, design_of
from witnesslab.traces.trial.decide.outcomes import cases_of
from witnesslab.traces.trial.decide.stopping import Stage, stages_of
from witnesslab.traces.trial.decide.validity import (
    cautions_on,
    changed_trial_files,
    require_worth_a_look,
)
from witnesslab.traces.trial.formats import (
    CANDIDATE,
    COMPARED,
    Setup,
    Trial,
    TrialPlan,
    trial_folder,
    trials_of,
)
from witnesslab.traces.trial.run import plan as planning
from witnesslab.traces.trial.run.cast import Cast, cast_of
from witnesslab.traces.trial.run.checks import Checker
from witnesslab.traces.trial.run.matching import CHECKER, trial_to_resume
from witnesslab.traces.trial.run.options import TrialOptions
from witnesslab.traces.trial.run.summaries import State
from witnesslab.traces.trial.run.trial import RunningTrial, close
from witnesslab.traces.trial.terms import ArmBudget

_PILOT_CONTEXT = 20_000  # characters for each arm of an agent, if nothing sets a limit


class Advance(NamedTuple):
    """A trial as it stands after one call."""

    trial: Trial
    state: State
    notices: Sequence[str] = ()  # why cases are still open
    cautions: Sequence[str] = ()
    design: SizeNeeded | None = None


def start_or_resume(study: Study, options: TrialOptions, cleanup: ExitStack) -> Advance:
    files = (options.cases, options.corrections, options.rules)
    cases, corrections, rules = (Path(path) if path else None for path in files)
    sources = Sources(cases, corrections, rules, options.per_unit, options.whole_tasks)
    terms, approved = planning.terms_of(study), planning.is_approved(study)
    budget = terms.budget if terms else None
    exploratory = planning.why_exploratory(study, sources)
    split = options.split or planning.default_split(study, exploratory)
    if split != TEST:
        exploratory.append("It ran on the calibration split, and left the test split unopened.")
    model = None
    if options.model is not None:
        model = planning.model_within(model_config(options.model), budget, approved)
    cast, results = cast_of(options, budget, cleanup), outside_runs(options.runs)
    limit = _context_limit(options, budget, cast)
    if options.export:
        require_export_folder(Path(options.export))

    store = study.prepare(key="trials", purpose="cases and leak scans of trials").store
    history = history_of(study.development())
    material = gather(study, store, history, _splits(study, split, options), sources)
    _require_usable(study, material, split, cast.checker)
    schedule = planning.schedule_of(
        study, store, material, held_out_only=options.held_out_only, repeats=options.repeats
    )
    content = msgspec.json.encode(schedule) + b"\n"
    setup = Setup(
        study=study.digest,
        split=split,
        schedule=hashlib.sha256(content).hexdigest(),
        arms=cast.configs(schedule),
        model=model,
        checker=cast.codes[CHECKER].digest if cast.checker else None,
        context_characters=limit,
        agent=cast.agent.config if cast.agent else None,
    )

    earlier = trials_of(study)
    trial = trial_to_resume(study, earlier, setup, cast.codes, again=options.again)
    if trial and trial.closing:
        return Advance(trial, "finished_before")
    if trial is None and results and not options.export:
        raise InputError.at(study.path, None, planning.not_exported(setup, earlier))
    if not (options.extra_look or (trial and study.ledger().find(TEST, trial.plan.digest))):
        planning.require_look_left(study, setup, [one for one in earlier if one is not trial])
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
    new = Trial(plan, trial_folder(study, plan.number), None).with_schedule(schedule)
    design = None if trial else _feasible_design(study, stages_of(new)[-1])
    if options.dry_run:
        return Advance(trial or new, "planned", (), _cautions(trial or new), design)
    if trial is None:
        write_atomic(new.schedule_path, content, private=True)
        trial = replace(new, plan=study.keep_result("trial-plan", plan)[1])
    elif problems := changed_trial_files(trial):
        raise CheckFailedError("\n".join(problems))

    run = RunningTrial(study, store, trial, options, model, cast, results)
    if departed := list(planning.departures(study, trial.plan, sources)):
        close(study, trial, departed, ())
    else:
        stored = trial.schedule
        with running(*cast.users_code):
            run.advance(
                Development(history, stored.corrections, stored.rules, limit, sources.tasks)
            )
    closing = trials_of(study)[trial.plan.number - 1].closing
    state: State = "finished" if closing else "waiting"
    cautions = [*_cautions(trial), *run.cautions]
    return Advance(replace(trial, closing=closing), state, run.notices, cautions, design)


def _cautions(trial: Trial) -> list[str]:
    return cautions_on(stages_of(trial)[-1].trial())


def _feasible_design(study: Study, last: Stage) -> SizeNeeded | None:
    """A pilot on the calibration split claims nothing, so it may be of any size."""
    trial, terms = last.trial(), last.whole.plan.terms
    if not (terms and last.analysis and trial.plan.setup.split == TEST):
        return None
    rivals = [arm for arm in COMPARED if arm != CANDIDATE]
    design = design_of(terms, last.analysis, cases_of(trial.schedule, TEST), rivals)
    if design.unmet:
        raise InputError.at(
            study.path,
            None,
            "no candidate could meet the registered criteria, so nothing was run and no look was"
            f" taken. {design.advice} Even a perfect candidate would get:\n"
            + "".join(f"- {text}\n" for text in design.unmet)
            + "With stages, no more units run than analysis.sample_size. " * bool(last.later)
            + "Split more sessions into a new study, or register criteria that this size can meet."
            " --split calibration runs a pilot.",
        )
    require_worth_a_look(study, trial)
    return design


def _splits(study: Study, split: str, options: TrialOptions) -> list[str]:
    judged = list(study.test_splits) if split == TEST else [CALIBRATION]
    others = [DEVELOPMENT] if options.held_out_only else [DEVELOPMENT, CALIBRATION]
    return list(dict.fromkeys([*others, *judged]))


def _context_limit(options: TrialOptions, budget: ArmBudget | None, cast: Cast) -> int | None:
    given = options.context_characters
    if budget and given is not None:
        raise InputError("The protocol sets the budget, so leave out --context-characters.")
    if not budget and ((options.model and given is None) or (given is not None and given < 1)):
        raise InputError(
            "No protocol sets a budget. Say how much history or guidance an arm may put in a"
            " prompt, with --context-characters and a number above 0."
        )
    limit = budget.context_characters if budget else given
    if limit is None:
        return max(_PILOT_CONTEXT, cast.longest_file) if cast.agent else None
    if cast.longest_file > limit:
        cause = f"counts for {cast.longest_file:,} characters, but each arm may add {limit:,}."
        raise InputError(f"The file of a context: arm {cause}")
    return limit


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
