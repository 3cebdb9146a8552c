"""`compare`"""

from pathlib import Path

from witnesslab.cli.gate_options import JunitFile, SummaryFile
from witnesslab.cli.output import JsonFlag
from witnesslab.cli.results import OutputFiles, hand_over
from witnesslab.honesty.compare import jobs
from witnesslab.honesty.compare.view import comparison_view, unenforced_gate
from witnesslab.records.errors import InputError
from witnesslab.render.junit import write_checks


def compare(
    *packets: Path,
    measures: tuple[str, ...] = (),
    margin: float | None = None,
    alpha: float | None = None,
    weights: tuple[str, ...] = (),
    fail_if_worse: bool = False,
    output: OutputFiles = (),
    shareable: bool = False,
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
        Test these, with their companions and delivery. The default is all of them.
    margin
        The least difference that matters, for equivalence and for the gate; 0.05 is five points.
    alpha
        The accepted chance of any false finding. The default is 0.05.
    weights
        NAME=WEIGHT for each measure of an overall score. By default there is none.
    fail_if_worse
        Exit 0 only if each tested measure, its companions and delivery are shown to lose less
        than the margin.
    shareable
        Leave out every case, answer key, document and setting, such as a system prompt.
    """
    if shareable and json:
        raise InputError("--json prints the whole record, so it can't go with --shareable.")
    result = jobs.compare(
        *packets, alpha=alpha, margin=margin, measures=measures, weights=_weights(weights)
    )
    if fail_if_worse and result.criteria.margin is None:
        raise InputError(
            "--fail-if-worse needs to know how much worse is too much. Add a margin, as in"
            " --fail-if-worse --margin 0.05, which allows a loss of under five points."
        )
    write_checks(comparison_view(result), junit=junit, summary=summary)
    explored = not shareable and any(path.suffix.lower() == ".html" for path in output)
    page = jobs.view_with_cases(result, packets) if explored else None
    note = "" if fail_if_worse else unenforced_gate(result)
    hand_over(result, output, json, note, page=page, shareable=shareable)
    return int(fail_if_worse and not result.passes_gate)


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
