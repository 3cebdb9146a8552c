"""`compare`, `traces rank` and `traces decide` give the same evidence the same verdict."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest

from benchmarks.trial_verdicts import gate_of, outcomes
from witnesslab.claims.standing import standing_of
from witnesslab.honesty.compare.judgements import judge
from witnesslab.honesty.compare.pairing import CaseRow, CaseTable, Compared
from witnesslab.honesty.compare.results import ComparisonOptions
from witnesslab.traces.ranking.measures import Output, Scored, table_of
from witnesslab.traces.ranking.results import Stress
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.ranking.verdict import RankTerms, reasons_for
from witnesslab.traces.trial.formats import BASELINES

NAN = np.nan


def by_compare(ours, theirs, units, smallest):
    """Delivery is shown as perfect, so that only the measure's own criterion speaks."""

    def table(values):
        ones = np.ones(len(values))
        sums = {
            "right": np.array([np.nan_to_num(values), ones, np.isnan(values)]),
            "delivered": np.array([ones, ones, 0 * ones]),
        }
        cases = [CaseRow(*"abcde")] * len(values)
        return CaseTable(cases, units, len(set(units)), 1, ones, [[]] * len(values), sums)

    known = {
        name: Compared(name, "", "higher", ("delivered",), False, False)
        for name in ("right", "delivered")
    }
    options = ComparisonOptions(measures=("right",), smallest_effect=smallest)
    standing = standing_of(scripted=False, registered=False)
    (result,) = judge({"a": table(theirs), "b": table(ours)}, known, options, standing)
    row = result.measures["right"]
    too_small = "smallest effect" in (row.note or "")
    named = {"better": "supported", "worse": "not_supported"}
    return "not_supported" if too_small else named.get(row.verdict, row.verdict)


def by_rank(ours, theirs, units, smallest):
    def output(values):
        scores = np.array([values == 1, values == 0], float).T.ravel()
        return Output(False, scores, np.isnan(values), np.ones(len(values)))

    outputs = {"candidate": output(ours), "text": output(theirs)}
    scored = Scored(np.full(len(ours), 2), np.tile([True, False], len(ours)), units, outputs)
    table, stress = table_of(scored, ScoringRules(), 0.05), Stress({}, None, 0, {}, 0, 0, 0)
    return next(reasons_for(table, stress, RankTerms("top_one", 0.05, smallest))).status


def by_trial(ours, theirs, units, smallest):
    gate = gate_of(outcomes(ours, 1), outcomes(theirs, 1), units)
    analysis = msgspec.structs.replace(gate.analysis, smallest_effect=smallest)
    found = replace(gate, analysis=analysis).generalisation()
    return found[BASELINES.index("raw_history")].reason.status


@pytest.mark.parametrize(
    ("pairs", "size", "smallest", "verdict"),
    [
        ({(1, 0): 60, (1, 1): 140}, 1, 0, "supported"),
        ({(1, 0): 60, (1, 1): 140}, 50, 0, "inconclusive"),
        ({(0, 1): 60, (1, 1): 140}, 1, 0, "not_supported"),
        ({(1, 1): 200}, 1, 0, "inconclusive"),
        ({(1, 0): 5, (0, 1): 5}, 1, 0, "inconclusive"),
        ({(1, 0): 4, (0, 1): 6}, 1, 0, "inconclusive"),
        ({(1, 0): 60, (1, 1): 1940}, 1, 0.2, "not_supported"),
        ({(1, 0): 60, (1, 1): 140}, 1, 0.2, "supported"),
        ({(1, NAN): 60, (1, 1): 140}, 1, 0, "inconclusive"),
        ({(NAN, 1): 60, (1, 1): 140}, 1, 0, "inconclusive"),
        ({(NAN, 0): 200}, 1, 0, "inconclusive"),
        ({(1, 0): 60, (NAN, 1): 4, (1, 1): 136}, 1, 0, "supported"),
        ({(0, 1): 60, (NAN, 0): 4, (1, 1): 136}, 1, 0, "not_supported"),
    ],
)
def test_the_same_evidence_gets_the_same_verdict(pairs, size, smallest, verdict):
    """`pairs` counts the cases with each pair of results, and `size` of them make a cluster."""
    ours, theirs = np.repeat(np.array(list(pairs), float), list(pairs.values()), axis=0).T
    units = np.arange(len(ours)) // size
    found = [job(ours, theirs, units, smallest) for job in (by_compare, by_rank, by_trial)]
    assert found == [verdict] * 3
