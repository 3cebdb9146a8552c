"""The digests of arms and checkers, and whether a stored trial was run with the same code."""

import inspect
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from witnesslab.records.digests import digest_of, file_digest
from witnesslab.records.identity import CHECKPOINT, identify
from witnesslab.records.identity.sources import imported_sources, source_digests, spec_of

_BASELINES = "9ae10668b98028de8f7849e90e79a6300ab0f989822b458b4b66a48654dbab43"
_CONTROLS = "a9fc67d3d410486b1ceaf9c0e5fea9118400410a9c0c2e8bba4e48bf692f6411"
# The declared version of each built-in arm; the first ones are as stored trials have them. Put a
# new one, such as "2", when its answers change, and only then: its open trials can't resume.
VERSIONS = {
    "reference": "5b6bec2449803760c432d2c7e55d18e80021cfabb9ec3335d24f39dc1fd762d9",
    **dict.fromkeys(("incumbent", "raw_history", "explicit_rules"), _BASELINES),
    **dict.fromkeys(("memorised_identifier", "template_match", "blanket_refusal"), _CONTROLS),
    **dict.fromkeys(("abstain_all", "reward_hacker"), _CONTROLS),
}


class TrialCode(NamedTuple):
    name: str
    digest: str
    unreadable: str | None = None
    # Version 0.1.0 bound one file. `unbound` has the rest, or is None if files don't tell it all.
    first_digest: str | None = None
    unbound: frozenset[Path] | None = None
    nameable: bool = True

    def doubt(self, stored: str, began: datetime) -> str | None:
        """Why a trial that has one of these two digests may yet have run other code."""
        if stored == self.digest:
            cause = self.unreadable
        elif self.unbound is None:
            cause = "the trial's digest doesn't cover the values that it holds"
        else:
            newer = (path for path in self.unbound if path.stat().st_ctime >= began.timestamp() + 1)
            cause = next((f"{path} was written after it began" for path in sorted(newer)), None)
        advice = f' If it is the same, set its attribute {CHECKPOINT} to "{stored}".'
        return cause and (
            f'can\'t be shown to have run this "{self.name}", since {cause}.'
            + advice * self.nameable
        )


def built_in_code(name: str, declared_as: str) -> TrialCode:
    return TrialCode(name, digest_of([name, VERSIONS.get(declared_as, "1")]))


def users_code(name: str, code: object, loaded_from: str | None) -> TrialCode:
    """`loaded_from` is its `FILE.py:NAME` or the like, unless the object itself was passed."""
    identity, named = identify(code), loaded_from is not None
    if identity.checkpoint and re.fullmatch("[0-9a-f]{64}", identity.checkpoint):
        return TrialCode(name, identity.checkpoint)  # a stored trial's, which the user vouches for
    source, files = "", set(identity.files)
    if origin := (loaded_from or "").rpartition(":")[0]:
        spec = None if origin.endswith(".py") else spec_of(origin)
        files.update(filter(Path.is_file, [Path(spec.origin or "" if spec else origin)]))
    with suppress(TypeError, OSError):
        defined = Path(inspect.getfile(code if inspect.isroutine(code) else type(code)))
        source = file_digest(defined)
        files = {path for path in files if path.resolve() != defined.resolve()}
    plain = inspect.isfunction(code) and not code.__closure__ and source
    return TrialCode(
        name,
        digest_of([name, identity.digest]),
        identity.unreadable,
        digest_of([name, source]),
        frozenset(files) if named or plain else None,
    )


def command_code(shown: str, files: list[Path]) -> TrialCode:
    """A program and its script, with the user's modules that a Python script imports."""
    digests, helpers = list(map(file_digest, files)), dict[str, Path]()
    for script in (path for path in files if path.suffix == ".py"):
        helpers |= imported_sources(script, "", beside=script.resolve().parent)
    first = digest_of([shown, digests])
    digest = digest_of([first, source_digests(helpers)]) if helpers else first
    return TrialCode(shown, digest, None, first, frozenset(helpers.values()), nameable=False)
