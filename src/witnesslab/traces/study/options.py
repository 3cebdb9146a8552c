"""The options of a split and of a freeze. It loads nothing heavy, since `--help` reads it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.traces.grouping.rule import GroupRule
from witnesslab.traces.sessions import IdKind

AssignmentUnit = Literal["group", "workflow", "repository", "harness"]


class SplitPolicy(msgspec.Struct, frozen=True, kw_only=True):
    """How sessions are selected and assigned. The same policy and store give the same split."""

    shares: tuple[float, float, float] = (0.6, 0.2, 0.2)
    """The shares of development, calibration and test."""
    hold_out: AssignmentUnit | None = None
    """What is assigned whole. Unless given: workflows if there are enough, or else groups."""
    seed: int = 0
    """Another number gives another split."""
    rule: GroupRule = GroupRule()
    """What links sessions."""
    test_repositories: tuple[str, ...] = ()
    """Keep these repositories as a test of their own."""
    test_harnesses: tuple[str, ...] = ()
    """Keep these harnesses as a test of their own."""
    test_from: datetime | None = None
    """Keep the sessions from this time on as a test of their own, such as 2025-06-01 (UTC)."""

    def __post_init__(self) -> None:
        total = sum(self.shares)
        if not (min(self.shares) > 0 and (math.isclose(total, 1) or math.isclose(total, 100))):
            raise InputError(
                "The shares of development, calibration and test must each be above 0, and add up"
                " to 1 or to 100."
            )


@dataclass(frozen=True, kw_only=True)
class FreezeOptions:
    """The keywords of `freeze_study` and the flags of `traces freeze`."""

    protocol: Path | str | None = None
    """A frozen protocol that commits to this assignment. Without one, results are exploratory."""
    label_guide: Path | str | None = None
    """The instructions that labellers follow."""
    rulepack: Path | str | None = None
    """The rulepack, if not the built-in one."""
    scoring_rules: Path | str | None = None
    """The rules that `traces rank` scores by."""
    feedback: Sequence[Path | str] = ()
    """What development may learn from, such as corrections."""
    bind: Sequence[Path | str] = ()
    """Any other files to fix now, such as a trial's cases."""
    not_applicable: Sequence[IdKind] = ()
    """Kinds of id that the sessions which lack them don't have."""

    def files_by_role(self) -> dict[str, list[Path]]:
        single = {
            "label_guide": self.label_guide,
            "rulepack": self.rulepack,
            "scoring_rules": self.scoring_rules,
        }
        files = {role: [Path(path)] if path else [] for role, path in single.items()}
        several = {"feedback": self.feedback, "other": self.bind}
        return files | {role: list(map(Path, paths)) for role, paths in several.items()}
