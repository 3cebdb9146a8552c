"""The view of a verification."""

from collections.abc import Iterator

from witnesslab.api.protocol_view import approval_blocks
from witnesslab.api.verify import Verification
from witnesslab.render.blocks import (
    Block,
    Paragraph,
    Span,
    Summary,
    View,
)
from witnesslab.render.text import counted


def verification_view(result: Verification) -> View:
    passed = "intact, but NOT recomputed" if result.not_recomputed else "verified"
    title = f"{result.path} ({result.kind}): {passed if result.passed else 'FAILED'}"
    return View(title, list(_blocks(result)))


def _summary(result: Verification) -> Summary:
    finding = f"Contents: {result.contents}{', and recomputed' * result.recomputed}."
    if faults := len(result.problems) + len(result.issuer_problems):
        finding += f" The check found {counted(faults, 'problem')}."
    is_known = bool(result.issuers) and all(x.status == "verified" for x in result.issuers.values())
    doubt = "A signature shows who issued the files, but not that they were honestly made."
    then = "You can rely on it as far as you trust its issuer."
    if not is_known:
        doubt = "Digests show only that the files agree with each other, and not who made them."
        then = "To know who did, ask for a signed copy, and give --allowed-signers."
    if not result.passed:
        doubt = "A failed check doesn't show whether the fault was an accident."
        then = "Don't rely on it. Ask for the original, or settle each problem below."
    elif result.not_recomputed:
        then = "Take its figures on trust only, until what is named below has been recomputed."
    return Summary(finding, doubt, then)


def _blocks(result: Verification) -> Iterator[Block]:
    yield _summary(result)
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
