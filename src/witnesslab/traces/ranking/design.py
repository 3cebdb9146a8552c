"""What a user can ask of a ranking. It loads nothing heavy, since `--help` reads it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.traces.grouping.rule import GroupRule
from witnesslab.traces.labels.kinds import Target
from witnesslab.traces.ranking.rules import ScoringRules, checked_rules, read_rules


@dataclass(frozen=True, kw_only=True)
class RankDesign:
    """How sessions are held out and scored. By default: a frozen study's test split, by its rules.

    Folds of workflows hold one each, unless `cross_validate` says how many folds there are.
    """

    cross_validate: int | None = None
    """Explore with this many grouped folds, leaving any test split alone."""
    hold_out: Literal["workflow"] | None = None
    """Explore by holding out workflows in turn, leaving any test split alone."""
    seed: int = 0
    """Draws the folds."""
    grouping: GroupRule | None = None
    """What links the sessions of a bare store."""
    use_all: bool = False
    """On a bare store, also score what is kept for a later test, which then can't confirm."""
    target: Target | None = None
    """Which labels to score against, if there are several kinds."""
    rules: ScoringRules | Path | str | None = None
    """A file of scoring rules. A frozen study's own are used by default."""
    stress: Path | str | None = None
    """Your own stress tests, as JSON Lines."""
    held_out_only: bool = False
    """Make no stress tests. The held-out comparison that is left supports no claim."""
    scored_alone: bool = False
    """Your candidates remember no session. Near misses are exported, and plugins not forked."""
    rulepack: Path | str | None = None
    """The rulepack for the rules control."""

    def __post_init__(self) -> None:
        if self.cross_validate is not None and self.cross_validate < 2:
            raise InputError("--cross-validate needs 2 or more folds.")
        if self.held_out_only and (self.stress or self.scored_alone):
            raise InputError("--held-out-only makes no stress tests. Omit the options for them.")

    @property
    def on_test(self) -> bool:
        return self.cross_validate is None and self.hold_out is None

    def scoring_rules(self, frozen: ScoringRules | None = None) -> ScoringRules:
        if isinstance(self.rules, ScoringRules):
            rules = checked_rules(self.rules, "The scoring rules")
        else:
            rules = read_rules(Path(self.rules)) if self.rules else frozen or ScoringRules()
        if self.target and rules.target not in ("", self.target):
            raise InputError(f'The scoring rules set the target "{rules.target}". Omit --target.')
        return msgspec.structs.replace(rules, target=self.target or rules.target)
