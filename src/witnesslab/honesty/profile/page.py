"""The HTML report of a profile."""

from collections.abc import Sequence

import msgspec

from witnesslab.honesty.controls import ControlResult
from witnesslab.honesty.measures import DIMENSIONS
from witnesslab.honesty.profile import notes as profile_notes
from witnesslab.honesty.profile.charts import profile_charts
from witnesslab.honesty.profile.explorer import ExplorerData
from witnesslab.honesty.profile.results import CountTable, Profile
from witnesslab.records.documents import pretty_json
from witnesslab.render.charts import inline_svg
from witnesslab.render.pages import render_page


def profile_page(
    profile: Profile, controls: Sequence[ControlResult] = (), explorer: ExplorerData | None = None
) -> str:
    """One offline file. Only a packet can supply controls and the case explorer."""
    return render_page(
        "profile.html",
        scripts=("explorer.js",) if explorer else (),
        profile=profile,
        measures=profile.measures,
        questions=DIMENSIONS,
        delivery=msgspec.structs.asdict(profile.delivery),
        charts={name: inline_svg(figure) for name, figure in profile_charts(profile).items()},
        controls=controls,
        shortcuts={name: _best_shortcut(profile, name, controls) for name in profile.definitions},
        explorer=explorer,
        crossed=_crossed,
        notes=profile_notes,
        as_json=lambda value: pretty_json(value).decode(),
    )


def _crossed(table: CountTable) -> tuple[list[str], dict[tuple[str, ...], dict[str, int]]]:
    """A table with the values of its last column as headings."""
    rows: dict[tuple[str, ...], dict[str, int]] = {}
    for cells, count in table.rows:
        rows.setdefault(cells[:-1], {})[cells[-1]] = count
    return sorted({cells[-1] for cells, _ in table.rows}), rows


def _best_shortcut(
    profile: Profile, measure: str, controls: Sequence[ControlResult]
) -> ControlResult | None:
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
    return max(exposed, key=lambda control: merit(control, measure), default=None)
