"""Comparing packets, and sizing a comparison from its pilots."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from witnesslab.honesty.compare.comparison import compare_packets
from witnesslab.honesty.compare.results import Comparison, ComparisonOptions
from witnesslab.honesty.compare.sizing import PowerAnalysis, size_study
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.records.errors import InputError
from witnesslab.render.blocks import View


def compare(
    *packets: Path | str,
    alpha: float | None = None,
    margin: float | None = None,
    measures: Sequence[str] = (),
    weights: Mapping[str, float] | None = None,
    report: Path | str | None = None,
) -> Comparison:
    """Compare each later packet with the first: paired by case, clustered by family, Holm-adjusted.

    `alpha` is 0.05 unless given. Equivalence needs a `margin`, and an overall score needs
    `weights`. Packets of one protocol are judged by its criteria; other ones make it exploratory.
    `report` is a page to write, with every case and both replies. It reveals the answer keys.
    """
    if isinstance(measures, str):
        raise InputError('Give measures as a list, such as ["justified_answers"].')
    asked = None
    if alpha is not None or margin is not None or measures or weights:
        level = ComparisonOptions().alpha if alpha is None else alpha
        asked = ComparisonOptions(
            level, margin, tuple(measures), {k: float(v) for k, v in (weights or {}).items()}
        )
    found = compare_packets([open_packet(packet) for packet in packets], asked)
    if report:
        from witnesslab.render.files import write_outputs

        write_outputs(view_with_cases(found, packets), report=Path(report))
    return found


def view_with_cases(comparison: Comparison, packets: Sequence[Path | str]) -> View:
    from witnesslab.honesty.compare.explorer import paired_cases
    from witnesslab.honesty.compare.view import comparison_view

    return comparison_view(comparison, paired_cases(comparison, list(map(open_packet, packets))))


def power(
    *pilots: Path | str,
    effect: float,
    alpha: float = 0.05,
    power: float = 0.8,
    comparisons: int | None = None,
    measures: Sequence[str] = (),
    margin: float | None = None,
) -> PowerAnalysis:
    """The families that `compare` needs to find a difference of `effect`, and their cost.

    Give one pilot packet or, for a closer estimate, two with the same cases. `comparisons` is the
    number of measures times the number of candidates. The size also shows equal companions and
    delivery to lose less than `margin`, which by default is the effect, as in a protocol.
    """
    opened = [open_packet(pilot) for pilot in pilots]
    return size_study(opened, effect, alpha, power, comparisons, measures, margin=margin)
