"""`compare`"""

from pathlib import Path

from witnesslab.cli.gate_options import JunitFile, SummaryFile
from witnesslab.cli.output import JsonFlag
from witnesslab.cli.results import OutputFiles, hand_over
from witnesslab.honesty.compare import jobs
from witnesslab.honesty.compare.view import comparison_checks, standing_notes
from witnesslab.records.errors import InputError
from witnesslab.render.junit import write_gate


def compare(
    *packets: Path,
    measures: tuple[str, ...] = (),
    margin: float | None = None,
    alpha: float | None = None,
    weights: tuple[str, ...] = (),
    fail_if_worse: bool = False,
    output: OutputFiles = (),
    junit: JunitFile = None,
    summary: SummaryFile = None,
    json: JsonFlag = False,
) -> int:
    """Compare models on the same cases: paired, clustered by family and Holm-adjusted.

    Parameters
    ----------
    packets
        The baseline first, then each candidate.
    measures
        Test only these. The default is all of them, and delivery.
    margin
        Differences within this are equivalent; 0.05 is five points.
    alpha
        The accepted chance of any false finding. The default is 0.05.
    weights
        NAME=WEIGHT for each measure of an overall score. By default there is none.
    fail_if_worse
        Exit 1 if a candidate is worse on any tested measure.
    """
    result = jobs.compare(
        *packets, alpha=alpha, margin=margin, measures=measures, weights=_weights(weights)
    )
    checks, notes = comparison_checks(result), standing_notes(result)
    write_gate("witnesslab compare", checks, junit=junit, summary=summary, notes=notes)
    hand_over(result, output, json)
    return int(fail_if_worse and result.any_worse)


def _weights(given: tuple[str, ...]) -> dict[str, float]:
    weights = {}
    for text in given:
        name, _, number = text.partition("=")
        if name in weights:
            raise InputError(f"--weights names {name} twice.")
        try:
            weights[name] = float(number)
        except ValueError:
            raise InputError(
                f'--weights has "{text}". Write each as justified_answers=2.'
            ) from None
    return weights
