"""From a pilot to the number of families that a comparison needs, and their cost."""

import math
from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np

from witnesslab.claims.verdict import RULE_VERSION
from witnesslab.honesty.compare.comparison import require_share, systems_of
from witnesslab.honesty.compare.pairing import (
    CaseTable,
    Compared,
    Paired,
    case_table,
    chosen_measures,
    measures_of,
    pair,
    require_same_cases,
    worst_value,
)
from witnesslab.honesty.compare.results import ComparedSystem
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.folder import Packet, require_same_versions
from witnesslab.honesty.profile.outcomes import packet_outcomes
from witnesslab.records.documents import Sealed, seal
from witnesslab.records.errors import InputError
from witnesslab.stats.paired import cluster_sums
from witnesslab.stats.power import Spread, clusters_needed, power_at, spread_of_one, spread_of_pair

FEWEST_FAMILIES = 5


class PowerTarget(msgspec.Struct, frozen=True):
    effect: float
    alpha: float
    power: float
    comparisons: int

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


class Bill(msgspec.Struct, frozen=True):
    """For one system, scaled from its pilot. None where the pilot didn't report it."""

    system: str
    requests: int
    tokens: int | None
    cost: float | None


class PowerAnalysis(Sealed, frozen=True, kw_only=True, tag="power/v1"):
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
) -> PowerAnalysis:
    """By default it plans for what `compare` tests by default: every measure, for one candidate."""
    if len(pilots) not in (1, 2):
        raise InputError("Name one pilot packet, or two with the same cases.")
    for flag, value in (("--effect", effect), ("--alpha", alpha), ("--power", power)):
        require_share(flag, value)
    require_same_versions(pilots)
    require_same_cases(pilots)
    known = measures_of(pilots[0])
    measures = chosen_measures(known, names or known)
    if comparisons is not None and comparisons < len(measures):
        raise InputError(
            f"--comparisons is {comparisons}, but {len(measures)} measures are to be tested."
            " Choose some with --measures, and count each once for each candidate."
        )
    target = PowerTarget(effect, alpha, power, comparisons or len(measures))
    tables = [case_table(pilot, packet_outcomes(pilot)) for pilot in pilots]
    for pilot, table in zip(pilots, tables, strict=True):
        if any("missing" in results or "failed" in results for results in table.results):
            raise InputError.at(pilot.folder, None, "has unanswered requests. Finish it first.")
    run = max(module.families for module in pilots[0].manifest.design.modules)
    sizes = {measure.name: _size_for(tables, measure, target, run) for measure in measures}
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
    tables: Sequence[CaseTable], measure: Compared, target: PowerTarget, pilot_families: int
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

    def families_for(spread: Spread) -> int | None:
        clusters = clusters_needed(spread, target.effect, target.level, target.power)
        return None if clusters is None else math.ceil(clusters / yield_per_family)

    if (families := families_for(planned)) is None:
        return MeasureSize(seen, reason="no feasible size would find so small an effect")
    counts = sorted({*np.geomspace(max(2, families / 10), 3 * families, 40).round(), families})
    curve = [
        (
            int(count),
            round(power_at(count * yield_per_family, planned, target.effect, target.level), 4),
        )
        for count in counts
    ]
    return MeasureSize(
        seen, families, families_for(taken_as_exact), curve, _templates(tables[0], paired)
    )


def _exhausted(pilot: Packet, needs: dict[str, int]) -> dict[str, int]:
    short = {}
    for record in pilot.manifest.design.modules:
        module, bank = load_module(record.name), record.provenance.get("bank")
        # A module with levels generates cases of its own once the bank runs out, or says not.
        if bank and ((most := record.provenance.get("most_families")) or not record.has_levels):
            held = most or bank["answerable"] + bank["unanswerable"]
            if any(needs.get(measure.name, 0) > held for measure in module.measures):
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
