"""A profile's figures as cells of a view. Each count names the explorer's cases behind it."""

from collections.abc import Mapping, Sequence

from witnesslab.honesty.controls import ControlResult
from witnesslab.honesty.profile import notes
from witnesslab.honesty.profile.charts import measure_row
from witnesslab.honesty.profile.results import CountTable, MeasureResult, Profile
from witnesslab.render.blocks import Fold, Grid, Query, Span, Text, among, count, groups, out_of
from witnesslab.render.text import ARROWS, label, sentence

IN_FORMAT = "In exactly the requested format"


def tallied(table: str, cells: Sequence[str]) -> str:
    return f"{label(table)}: {', '.join(cells).replace('_', ' ')}"


def fraction_of(
    name: str, result: MeasureResult, where: Query | None = None
) -> tuple[Span, str, Span]:
    return out_of(result.numerator, result.denominator, label(name), where)


def value_of(profile: Profile, name: str, result: MeasureResult) -> Span:
    shown = notes.shown(result.value, profile.definitions[name])
    return Span(shown, "strong", interval=measure_row(profile, name, result))


def measures_grid(
    profile: Profile,
    results: Mapping[str, MeasureResult],
    controls: Sequence[ControlResult] = (),
    *,
    in_full: bool = False,
) -> Grid:
    incomplete = any(result.undelivered for result in results.values())
    headers = ["Measure (better)", "Count", "Value", "95% interval"] + ["Best / worst"] * incomplete
    details = ["Families"] * in_full + ["Best shortcut control"] * bool(controls)
    rows = []
    for name, result in results.items():
        its = profile.definitions[name]
        meaning = f"{sentence(its.meaning)}, out of {its.out_of}. {label(its.better)} is better."
        row: list[Text] = [
            Span(f"{label(name)} {ARROWS[its.better]}", note=meaning),
            fraction_of(name, result),
            value_of(profile, name, result),
            notes.shown_interval(result, its),
            *[notes.shown_extremes(result, its)] * incomplete,
            *[groups(result.clusters, {"show": among(label(name))})] * in_full,
        ]
        rows.append([*row, _shortcut(profile, name, controls)] if controls else row)
    extra = len(headers), len(headers) + 1
    return Grid(headers + details, rows, (0, extra[1]), detail_columns=extra)


def tally_fold(name: str, table: CountTable) -> Fold:
    """A table with the values of its last column as headings."""
    crossed: dict[tuple[str, ...], dict[str, Text]] = {}
    for cells, number in table.rows:
        crossed.setdefault(cells[:-1], {})[cells[-1]] = count(
            number, {"show": tallied(name, cells)}
        )
    headings, columns = sorted({cells[-1] for cells, _ in table.rows}), table.columns[:-1]
    rows = [
        [*(cell.replace("_", " ") for cell in cells), *(own.get(one, "") for one in headings)]
        for cells, own in crossed.items()
    ]
    return Fold(
        table.title, [Grid([*map(label, (*columns, *headings))], rows, range(len(columns)))]
    )


def _shortcut(profile: Profile, measure: str, controls: Sequence[ControlResult]) -> Text:
    """The control that does best on a measure while falling short on its companion."""
    companion = profile.definitions[measure].read_beside

    def merit(control: ControlResult, name: str) -> float:
        value = control.values[name] or 0
        return value if profile.definitions[name].better == "higher" else -value

    oracles = {control.module: control for control in controls if control.control == "oracle"}
    exposed = [
        control
        for control in controls
        if control.control != "imperfect"
        and None not in (control.values.get(measure), control.values.get(companion))
        and merit(control, companion) < merit(oracles[control.module], companion)
    ]
    if not exposed:
        return ""
    best = max(exposed, key=lambda control: merit(control, measure))
    own, beside = (
        notes.shown(best.values[n], profile.definitions[n]) for n in (measure, companion)
    )
    note = f"exposed by {label(companion).lower()}: {beside}"
    return f"{own} by ", Span(best.control, "code", note)
