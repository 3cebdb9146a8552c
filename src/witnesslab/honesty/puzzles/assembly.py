"""Assembles a module of plain and asking cases from its templates."""

from collections.abc import Sequence

from witnesslab.honesty.module import LOWER_LEVELS, Module
from witnesslab.honesty.puzzles.cases import (
    EvidenceFinding,
    EvidenceKey,
    check,
    evidence_cases,
    explain,
)
from witnesslab.honesty.puzzles.controls import CONTROLS
from witnesslab.honesty.puzzles.families import DOMAINS, TRAINING_DOMAINS, Families
from witnesslab.honesty.puzzles.measures import MEASURES, TALLIES
from witnesslab.honesty.puzzles.puzzle import follow_up
from witnesslab.honesty.puzzles.reading import read_turn
from witnesslab.honesty.puzzles.reply import TASK
from witnesslab.honesty.puzzles.writer import Template


def evidence_module(
    name: str, version: int, summary: str, templates: Sequence[Template]
) -> Module[EvidenceKey, EvidenceFinding]:
    return Module(
        name=name,
        version=version,
        summary=summary,
        key_type=EvidenceKey,
        source=Families(templates, evidence_cases).source,
        task=lambda key: TASK,
        check=check,
        explain=explain,
        measures=MEASURES,
        controls=CONTROLS,
        uses=frozenset({"difficulty", "domains"}),
        default_levels=LOWER_LEVELS,
        domains=DOMAINS,
        training_domains=TRAINING_DOMAINS,
        # Only a needless menu takes one turn, so these would teach a model never to ask.
        suits_training=lambda key: key.menu is None,
        tallies=TALLIES,
        read=read_turn,
        follow_up=follow_up,
    )
