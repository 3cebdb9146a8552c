"""The views of a split and of a freeze."""

from collections.abc import Sequence
from pathlib import Path

from witnesslab.render.blocks import Block, Grid, Paragraph, Span, Summary, View, listed
from witnesslab.render.text import counted
from witnesslab.stats.power import ASSUMED_CORRELATION, ASSUMED_DISAGREEMENT
from witnesslab.traces.study.formats import COMMITMENT, MANIFEST, TEST, Commitment, Extension, Split


def split_view(split: Split, study: str = "STUDY") -> View:
    control = "It holds synthetic sessions, so it is a control and supports no claim."
    rows = [
        (
            name,
            *(f"{n:,}" for n in (each.sessions, each.groups, each.units, each.workflows)),
            f"{each.failures:,}/{each.labelled:,}" if each.labelled else "no labels",
        )
        for name, each in split.splits.items()
    ]
    effects = [
        f"{name}: {_effect(each.smallest_detectable_effect)}"
        for name, each in split.splits.items()
        if name.startswith(TEST)
    ]
    assumptions = (
        f"For one paired comparison at alpha 0.05 and power 0.8, if the systems differ on"
        f" {ASSUMED_DISAGREEMENT:.0%} of sessions with correlation {ASSUMED_CORRELATION} in a unit."
    )
    former = (
        f"Test groups that an earlier study gave to development: {split.former_development:,}."
        " Results on this study can't be confirmatory. Use --extend to keep them out of test."
    )
    choices = [
        f"Sessions that share a {kind} {'share a split' if linked else 'may be split up'}."
        for kind, linked in split.link_choices.items()
    ]
    blocks = [
        _summary(split, study),
        *[Paragraph(control, notice=True)] * split.synthetic,
        *[Paragraph(former, notice=True)] * bool(split.former_development),
        Grid(("Split", "Sessions", "Groups", "Units", "Workflows", "Failures"), rows),
        *(_extension(split.extension) if split.extension else ()),
        *listed("Your choices", choices),
        *listed("Smallest detectable effect", [*effects, assumptions]),
        *listed("Excluded", [f"{reason}: {n:,}" for reason, n in split.exclusions.items()]),
        *listed("Notes", split.notes),
        Paragraph(
            f"\nAssignment digest, for a protocol's commitments.split: {split.assignment_digest}"
        ),
    ]
    title = f"Assignment unit: {split.unit}. Every interval on this study clusters on it."
    return View(title, blocks)


def _summary(split: Split, study: str) -> Summary:
    then = Span(f"witnesslab traces freeze {study}", "code")
    finding = "No group of linked sessions lies in more than one split."
    if (test := split.splits.get(TEST)) is None:
        return Summary(finding, "No session is in the test split, so it can show nothing.", then)
    size = f"{counted(test.sessions, 'session')} in {counted(test.units, 'unit')}"
    doubt = "That is too few to detect any difference between two systems."
    if (effect := test.smallest_detectable_effect) is not None:
        doubt = f"It may miss a difference between two systems of less than {_effect(effect)}."
    return Summary(f"{finding} The test has {size}.", doubt, then)


def _extension(extension: Extension) -> list[Block]:
    def placed(counts: dict[str, int]) -> str:
        return ", ".join(f"{split} {count:,}" for split, count in counts.items()) or "none"

    lines = [
        f"Sessions that keep their split: {extension.kept:,}.",
        f"Newcomers that are linked to its sessions: {placed(extension.linked)}.",
        f"Other newcomers: {placed(extension.unlinked)}.",
    ]
    return listed(f"Extends {Path(extension.study).name}", lines)


def freeze_view(commitment: Commitment, why_exploratory: Sequence[str], study: Path) -> View:
    sizes = ", ".join(f"{name} {each['sessions']:,}" for name, each in commitment.splits.items())
    blocks = [
        Paragraph(f"Private manifest: {study / MANIFEST} ({commitment.manifest_digest})"),
        Paragraph(f"To publish, with digests and counts only: {study / COMMITMENT}"),
        *listed("Results are exploratory, because", why_exploratory),
    ]
    if why_exploratory and commitment.protocol_digest:
        command = f"witnesslab protocol review {study}"
        blocks.append(Paragraph(f"\nA reviewer approves the assignment with: {command}"))
    return View(f"{study} is frozen. Sessions: {sizes}, excluded {commitment.excluded:,}.", blocks)


def _effect(effect: float | None) -> str:
    return "none, with so few units" if effect is None else f"{100 * effect:.1f} points"
