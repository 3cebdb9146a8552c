"""The rules by which a packet's replies become figures, and the versions that a packet records."""

from collections.abc import Iterable
from typing import Any

from witnesslab.claims.rules import Rules
from witnesslab.honesty.module import Module
from witnesslab.honesty.packet.manifest import Design
from witnesslab.models.parsing import PARSER_VERSION

# Raise it when the same findings would give other outcomes or another profile.
SCORING_VERSION = 2

PARSER, SCORING = "reply parser", "scoring rule"


def module_rule(name: str) -> str:
    return f"module {name}"


def scoring_rules(modules: Iterable[Module[Any, Any]]) -> dict[str, int]:
    """Today's."""
    shared = {PARSER: int(PARSER_VERSION.rpartition("v")[2]), SCORING: SCORING_VERSION}
    return shared | {module_rule(module.name): module.version for module in modules}


def recorded_rules(recorded: Rules, design: Design) -> dict[str, int]:
    """The first release recorded only the versions of its modules."""
    own = {module_rule(module.name): module.version for module in design.modules}
    return {PARSER: 1, SCORING: 1, **own, **recorded}


def rescoring_notes(changes: Iterable[str]) -> list[str]:
    """What a reader is told of the rules that were raised after a packet was made, if any were."""
    listed = "; ".join(dict.fromkeys(changes))
    note = f"Rescored by today's rules, which are later than the packet's ({listed})."
    return [f"{note} Figures may differ from those first reported."] if listed else []
