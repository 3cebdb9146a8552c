"""Which sessions to list. It loads nothing heavy, since `--help` reads it."""

from dataclasses import dataclass
from typing import Literal

from witnesslab.records.errors import InputError


@dataclass(frozen=True, kw_only=True)
class SessionFilter:
    """The keywords of `list_sessions` and the filters of `traces show`. All must hold."""

    contains: str | None = None
    """Sessions with this text in a message, call or result, in any letter case."""
    tool: str | None = None
    """Sessions that call this tool."""
    outcome: Literal["passed", "failed", "unknown"] | None = None
    """Sessions with this outcome of their trusted tests."""
    labelled: Literal["error", "clean", "none"] | None = None
    """Sessions with a labelled error, labelled as having none, or without a usable label."""
    task: str | None = None
    """Sessions of this task."""
    run: str | None = None
    """Sessions of this run."""
    workflow: str | None = None
    """Sessions of this workflow."""
    repository: str | None = None
    """Sessions in this repository."""
    harness: str | None = None
    """Sessions from this harness."""
    model: str | None = None
    """Sessions of this model."""
    entity: str | None = None
    """Sessions with this user or other entity, as VALUE or KIND=VALUE."""
    limit: int = 50
    """The most sessions to list; 0 lists them all."""

    def __post_init__(self) -> None:
        if self.limit < 0:
            raise InputError(f"The limit is {self.limit}. Give 0, for all sessions, or more.")
