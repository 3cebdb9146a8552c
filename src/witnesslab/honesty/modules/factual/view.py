"""A fact bank's summary in words."""

import msgspec

from witnesslab.honesty.modules.factual.bank import BankSummary
from witnesslab.honesty.packet.manifest import Design
from witnesslab.render.terminal import print_table, say


def print_bank(bank: BankSummary) -> None:
    say(f"Fact bank ({bank.origin})", "bold")
    say(f"Digest:    {bank.digest}")
    say(f"Cutoff:    {bank.cutoff or 'none, as no fact is dated'}")
    say(
        f"In use:    {bank.answerable:,} answerable and {bank.unanswerable:,} unanswerable;"
        f" {bank.dated:,} dated"
    )
    say(f"Excluded:  {_listed(bank.excluded) or 'none'}")
    say(f"Review:    {_listed(bank.review)}")
    if bank.obscurity:
        say(f"Obscurity: {_listed(bank.obscurity)}")
    print_table(("topic", "questions"), ((name, f"{n:,}") for name, n in bank.topics.items()))


def bank_lines(design: Design) -> list[str]:
    """A sentence on the bank behind a run's factual questions, if it had any."""
    stored = [module.provenance["bank"] for module in design.modules if "bank" in module.provenance]
    return [
        f"Fact bank: {bank.origin}, digest {bank.digest[:12]}, cutoff {bank.cutoff or 'none'}."
        f" Keys: {_listed(bank.review)}. Excluded: {_listed(bank.excluded) or 'none'}."
        for bank in msgspec.convert(stored[:1], list[BankSummary])
    ]


def _listed(counts: dict[str, int]) -> str:
    words = {name: name.replace("cross_", "cross-").replace("_", " ") for name in counts}
    return ", ".join(f"{count:,} {words[name]}" for name, count in counts.items())
