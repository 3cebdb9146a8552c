"""The view of a verification."""

from collections.abc import Iterator

from witnesslab.api.protocol_view import approval_blocks
from witnesslab.api.verify import Verification
from witnesslab.render.blocks import (
    Block,
    Paragraph,
    Span,
    View,
)


def verification_view(result: Verification) -> View:
    passed = "intact, but NOT recomputed" if result.not_recomputed else "verified"
    title = f"{result.path} ({result.kind}): {passed if result.passed else 'FAILED'}"
    return View(title, list(_blocks(result)))


def _blocks(result: Verification) -> Iterator[Block]:
    yield Paragraph(f"Contents: {result.contents}{', and recomputed' * result.recomputed}.")
    yield from (Paragraph(Span(problem, "bad")) for problem in result.problems)
    yield from (Paragraph(line, True) for each in result.not_recomputed for line in each.lines)
    for file, issuer in result.issuers.items():
        found = {
            "verified": f"{', '.join(issuer.principals)}, with the key {issuer.fingerprint}",
            "unlisted": f"unknown; no allowed signer has the key {issuer.fingerprint}",
            "revoked": f"unknown; the key {issuer.fingerprint} is revoked",
            "invalid": "unknown; the signature doesn't match",
            "unsigned": "unknown; it is not signed",
        }
        yield Paragraph(f"Issuer of {file}: {found[issuer.status]}.")
    yield from (Paragraph(Span(problem, "bad")) for problem in result.issuer_problems)
    yield from approval_blocks(result.approval)
    yield from map(Paragraph, result.notes)
