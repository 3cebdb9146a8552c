"""An arm that is a program, spoken to in JSON Lines over its standard input and output."""

import os
import signal
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Literal, TypeVar

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.traces.trial.arms.contract import (
    UNKNOWN,
    Answer,
    Guidance,
    MalformedAnswerError,
    Prepared,
    Question,
    Spend,
)
from witnesslab.traces.trial.arms.development import Development

T = TypeVar("T")

_LONGEST_LINE = 256 << 20


class _Ready(msgspec.Struct, forbid_unknown_fields=True):
    mode: Literal["answer", "select"] = "answer"
    learned: tuple[Guidance, ...] = ()
    spend: Spend = UNKNOWN


class _Selected(msgspec.Struct):
    guidance: tuple[Guidance, ...]


class _Echo(msgspec.Struct):
    id: str


class CommandArm:
    """One process serves the whole run, and `cleanup` ends it. No shell is involved."""

    def __init__(self, words: Sequence[str], cleanup: ExitStack, limits: tuple[float, float]):
        self._words, self._cleanup = words, cleanup
        self._preparation_seconds, self._case_seconds = limits

    def __call__(self, development: Development) -> Prepared:
        self._worker = self._cleanup.enter_context(ThreadPoolExecutor(1))
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            self._words, stdin=pipe, stdout=pipe, start_new_session=True
        )
        self._cleanup.callback(self._end)
        try:
            line = self._ask({"type": "prepare", **development.plain()}, self._preparation_seconds)
            ready = msgspec.json.decode(line, type=_Ready)
        except (OSError, msgspec.DecodeError) as error:
            raise InputError(f"{self._words[0]} gave no usable reply to prepare: {error}") from None
        if ready.mode == "select":
            return Prepared(ready.learned, select=self._select, spend=ready.spend)
        return Prepared(ready.learned, answer=self._answer, spend=ready.spend)

    def _select(self, question: Question) -> Sequence[Guidance]:
        return self._reply(question, _Selected).guidance

    def _answer(self, question: Question, guidance: Sequence[Guidance]) -> Answer:
        return self._reply(question, Answer)

    def _reply(self, question: Question, kind: type[T]) -> T:
        line = self._ask({"type": "case", **msgspec.structs.asdict(question)}, self._case_seconds)
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            if msgspec.json.decode(line, type=_Echo).id == question.id:
                try:
                    return msgspec.json.decode(line, type=kind)
                except msgspec.ValidationError as error:
                    raise MalformedAnswerError(str(error)) from None
        # Going on would pair each later reply with the wrong case.
        self._kill()
        raise OSError(f"its reply is not a JSON line with the case's id: {line[:80]!r}")

    def _ask(self, message: object, seconds: float) -> bytes:
        if self._process.poll() is not None:
            raise OSError("the command has ended")
        try:
            line = self._worker.submit(self._round_trip, message).result(seconds)
        except TimeoutError:
            self._kill()
            raise OSError(f"no reply came within {seconds:g} s") from None
        if not line:
            raise OSError("the command ended without a reply")
        return line

    def _round_trip(self, message: object) -> bytes:
        source, sink = self._process.stdout, self._process.stdin
        assert source
        assert sink
        sink.write(msgspec.json.encode(message) + b"\n")
        sink.flush()
        return source.readline(_LONGEST_LINE)

    def _end(self) -> None:
        """The end of its input tells the program to finish."""
        assert self._process.stdin
        with suppress(OSError, subprocess.TimeoutExpired):
            self._worker.submit(self._process.stdin.close).result(2)
            self._process.wait(2)
        self._kill()
        if self._process.stdout:
            self._process.stdout.close()

    def _kill(self) -> None:
        if self._process.returncode is None:
            end_group(self._process)
        self._process.wait()


def end_group(process: "subprocess.Popen[bytes]") -> None:
    """End its children too, or one of them could go on spending, or hold a pipe open for ever."""
    if os.name == "posix":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    else:
        process.kill()
