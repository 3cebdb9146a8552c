"""All the code that takes part in a trial, loaded from what the caller named."""

from contextlib import ExitStack
from dataclasses import dataclass

from witnesslab.records.errors import InputError
from witnesslab.records.plugins import load_named
from witnesslab.traces.trial.agent.calling import ELSEWHERE, Agent, load_agent
from witnesslab.traces.trial.arms.ablations import ABLATIONS
from witnesslab.traces.trial.arms.baselines import FixedContext
from witnesslab.traces.trial.arms.contract import Arm, size_of
from witnesslab.traces.trial.arms.controls import CONTROLS, GROUNDING
from witnesslab.traces.trial.arms.identity import TrialCode, built_in_code, users_code
from witnesslab.traces.trial.arms.loading import ArmConfig, LoadedArm, load_arm
from witnesslab.traces.trial.formats import ARMS, CANDIDATE, Schedule
from witnesslab.traces.trial.run.checks import Checker
from witnesslab.traces.trial.run.matching import AGENT, CHECKER
from witnesslab.traces.trial.run.options import TrialOptions
from witnesslab.traces.trial.terms import ArmBudget


@dataclass(frozen=True)
class Cast:
    arms: dict[str, LoadedArm]
    untrained: Arm | None  # a second copy of the candidate; None if it can't be prepared here
    agent: Agent | None
    checker: Checker | None
    codes: dict[str, TrialCode]  # by role

    def configs(self, schedule: Schedule) -> dict[str, ArmConfig]:
        """The scripted shortcuts decide single calls, so whole tasks have only the ablations."""
        generated = any(one.case.generated for one in schedule.cases)
        shortcuts = [] if self.agent else [n for n in CONTROLS if generated or n != GROUNDING]
        return {role: each.config for role, each in self.arms.items()} | {
            name: ArmConfig(name, "control", built_in_code(name, name).digest)
            for name in (*ABLATIONS, *shortcuts)
        }

    @property
    def users_code(self) -> list[object]:
        plugins = [each.arm for each in self.arms.values() if each.kind == "plugin"]
        return [self.checker, *plugins, self.agent and self.agent.function]

    @property
    def longest_file(self) -> int:
        files = (each.arm for each in self.arms.values() if isinstance(each.arm, FixedContext))
        return max((size_of(arm.guidance) for arm in files), default=0)


def cast_of(options: TrialOptions, budget: ArmBudget | None, cleanup: ExitStack) -> Cast:
    named = (options.incumbent, "raw_history", "explicit_rules", options.candidate)
    arms = {role: load_arm(arm, budget, cleanup) for role, arm in zip(ARMS, named, strict=True)}
    codes = {role: each.code for role, each in arms.items()}
    checker = options.checker
    checker = load_named("checker", checker) if isinstance(checker, str) else checker
    if checker:
        loaded_from = options.checker if isinstance(options.checker, str) else None
        codes[CHECKER] = users_code(getattr(checker, "__name__", ""), checker, loaded_from)
    agent = None
    if options.whole_tasks:
        agent = ELSEWHERE if options.agent is None else load_agent(options.agent)
        codes[AGENT] = agent.code
    if not (agent or options.model) and any(each.kind == "context" for each in arms.values()):
        raise InputError("A context: arm needs --agent or --model to read it.")
    kind = arms[CANDIDATE].kind
    untrained: Arm | None = None
    if kind == "context" or (kind == "results" and agent):
        untrained = FixedContext("")  # a text that was written from nothing
    elif kind != "results":
        untrained = load_arm(options.candidate, budget, cleanup).arm
    return Cast(arms, untrained, agent, checker, codes)
