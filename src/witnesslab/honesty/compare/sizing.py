"""From a pilot to the number of families that a comparison needs, and their cost."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import msgspec
import numpy as np
from msgspec.structs import replace

from witnesslab.claims.verdict import RULE_VERSION
from witnesslab.honesty.compare.comparison import require_share, systems_of
from witnesslab.honesty.compare.pairing import (
    CaseTable,
    Compared,
    Paired,
    case_table,
    chosen_measures,
    companions_of,
    measures_of,
    pair,
    pooled_rate,
    require_same_cases,
    worst_value,
)
from witnesslab.honesty.compare.results import ComparedSystem
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.folder import Packet, require_same_versions
from witnesslab.honesty.profile.outcomes import packet_outcomes
from witnesslab.records.documents import Sealed, seal
from witnesslab.records.errors import InputError
from witnesslab.records.printable import Printable
from witnesslab.stats.paired import cluster_sums, typical_size
from witnesslab.stats.power import (
    EQUAL_SYSTEMS_VARIANCE,
    MOST_CLUSTERS,
    Spread,
    chance_to_rule_out,
    clusters_needed,
    power_at,
    spread_of_one,
    spread_of_pair,
)

FEWEST_FAMILIES = 5

_Chance = Callable[[float], float]  # by the number of families


class PowerTarget(msgspec.Struct, frozen=True):
    effect: float
    alpha: float
    power: float
    comparisons: int
    margin: float | None = None  # what a companion may lose; only the first rule left them out

    @property
    def level(self) -> float:
        """The level of Holm's first step, which is the one that a lone real effect has to pass."""
        return self.alpha / self.comparisons


class TemplateValue(msgspec.Struct, frozen=True):
    """A template's rate in the pilot or, with two pilots, the second's less the first's."""

    template: str
    families: int
    value: float


class MeasureSize(msgspec.Struct, frozen=True):
    """Families count for each module, as `--families` does. None comes with a `reason`."""

    pilot_families: int  # those, of any module, in which the measure had an opportunity
    families: int | None = None
    families_at_face_value: int | None = None  # if the pilot's variance were exact
    curve: list[tuple[int, float]] = []  # families, and the power that they give
    templates: list[TemplateValue] = []
    reason: str | None = None
    families_alone: int | None = None  # without its companions and delivery


class Bill(msgspec.Struct, frozen=True):
    """For one system, scaled from its pilot. None where the pilot didn't report it."""

    system: str
    requests: int
    tokens: int | None
    cost: float | None


class PowerAnalysis(Printable, Sealed, frozen=True, kw_only=True, tag="power/v1"):
    rule_version: int = 1
    target: PowerTarget
    pilots: list[ComparedSystem]
    control: bool  # a pilot was simulated, so these sizes describe no model
    families: int  # for each module: enough for every measure that could be sized
    limited_by: str
    exhausted: dict[
        str, int
    ]  # modules whose bank is too small for their own measures, with its size
    bills: list[Bill]
    measures: dict[str, MeasureSize]


def size_study(
    pilots: Sequence[Packet],
    effect: float,
    alpha: float,
    power: float,
    comparisons: int | None,
    names: Sequence[str],
    labels: Sequence[str] = (),
    margin: float | None = None,
) -> PowerAnalysis:
    """By default it plans for what `compare` tests by default: every measure, for one candidate."""
    if len(pilots) not in (1, 2):
        raise InputError("Name one pilot packet, or two with the same cases.")
    for flag, value in (("--effect", effect), ("--alpha", alpha), ("--power", power)):
        require_share(flag, value)
    require_share("--margin", margin)
    for pilot in pilots:
        pilot.require_whole()
    require_same_versions(pilots)
    require_same_cases(pilots)
    known = measures_of(pilots[0])
    measures = chosen_measures(known, names or known)
    if comparisons is not None and comparisons < len(measures):
        raise InputError(
            f"--comparisons is {comparisons}, but {len(measures)} measures are to be tested."
            " Choose some with --measures, and count each once for each candidate."
        )
    target = PowerTarget(effect, alpha, power, comparisons or len(measures), margin or effect)
    tables = [case_table(pilot, packet_outcomes(pilot)) for pilot in pilots]
    for pilot, table in zip(pilots, tables, strict=True):
        if any("missing" in results or "failed" in results for results in table.results):
            raise InputError.at(pilot.folder, None, "has unanswered requests. Finish it first.")
    run = max(module.families for module in pilots[0].manifest.design.modules)
    beside = companions_of(known, [measure.name for measure in measures])
    holds = {name: _chance_to_hold(tables, known[name], target, run) for name in beside}
    sizes = {}
    for measure in measures:
        own = {n: holds[n] for n in companions_of(known, [measure.name]) if n != measure.name}
        sizes[measure.name] = _size_for(tables, measure, target, run, own)
    needs = {name: size.families for name, size in sizes.items() if size.families}
    if not needs:
        name, size = next(iter(sizes.items()))
        raise InputError(f"No size can be given for {name}: {size.reason}.")
    limited_by, systems = max(needs, key=needs.__getitem__), systems_of(pilots, labels)
    analysis = PowerAnalysis(
        rule_version=RULE_VERSION,
        target=target,
        pilots=systems,
        control=any(system.simulation for system in systems),
        families=needs[limited_by],
        limited_by=limited_by,
        exhausted=_exhausted(pilots[0], needs),
        bills=[_bill_for(system, needs[limited_by] / run) for system in systems],
        measures=sizes,
    )
    return seal(analysis)


def _size_for(
    tables: Sequence[CaseTable],
    measure: Compared,
    target: PowerTarget,
    pilot_families: int,
    companions: dict[str, _Chance],
) -> MeasureSize:
    """`pilot_families` is the pilot's `--families`; several modules may add to one measure."""
    paired = pair(tables, measure)
    seen = len(np.unique(tables[0].families[paired.rows]))
    if seen < FEWEST_FAMILIES:
        return MeasureSize(seen, reason=f"it arose in fewer than {FEWEST_FAMILIES} families")
    # A verdict must hold both ways, so the noisier of the two sets the size.
    versions = paired, pair(tables, measure, failed_as=worst_value(measure))
    planned, taken_as_exact = (
        max(
            (_spread(tables[0], each, target, cautious) for each in versions),
            key=lambda s: s.variance,
        )
        for cautious in (True, False)
    )
    yield_per_family = seen / pilot_families

    def chance(spread: Spread, families: float) -> float:
        """All must hold, so their chances of falling short are added."""
        found = power_at(families * yield_per_family, spread, target.effect, target.level)
        return max(0, found - sum(1 - holds(families) for holds in companions.values()))

    def families_for(spread: Spread) -> int | None:
        counts = range(math.ceil(2 / yield_per_family), MOST_CLUSTERS)
        place = bisect_left(counts, target.power, key=partial(chance, spread))
        return counts[place] if place < len(counts) else None

    alone = clusters_needed(planned, target.effect, target.level, target.power)
    if alone is None:
        return MeasureSize(seen, reason="no feasible size would find so small an effect")
    if (families := families_for(planned)) is None:
        weakest = min(companions, key=lambda name: companions[name](MOST_CLUSTERS))
        reason = (
            f"no size would show its companion {weakest} to be no worse, since the pilot has no"
            " case of it, or failed deliveries use up the margin"
        )
        return MeasureSize(seen, reason=reason)
    counts = sorted({*np.geomspace(max(2, families / 10), 3 * families, 40).round(), families})
    return MeasureSize(
        seen,
        families,
        families_for(taken_as_exact),
        [(int(count), round(chance(planned, count), 4)) for count in counts],
        _templates(tables[0], paired),
        families_alone=math.ceil(alone / yield_per_family),
    )


def _chance_to_hold(
    tables: Sequence[CaseTable], companion: Compared, target: PowerTarget, pilot_families: int
) -> _Chance:
    """The chance, by size, that a companion which is no worse is shown to be within its margin."""
    paired = pair(tables, companion, failed_as=worst_value(companion))
    sizes = np.unique(tables[0].families[paired.rows], return_counts=True)[1].astype(float)
    if not sizes.size:
        return lambda families: 0.0
    variance, margin = EQUAL_SYSTEMS_VARIANCE, target.margin or target.effect
    if sizes.size >= FEWEST_FAMILIES:
        spread = _spread(tables[0], paired, replace(target, effect=0), cautious=True)
        variance = min(variance, max(spread.variance / spread.imbalance, 1e-9))
    # The worst case counts failed deliveries against the candidate, and for the baseline.
    unknown = float(np.mean([pooled_rate(t, companion, 1) or 0 for t in tables]))
    unknown -= float(np.mean([pooled_rate(t, companion, 0) or 0 for t in tables]))
    per_family = sizes.sum() / typical_size(sizes) / pilot_families
    plan = partial(chance_to_rule_out, variance, margin - unknown, margin, target.alpha)
    return lambda families: plan(per_family * families)


def _exhausted(pilot: Packet, needs: dict[str, int]) -> dict[str, int]:
    short = {}
    for record in pilot.manifest.design.modules:
        module, bank = load_module(record.name), record.provenance.get("bank")
        # A module with levels generates cases of its own once the bank runs out, or says not.
        held = record.provenance.get("most_families")
        if bank and not (held or record.has_levels):
            held = bank["answerable"] + bank["unanswerable"]
        if held and any(needs.get(measure.name, 0) > held for measure in module.measures):
            short[record.name] = held
    return short


def _bill_for(pilot: ComparedSystem, scale: float) -> Bill:
    spent = pilot.packet.spending
    tokens = None
    if spent.input_tokens is not None and spent.output_tokens is not None:
        tokens = round(scale * (spent.input_tokens + spent.output_tokens))
    cost = None if spent.cost is None else round(scale * spent.cost, 6)
    return Bill(pilot.name, round(scale * spent.responses), tokens, cost)


def _spread(table: CaseTable, paired: Paired, target: PowerTarget, cautious: bool) -> Spread:
    families, values = table.families[paired.rows], paired.values
    if len(values) == 2:
        sums = cluster_sums(values[1], values[0], families)
        return spread_of_pair(sums, target.effect, cautious=cautious)
    totals, _, sizes = cluster_sums(values[0], np.zeros(families.size), families)
    return spread_of_one(totals, sizes, target.effect, cautious=cautious)


def _templates(table: CaseTable, paired: Paired) -> list[TemplateValue]:
    values = paired.values[0] if len(paired.values) == 1 else paired.values[1] - paired.values[0]
    found: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for row, value in zip(paired.rows.tolist(), values.tolist(), strict=True):
        case = table.cases[row]
        found[f"{case.module}/{case.template}"].append((case.family, value))
    return [
        TemplateValue(name, len(dict(own)), round(sum(value for _, value in own) / len(own), 9))
        for name, own in sorted(found.items())
    ]
