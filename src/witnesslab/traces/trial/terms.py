"""The `[trial]` table of a protocol: criteria and budgets, none of which has a default."""

from typing import Annotated, Literal

from msgspec import Meta

from witnesslab.claims.protocol.terms import TomlTable

BaselineArm = Literal["incumbent", "raw_history", "explicit_rules"]
CostUnit = Literal["dollars", "tokens", "characters", "seconds"]

NO_MODEL = "none"

_Share = Annotated[float, Meta(gt=0, lt=1)]
_Positive = Annotated[float, Meta(gt=0, le=1e9)]
_Count = Annotated[int, Meta(gt=0)]


class CostTerms(TomlTable, frozen=True):
    unit: CostUnit
    per: Literal["case", "verified_success"]
    spread_preparation_over: _Count
    baselines: Annotated[tuple[BaselineArm, ...], Meta(min_length=1)]
    max_ratio: _Positive


class Limits(TomlTable, frozen=True):
    lost_success: _Share
    false_acceptance: _Share


class ArmBudget(TomlTable, frozen=True):
    """What each arm may use. It is the same for all of them."""

    dollars: Annotated[float, Meta(ge=0, le=1e9)]
    context_characters: _Count
    output_tokens: _Count
    seconds: _Positive
    preparation_seconds: _Positive


class TrialTerms(TomlTable, frozen=True):
    candidates: Annotated[tuple[str, ...], Meta(min_length=1)]
    checkpoint: Annotated[str, Meta(pattern=r"\S")]
    cost: CostTerms
    limits: Limits
    budget: ArmBudget


TRIAL_TABLE = """
[trial]
# candidates = []  # each exactly as it will be given to --candidate, such as "context:playbook.md"
# checkpoint = ""  # of the one model that all arms or their agent use, or "none" if there is none

# Cost is the primary criterion for adoption.
[trial.cost]
# unit =                     # "dollars", "tokens", "characters" (of prompts) or "seconds"
# per =                      # "case" or "verified_success"
# spread_preparation_over =  # the number of cases that one preparation will serve
# baselines = []             # any of "incumbent", "raw_history" and "explicit_rules"
# max_ratio =                # the candidate's cost over each baseline's; 0.8 asks for 20% less

[trial.limits]
# lost_success =      # against the incumbent and each baseline; 0.05 is five points
# false_acceptance =  # the share of invalid cases that may be accepted

# What each arm may use. Approving the protocol approves this spending, and nothing else does.
[trial.budget]
# dollars =              # for the whole trial, preparation included
# context_characters =   # of history, rules or guidance, for one case
# output_tokens =        # for one case
# seconds =              # for one case
# preparation_seconds =
"""
