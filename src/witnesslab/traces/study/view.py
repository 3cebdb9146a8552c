"""The terminal reports of a split and of a freeze."""

from collections.abc import Sequence
from pathlib import Path

from witnesslab.render.terminal import print_table, say
from witnesslab.stats.power import ASSUMED_CORRELATION, ASSUMED_DISAGREEMENT
from witnesslab.traces.readers.view import print_list
from witnesslab.traces.study.formats import COMMITMENT, MANIFEST, TEST, Commitment, Split


def print_split(split: Split, study: Path) -> None:
    say(f"Assignment unit: {split.unit}. Every interval on this study clusters on it.")
    if split.synthetic:
        say("It holds synthetic sessions, so it is a control and supports no claim.")
    rows = [
        (
            name,
            *(f"{n:,}" for n in (each.sessions, each.groups, each.units, each.workflows)),
            f"{each.failures:,}/{each.labelled:,}" if each.labelled else "no labels",
        )
        for name, each in split.splits.items()
    ]
    print_table(("Split", "Sessions", "Groups", "Units", "Workflows", "Failures"), rows)
    effects = [
        f"{name}: {_effect(each.smallest_detectable_effect)}"
        for name, each in split.splits.items()
        if name.startswith(TEST)
    ]
    assumptions = (
        f"For one paired comparison at alpha 0.05 and power 0.8, if the systems differ on"
        f" {ASSUMED_DISAGREEMENT:.0%} of sessions with correlation {ASSUMED_CORRELATION} in a unit."
    )
    print_list("Smallest detectable effect", [*effects, assumptions])
    print_list("Excluded", [f"{reason}: {count:,}" for reason, count in split.exclusions.items()])
    print_list("Notes", list(split.notes), len(split.notes))
    say()
    say(f"Assignment digest, for a protocol's commitments.split: {split.assignment_digest}")
    say(f"Next: witnesslab traces freeze {study}")


def print_freeze(commitment: Commitment, why_exploratory: Sequence[str], study: Path) -> None:
    sizes = ", ".join(f"{name} {each['sessions']:,}" for name, each in commitment.splits.items())
    say(f"{study} is frozen. Sessions: {sizes}, excluded {commitment.excluded:,}.")
    say(f"Private manifest: {study / MANIFEST} ({commitment.manifest_digest})")
    say(f"To publish, with digests and counts only: {study / COMMITMENT}")
    print_list("Results are exploratory, because", list(why_exploratory))
    if why_exploratory and commitment.protocol_digest:
        say()
        say(f"A reviewer approves the assignment with: witnesslab protocol review {study}")


def _effect(effect: float | None) -> str:
    return "none, with so few units" if effect is None else f"{100 * effect:.1f} points"
