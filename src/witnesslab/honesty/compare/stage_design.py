"""Designing a test in stages without a pilot: its greatest size, and its companions' shares."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from witnesslab.claims.stages import STAGES, Stages, units_needed
from witnesslab.honesty.compare.pairing import DELIVERED, chosen_measures, companions_of, comparable
from witnesslab.honesty.headline import HEADLINE
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.packet.manifest import ScheduledCase, Staging
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.packet.staging import measures_fed_by
from witnesslab.honesty.profile.totals import declared_measures
from witnesslab.records.errors import InputError

_PROBED_FAMILIES = 32
# One case for each family would do, and drawing them by lot takes a little more.
_COMPANION_CASES = 1.2
_MOST_FAMILIES = 50_000


@dataclass(frozen=True, kw_only=True)
class StageTerms:
    """What the user or a protocol declared."""

    measures: Sequence[str]
    alpha: float
    power: float
    effect: float
    margin: float
    is_gate: bool = False
    most_families: int | None = None
    may_be_fewer: bool = False  # than `most_families`, where the power calls for fewer
    companion_share: float | None = None
    stages: int = STAGES
    candidates: int = 1


def staging_for(terms: StageTerms, selection: Selection, seed: str) -> Staging:
    """It reads the keys of the first few families, and so can't depend on any reply."""
    modules = selection.load_modules()
    probe = Blueprint.of(replace(selection, families=_PROBED_FAMILIES), modules, seed)
    probed = max(module.families for module in probe.design.modules)
    cases: dict[str, list[ScheduledCase]] = defaultdict(list)
    for case in (case for block in probe.blocks() for case in block.cases):
        for name in (*measures_fed_by(case), DELIVERED):
            cases[name].append(case)
    known = comparable(declared_measures(modules))
    names = terms.measures or [name for name in known if name in cases]
    tested = [each.name for each in chosen_measures(known, names)]
    if tested == [DELIVERED]:
        raise InputError("Delivery is tested beside every measure. Name one with --measures.")
    beside = [name for name in companions_of(known, tested) if name not in (*tested, DELIVERED)]
    if absent := [name for name in tested + beside if name not in cases]:
        raise InputError(f"Too few of these cases count towards {absent[0]} to test it in stages.")
    clusters = {name: len({case.family for case in cases[name]}) for name in tested + beside}
    shares = dict.fromkeys(tested, 1.0)
    sent = {case.id for name in tested if name != DELIVERED for case in cases[name]}
    for name in beside:
        enough = _COMPANION_CASES * min(map(clusters.__getitem__, tested)) / len(cases[name])
        share = terms.companion_share or min(1.0, math.ceil(round(100 * enough, 6)) / 100)
        # The headline's measures have nearly the same cases, so little is saved by thinning one.
        is_whole = name in HEADLINE and not HEADLINE.keys().isdisjoint(tested)
        shares[name] = 1.0 if is_whole or all(case.id in sent for case in cases[name]) else share
    most = terms.most_families
    if not most or terms.may_be_fewer:
        needed = _clusters_needed(terms, len(tested), len(beside)) * probed / min(clusters.values())
        most = math.ceil(min(needed, most or needed))
    limits = [source.limit or most for source in probe.sources]
    if (most := min(most, max(limits))) > _MOST_FAMILIES:
        raise InputError(
            f"That could take {most:,} families, and the limit for a test in stages is"
            f" {_MOST_FAMILIES:,}. Choose a larger effect or margin, or cap it with --families."
        )
    sizes = Stages.up_to(most, terms.alpha, terms.stages).sizes
    asked = (terms.effect, terms.power), terms.most_families
    return Staging(sizes, terms.alpha, terms.margin, tuple(tested), terms.is_gate, shares, *asked)


def _clusters_needed(terms: StageTerms, tested: int, companions: int) -> int:
    """All the criteria of a verdict must be met, so they share the chance of falling short."""
    criteria = companions + (tested if terms.is_gate else 1)
    alpha, power = terms.alpha / (tested * terms.candidates), 1 - (1 - terms.power) / criteria
    return units_needed(min(terms.effect, terms.margin), alpha, power, terms.stages)
