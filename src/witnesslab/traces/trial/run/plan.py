"""Settling what a trial will be before any arm runs, and whether it may run at all."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import polars as pl
from msgspec.structs import replace

from witnesslab.claims.protocol import frozen
from witnesslab.claims.verdict import Reason
from witnesslab.models.config import ModelConfig
from witnesslab.models.credentials import is_loopback
from witnesslab.models.providers import provider_of
from witnesslab.records.digests import digest_of
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.traces.store import Store
from witnesslab.traces.study import CALIBRATION, DEVELOPMENT, TEST, Study
from witnesslab.traces.trial.cases.material import Sources
from witnesslab.traces.trial.cases.records import REPEATS, Material
from witnesslab.traces.trial.formats import CANDIDATE, Schedule, Scheduled, Setup, Trial, TrialPlan
from witnesslab.traces.trial.terms import ArmBudget, TrialTerms

NO_WORKFLOW = "(none)"


def terms_of(study: Study) -> TrialTerms | None:
    """None unless the study was frozen with a protocol for a trial."""
    protocol = study.protocol
    if protocol is None or protocol.terms.kind != "trial":
        return None
    return protocol.terms.section("trial", TrialTerms, study.protocol_path or study.path)


def is_approved(study: Study) -> bool:
    path = study.protocol_path
    return bool(path and terms_of(study) and frozen.approval(path).approved)


def why_exploratory(study: Study, sources: Sources) -> list[str]:
    """What would keep a trial on the test split from being confirmatory."""
    reasons = study.why_exploratory()
    if study.protocol and terms_of(study) is None:
        reasons.append("The study's protocol is not for a trial.")
    for name, path in (("cases", sources.cases), ("corrections", sources.corrections)):
        if path and not study.binds(path):
            reasons.append(f"The {name} in {path.name} were not frozen with the study.")
    return reasons


def default_split(study: Study, exploratory: list[str]) -> str:
    """A trial that can't be confirmatory would waste the test split. A synthetic one can't."""
    return TEST if not exploratory or study.split.synthetic else CALIBRATION


def model_within(model: ModelConfig, budget: ArmBudget | None, approved: bool) -> ModelConfig:
    """The model with the budget's output limit. Without approval, it has to be local."""
    if not approved and not is_local(model):
        raise CheckFailedError(
            f"{model.model} is not on this machine. Without an approved protocol, a trial may use"
            " only scripted arms and local models: passing integrity checks approves no spending."
        )
    if budget is None or model.provider == "python":
        return model
    limit = model.sampling.max_tokens or budget.output_tokens
    if limit > budget.output_tokens:
        raise InputError(f"max_tokens is {limit:,}, but the budget is {budget.output_tokens:,}.")
    limited = replace(model, sampling=replace(model.sampling, max_tokens=limit))
    limited.unstored.full_url = model.unstored.full_url
    return limited


def is_local(model: ModelConfig) -> bool:
    if model.provider in ("python", "hf") or model.base_url:
        return not model.base_url or is_loopback(model.base_url)
    with suppress(InputError):
        return is_loopback(provider_of(model).connect(model, 1).destination)
    return False


def schedule_of(
    study: Study, store: Store, material: Material, *, held_out_only: bool, repeats: int
) -> Schedule:
    """Ids and order are keyed by answers that no arm has."""
    secret = digest_of([study.digest, [(case.id, case.check) for case in material.cases]])
    places = {row["session"]: row for row in study.assignment.iter_rows(named=True)}
    prompts = (
        store.only(case.source_session for case in material.cases)
        .traces.step_table()
        .filter(pl.col("role") == "system")
        .group_by("session")
        .agg(pl.col("text").first())
    )
    prompt_of = dict(prompts.collect().iter_rows())
    contexts: dict[str, int] = {}
    cases, unrun = [], []
    for case in material.cases:
        place = places[case.source_session]
        context = contexts.setdefault(prompt_of.get(case.source_session) or "", len(contexts))
        split = REPEATS if case.kind == "repeat" else place["split"]
        if held_out_only and split == DEVELOPMENT:
            unrun.append(case)
            continue
        workflow = place["workflow"] or NO_WORKFLOW
        for repeat in range(repeats):
            key = [secret, case.id, repeat] if repeat else [secret, case.id]
            name = f"q{digest_of(key)[:16]}"  # a spreadsheet would round bare digits
            cases.append(Scheduled(name, split, place["unit"], workflow, context, case, repeat))
    return Schedule(
        cases=tuple(sorted(cases, key=lambda one: one.id)),
        contexts=tuple(contexts),
        corrections=material.corrections,
        rules=material.rules,
        unrun=tuple(unrun),
    )


def require_look_left(study: Study, setup: Setup, earlier: list[Trial]) -> None:
    looks = len(study.ledger().within(TEST))
    if setup.split != TEST or not study.protocol or looks < study.protocol.terms.analysis.looks:
        return
    advice = ""
    for trial in earlier:
        if trial.closing is None and trial.plan.setup.split == TEST:
            parts = _differences(trial.plan.setup, setup)
            advice = f" Trial {trial.plan.number} resumes if you restore its {', '.join(parts)}."
    raise CheckFailedError(
        f"{study.path}: the registered looks at the test split ({looks}) have all been taken, and"
        f" nothing was run.{advice} --split calibration costs no look. --extra-look runs it anyway,"
        " and makes every trial on the test split invalid."
    )


def not_exported(setup: Setup, earlier: list[Trial]) -> str:
    """Why results can't be taken, if no open trial has this setup."""
    waiting = (one for one in reversed(earlier) if one.closing is None and one.plan.setup.agent)
    if trial := next(waiting, None):
        parts = ", ".join(_differences(trial.plan.setup, setup))
        number = trial.plan.number
        return f"--runs needs the options that --export had, but trial {number} has other {parts}."
    return "has no open trial for these results. Start one with --export FOLDER."


def departures(study: Study, plan: TrialPlan, sources: Sources) -> Iterator[Reason]:
    """Where a trial on the test split differs from what was registered or frozen."""
    if plan.setup.split != TEST:
        return
    if terms := plan.terms:
        if plan.checkpoint != terms.checkpoint and not plan.setup.agent:
            text = (
                f"The checkpoint is {plan.checkpoint}, but {terms.checkpoint} is registered."
                " Training needs a protocol of its own."
            )
            yield Reason("changed_checkpoint", "invalid", text)
        if (name := plan.setup.arms[CANDIDATE].name) not in terms.candidates:
            text = f'The candidate "{name}" is not registered: {", ".join(terms.candidates)}.'
            yield Reason("changed_after_freeze", "invalid", text)
    given = sources.corrections
    if given and study.bound_files("feedback") and not study.binds(given):
        text = f"{given.name} is not the development feedback that was frozen with the study."
        yield Reason("changed_after_freeze", "invalid", text)


def _differences(first: Setup, second: Setup) -> list[str]:
    words: Mapping[str, str] = {"schedule": "cases, repeats, corrections and rules"}
    fields = [
        name for name in Setup.__struct_fields__ if getattr(first, name) != getattr(second, name)
    ]
    return [words.get(name, name) for name in fields]
