"""Taking a planned trial as far as it can go: scan, rehearse, look at the test split, close."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import msgspec

from witnesslab.claims.verdict import Reason
from witnesslab.models.config import ModelConfig
from witnesslab.records.digests import file_digest
from witnesslab.records.documents import write_document
from witnesslab.records.errors import InputError, StoppedEarlyError
from witnesslab.records.files import write_atomic, write_jsonl
from witnesslab.traces.store import Store
from witnesslab.traces.study import CALIBRATION, DEVELOPMENT, TEST, Study
from witnesslab.traces.trial.agent.elsewhere import export_tasks, import_runs
from witnesslab.traces.trial.agent.harnesses import OutsideRun
from witnesslab.traces.trial.agent.runner import AgentRunner
from witnesslab.traces.trial.answers import answers_of
from witnesslab.traces.trial.arms.ablations import PLACEBO, UNTRAINED, placebo
from witnesslab.traces.trial.arms.contract import UNKNOWN, Prepared, Question
from witnesslab.traces.trial.arms.controls import CONTROLS
from witnesslab.traces.trial.arms.development import Development, history_of
from witnesslab.traces.trial.cases.calls import as_text, proposal_in
from witnesslab.traces.trial.cases.records import REPEATS, TrialCase, input_text
from witnesslab.traces.trial.decide.stopping import outcomes_so_far, stage_reached, stages_of
from witnesslab.traces.trial.decide.validity import (
    cautions_on,
    require_worth_a_look,
    unlike_baselines,
)
from witnesslab.traces.trial.formats import (
    ARMS,
    CANDIDATE,
    ArmLeak,
    Closing,
    Preparation,
    Trial,
)
from witnesslab.traces.trial.run.arm import RunningArm
from witnesslab.traces.trial.run.cast import Cast
from witnesslab.traces.trial.run.checks import run_tests
from witnesslab.traces.trial.run.leaks import Scanner, copied_repeats, texts_of
from witnesslab.traces.trial.run.model_calls import call_model, import_replies
from witnesslab.traces.trial.run.options import TrialOptions


@dataclass
class RunningTrial:
    study: Study
    store: Store
    trial: Trial
    options: TrialOptions
    model: ModelConfig | None  # as named in the options, within the budget
    cast: Cast
    results: Sequence[OutsideRun]
    notices: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    stopped: str | None = None
    runner: AgentRunner | None = None

    def advance(self, development: Development) -> None:
        """Closes the trial, unless some case is still open. A violation closes it at once."""
        study, trial, cases = self.study, self.trial, self.trial.schedule.cases
        examples = [one.case for one in cases if one.split in (DEVELOPMENT, REPEATS)]
        examples += trial.schedule.unrun
        fullest = stages_of(trial)[-1].trial()
        running = self._prepared(fullest, development, examples)
        scanner = self._scanner(development, examples)
        held = {arm.name: [one.text for one in arm.preparation.learned] for arm in running}
        if UNTRAINED in held:  # a leak that the candidate holds too is shown once
            held[UNTRAINED] = sorted(set(held[UNTRAINED]) - set(held[CANDIDATE]))
        held["the corrections"] = [one.text for one in development.corrections]
        held["the rules"] = [one.text for one in development.rules]
        leaks = copied_repeats(cases, (CALIBRATION, *study.test_splits))
        for name, texts in held.items():
            leaks += scanner.scan(name, ((text, None) for text in texts))
        if leaks or _breaches(running):
            return close(study, trial, _breaches(running), leaks)
        require_worth_a_look(study, fullest)
        purpose = f"trial {trial.plan.number}"
        study.explore(key=trial.plan.digest, purpose=purpose)
        self._take(fullest, running, development, test=False)
        if trial.plan.setup.split == TEST and not _breaches(running):
            if study.ledger().find(TEST, trial.plan.digest) is None:
                self._require_working(running)
                # A result that could only be invalid isn't worth a registered look.
                if not trial.plan.exploratory and (unlike := self._unlike_baselines()):
                    return close(study, trial, unlike, ())
            study.open_test(key=trial.plan.digest, purpose=purpose)
            reached = self._take_stages(running, development)
        else:
            self._exchange_files(reached := fullest, running)
        units = {one.id: one.unit for one in cases}
        for arm in running:
            used = ((text, units[one.id]) for one in arm.entries.values() for text in one.extra)
            leaks += scanner.scan(arm.name, used)
        if leaks or _breaches(running) or not self._waits(reached, running):
            close(study, trial, _breaches(running), leaks)
        return None

    def _take_stages(self, running: list[RunningArm], development: Development) -> Trial:
        """Go on from the stage that the files show, until one is settled or has open cases."""
        first = stage_reached(self.trial).number
        for stage in (one for one in stages_of(self.trial) if one.number >= first):
            self._take(reached := stage.trial(), running, development, test=True)
            self._exchange_files(reached, running)
            if stage.number == stage.of or _breaches(running) or self._waits(reached, running):
                break
            if stage.is_settled(outcomes_so_far(self.trial)):
                break
        return reached

    def _waits(self, reached: Trial, running: list[RunningArm]) -> bool:
        return not self.options.finish and any(self._open(reached, arm) for arm in running)

    def _prepared(
        self, trial: Trial, development: Development, examples: list[TrialCase]
    ) -> list[RunningArm]:
        """The untrained copy comes first, so that it can't inherit or wipe out what is learned."""
        ablated = trial.plan.has_ablations
        running = {
            name: RunningArm(trial, name, partial(_control, name, examples), development)
            for name in CONTROLS
            if name in trial.plan.setup.arms
        }
        untrained = self._untrained(development) if ablated else None
        for role, each in self.cast.arms.items():
            running[role] = RunningArm(trial, role, each.arm, development)
        fed = self._placebo(running[CANDIDATE], untrained, development) if ablated else None
        arms = [*running.values(), *filter(None, (untrained, fed))]
        if self.cast.agent and (call := self.cast.agent.call):
            calls, progress = self.options.calls, self.options.progress
            self.runner = AgentRunner(trial, arms, call, calls, progress, cautions_on(trial))
        return arms

    def _untrained(self, development: Development) -> RunningArm | None:
        why = "The candidate's answers were made elsewhere, so it can't be prepared again."
        if self.cast.untrained:
            history = history_of(self.store.only(()))
            nothing = replace(development, history=history, corrections=(), rules=())
            try:
                return RunningArm(self.trial, UNTRAINED, self.cast.untrained, nothing)
            except InputError as error:
                if self.trial.arm(UNTRAINED).entries():
                    raise
                why = f"The candidate can't be prepared with no development data: {error}"
        self._do_without(UNTRAINED, why)
        return None

    def _placebo(
        self, candidate: RunningArm, untrained: RunningArm | None, development: Development
    ) -> RunningArm | None:
        """The model or agent reads it. With neither, the untrained candidate's own code does."""
        in_process = self.cast.arms[CANDIDATE].kind in ("built_in", "plugin") and not self.model
        answer = untrained.prepared.answer if untrained and in_process else None
        if not (self.cast.agent or candidate.uses_model or answer):
            self._do_without(PLACEBO, "The candidate answers by itself, and takes no context.")
            return None

        def size_for(question: Question) -> int:
            if (entry := candidate.entries[question.id]).status == "failed":
                raise RuntimeError("the candidate has chosen no context to match")
            return entry.context_characters

        return RunningArm(self.trial, PLACEBO, lambda _: placebo(size_for, answer), development)

    def _do_without(self, control: str, why: str) -> None:
        absent = Preparation(learned=(), spend=UNKNOWN, uses_model=False, unavailable=why)
        write_document(self.trial.arm(control).preparation_path, absent)

    def _unlike_baselines(self) -> list[Reason]:
        return list(unlike_baselines(self.trial, {a: answers_of(self.trial, a) for a in ARMS}))

    def _exchange_files(self, trial: Trial, running: list[RunningArm]) -> None:
        options = self.options
        import_replies(trial, [Path(path) for path in options.replies])
        if options.export and not _breaches(running):
            export_tasks(trial, running, Path(options.export))
            self.notices.append(f"Runs of each arm's tasks, which are in {options.export}.")
        if self.results:
            self.cautions += import_runs(trial, running, self.results)
        if self.cast.checker:
            for arm in running:
                run_tests(trial, arm.name, self.cast.checker)

    def _take(
        self, reached: Trial, running: list[RunningArm], development: Development, *, test: bool
    ) -> None:
        schedule, options, test_splits = reached.schedule, self.options, self.study.test_splits
        cases = [one for one in schedule.cases if (one.split in test_splits) == test]
        questions = [
            Question(
                one.id, schedule.contexts[one.context], one.case.input, input_text(one.case.input)
            )
            for one in cases
        ]
        for arm in running:
            if arm.imported:
                held = {name: entry.answer for name, entry in arm.entries.items()}
                arm.imported.require_consistent({one.id for one in schedule.cases}, held)
                plain = msgspec.json.encode(development.plain())
                write_atomic(arm.folder.path / "development.json", plain)
                write_jsonl(arm.folder.path / f"questions-{1 + test}.jsonl", questions)
            arm.take(questions)
            if arm.meter.breach:
                return
        if self.runner and (stopped := self.runner.run(cases)):
            self.stopped = stopped
            self.notices.append(stopped)
        for arm in running:
            if arm.uses_model and self.model and options.calls_model:
                summary = call_model(
                    self.trial.plan, arm, self.model, options.calls, options.progress
                )
                if summary.stopped or summary.last_error:
                    self.notices.append(f"{arm.name}: {summary.stopped or summary.last_error}")
                if summary.stopped:
                    self.stopped = self.notices[-1]

    def _require_working(self, running: list[RunningArm]) -> None:
        """An arm that can't answer any other case would waste the look."""
        cases, test_splits = self.trial.schedule.cases, self.study.test_splits
        rehearsed = any(one.split not in test_splits for one in cases)
        if self.stopped and not self.options.finish:
            raise StoppedEarlyError(f"{self.stopped}\nThe test split was not opened.")
        for arm in running:
            waits = arm.imported or (arm.uses_model and not self.options.calls_model)
            waits = waits or bool(self.cast.agent and not self.runner)
            fallible = arm.outside or arm.uses_model or self.runner
            if waits or not rehearsed or self.options.finish or not fallible:
                continue
            answers = answers_of(self.trial, arm.name)
            if not any(given.delivery == "delivered" for given in answers):
                errors = [given.error for given in answers if given.error]
                cause = next(iter(errors + self.notices), "No reply could be read.")
                raise StoppedEarlyError(
                    f"{arm.name} answered no case outside the test split, so that was not opened."
                    f" {cause}\nPut it right and run the command again, or go on with --finish."
                )

    def _open(self, reached: Trial, arm: RunningArm) -> bool:
        if arm.uses_model and next(arm.folder.exchange.open_requests(), None):
            return True
        settled = sum(entry.status != "failed" for entry in arm.entries.values())
        if self.cast.agent:
            settled = sum(entry.status == "malformed" for entry in arm.entries.values())
            settled += sum(run.delivery != "failed" for run in arm.folder.latest_runs().values())
        return settled < len(reached.schedule.cases)

    def _scanner(self, development: Development, own: Sequence[TrialCase]) -> Scanner:
        study, cases = self.study, self.trial.schedule.cases
        splits = (CALIBRATION, *study.test_splits)
        held_out = self.store.only(study.ids(*splits))
        known = texts_of(development.history.sessions, study.development().keys())
        known += [as_text(case.check.output) for case in own if case.check.output is not None]
        # Written cases may share a template that no session holds.
        known += [as_text(case.input) for case in own if proposal_in(case.input) is None]
        return Scanner(
            held_out.traces.sessions(),
            held_out.keys(),
            [one for one in cases if one.split in splits and not one.repeat],
            known,
            study.by_session("unit"),
        )


def close(
    study: Study, trial: Trial, violations: Sequence[Reason], leaks: Sequence[ArmLeak]
) -> None:
    """Bind every file of the trial, after which nothing can be added to it."""
    paths = sorted(path for path in trial.folder.rglob("[!.]*") if path.is_file())
    files = {path.relative_to(trial.folder).as_posix(): file_digest(path) for path in paths}
    closing = Closing(
        plan=trial.plan.digest, files=files, stopped_by=tuple(violations), leaks=tuple(leaks)
    )
    study.keep_result("trial-closing", closing)


def _control(name: str, examples: Sequence[TrialCase], development: Development) -> Prepared:
    return CONTROLS[name](examples)


def _breaches(running: Sequence[RunningArm]) -> list[Reason]:
    return [arm.meter.breach for arm in running if arm.meter.breach]
