"""From the way that a user names an arm to the arm itself, and the digest of its configuration."""

import inspect
import shlex
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

import msgspec

from witnesslab.models.config import keys_in_environment
from witnesslab.models.credentials import Redactor
from witnesslab.records.digests import digest_of, file_digest
from witnesslab.records.errors import InputError
from witnesslab.records.plugins import load_named
from witnesslab.traces.trial.arms.command import CommandArm
from witnesslab.traces.trial.arms.contract import Arm
from witnesslab.traces.trial.arms.imported import ImportedResults
from witnesslab.traces.trial.terms import ArmBudget

ArmKind = Literal["built_in", "control", "plugin", "command", "results"]

_OWN_PACKAGE = __name__.rpartition(".")[0]
_SECONDS_WITHOUT_BUDGET = (3600.0, 600.0)


class ArmConfig(msgspec.Struct, frozen=True):
    name: str  # as the user gave it
    kind: ArmKind
    digest: str  # of that name, and of the source file or script behind it

    @property
    def outside(self) -> bool:
        return self.kind not in ("built_in", "control")


def load_arm(
    given: str | Arm, budget: ArmBudget | None, cleanup: ExitStack
) -> tuple[ArmConfig, Arm]:
    """A registered name, `MODULE:NAME`, `FILE.py:NAME`, `command:WORDS` or `results:FILE`."""
    if not isinstance(given, str):
        named = given if hasattr(given, "__qualname__") else type(given)
        return _of_code(f"{named.__module__}:{named.__qualname__}", given)
    kind, _, rest = given.partition(":")
    if kind == "results":
        return ArmConfig(given, "results", digest_of(given)), ImportedResults(Path(rest))
    if kind != "command":
        return _of_code(given, load_named("arm", given))
    try:
        program, *arguments = shlex.split(rest)
    except ValueError:
        raise InputError(f'"{given}" needs a command, with its quotation marks closed.') from None
    # Later files may be caches or logs, which the command itself changes.
    script = next((word for word in arguments if Path(word).is_file()), "")
    files = [file_digest(Path(word)) for word in (program, script) if Path(word).is_file()]
    limits = (budget.preparation_seconds, budget.seconds) if budget else _SECONDS_WITHOUT_BUDGET
    command = CommandArm([program, *arguments], cleanup, limits)
    shown = Redactor(keys_in_environment())(given)
    return ArmConfig(shown, "command", digest_of([shown, files])), command


def code_digest(name: str, code: object) -> str:
    """Binds a name and the file that defines the code, but nothing which that file imports."""
    source = ""
    with suppress(TypeError, OSError):
        defined = code if inspect.isroutine(code) else type(code)
        source = file_digest(Path(inspect.getfile(defined)))
    return digest_of([name, source])


def _of_code(name: str, arm: Arm) -> tuple[ArmConfig, Arm]:
    if not callable(arm):
        raise InputError(f'The arm "{name}" must be a function from Development to Prepared.')
    own = (getattr(arm, "__module__", None) or "").startswith(_OWN_PACKAGE)
    return ArmConfig(name, "built_in" if own else "plugin", code_digest(name, arm)), arm
