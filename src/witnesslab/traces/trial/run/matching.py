"""Which earlier trial, if any, a setup takes up again."""

from collections.abc import Mapping

from msgspec.structs import replace

from witnesslab.models.functions import is_unidentified, unidentified
from witnesslab.records.errors import InputError
from witnesslab.traces.study import Study
from witnesslab.traces.trial.arms.ablations import ABLATIONS
from witnesslab.traces.trial.arms.controls import GROUNDING
from witnesslab.traces.trial.arms.identity import TrialCode
from witnesslab.traces.trial.formats import Setup, Trial, TrialPlan

CHECKER, AGENT = "checker", "agent"


def trial_to_resume(
    study: Study, earlier: list[Trial], setup: Setup, codes: Mapping[str, TrialCode], *, again: bool
) -> Trial | None:
    """`codes` has each arm's by its role, and the checker's and the agent's.

    A trial that a violation stopped is never taken up again, since its cause may be gone.
    """
    same = next((one for one in reversed(earlier) if _is_same(one.plan, setup, codes)), None)
    closing = same.closing if same else None
    if same is None or (closing and (again or closing.stopped_by or closing.leaks)):
        return None
    kept_as = f"trial-plan-{same.plan.digest[:12]}.json"
    began = next(each.at for each in study.ledger().entries if each.purpose.endswith(kept_as))
    stored, place = _digests(same.plan.setup), f"trial {same.plan.number}"
    for role, code in codes.items():
        if doubt := code.doubt(stored[role], began):
            if closing and any(_runs(one, role, code) for one in earlier[same.plan.number :]):
                return None  # it has been superseded, so this is one more edit
            anew = " --again runs a new trial." * bool(closing)
            raise InputError.at(study.path, place, doubt + anew)
    if setup.model and is_unidentified(setup.model):
        raise InputError.at(study.path, place, unidentified(setup.model))
    return same


def _is_same(plan: TrialPlan, setup: Setup, codes: Mapping[str, TrialCode]) -> bool:
    """A trial that began without the later controls goes on without them."""
    later = () if plan.has_ablations else (*ABLATIONS, GROUNDING)
    arms = {role: arm for role, arm in setup.arms.items() if role not in later}
    return _today(plan.setup, codes) == replace(setup, arms=arms)


def _runs(trial: Trial, role: str, code: TrialCode) -> bool:
    arm = trial.plan.setup.agent if role == AGENT else trial.plan.setup.arms.get(role)
    return arm is not None and arm.name == code.name and not code.unreadable


def _digests(setup: Setup) -> dict[str, str]:
    arms = {role: arm.digest for role, arm in setup.arms.items()}
    arms |= {AGENT: setup.agent.digest} if setup.agent else {}
    return arms | ({CHECKER: setup.checker} if setup.checker else {})


def _today(setup: Setup, codes: Mapping[str, TrialCode]) -> Setup:
    """A stored setup, with today's digest wherever it has the same code's from version 0.1.0."""
    digests = _digests(setup)
    for role, code in codes.items():
        if role in digests and digests[role] == code.first_digest:
            digests[role] = code.digest
    arms = {role: replace(arm, digest=digests[role]) for role, arm in setup.arms.items()}
    return replace(setup, arms=arms, checker=digests.get(CHECKER))
