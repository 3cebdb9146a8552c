"""From what a user asks for to a trial on record: a new one, or the one that it resumes."""

from contextlib import ExitStack
from dataclasses import dataclass, replace

from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import write_atomic
from witnesslab.traces.study import CALIBRATION, DEVELOPMENT, TEST, Study
from witnesslab.traces.trial.arms.contract import Arm
from witnesslab.traces.trial.arms.controls import CONTROLS
from witnesslab.traces.trial.arms.development import Development, history_of
from witnesslab.traces.trial.arms.loading import ArmConfig, code_digest, load_arm
from witnesslab.traces.trial.cases.material import Sources, gather
from witnesslab.traces.trial.cases.records import Material
from witnesslab.traces.trial.decide.validity import changed_trial_files
from witnesslab.traces.trial.formats import ARMS, Setup, Trial, TrialPlan, trial_folder, trials_of
from witnesslab.traces.trial.run import plan as planning
from witnesslab.traces.trial.run.stages import Calling, Run, close
from witnesslab.traces.trial.terms import ArmBudget


@dataclass(frozen=True, kw_only=True)
class TrialDesign:
    candidate: str | Arm
    incumbent: str | Arm
    sources: Sources
    split: str | None
    held_out_only: bool
    context_characters: int | None
    again: bool
    extra_look: bool


def start_or_resume(
    study: Study, design: TrialDesign, how: Calling, cleanup: ExitStack
) -> tuple[Trial, list[str] | None]:
    """The trial as it then stands, and the run's notices, which are None if nothing had to run."""
    terms, approved = planning.terms_of(study), planning.is_approved(study)
    budget = terms.budget if terms else None
    exploratory = planning.why_exploratory(study, design.sources)
    split = design.split or planning.default_split(study, exploratory)
    if split != TEST:
        exploratory.append("It ran on the calibration split, and left the test split unopened.")
    how = replace(how, model=how.model and planning.model_within(how.model, budget, approved))
    limit = _context_limit(design, budget, how)
    named = (design.incumbent, "raw_history", "explicit_rules", design.candidate)
    loaded = {role: load_arm(arm, budget, cleanup) for role, arm in zip(ARMS, named, strict=True)}
    controls = {n: ArmConfig(n, "control", code_digest(n, make)) for n, make in CONTROLS.items()}

    store = study.prepare(key="trials", purpose="cases and leak scans of trials").store
    history = history_of(study.development())
    material = gather(study, store, history, _splits(study, split, design), design.sources)
    _require_usable(study, material, split, how)
    schedule, digest = planning.schedule_of(
        study, store, material, held_out_only=design.held_out_only
    )
    setup = Setup(
        study=study.digest,
        split=split,
        schedule=digest,
        arms={role: config for role, (config, _) in loaded.items()} | controls,
        model=how.model,
        checker=how.checker and code_digest(getattr(how.checker, "__name__", ""), how.checker),
        context_characters=limit,
    )

    earlier = trials_of(study)
    trial = _to_resume(earlier, setup, design.again)
    if trial and trial.closing:
        return trial, None
    if not (design.extra_look or (trial and study.ledger().find(TEST, trial.plan.digest))):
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

    run = Run(study, store, trial, how)
    if departed := list(planning.departures(study, trial.plan, design.sources)):
        close(study, trial, departed, ())
    else:
        stored = trial.schedule
        development = Development(history, stored.corrections, stored.rules, limit)
        run.conduct({role: arm for role, (_, arm) in loaded.items()}, development)
    closing = trials_of(study)[trial.plan.number - 1].closing
    return replace(trial, closing=closing), run.notices


def _to_resume(earlier: list[Trial], setup: Setup, again: bool) -> Trial | None:
    """A trial that a violation stopped is never taken up again, since its cause may be gone."""
    same = next((one for one in reversed(earlier) if one.plan.setup == setup), None)
    closing = same.closing if same else None
    return None if closing and (again or closing.stopped_by or closing.leaks) else same


def _splits(study: Study, split: str, design: TrialDesign) -> list[str]:
    judged = list(study.test_splits) if split == TEST else [CALIBRATION]
    others = [DEVELOPMENT] if design.held_out_only else [DEVELOPMENT, CALIBRATION]
    return list(dict.fromkeys([*others, *judged]))


def _context_limit(design: TrialDesign, budget: ArmBudget | None, how: Calling) -> int | None:
    given = design.context_characters
    if budget and given is not None:
        raise InputError("The protocol sets the budget, so leave out --context-characters.")
    if not budget and ((how.model and given is None) or (given is not None and given < 1)):
        raise InputError(
            "No protocol sets a budget. Say how much history or guidance an arm may put in a"
            " prompt, with --context-characters and a number above 0."
        )
    return budget.context_characters if budget else given


def _require_usable(study: Study, material: Material, split: str, how: Calling) -> None:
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
    if tested != (how.checker is not None):
        raise InputError('Give --checker exactly when the check of some case has a "test".')
