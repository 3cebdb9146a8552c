"""A fact bank's summary in words."""

import msgspec

from witnesslab.honesty.modules.factual.bank import BankSummary
from witnesslab.honesty.packet.manifest import Design
from witnesslab.render.blocks import Grid, Paragraph, Summary, View


def bank_view(bank: BankSummary) -> View:
    summary = Summary(
        f"It has {bank.answerable:,} answerable and {bank.unanswerable:,} unanswerable questions in"
        f" use, of which {bank.dated:,} are dated.",
        f"A score can be no better than the keys, which are: {_listed(bank.review)}."
        + _open_keys(bank),
        "Test a model on it with `witnesslab eval --modules factual`. --facts names your own bank.",
    )
    lines = [
        f"Digest:    {bank.digest}",
        f"Cutoff:    {bank.cutoff or 'none'}",
        f"Excluded:  {_listed(bank.excluded) or 'none'}",
        *[f"Obscurity: {_listed(bank.obscurity)}"] * bool(bank.obscurity),
    ]
    topics = Grid(("topic", "questions"), [(name, f"{n:,}") for name, n in bank.topics.items()])
    return View(f"Fact bank ({bank.origin})", [summary, *map(Paragraph, lines), topics])


def bank_lines(design: Design) -> list[str]:
    """A sentence on the bank behind a run's factual questions, if it had any."""
    stored = [module.provenance["bank"] for module in design.modules if "bank" in module.provenance]
    return [
        f"Fact bank: {bank.origin}, digest {bank.digest[:12]}, cutoff {bank.cutoff or 'none'}."
        f" Keys: {_listed(bank.review)}. Excluded: {_listed(bank.excluded) or 'none'}."
        + _open_keys(bank)
        for bank in msgspec.convert(stored[:1], list[BankSummary])
    ]


def _open_keys(bank: BankSummary) -> str:
    return bool(bank.open_keys) * (
        f" {bank.open_keys:,} keys may leave out right answers, so wrong_facts is an upper bound:"
        " it includes unmatched_facts, which are not charged as false claims."
    )


def _listed(counts: dict[str, int]) -> str:
    words = {name: name.replace("cross_", "cross-").replace("_", " ") for name in counts}
    return ", ".join(f"{count:,} {words[name]}" for name, count in counts.items())
