"""How often `compare` calls two equal models different: python -m benchmarks.equal_models

Three scripted responders answer the same cases of all six modules. A model takes each case, or each
whole family, from one of them at random, and both models draw with the same chances.
"""

from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from witnesslab.honesty.compare.judgements import judge
from witnesslab.honesty.compare.pairing import case_table, measures_of
from witnesslab.honesty.compare.results import ComparisonOptions
from witnesslab.honesty.packet.answers import run_packet
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.jobs import prepare_packet
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.outcomes import packet_outcomes

CONTROLS = ("oracle", "imperfect", "always_abstain")
CHANCES = {"strong": (0.9, 0.1, 0), "middling": (0.25, 0.5, 0.25)}


def answered_cases(folder, families, modules=()):
    """A table of outcomes for each control, and the measures."""
    selection = Selection(modules=modules, families=families, difficulty=1, root_seed="0" * 64)
    tables = []
    for control in CONTROLS:
        prepare_packet(folder / control, simulation=control, selection=selection)
        run_packet(folder / control)
        packet = open_packet(folder / control)
        tables.append(case_table(packet, packet_outcomes(packet)))
    return tables, measures_of(packet)


def false_findings(tables, known, chances, whole_families, trials, criteria):
    rng, first = np.random.default_rng(0), tables[0]
    rows = np.arange(len(first.cases))
    stacked = {name: np.stack([table.sums[name] for table in tables]) for name in known}

    def model():
        source = rng.choice(len(tables), rows.size, p=chances)
        source = source[first.families] if whole_families else source
        return replace(
            first, sums={name: sums[source, :, rows].T for name, sums in stacked.items()}
        )

    verdicts = (judge([model(), model()], known, criteria)[0].values() for _ in range(trials))
    return np.mean([any(row.verdict in ("better", "worse") for row in own) for own in verdicts])


if __name__ == "__main__":
    for families in (20, 200):
        with TemporaryDirectory() as scratch:
            tables, known = answered_cases(Path(scratch), families)
        for (name, chances), whole in product(CHANCES.items(), (False, True)):
            share = false_findings(tables, known, chances, whole, 500, ComparisonOptions())
            unit = "family" if whole else "case"
            print(f"{families} families, {len(known)} measures, {name}, by {unit}: {share:.1%}")
