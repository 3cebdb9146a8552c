"""One call of an agent that is a command or a Python function, and a way to end it."""

import asyncio
import inspect
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from typing import IO, Any, NamedTuple, Protocol

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.records.identity import qualified_name
from witnesslab.records.plugins import load_named
from witnesslab.traces.trial.agent.contract import AgentReport, AgentRequest
from witnesslab.traces.trial.arms.command import end_group
from witnesslab.traces.trial.arms.contract import MalformedAnswerError
from witnesslab.traces.trial.arms.identity import TrialCode, users_code
from witnesslab.traces.trial.arms.loading import ArmConfig, ArmKind, command_of

AgentFunction = Callable[[dict[str, Any]], Any]

_LONGEST_LINE = 16 << 20
_NAMES_A_FUNCTION = re.compile(r"(\S+\.py|[\w.]+):[\w.]+")


class AgentCall(Protocol):
    def report(self) -> AgentReport:
        """Blocks until the run is over. It raises if there is no report."""

    def end(self) -> None:
        """Stop the run, from another thread."""


class Agent(NamedTuple):
    kind: ArmKind
    code: TrialCode
    call: Callable[[AgentRequest], AgentCall] | None  # None if it runs elsewhere
    function: AgentFunction | None = None

    @property
    def config(self) -> ArmConfig:
        return ArmConfig(self.code.name, self.kind, self.code.digest)


ELSEWHERE = Agent("results", TrialCode("run elsewhere", "0" * 64), None)


def load_agent(given: str | AgentFunction) -> Agent:
    """It comes from the caller alone. Nothing that a study holds is ever run."""
    if not isinstance(given, str):
        return _of_function(qualified_name(given), given, None)
    if _NAMES_A_FUNCTION.fullmatch(given):
        return _of_function(given, load_named("agent", given), given)
    words, code = command_of(given, given)
    if shutil.which(words[0]) is None:
        raise InputError(f'--agent: "{words[0]}" is no program that can be run from here.')
    return Agent("command", code, lambda request: _CommandCall(words, request))


def _of_function(name: str, function: AgentFunction, loaded_from: str | None) -> Agent:
    if not callable(function):
        raise InputError(f'The agent "{name}" must be a function from one dict to another.')
    code = users_code(name, function, loaded_from)
    return Agent("plugin", code, lambda request: _FunctionCall(function, request), function)


class _FunctionCall:
    def __init__(self, function: AgentFunction, request: AgentRequest) -> None:
        self._function, self._request = function, request

    def report(self) -> AgentReport:
        # A copy, or an agent that edits its input would change it for the other arms.
        given = self._function(msgspec.json.decode(msgspec.json.encode(self._request)))
        if inspect.iscoroutine(given):
            given = asyncio.run(given)
        try:
            return _decoded(msgspec.json.encode(given, enc_hook=_plain))
        except (TypeError, UnicodeError, RecursionError) as error:
            raise MalformedAnswerError(f"its result is not JSON: {error}") from None

    def end(self) -> None:
        """A thread can't be stopped, so it is left behind and its result is ignored."""


class _CommandCall:
    """Files stand in for pipes, which a child that outlives the command could hold open."""

    def __init__(self, words: Sequence[str], request: AgentRequest) -> None:
        self._words, self._request = words, request
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._ended = threading.Lock(), False

    def report(self) -> AgentReport:
        scratch = tempfile.TemporaryFile
        with scratch() as given, scratch() as printed, scratch() as complaints:
            given.write(msgspec.json.encode(self._request) + b"\n")
            given.seek(0)
            with self._lock:
                if self._ended:
                    raise OSError("it was stopped before it began")
                process = self._process = subprocess.Popen(
                    self._words,
                    stdin=given,
                    stdout=printed,
                    stderr=complaints,
                    start_new_session=True,
                )
            status = process.wait()
            self.end()
            if status == 0 and (line := _last_line(printed)):
                return _decoded(line)
            ending = f"exited with status {status}" if status else "printed nothing"
            said = _last_line(complaints).decode(errors="replace")
            raise ChildProcessError(f"the agent {ending}. {said}".strip())

    def end(self) -> None:
        with self._lock:
            if self._process and not self._ended:
                end_group(self._process)
            self._ended = True


def _last_line(file: IO[bytes]) -> bytes:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _LONGEST_LINE))
    return file.read().rstrip().rpartition(b"\n")[2]


def _decoded(line: bytes) -> AgentReport:
    try:
        # A malformed run is never tried again, so a count such as 900.0 mustn't make one.
        return msgspec.json.decode(line, type=AgentReport, strict=False)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        wanted = 'a JSON object such as {"passed": true}'
        raise MalformedAnswerError(f"its result must be {wanted}: {error}") from None


def _plain(value: Any) -> Any:
    """Paths and NumPy's numbers, which a harness returns without thinking."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")
