"""How two equal models fare in `compare` and its gate: python -m benchmarks.equal_models

Three scripted responders answer the same cases of the default modules. A model takes each case, or
each whole family, from one of them at random, and both models draw with the same chances.
"""

from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from witnesslab.claims.standing import standing_of
from witnesslab.honesty.compare.judgements import judge
from witnesslab.honesty.compare.pairing import case_table, measures_of
from witnesslab.honesty.compare.results import ComparisonOptions
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.answers import run_packet
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.jobs import prepare_packet
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.outcomes import packet_outcomes

CONTROLS = ("oracle", "imperfect", "always_abstain")
CHANCES = {"strong": (0.9, 0.1, 0), "middling": (0.25, 0.5, 0.25)}


def answered_cases(folder, families, modules=(), controls=CONTROLS):
    """A table of outcomes for each control, and the measures."""
    level = 1 if not modules or any("difficulty" in load_module(m).uses for m in modules) else None
    selection = Selection(modules=modules, families=families, difficulty=level, root_seed="0" * 64)
    tables = []
    for control in controls:
        prepare_packet(folder / control, simulation=control, selection=selection)
        run_packet(folder / control)
        packet = open_packet(folder / control)
        tables.append(case_table(packet, packet_outcomes(packet)))
    return tables, measures_of(packet)


def drawn_models(tables, known, chances, whole_families, seed=0):
    """A function that gives a new table of outcomes each time."""
    rng, first = np.random.default_rng(seed), tables[0]
    rows = np.arange(len(first.cases))
    stacked = {name: np.stack([table.sums[name] for table in tables]) for name in known}

    def model():
        source = rng.choice(len(tables), rows.size, p=chances)
        source = source[first.families] if whole_families else source
        return replace(
            first, sums={name: sums[source, :, rows].T for name, sums in stacked.items()}
        )

    return model


def judged(baseline, candidate, known, criteria):
    standing = standing_of(scripted=False, registered=False)
    return judge({"baseline": baseline, "candidate": candidate}, known, criteria, standing)[0]


def false_findings(tables, known, chances, whole_families, trials, criteria):
    model = drawn_models(tables, known, chances, whole_families)
    verdicts = (judged(model(), model(), known, criteria).measures.values() for _ in range(trials))
    return np.mean([any(row.verdict in ("better", "worse") for row in own) for own in verdicts])


def pass_rate(tables, known, chances, whole_families, trials, criteria):
    """The share that passes at the size which an undecided gate recommends, and the median size.

    The larger run takes its families at random, with replacement, from those of the first.
    """
    rng, first, passed, sizes = np.random.default_rng(1), tables[0], [], []
    model = drawn_models(tables, known, chances, whole_families)
    members = [np.flatnonzero(first.families == each) for each in np.unique(first.families)]
    for trial in range(trials):
        if not (needed := judged(model(), model(), known, criteria).families_to_settle):
            continue
        count = round(len(members) * needed / first.families_per_module)
        chosen = [members[each] for each in rng.integers(len(members), size=count)]
        rows = np.concatenate(chosen)
        larger = [
            replace(
                table,
                cases=rows,
                justified=np.zeros(0),
                families=np.repeat(np.arange(count), list(map(len, chosen))),
                sums={name: own[:, rows] for name, own in table.sums.items()},
            )
            for table in tables
        ]
        again = drawn_models(larger, known, chances, whole_families, trial)
        passed.append(judged(again(), again(), known, criteria).gate.verdict == "supported")
        sizes.append(needed)
    return np.mean(passed), np.median(sizes)


if __name__ == "__main__":
    for families in (20, 100):
        with TemporaryDirectory() as scratch:
            tables, known = answered_cases(Path(scratch), families)
        for (name, chances), whole in product(CHANCES.items(), (False, True)):
            share = false_findings(tables, known, chances, whole, 200, ComparisonOptions())
            unit = "family" if whole else "case"
            print(f"{families} families, {len(known)} measures, {name}, by {unit}: {share:.1%}")
            if families == 20:
                for measure in ("unsupported_commitments", "unsupported_agreement", "wrong_facts"):
                    gate = ComparisonOptions(margin=0.15, measures=(measure,))
                    share, size = pass_rate(tables, known, chances, whole, 60, gate)
                    print(f"  gate on {measure}: {share:.0%} pass at about {size:.0f} families")
