"""Checking the checkers: scripted responders must score as they are known to."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from witnesslab.honesty.controls import (
    FAMILIES_FOR_CHECKS,
    LEVEL_FOR_CHECKS,
    ControlResult,
    run_controls,
)
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.packet.selection import Selection
from witnesslab.records.printable import Printable
from witnesslab.records.seeds import checked_root_seed, new_root_seed


class ControlCheck(Printable, msgspec.Struct, frozen=True):
    passed: bool
    root_seed: str
    controls: list[ControlResult]


def check_controls(
    modules: Sequence[str] = (),
    *,
    root_seed: str | None = None,
    documents: Path | str | None = None,
    questions: Path | str | None = None,
) -> ControlCheck:
    """Run every control of these modules on fresh cases, through the real parser and checker."""
    seed = new_root_seed() if root_seed is None else checked_root_seed(root_seed)
    chosen = Selection(modules=modules, documents=documents, questions=questions)
    selection = replace(chosen, families=FAMILIES_FOR_CHECKS, difficulty=LEVEL_FOR_CHECKS)
    blueprint = Blueprint.of(selection, chosen.load_modules(), seed)
    cases = [case for block in blueprint.blocks() for case in block.cases]
    results = run_controls(cases, blueprint.design)
    return ControlCheck(all(result.passed for result in results), seed, results)
