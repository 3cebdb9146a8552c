"""From the way that a user names an arm to the arm itself, and the digest of its configuration."""

import shlex
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from witnesslab.models.config import keys_in_environment
from witnesslab.models.credentials import Redactor
from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.records.identity import qualified_name
from witnesslab.records.plugins import load_named
from witnesslab.traces.trial.arms.baselines import FixedContext
from witnesslab.traces.trial.arms.command import CommandArm
from witnesslab.traces.trial.arms.contract import Arm
from witnesslab.traces.trial.arms.identity import TrialCode, built_in_code, command_code, users_code
from witnesslab.traces.trial.arms.imported import ImportedResults
from witnesslab.traces.trial.terms import ArmBudget

ArmKind = Literal["built_in", "control", "plugin", "command", "results", "context"]

_OWN_PACKAGE = __name__.rpartition(".")[0]
_SECONDS_WITHOUT_BUDGET = (3600.0, 600.0)


class ArmConfig(msgspec.Struct, frozen=True):
    name: str  # as the user gave it
    kind: ArmKind
    digest: str  # of that name, and of the code behind it

    @property
    def outside(self) -> bool:
        return self.kind not in ("built_in", "control")


class LoadedArm(NamedTuple):
    kind: ArmKind
    code: TrialCode
    arm: Arm

    @property
    def config(self) -> ArmConfig:
        return ArmConfig(self.code.name, self.kind, self.code.digest)


def load_arm(given: str | Arm, budget: ArmBudget | None, cleanup: ExitStack) -> LoadedArm:
    """A registered name, `MODULE:NAME`, `FILE.py:NAME`, or a form such as `context:FILE`."""
    if not isinstance(given, str):
        return _of_code(qualified_name(given), given, None)
    kind, _, rest = given.partition(":")
    if kind == "results":
        return LoadedArm("results", TrialCode(given, digest_of(given)), ImportedResults(Path(rest)))
    if kind == "context":
        text = _context_in(Path(rest))
        return LoadedArm("context", TrialCode(given, digest_of([given, text])), FixedContext(text))
    if kind != "command":
        return _of_code(given, load_named("arm", given), given)
    words, code = command_of(given, rest)
    limits = (budget.preparation_seconds, budget.seconds) if budget else _SECONDS_WITHOUT_BUDGET
    return LoadedArm("command", code, CommandArm(words, cleanup, limits))


def command_of(given: str, command: str) -> tuple[list[str], TrialCode]:
    """A command's words, and its identity under the name that the user gave it."""
    try:
        program, *arguments = shlex.split(command)
    except ValueError:
        raise InputError(f'"{given}" needs a command, with its quotation marks closed.') from None
    # Later files may be caches or logs, which the command itself changes.
    script = next(filter(_is_file, arguments), "")
    files = [Path(word) for word in (program, script) if _is_file(word)]
    return [program, *arguments], command_code(Redactor(keys_in_environment())(given), files)


def _is_file(word: str) -> bool:
    with suppress(OSError):  # an inline script is too long for a file's name
        return Path(word).is_file()
    return False


def _context_in(path: Path) -> str:
    if not path.is_file():
        raise InputError.at(
            path, None, "is not a file. context: takes a prompt, playbook or skill."
        )
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeError:
        raise InputError.at(path, None, "is not UTF-8 text. Save it as UTF-8.") from None
    if not text.strip():
        raise InputError.at(path, None, "is empty, so this arm would add nothing to a task.")
    return text


def _of_code(name: str, arm: Arm, loaded_from: str | None) -> LoadedArm:
    if not callable(arm):
        raise InputError(f'The arm "{name}" must be a function from Development to Prepared.')
    if (getattr(arm, "__module__", None) or "").startswith(_OWN_PACKAGE):
        return LoadedArm("built_in", built_in_code(name, getattr(arm, "__name__", name)), arm)
    return LoadedArm("plugin", users_code(name, arm, loaded_from), arm)
