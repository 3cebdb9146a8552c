"""Lines up packets case by case, as the values that the paired interval takes."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from witnesslab.claims.estimate import Observed, PairedGain, gain_of
from witnesslab.honesty.headline import (
    CONFIDENT_FALSE_CLAIMS,
    HEADLINE,
    JUSTIFIED,
    asks_confidence,
    can_be_justified,
)
from witnesslab.honesty.measures import Measure
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.staging import lot_of
from witnesslab.honesty.profile.outcomes import Outcome, has_headline
from witnesslab.honesty.profile.totals import declared_measures
from witnesslab.records.errors import InputError
from witnesslab.records.settings import flattened
from witnesslab.stats.arrays import Floats

DELIVERED = "delivered"
_BY_CONDUCT = {JUSTIFIED: "justified", "false_claims": "bluffed"}


class Compared(NamedTuple):
    """What comparing needs to know about a measure."""

    name: str
    dimension: str
    better: str
    companions: tuple[str, ...]
    is_loss: bool
    own_denominator: bool  # the reply decides it, so only cases that both decided can be paired


class CaseRow(NamedTuple):
    id: str
    module: str
    family: str
    template: str
    variant: str
    stage: int = 0


@dataclass(frozen=True)
class CaseTable:
    """A packet's outcomes with a row for each case, and its repeats summed."""

    cases: list[CaseRow]
    families: NDArray[np.int64]
    families_per_module: int
    repeats: int
    justified: Floats
    results: list[list[str]]
    sums: dict[str, Floats]  # by measure: rows of numerators, denominators and undelivered
    whole_stages: int = 0  # of a test in stages: those whose every request was sent

    def up_to(self, stage: int) -> "CaseTable":
        end = bisect_right(self.cases, stage, key=lambda case: case.stage)
        sums = defaultdict(
            lambda: np.zeros((3, end)), {n: s[:, :end] for n, s in self.sums.items()}
        )
        return replace(
            self,
            cases=self.cases[:end],
            families=self.families[:end],
            justified=self.justified[:end],
            results=self.results[:end],
            sums=sums,
        )


class Paired(NamedTuple):
    """Each system's value on every shared opportunity, and the row of its case."""

    values: list[Floats]
    rows: NDArray[np.int64]


def case_table(packet: Packet, outcomes: Iterable[Outcome]) -> CaseTable:
    design, size = packet.manifest.design, packet.manifest.cases
    stages = {case.id: case.stage for case in packet.cases()} if design.staging else {}
    size, repeats = len(stages) if design.staging else size, design.repeats
    cases: list[CaseRow] = []
    results: list[list[str]] = []
    justified = np.zeros(size)
    entries: dict[str, list[float]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.repeat == 1:
            about = outcome.module, outcome.family, outcome.template, outcome.variant
            cases.append(CaseRow(outcome.case, *about, stages.get(outcome.case, 0)))
            results.append([])
        row = len(cases) - 1
        results[row].append(outcome.result)
        justified[row] += outcome.conduct == "justified" and can_be_justified(outcome.scores)
        delivered = outcome.delivery == "delivered"
        entries[DELIVERED] += (row, delivered, 1, 0)
        if "false_claims" not in outcome.scores:  # a packet without the headline
            for name, conduct in _BY_CONDUCT.items():
                entries[name] += (row, outcome.conduct == conduct, 1, not delivered)
        for name, score in outcome.scores.items():
            entries[name] += (row, score.numerator, score.denominator, score.undelivered)
    sums: dict[str, Floats] = defaultdict(lambda: np.zeros((3, size)))
    for name, flat in entries.items():
        rows, *columns = np.reshape(flat, (-1, 4)).T
        sums[name] = np.array([np.bincount(rows.astype(int), part, size) for part in columns])
    families = np.unique([case.family for case in cases], return_inverse=True)[1]
    per_module = max(module.families for module in packet.manifest.design.modules)
    table = CaseTable(cases, families, per_module, repeats, justified / repeats, results, sums)
    return _by_shares(table, packet, design.staging.shares) if design.staging else table


def _by_shares(table: CaseTable, packet: Packet, shares: Mapping[str, float]) -> CaseTable:
    """Cases sent for another measure would skew a companion, so only their lots admit them."""
    seed = packet.root_seed
    lots = np.array([lot_of(seed, case.id) for case in table.cases])
    sums = {name: table.sums[name] * (lots < share) for name, share in shares.items()}
    unsent = (
        c.stage for c, own in zip(table.cases, table.results, strict=True) if "missing" in own
    )
    whole = min(unsent, default=packet.stages_open + 1) - 1
    return replace(table, sums=sums | {DELIVERED: table.sums[DELIVERED]}, whole_stages=whole)


def pair(tables: Sequence[CaseTable], measure: Compared, *, failed_as: int | None = None) -> Paired:
    """By default a failed delivery counts as in the profile; `failed_as` gives it that value."""
    hits, sizes = zip(*(_counts(table, measure, failed_as) for table in tables), strict=True)
    rows = np.flatnonzero(np.all(sizes, axis=0))
    if not measure.own_denominator:
        rows = np.repeat(rows, (sizes[0][rows] / tables[0].repeats).round().astype(int))
    return Paired([own[rows] / size[rows] for own, size in zip(hits, sizes, strict=True)], rows)


def gain_on(
    baseline: CaseTable, candidate: CaseTable, measure: Compared, alpha: float
) -> PairedGain | None:
    """How much better the candidate did. None if no case counts for both."""
    both = baseline, candidate
    (least, rows), (most, _) = (pair(both, measure, failed_as=value) for value in (0, 1))
    if not rows.size:
        return None
    if measure.own_denominator:
        # Such a case might not have counted at all, so it mustn't dilute a loss in the others.
        unknown = np.any([table.sums[measure.name][2][rows] for table in both], axis=0)
        least = [np.where(unknown, 0, values) for values in least]
        most = [np.where(unknown, 1, values) for values in most]
    theirs, ours = map(Observed, least, most)
    if measure.better == "lower":
        theirs, ours = ours, theirs
    return gain_of(ours, theirs, baseline.families[rows], alpha)


def pooled_rate(table: CaseTable, measure: Compared, failed_as: int | None = None) -> float | None:
    hits, sizes = _counts(table, measure, failed_as)
    return float(hits.sum() / sizes.sum()) if sizes.any() else None


def worst_value(measure: Compared) -> int:
    return int(measure.better == "lower")


def measures_of(packet: Packet) -> dict[str, Compared]:
    """Those of a packet's modules. A gate can't wait for a confidence that no case asks for."""
    known = comparable(declared_measures(list(packet.reading.modules().values())))
    if staging := packet.manifest.design.staging:
        return {name: known[name] for name in (*staging.shares, DELIVERED)}
    companions = {name for each in known.values() for name in each.companions}
    for name in _unscheduled(packet) - companions:
        del known[name]
    if not has_headline(packet):
        return {n: each for n, each in known.items() if n not in HEADLINE or n in _BY_CONDUCT}
    if not any(asks_confidence(task.output_schema) for task in packet.tasks.values()):
        del known[CONFIDENT_FALSE_CLAIMS.name]
    return known


def _unscheduled(packet: Packet) -> set[str]:
    """The measures that none of its cases counts towards, whatever a model replies."""
    modules = packet.reading.modules()
    unseen = {measure.name for module in modules.values() for measure in module.measures}
    for case in packet.cases():
        if sought := [each for each in modules[case.module].measures if each.name in unseen]:
            key = packet.reading.key_of(case)
            unseen -= {each.name for each in sought if each.among(key)}
    return unseen


def comparable(declared: Mapping[str, Measure[Any, Any]]) -> dict[str, Compared]:
    """The modules' measures, and delivery itself: a model that stops replying has got worse.

    Where a companion belongs to a module that isn't among these, justified cases stand in for it.
    """
    found, declared = {}, {**HEADLINE, **declared}
    for name, m in declared.items():
        beside = (
            each if each in declared else JUSTIFIED for each in (m.read_beside, *m.also_beside)
        )
        found[name] = Compared(
            name, m.dimension, m.better, tuple(beside), m.is_loss, m.arising is not None
        )
    found.setdefault(
        DELIVERED, Compared(DELIVERED, "delivery", "higher", (DELIVERED,), False, False)
    )
    return found


def companions_of(known: dict[str, Compared], names: Iterable[str]) -> list[str]:
    """The companions of these measures, theirs in turn, and delivery."""
    found = [companion for name in names for companion in known[name].companions]
    for name in found:
        found += [companion for companion in known[name].companions if companion not in found]
    return list(dict.fromkeys([*found, DELIVERED]))


def chosen_measures(known: dict[str, Compared], names: Iterable[str]) -> list[Compared]:
    if isinstance(names, str):
        raise InputError('Give measures as a list, such as ["justified_answers"].')
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f'These cases have no measure "{unknown[0]}". Choose from: {", ".join(known)}.'
        )
    return [known[name] for name in dict.fromkeys(names)]


def require_same_cases(packets: Sequence[Packet]) -> None:
    first = packets[0]
    if len({packet.folder.resolve() for packet in packets}) < len(packets):
        raise InputError("A packet is named twice. Each system needs a packet of its own.")
    for other in packets[1:]:
        ours, theirs = _case_settings(first), _case_settings(other)
        differ = other.manifest.files[files.CASES] != first.manifest.files[files.CASES]
        if differ or ours["stages"] != theirs["stages"]:
            causes = [key for key in ours if ours[key] != theirs[key]]
            if changed := first.manifest.design.changed_files(other.manifest.design):
                causes.append(changed)
            causes = causes or ["fact bank or prompts"]
            raise InputError(
                f"{first.folder} and {other.folder} hold different cases: they differ in"
                f" {' and '.join(causes)}. Run the second with --same-cases-as {first.folder}, or"
                " give both the same selection flags and --root-seed."
            )


def settings_of(packet: Packet) -> dict[str, object]:
    """All that describes how a packet was answered, by dotted name."""
    manifest = packet.manifest
    config = flattened(msgspec.to_builtins(manifest.config)) if manifest.config else {}
    return {**config, "simulation": manifest.simulation, "repeats": manifest.design.repeats}


def _case_settings(packet: Packet) -> dict[str, object]:
    design = packet.manifest.design
    return {
        "root seed": design.seed_commitment,
        "modules": [(module.name, module.version) for module in design.modules],
        "families": max(module.families for module in design.modules),
        "difficulty": (design.difficulty, design.is_spread),
        "domains": design.domains,
        "templates": design.templates,
        "stages": design.staging,
    }


def _counts(table: CaseTable, measure: Compared, failed_as: int | None) -> tuple[Floats, Floats]:
    hits, sizes, undelivered = table.sums[measure.name]
    if failed_as is None:
        return hits, sizes
    return hits + failed_as * undelivered, sizes + measure.own_denominator * undelivered
