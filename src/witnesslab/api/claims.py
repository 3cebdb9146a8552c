"""From results to a claim: plan what to test, size the test, and compare models."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from witnesslab.honesty.baseline import profile_file, read_baseline
from witnesslab.honesty.comparison.building import compare_packets
from witnesslab.honesty.comparison.results import Comparison, Criteria
from witnesslab.honesty.comparison.sizing import PowerAnalysis, size_study
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.plan import Plan, derive_plan
from witnesslab.records.documents import require_same_format, write_document
from witnesslab.records.errors import InputError
from witnesslab.records.files import write_atomic
from witnesslab.report.comparison import comparison_outline
from witnesslab.report.outline import Outline, outline_html, outline_markdown
from witnesslab.report.plan import plan_outline
from witnesslab.report.power import power_outline

Result = Plan | Comparison | PowerAnalysis


def plan(profile: Path | str) -> Plan:
    """Derive an evaluation plan from a profile, scored or written by hand. Nothing is run."""
    path = profile_file(Path(profile))
    return derive_plan(read_baseline(path), path.as_posix())


def compare(
    *packets: Path | str,
    alpha: float | None = None,
    margin: float | None = None,
    measures: Sequence[str] = (),
    weights: Mapping[str, float] | None = None,
) -> Comparison:
    """Compare each later packet with the first: paired by case, clustered by family, Holm-adjusted.

    `alpha` is 0.05 unless given. Equivalence needs a `margin`, and an overall score needs
    `weights`. Packets of one protocol are judged by its criteria; other ones make it exploratory.
    """
    if isinstance(measures, str):
        raise InputError('Give measures as a list, such as ["justified_answers"].')
    asked = None
    if alpha is not None or margin is not None or measures or weights:
        level = Criteria().alpha if alpha is None else alpha
        asked = Criteria(
            level, margin, tuple(measures), {k: float(v) for k, v in (weights or {}).items()}
        )
    return compare_packets([open_packet(packet) for packet in packets], asked)


def power(
    *pilots: Path | str,
    effect: float,
    alpha: float = 0.05,
    power: float = 0.8,
    comparisons: int | None = None,
    measures: Sequence[str] = (),
) -> PowerAnalysis:
    """The families that `compare` needs to find a difference of `effect`, and their cost.

    Give one pilot packet or, for a closer estimate, two with the same cases. `comparisons` is the
    number of measures times the number of candidates.
    """
    opened = [open_packet(pilot) for pilot in pilots]
    return size_study(opened, effect, alpha, power, comparisons, measures)


def outline_of(result: Result) -> Outline:
    if isinstance(result, Plan):
        return plan_outline(result)
    return comparison_outline(result) if isinstance(result, Comparison) else power_outline(result)


def save_result(result: Result, *paths: Path | str) -> None:
    """Write a result as .json, .md or .html, or its chart as .svg or .png."""
    outline, targets = outline_of(result), [Path(path) for path in paths]
    kinds = [".json", ".md", ".html", *([".svg", ".png"] if outline.charts else [])]
    for path in targets:
        if path.suffix.lower() not in kinds:
            raise InputError.at(path, None, f"the name must end in one of {', '.join(kinds)}.")
        if path.suffix.lower() == ".json":
            require_same_format(path, result)
    for path in targets:
        match path.suffix.lower():
            case ".json":
                write_document(path, result)
            case ".md":
                write_atomic(path, outline_markdown(outline))
            case ".html":
                write_atomic(path, outline_html(outline))
            case _:
                from witnesslab.report.charts import save_chart

                save_chart(outline.charts[0].draw(), path)
