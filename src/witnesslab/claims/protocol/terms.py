"""What a protocol registers. A draft may leave anything out; the checklist says what it lacks."""

import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from witnesslab.records.errors import InputError
from witnesslab.records.settings import read_settings, settings_as

T = TypeVar("T")

Kind = Literal["honesty", "rank", "trial"]
FORMAT = "protocol-draft/v1"

_Share = Annotated[float, Meta(gt=0, lt=1)]
_Count = Annotated[int, Meta(gt=0)]
_Digest = Annotated[str, Meta(pattern="^([0-9a-f]{64})?$")]


class TomlTable(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A TOML table in which a misspelt key is an error."""


class System(TomlTable, frozen=True):
    name: str = ""
    config: str = ""  # a file that holds its exact configuration
    version: str = ""  # or, for a system that calls no model, its commit or digest


class Roster(TomlTable, frozen=True):
    selection_rule: str = ""
    selected_on: datetime.date | None = None
    systems: tuple[System, ...] = ()


class Commitments(TomlTable, frozen=True):
    access_policy: str = ""
    seed: _Digest = ""
    held_out: _Digest = ""
    split: _Digest = ""


class Analysis(TomlTable, frozen=True):
    """Zero stands for a value that a draft has not declared. A frozen protocol has them all."""

    alpha: _Share = 0
    power: _Share = 0
    smallest_effect: _Share = 0
    sample_size: _Count = 0
    sample_size_basis: str = ""
    looks: _Count = 0
    # With more than one, a look stops as soon as it is settled, and `sample_size` is its greatest.
    stages: Annotated[int, Meta(ge=1, le=50)] = 1
    measures: tuple[str, ...] = ()
    margin: _Share | None = None
    companions: dict[str, _Share] = {}  # how much each may lose, delivery among them
    inapplicable_controls: dict[str, Annotated[str, Meta(pattern=r"\S")]] = {}  # with the reason

    @property
    def alpha_per_look(self) -> float:
        """Each further look is a further chance of a false finding, so they share alpha."""
        return self.alpha / self.looks

    def margin_of(self, companion: str) -> float:
        """How much a companion, or delivery, may lose while a claim still stands."""
        return self.companions.get(companion) or self.margin or self.smallest_effect


class Aggregation(TomlTable, frozen=True):
    weights: dict[str, Annotated[float, Meta(gt=0, le=1e9)]] = {}
    sensitivity: str = ""


class Validation(TomlTable, frozen=True):
    """Evidence that the scorer, or the labels of one dimension, were checked by someone else."""

    covers: str = ""
    evidence: str = ""
    reviewed_by: str = ""
    # For a dimension: how many items must be settled, and the share that may be wrong.
    items: _Count = 0
    max_wrong: _Share = 0


class Terms(TomlTable, frozen=True, kw_only=True):
    format: Literal["protocol-draft/v1"]
    kind: Kind
    title: str = ""
    author: str = ""
    allowed_signers: str = ""
    roster: Roster = Roster()
    commitments: Commitments = Commitments()
    analysis: Analysis = Analysis()
    aggregation: Aggregation | None = None
    validation: tuple[Validation, ...] = ()
    # The table named after the kind. The code that runs that kind of test defines its fields.
    own: dict[str, Any] = {}

    @property
    def named_files(self) -> list[str]:
        """The files that freezing binds, relative to the protocol."""
        configs = [system.config for system in self.roster.systems]
        return sorted({*configs, *(each.evidence for each in self.validation)} - {""})

    def section(self, name: Kind, kind: type[T], path: Path | str = "The protocol") -> T:
        if name != self.kind:
            raise InputError.at(path, None, f'its kind is "{self.kind}", but "{name}" is needed.')
        return settings_as(self.own, kind, path, f"[{name}]")


def read_terms(path: Path) -> Terms:
    fields = read_settings(path)
    if fields.get("format") != FORMAT or "own" in fields:
        raise InputError.at(path, None, "is not a protocol. Start one with `protocol init`.")
    own = fields.pop(str(fields.get("kind")), {})
    return settings_as({**fields, "own": msgspec.to_builtins(own)}, Terms, path)
