"""The views of a protocol's status, its freezing and its review."""

from collections.abc import Sequence

from witnesslab.api.protocol import ProtocolStatus
from witnesslab.claims.protocol.frozen import Amendment, Protocol
from witnesslab.claims.protocol.reviews import Approval
from witnesslab.render.blocks import (
    Block,
    Bullets,
    Paragraph,
    Span,
    View,
    listed,
)


def protocol_view(status: ProtocolStatus) -> View:
    blocks: list[Block] = []
    for requirement in status.requirements:
        mark = Span("missing ", "bad") if requirement.missing else Span("ok      ", "good")
        blocks.append(Paragraph((mark, requirement.title)))
        blocks += [Bullets(requirement.missing)] if requirement.missing else []
    for measure, margins in status.companions.items():
        lines = [
            f"{name}: {f'{100 * margin:g} points' if margin else 'not declared yet'}"
            for name, margin in margins.items()
        ]
        title = f"A claim on {measure} stands only if these are shown to lose no more than:"
        blocks += listed(title, lines)
    blocks += [*_amendments(status.amendments), *approval_blocks(status.approval)]
    return View("What a confirmatory claim needs", blocks)


def frozen_view(protocol: Protocol) -> View:
    title = f"Froze version {protocol.version}: {protocol.digest}"
    return View(title, _amendments(protocol.amendments))


def approval_view(approval: Approval) -> View:
    return View("Review", approval_blocks(approval))


def approval_blocks(approval: Approval | None) -> list[Block]:
    if approval is None:
        return []
    summary = Paragraph(Span(approval.summary, "good" if approval.approved else "bad"))
    return [summary, *(Paragraph(one.summary, notice=True) for one in approval.unresolved)]


def _amendments(amendments: Sequence[Amendment]) -> list[Block]:
    return [Paragraph(one.summary, notice=bool(one.looks_before)) for one in amendments]
