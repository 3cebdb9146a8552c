"""The choices that are fixed before any scoring, and the file that registers them."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.settings import read_settings, settings_as

RankMeasure = Literal["top_one", "average_precision"]
StressKind = Literal["moved", "lengthened", "near_miss"]
STRESS_KINDS: tuple[StressKind, ...] = ("moved", "lengthened", "near_miss")


class ScoringRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """How rankers are scored. `rules_text` explains each field."""

    format: Literal["rank-rules/v1"] = "rank-rules/v1"
    primary: RankMeasure = "top_one"
    aggregation: Literal["per_session", "pooled"] = "per_session"
    no_positive: Literal["exclude", "credit_silence"] = "exclude"
    top_one_eligibility: Literal["any_error", "one_error"] = "any_error"
    ties: Literal["share", "miss"] = "share"
    tuning_budget: Annotated[int, Meta(ge=1, le=1000)] = 2
    generate: tuple[StressKind, ...] = STRESS_KINDS
    stress_sessions: Annotated[int, Meta(ge=1)] = 2000
    target: Literal["", "first", "decisive", "any"] = ""
    features_digest: str = ""
    stress_digest: str = ""

    def __post_init__(self) -> None:
        if self.primary == "average_precision" and self.aggregation == "pooled":
            raise ValueError(
                "a pooled score can't support a claim, so it can't be primary."
                ' Set primary = "top_one" or aggregation = "per_session"'
            )


_EXPLANATIONS = {
    "primary": 'The measure that the verdict tests: "top_one" or "average_precision".',
    "aggregation": 'Average precision is the mean "per_session", or "pooled" over all steps.',
    "no_positive": 'Sessions with no error: "exclude" them, or "credit_silence" (1 if no step'
    " reaches\n# the calibrated threshold; a session with an error then earns 0).",
    "top_one_eligibility": 'Top-one counts sessions with "any_error", or with just "one_error".',
    "ties": 'Tied top steps "share" the credit, or are a "miss" unless all are labelled wrong.',
    "tuning_budget": "How many settings each ranker may try on calibration data.",
    "generate": "Stress tests to generate. Leave out any that is unsound here, and give your own.",
    "stress_sessions": "The most sessions from which each stress test is generated.",
    "target": 'Which error the labels mark: "first", "decisive" or "any".',
    "features_digest": "The definitions of the controls' and the candidate's features.",
    "stress_digest": "The generated stress tests' definitions, and your own file of them.",
}


def read_rules(path: Path) -> ScoringRules:
    if "format" not in (fields := read_settings(path)):
        raise InputError.at(path, None, 'has no "format". Start from `traces rank --write-rules`.')
    return checked_rules(fields, path)


def checked_rules(fields: object, source: Path | str) -> ScoringRules:
    return settings_as(msgspec.to_builtins(fields), ScoringRules, source)


def rules_text(rules: ScoringRules) -> str:
    """The rules as commented TOML."""
    blocks = [
        (f"# {_EXPLANATIONS[name]}\n" if name in _EXPLANATIONS else "")
        + f"{name} = {msgspec.json.encode(value).decode()}\n"
        for name, value in msgspec.structs.asdict(rules).items()
    ]
    return "\n".join(blocks)


def pinned(rules: ScoringRules, **digests: str) -> ScoringRules:
    """The rules with these digests, refusing them if others were registered."""
    what = {"features_digest": "feature definitions", "stress_digest": "stress tests"}
    for name, found in digests.items():
        if (registered := getattr(rules, name)) not in ("", found):
            raise CheckFailedError(
                f"The {what[name]} differ from those that the scoring rules register"
                f" ({found[:12]}, not {registered[:12]}). Use the ones that were registered."
            )
    return msgspec.structs.replace(rules, **digests)
