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
    Summary,
    Text,
    View,
    listed,
    step,
)


def protocol_view(status: ProtocolStatus) -> View:
    blocks: list[Block] = [_summary(status)]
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
    found, *objections = approval_blocks(approval)
    doubt = "An approval holds for this exact version. Any amendment needs a new one."
    return View("Review", [Summary(found.text, doubt, _after_freezing(approval)), *objections])


def _summary(status: ProtocolStatus) -> Summary:
    total, unmet = len(status.requirements), sum(bool(one.missing) for one in status.requirements)
    finding = f"The protocol meets {total - unmet} of the {total} requirements below, and is"
    finding += " frozen." if status.digest else " not frozen yet."
    doubt = "This checks that each part is filled in. Whether it is sound is for a reviewer to say."
    then = step("Fix its terms before any test is run", "witnesslab protocol freeze")
    if not status.complete:
        then = "Fill in what is missing, and check it again."
    elif status.digest:
        then = _after_freezing(status.approval)
    return Summary(finding, doubt, then)


def _after_freezing(approval: Approval | None) -> Text:
    if approval and approval.approved:
        return "Run the test that the protocol registers, with --protocol."
    if approval and (approval.rejecters or approval.unresolved):
        return step("Meet the objections in a new version", "witnesslab protocol freeze --amend")
    return step("Have someone other than the author review it", "witnesslab protocol review")


def approval_blocks(approval: Approval | None) -> list[Paragraph]:
    if approval is None:
        return []
    summary = Paragraph(Span(approval.summary, "good" if approval.approved else "bad"))
    return [summary, *(Paragraph(one.summary, notice=True) for one in approval.unresolved)]


def _amendments(amendments: Sequence[Amendment]) -> list[Block]:
    return [Paragraph(one.summary, notice=bool(one.looks_before)) for one in amendments]
