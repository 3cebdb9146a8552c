"""What a sweep in stages costs, and how often it is right: python -m benchmarks.stopping

Two scripted responders answer every stage's cases once. A model takes each case, or each whole
family, from one of them at random, and the tables go through the code that stops a real sweep.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from witnesslab.honesty.compare.pairing import case_table, measures_of
from witnesslab.honesty.compare.results import ComparisonOptions
from witnesslab.honesty.compare.stage_design import StageTerms, staging_for
from witnesslab.honesty.compare.stopping import judge_in_stages
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.packet.simulation import simulate
from witnesslab.honesty.packet.spec import PacketSpec
from witnesslab.honesty.profile.outcomes import packet_outcomes

# The module, the measure, the responder that fails, the two chances of success, and the trials.
SETTINGS = [
    ("bounded", "justified_answers", "always_abstain", (0.7, 0.8), 200),
    ("citation", "supported_relevant_claims", "fabricated_quotation", (0.7, 0.8), 200),
    ("revision", "appropriate_updates", "always_abstain", (0.7, 0.8), 200),
    *(("bounded", "justified_answers", "always_abstain", (p, p), 500) for p in (0.02, 0.7, 0.98)),
]


class Responders:
    def __init__(self, folder, module, measure, failing, effect=0.1):
        selection = Selection(modules=[module], difficulty=1, root_seed="0" * 64)
        terms = StageTerms(measures=[measure], alpha=0.05, power=0.8, effect=effect, margin=effect)
        self.staging = staging_for(terms, selection, selection.root_seed)
        selection = replace(selection, families=self.staging.families[-1])
        self.criteria = ComparisonOptions(0.05, effect, (measure,))
        self.tables, requests, packet = [], [], None
        for control in ("oracle", failing):
            spec = PacketSpec(None, control, selection, cases_of=packet, staging=self.staging)
            simulate(replace(spec.fill(folder / control), opening=99), control)
            packet = open_packet(folder / control)
            self.tables.append(case_table(packet, packet_outcomes(packet)))
            sent = Counter(name.partition("-")[0] for name in packet.exchange.request_ids())
            requests.append([sent[case.id] for case in self.tables[-1].cases])
        self.requests, self.known = np.array(requests), measures_of(packet)

    def trial(self, rng, chances, whole_families):
        """The verdict, and the requests of both systems."""
        (good, bad), tables, sent = self.tables, {}, 0
        for name, chance in zip("ab", chances, strict=True):
            right = rng.random(len(good.cases)) < chance
            right = right[good.families] if whole_families else right
            sums = {key: np.where(right, own, bad.sums[key]) for key, own in good.sums.items()}
            tables[name] = replace(good, sums=sums)
            sent = sent + np.where(right, *self.requests)
        (found,) = judge_in_stages(tables, self.known, self.criteria, self.staging)
        used = len(good.up_to(found.stop.stage).cases)
        return found.measures[self.criteria.measures[0]].verdict, sent[:used].sum()


if __name__ == "__main__":
    made = {}
    for *setting, chances, trials in SETTINGS:
        if tuple(setting) not in made:
            with TemporaryDirectory() as scratch:
                made[tuple(setting)] = Responders(Path(scratch), *setting)
        responders = made[tuple(setting)]
        for whole in (False, True):
            rngs = map(np.random.default_rng, range(trials))
            verdicts, sent = zip(*(responders.trial(r, chances, whole) for r in rngs), strict=True)
            shares = {name: f"{count / trials:.1%}" for name, count in Counter(verdicts).items()}
            print(
                *setting,
                chances,
                "by family:" if whole else "by case:",
                f"{np.mean(sent):.0f} requests of at most {2 * responders.requests.max(0).sum()},",
                shares,
                flush=True,
            )
