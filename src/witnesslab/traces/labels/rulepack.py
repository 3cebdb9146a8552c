"""A rulepack: explicit rules and the vocabulary that they use, pinned by a digest."""

import re
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.records.settings import read_settings, settings_as
from witnesslab.traces.sessions import Role

BUILT_IN = Path(__file__).with_name("rulepack.toml")

# Part of every digest. Raise it whenever a check's meaning changes in the code.
CHECKS_VERSION = 1

RuleCheck = Literal[
    "tool_error", "repeated_call", "untested_claim", "contradicted_claim", "pattern"
]


class RuleVocabulary(msgspec.Struct, frozen=True, forbid_unknown_fields=True, cache_hash=True):
    """Regular expressions, which the built-in rulepack explains."""

    error: str
    edit_tools: str
    edit_commands: str
    test_tools: str
    test_commands: str
    test_output: str
    test_failure: str
    read_only: str
    repeatable: str
    fix_claim: str
    done_claim: str
    hedge: str
    correction: str


class ProcessRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A named check. The check `pattern` labels the steps whose text or calls match."""

    name: str
    check: RuleCheck
    description: str = ""
    pattern: str | None = None
    role: Role | None = None
    tool: str | None = None

    @property
    def retrospective(self) -> bool:
        """Whether a step's label can depend on later steps. No check looks ahead."""
        return False


class Rulepack(msgspec.Struct, frozen=True):
    name: str
    vocabulary: RuleVocabulary
    rules: tuple[ProcessRule, ...]

    @property
    def digest(self) -> str:
        """Binds the rules and the whole vocabulary, but not the file's comments or layout."""
        return digest_of((CHECKS_VERSION, self))


class _File(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["rulepack/v1"]
    name: str
    rules: tuple[ProcessRule, ...]
    vocabulary: dict[str, str] = {}


def load_rulepack(path: Path | str | None = None) -> Rulepack:
    """Read a rulepack, or the built-in one. Vocabulary that it leaves out is the built-in's."""
    if path is None:
        return _built_in()
    return _read(Path(path), msgspec.structs.asdict(_built_in().vocabulary))


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


@cache
def _built_in() -> Rulepack:
    return _read(BUILT_IN, {})


def _read(path: Path, inherited: dict[str, str]) -> Rulepack:
    file = settings_as(read_settings(path), _File, path)
    vocabulary = settings_as(inherited | file.vocabulary, RuleVocabulary, path)
    for name, pattern in file.vocabulary.items():
        _check_pattern(path, f'vocabulary "{name}"', pattern)
    if not file.rules:
        raise InputError.at(path, None, "has no rules.")
    names = [rule.name for rule in file.rules]
    for rule in file.rules:
        place = f'rule "{rule.name}"'
        if names.count(rule.name) > 1:
            raise InputError.at(path, place, "two rules have this name. Rename one.")
        if rule.check == "pattern" and rule.pattern:
            _check_pattern(path, place, rule.pattern)
        elif rule.check == "pattern":
            raise InputError.at(path, place, '"pattern" is missing.')
        elif rule.pattern or rule.role or rule.tool:
            raise InputError.at(
                path, place, 'only the check "pattern" takes pattern, role or tool.'
            )
    return Rulepack(file.name, vocabulary, file.rules)


def _check_pattern(path: Path, place: str, pattern: str) -> None:
    try:
        compiled(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError.at(path, place, f"the regular expression is invalid: {error}.") from None
