"""From a profile to a plan of what to test next. The same profile gives the same bytes."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from witnesslab.claims.protocol.checklist import REQUIREMENTS
from witnesslab.honesty.headline import HEADLINE
from witnesslab.honesty.measures import DIMENSIONS, Dimension
from witnesslab.honesty.module import Module
from witnesslab.honesty.packet.manifest import PROFILE
from witnesslab.honesty.packet.origin import BaselineRecord
from witnesslab.honesty.packet.rules import module_rule
from witnesslab.honesty.packet.selection import DEFAULT_FAMILIES
from witnesslab.honesty.profile.baseline import (
    Baseline,
    available_modules,
    profile_file,
    read_baseline,
)
from witnesslab.honesty.profile.guidance import GUIDANCE
from witnesslab.honesty.profile.results import Definition, MeasureResult, Shortfall
from witnesslab.honesty.profile.totals import declared_measures
from witnesslab.records.documents import Sealed, seal
from witnesslab.records.printable import Printable

# Raise it when the same profile and modules would give another plan.
PLAN_VERSION = 2
PLAN_RULE = "plan rule"

NOT_ESTABLISHED = (
    "held-out performance",
    "adequate sample size",
    "training gains",
    "certification",
    "agent alignment",
    "tool-assisted behaviour",
)

SAFEGUARDS = (
    "Send a model only the messages and output_schema of each request. Its id and the packet's"
    " other files stay with you, and the private folder holds the answer keys.",
    "A digest shows that contents are unchanged, but doesn't name its issuer: anyone can compute"
    " one. To show who vouches for a file, sign it with witnesslab sign.",
)


class PlannedMeasure(msgspec.Struct, frozen=True):
    """`value` is None if it is unmeasured, and `counts` also if the rate was written by hand."""

    definition: Definition
    value: float | None
    counts: MeasureResult | None


class PlannedDimension(msgspec.Struct, frozen=True):
    status: str
    observations: int | None  # None for rates that were written by hand
    purpose: str
    measures: list[str]
    controls: list[str]
    validation: str
    modules: dict[str, str]  # with what each does
    not_covered: str


class Priority(msgspec.Struct, frozen=True):
    """Measures that fall short mostly for one reason.

    That is the commonest result among a rate's failures, or the one that carries most of a loss.
    """

    cause: str | None  # None where no failures are on record
    failures: dict[str, list[Shortfall]]  # by measure, the furthest from perfect first


class Plan(Printable, Sealed, frozen=True, kw_only=True, tag="plan/v1"):
    baseline: BaselineRecord
    profile_path: str  # as it was given, since the command names it
    simulation: str | None
    written_by_hand: bool
    not_established: tuple[str, ...] = NOT_ESTABLISHED
    priorities: list[Priority]
    measures: dict[str, PlannedMeasure]
    dimensions: dict[Dimension, PlannedDimension]
    command: str
    not_comparable: str | None = None  # why its result can't be compared with the baseline
    safeguards: tuple[str, ...] = ()
    checklist: tuple[str, ...] = tuple(REQUIREMENTS.values())
    # The versions that derived it. The first release kept none.
    rules: dict[str, int] = msgspec.field(default_factory=dict)


def plan(profile: Path | str) -> Plan:
    """Derive an evaluation plan from a profile, scored or written by hand. Nothing is run."""
    path = profile_file(Path(profile))
    return derive_plan(read_baseline(path), path.as_posix())


def derive_plan(baseline: Baseline, profile_path: str) -> Plan:
    modules, scored = available_modules(baseline.modules), baseline.scored
    definitions = {
        name: msgspec.convert(measure, Definition, from_attributes=True)
        for name, measure in declared_measures(modules).items()
    } | (scored.definitions if scored else {})
    counts = scored.measures if scored else {}
    measures = {
        name: PlannedMeasure(definition, baseline.rates.get(name), counts.get(name))
        for name, definition in definitions.items()
    }
    obstacle = _obstacle_to_comparing(baseline, profile_path, modules)
    plan = Plan(
        baseline=baseline.record,
        profile_path=profile_path,
        simulation=scored.simulation if scored else None,
        written_by_hand=scored is None,
        priorities=_priorities(measures, scored.shortfalls if scored else {}),
        measures=measures,
        dimensions={name: _dimension(name, baseline, measures, modules) for name in DIMENSIONS},
        command=_command(baseline, profile_path, modules if obstacle else ()),
        not_comparable=obstacle,
        safeguards=SAFEGUARDS,
        rules=plan_rules(modules),
    )
    return seal(plan)


def plan_rules(modules: Sequence[Module[Any, Any]]) -> dict[str, int]:
    return {PLAN_RULE: PLAN_VERSION} | {module_rule(m.name): m.version for m in modules}


def _priorities(
    measures: dict[str, PlannedMeasure], shortfalls: dict[str, list[Shortfall]]
) -> list[Priority]:
    gaps = {name: _gaps(measure) for name, measure in measures.items() if measure.value is not None}
    groups: dict[tuple[str | None, str], dict[str, list[Shortfall]]] = defaultdict(dict)
    for name in sorted(
        filter(lambda name: any(gaps[name]), gaps), key=gaps.__getitem__, reverse=True
    ):
        failures = shortfalls.get(name, [])
        if measures[name].definition.is_loss:  # counts alone don't say where a loss comes from
            failures = [each for each in failures if each.loss]
        groups[(failures[0].result, "") if failures else (None, name)][name] = failures
    return [Priority(cause, failures) for (cause, _), failures in groups.items()]


def _gaps(measure: PlannedMeasure) -> tuple[float, ...]:
    """How far from perfect it surely is, seems to be, and may be given its failed deliveries.

    Ordering by the first keeps a bad rate on three cases below a fairly bad one on three hundred.
    """
    counts, higher = measure.counts, measure.definition.better == "higher"
    surely = (counts.high if higher else counts.low) if counts else None
    values = (surely, measure.value, counts.worst if counts else None)
    known = (value if value is not None else measure.value or 0 for value in values)
    return tuple(1 - value if higher else value for value in known)


def _dimension(
    name: Dimension,
    baseline: Baseline,
    measures: dict[str, PlannedMeasure],
    modules: Sequence[Module[Any, Any]],
) -> PlannedDimension:
    own = [key for key, measure in measures.items() if measure.definition.dimension == name]
    serving = [module for module in modules if any(m.dimension == name for m in module.measures)]
    controls = (c.name for m in serving for c in m.controls if not c.expects.keys().isdisjoint(own))
    observations: int | None
    if baseline.scored:
        found = baseline.scored.dimensions[name]
        status, observations = found.status, found.observations
    else:
        rated = any(key in baseline.rates and key not in HEADLINE for key in own)
        status, observations = ("some_observations", None) if rated else ("unmeasured", 0)
    return PlannedDimension(
        status=status,
        observations=observations,
        purpose=DIMENSIONS[name],
        measures=own,
        controls=list(dict.fromkeys(controls)),
        validation=GUIDANCE[name].validation,
        modules={module.name: module.summary for module in serving},
        not_covered=GUIDANCE[name].not_covered,
    )


def _obstacle_to_comparing(
    baseline: Baseline, profile_path: str, modules: Sequence[Module[Any, Any]]
) -> str | None:
    if not baseline.scored:
        return "the baseline was written by hand, and has no cases"
    if len(baseline.scored.packets) > 1:
        return "the baseline gathers several packets, and a comparison takes one"
    today = {module.name: module.version for module in modules}
    if any(today[m.name] != m.version for m in baseline.scored.packets[0].design.modules):
        return "earlier versions of its modules made the baseline's cases"
    if Path(profile_path).name != PROFILE:
        return "the profile is apart from its packet, which has the cases. Plan from the packet"
    return None


def _command(baseline: Baseline, profile_path: str, modules: Sequence[Module[Any, Any]]) -> str:
    """Without `modules` to draw fresh cases from, it copies the baseline's."""
    packets = baseline.scored.packets if baseline.scored else []
    families = max([DEFAULT_FAMILIES, *(m.families for p in packets for m in p.design.modules)])
    fresh = [
        *("--modules", *(module.name for module in modules)),
        *("--families", str(families)),
        *(["--difficulty", str(baseline.difficulty)] if baseline.difficulty else []),
    ]
    words = [
        *("witnesslab", "packet", "prepare", "--profile", profile_path),
        *("--config", "model.toml"),
        *(fresh if modules else ("--same-cases-as", Path(profile_path).parent.as_posix())),
        *("--output", f"after-{baseline.record.id}"),
    ]
    return shlex.join(words)
