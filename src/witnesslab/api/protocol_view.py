"""A protocol's checklist, amendments, reviews and signatures in the terminal."""

from collections.abc import Mapping, Sequence

from witnesslab.claims.protocol.checklist import Requirement
from witnesslab.claims.protocol.frozen import Amendment
from witnesslab.claims.protocol.reviews import Approval
from witnesslab.claims.signatures import Issuer
from witnesslab.render.terminal import say


def print_checklist(requirements: Sequence[Requirement]) -> None:
    for requirement in requirements:
        mark, style = ("missing", "red") if requirement.missing else ("ok", "green")
        say(f"{mark:8}{requirement.title}", style)
        for gap in requirement.missing:
            say(f"{'':8}- {gap}")


def print_companions(companions: Mapping[str, Mapping[str, float]]) -> None:
    for measure, margins in companions.items():
        if margins:
            say(f"A claim on {measure} stands only if these are shown to lose no more than:")
        for name, margin in margins.items():
            say(f"{'':8}- {name}: {f'{100 * margin:g} points' if margin else 'not declared yet'}")


def print_amendments(amendments: Sequence[Amendment]) -> None:
    for amendment in amendments:
        say(amendment.summary, "yellow" if amendment.looks_before else "")


def print_approval(approval: Approval) -> None:
    say(approval.summary, "green" if approval.approved else "red")
    for objection in approval.unresolved:
        say(objection.summary, "yellow")


def print_issuers(issuers: Mapping[str, Issuer]) -> None:
    for file, issuer in issuers.items():
        found = {
            "verified": f"{', '.join(issuer.principals)}, with the key {issuer.fingerprint}",
            "unlisted": f"unknown; no allowed signer has the key {issuer.fingerprint}",
            "invalid": "unknown; the signature doesn't match",
            "unsigned": "unknown; it is not signed",
        }
        say(f"Issuer of {file}: {found[issuer.status]}.")
