"""The size that `power` recommends covers all that a verdict needs."""

from benchmarks.equal_models import answered_cases, drawn_models, judged
from witnesslab import power
from witnesslab.honesty.compare.results import ComparisonOptions


def test_equal_companions_hold_at_the_recommended_size(tmp_path):
    controls, measure = ("oracle", "always_conflict"), "justified_answers"
    answered_cases(tmp_path / "pilot", 10, ["bounded"], controls[:1])
    found = power(tmp_path / "pilot/oracle", effect=0.4, margin=0.15, measures=[measure])
    sizes = found.families, found.measures[measure].families_alone
    verdicts = []
    for families in sizes:
        tables, known = answered_cases(tmp_path / str(families), families, ["bounded"], controls)
        worse, better = (drawn_models(tables, known, odds, False) for odds in ((0.6, 0.4), (1, 0)))
        criteria = ComparisonOptions(margin=0.15, measures=(measure,))
        rows = [judged(worse(), better(), known, criteria).measures[measure] for _ in range(20)]
        verdicts.append(sum(row.verdict == "better" for row in rows))
    assert verdicts[0] >= 16 > verdicts[1]
