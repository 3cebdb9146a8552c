"""Running one arm: its preparation, then each case, with everything logged as it happens."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeVar

import msgspec
from msgspec.structs import replace

from witnesslab.models.config import keys_in_environment
from witnesslab.models.credentials import Redactor
from witnesslab.models.messages import Request
from witnesslab.records.documents import write_document
from witnesslab.records.errors import CheckFailedError, InputError, WitnesslabError
from witnesslab.traces.trial.agent.contract import AgentRequest
from witnesslab.traces.trial.arms.ablations import ABLATIONS, PLACEBO, Filler
from witnesslab.traces.trial.arms.contract import (
    UNKNOWN,
    Answer,
    Arm,
    Guidance,
    MalformedAnswerError,
    Prepared,
    Question,
    Spend,
    size_of,
)
from witnesslab.traces.trial.arms.development import Development
from witnesslab.traces.trial.arms.imported import ImportedResults
from witnesslab.traces.trial.arms.prompts import request_for, request_id
from witnesslab.traces.trial.formats import CANDIDATE, LogEntry, Preparation, Scheduled, Trial
from witnesslab.traces.trial.run.budget import Meter

T = TypeVar("T")

_LONGEST_ERROR = 400


class RunningArm:
    def __init__(self, trial: Trial, name: str, arm: Arm, development: Development) -> None:
        self.name, self.folder = name, trial.arm(name)
        setup = trial.plan.setup
        self.imported = arm if isinstance(arm, ImportedResults) and not setup.agent else None
        self.outside = setup.arms[CANDIDATE if name in ABLATIONS else name].outside
        self.entries = self.folder.entries()
        started = time.perf_counter()
        self.prepared, learned, spend = _prepare(name, arm, development)
        spend = replace(spend, seconds=self._seconds(started, spend))
        self.uses_model = bool(setup.model and self.prepared.select)
        if setup.agent:  # an arm that selects nothing adds all that it learned
            select = self.prepared.select or (lambda question: learned)
            self.prepared = Prepared(self.prepared.learned, select, None, spend)
        elif not (self.uses_model or self.prepared.answer):
            raise InputError(f"{name} can't answer by itself, so it needs --model or --agent.")
        self.preparation = self._keep(
            Preparation(learned=learned, spend=spend, uses_model=self.uses_model)
        )
        self._numbers = {piece.text: number for number, piece in enumerate(learned)}
        self._learned_size = size_of(learned)
        self.meter = Meter(trial.plan, name, self.preparation.spend)
        for entry in self.entries.values():
            self.meter.add_entry(entry)

    def take(self, questions: Sequence[Question]) -> None:
        """Answer, or select guidance for, each case that is still open. A breach ends it."""
        fresh = [one for one in questions if one.id not in self.entries]
        # Earlier failures go last, so that a case which ends a command can't block the rest.
        failed = [
            one
            for one in questions
            if one.id in self.entries and self.entries[one.id].status == "failed"
        ]
        with self.folder.log as log:
            for question in fresh + failed:
                if self.meter.breach:
                    return
                if self.imported is None or question.id in self.imported.answers:
                    entry = self.entries[question.id] = self._attempt(question)
                    log.append(entry)
                    self.meter.add_entry(entry)
        if self.uses_model and not self.meter.breach:
            self.folder.exchange.add_round(self._new_requests(questions))

    def has_selected(self, case: str) -> bool:
        return case in self.entries and self.entries[case].status == "selected"

    def request(self, scheduled: Scheduled) -> AgentRequest:
        guidance, case = self.preparation.guidance_in(self.entries[scheduled.id]), scheduled.case
        context = "\n".join(piece.text for piece in guidance)
        return AgentRequest(case.id, case.input, context, scheduled.repeat)

    def _attempt(self, question: Question) -> LogEntry:
        select, decide, started = self.prepared.select, self.prepared.answer, time.perf_counter()
        try:
            guidance = select(question) if select else []
            if self.name != PLACEBO:
                guidance = self._checked(guidance, list[Guidance])
            answer = None
            if decide and not self.uses_model:
                answer = self._checked(decide(question, guidance), Answer)
        except Exception as error:  # an outside arm may raise anything
            cause = described(error)
            malformed = isinstance(error, MalformedAnswerError)
            return LogEntry(question.id, "malformed" if malformed else "failed", error=cause)
        seconds = self._seconds(started, answer.spend if answer else UNKNOWN)
        selected, extra, size = self._logged(guidance, answer.context if answer else ())
        read = size + len(question.context) + len(question.text)
        reported = answer.spend.characters if answer else 0
        return LogEntry(
            question.id,
            "answered" if answer else "selected",
            selected=selected,
            extra=extra,
            context_characters=size,
            characters=None if reported is None and not select else max(read, reported or 0),
            seconds=seconds,
            answer=answer,
        )

    def _logged(
        self, guidance: Sequence[Guidance], context: Sequence[str]
    ) -> tuple[tuple[int, ...] | Literal["all", "filler"], tuple[str, ...], int]:
        """The context that was used, by reference to what was learned if possible, and its size."""
        if guidance and isinstance(guidance[0], Filler):
            return "filler", (), size_of(guidance)
        if guidance and guidance is self.prepared.learned and not context:
            return "all", (), self._learned_size
        used = [*guidance, *map(Guidance, context)]
        if all(piece.text in self._numbers for piece in used):
            return tuple(self._numbers[piece.text] for piece in used), (), size_of(used)
        return (), tuple(piece.text for piece in used), size_of(used)

    def _new_requests(self, questions: Sequence[Question]) -> Iterator[Request]:
        taken = set(self.folder.exchange.request_ids())
        for question in questions:
            entry = self.entries[question.id]
            if entry.status == "selected" and request_id(self.name, question.id) not in taken:
                yield request_for(self.name, question, self.preparation.guidance_in(entry))

    def _checked(self, value: Any, kind: type[T]) -> T:
        checked: T = _as_stored(value, kind) if self.outside else value
        return checked

    def _seconds(self, started: float, spend: Spend) -> float | None:
        if self.imported:
            return spend.seconds
        return round(max(time.perf_counter() - started, spend.seconds or 0), 7)

    def _keep(self, preparation: Preparation) -> Preparation:
        """Once an arm has taken a case, its first preparation stands, and so does that cost."""
        held = self.folder.preparation()
        undeclared = self.imported and held and not held.learned and held.spend == UNKNOWN
        if held is None or undeclared or not self.entries:
            return write_document(self.folder.preparation_path, preparation)
        if preparation != (held if self.imported else replace(held, spend=preparation.spend)):
            raise CheckFailedError(
                f"{self.folder.preparation_path}: {self.name} has now learned something else than"
                " when this trial began. To resume, have it load what it learned then."
            )
        return held


def _prepare(
    name: str, arm: Arm, development: Development
) -> tuple[Prepared, tuple[Guidance, ...], Spend]:
    try:
        prepared = arm(development)
        learned = _as_stored(tuple(prepared.learned), tuple[Guidance, ...])
        return prepared, learned, _as_stored(prepared.spend, Spend)
    except (WitnesslabError, OSError):
        raise
    except Exception as error:
        raise InputError(f"{name} failed to prepare: {described(error)}") from error


def described(error: BaseException) -> str:
    return Redactor(keys_in_environment())(f"{type(error).__name__}: {error}")[:_LONGEST_ERROR]


def _as_stored(value: object, kind: type[T]) -> T:
    """Constructing a record checks nothing, and reading it back does."""
    try:
        return msgspec.json.decode(msgspec.json.encode(value), type=kind)
    except (msgspec.MsgspecError, TypeError, RecursionError, UnicodeError) as error:
        raise MalformedAnswerError(str(error)) from None
