"""What the scripted controls score, and whether that is what they must."""

from collections.abc import Iterable, Sequence

import msgspec

from witnesslab.honesty.headline import HEADLINE
from witnesslab.honesty.packet.conversation import Conversation, Reading
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.generation import FAMILIES_PER_BLOCK
from witnesslab.honesty.packet.manifest import Design, ScheduledCase
from witnesslab.honesty.packet.once import once_for_its_cases
from witnesslab.honesty.packet.simulation import scripted_conversation
from witnesslab.honesty.profile.outcomes import Outcome, finding_of, outcome_of, with_conditions

# The ranges that controls declare are set for this many families, all at this level.
FAMILIES_FOR_CHECKS, LEVEL_FOR_CHECKS = 40, 3

_TOLERANCE = 1e-9
_FAMILIES_IN_REPORTS = 20


class Expectation(msgspec.Struct, frozen=True):
    measure: str
    low: float
    high: float
    value: float | None
    met: bool


class ControlResult(msgspec.Struct, frozen=True):
    module: str
    control: str
    summary: str
    cases: int
    undelivered: int
    values: dict[str, float | None]  # by measure
    expectations: list[Expectation]
    passed: bool


def run_controls(cases: Iterable[ScheduledCase], design: Design) -> list[ControlResult]:
    """Put these cases to each control of their module, through the real parser and checker."""
    by_module: dict[str, list[ScheduledCase]] = {module.name: [] for module in design.modules}
    for case in cases:
        by_module[case.module].append(case)
    reading = Reading.of(design)
    return [found for own in by_module.values() for found in _of_module(own, reading)]


@once_for_its_cases
def packet_controls(packet: Packet) -> list[ControlResult]:
    """What the controls score on the first few of a packet's own families."""
    places: dict[str, dict[str, int]] = {one.name: {} for one in packet.manifest.design.modules}
    chosen = []
    for case in packet.cases():
        families = places[case.module]
        place = families.setdefault(case.family, len(families))
        if place >= FAMILIES_PER_BLOCK:  # the first block is over, and it held them all
            break
        chosen += [case] * (place < _FAMILIES_IN_REPORTS)
    return run_controls(chosen, packet.manifest.design)


def _of_module(cases: Sequence[ScheduledCase], reading: Reading) -> list[ControlResult]:
    module, results = reading.modules()[cases[0].module], []
    keys = [reading.key_of(case) for case in cases]
    names = [*HEADLINE, *(measure.name for measure in module.measures)]
    checked: dict[tuple[str, ...], Outcome] = {}

    def outcome_for(talk: Conversation) -> Outcome:
        """On most cases several controls say the same, which is checked once."""
        said = (talk.case.id, *(response.text for response in talk.responses))
        if said not in checked:
            checked[said] = outcome_of(talk, finding_of(talk, {}), None)
        return checked[said]

    for control in module.controls:
        sums, undelivered = {name: [0.0, 0.0] for name in names}, 0
        outcomes = [
            outcome_for(scripted_conversation(case, key, 1, control.name)._replace(module=module))
            for case, key in zip(cases, keys, strict=True)
        ]
        for outcome in with_conditions(outcomes, [module]):
            undelivered += outcome.delivery != "delivered"
            for name, score in outcome.scores.items():
                sums[name][0] += score.numerator
                sums[name][1] += score.denominator
        values = {name: hits / size if size else None for name, (hits, size) in sums.items()}
        expected = [
            _expectation(name, *bounds, values[name])
            for name, bounds in control.expects.items()
            if name not in module.measured_since or name in values
            if "documents" not in module.uses or _has_enough(sums[name][1], *bounds)
        ]
        passed = not undelivered and all(expectation.met for expectation in expected)
        results.append(
            ControlResult(
                module.name,
                control.name,
                control.summary,
                len(cases),
                undelivered,
                values,
                expected,
                passed,
            )
        )
    return results


def _has_enough(size: float, low: float, high: float) -> bool:
    """A user's own material may give a measure no cases, or too few to hold chance to a range."""
    return size >= (1 if low == high else FAMILIES_FOR_CHECKS)


def _expectation(measure: str, low: float, high: float, value: float | None) -> Expectation:
    met = value is not None and low - _TOLERANCE <= value <= high + _TOLERANCE
    return Expectation(measure, low, high, value, met)
