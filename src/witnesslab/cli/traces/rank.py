"""`traces rank`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from witnesslab.cli.flags import Flags, with_flags
from witnesslab.cli.gate_options import JunitFile, SummaryFile
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.cli.run_options import ModelFlags, RunFlags
from witnesslab.cli.traces.own_code import prints_to_stderr
from witnesslab.records.errors import InputError
from witnesslab.records.files import require_replaceable_page
from witnesslab.render.blocks import (
    View,
)
from witnesslab.traces.ranking.design import RankDesign

if TYPE_CHECKING:
    from witnesslab.traces.ranking.candidates import AnyCandidates, OneCandidate
    from witnesslab.traces.ranking.results import Ranking


@with_flags
def rank(
    source: Path | None = None,
    /,
    *,
    candidate: list[str] | None = None,
    online: bool = False,
    features: list[str] | None = None,
    index_base: int = 0,
    design: Annotated[RankDesign, Flags()],
    export: Path | None = None,
    write_rules: Path | None = None,
    report: Path | None = None,
    show_text: bool = False,
    charts: Path | None = None,
    model: ModelFlags,
    run: RunFlags,
    junit: JunitFile = None,
    summary: SummaryFile = None,
    json: JsonFlag = False,
) -> int:
    """Test error localisers against shortcuts. On a test split, exit 1 unless one is supported.

    Parameters
    ----------
    source
        A frozen study or, with --cross-validate or --hold-out, any study or store.
    candidate
        Tables of predictions, or plugins: NAME, module:NAME or file.py:NAME. --model adds one.
    online
        The candidate scores each step without the later ones. This is checked.
    features
        What the candidate reads: names of built-in features, or a table of values.
    index_base
        The number of the first step in the candidate's files, 0 or 1.
    export
        Score nothing, and write what an outside candidate must score to this folder.
    write_rules
        Score nothing, and write scoring rules for `traces freeze` to this file.
    report
        Write the HTML report here, instead of beside the result.
    show_text
        Put the text of the example traces in the report.
    charts
        Save the charts in this folder, as SVG and PNG.
    """
    from witnesslab.api import ranking as api
    from witnesslab.render.files import write_outputs
    from witnesslab.traces.ranking.candidates import declared_for_all
    from witnesslab.traces.ranking.view import ranking_view

    if report:  # before a look at the test split is spent
        require_replaceable_page(report)
    config = model.resolve()
    named = list(candidate or ())
    if source is None:  # a list takes every word after it, and no candidate is a folder
        source = next((Path(each) for each in named[1:] if Path(each).is_dir()), None)
        named = [each for each in named if Path(each) != source]
    given: list[OneCandidate] = [*named, *filter(None, [config])]
    entry = declared_for_all(given, online, features or (), index_base) or None
    outputs = {"report": report, "show-text": show_text, "charts": charts, "junit": junit}
    outputs |= {"summary": summary, "concurrency and other call options": bool(run)}
    if not entry:
        declared = {"features": features, "index-base": index_base, "online": online and not export}
        _refuse("without a candidate", declared | {"junit": junit, "summary": summary})
    if write_rules:
        folds = {"cross-validate": design.cross_validate, "hold-out": design.hold_out}
        outputs |= {"use-all": design.use_all, "scored-alone": design.scored_alone}
        outputs["held-out-only"] = design.held_out_only
        others = {"export": export, "threshold and other grouping options": design.grouping}
        _refuse("with --write-rules", {**outputs, **folds, "seed": design.seed, **others})
        with prints_to_stderr():
            written = api.write_ranking_rules(write_rules, entry, design)
        return _wrote(written, f"{write_rules}. {_THEN_FREEZE}", json)
    if source is None:
        raise InputError("Name a store or study. See --help.")
    if export:
        _refuse("with --export", outputs | {"candidate": entry, "rulepack": design.rulepack})
        done = api.export_for_ranking(source, export, design, online=online)
        counts = f"{done.sessions:,} sessions, {done.variants:,} of them stress tests"
        withheld = _WITHHELD * bool(done.near_misses_withheld)
        return _wrote(done, f"{counts}, to {export}.{withheld}", json)
    result = _ranked(source, entry, design, run, calls=config is not None)
    page = api.write_ranking_report(source, result, report, show_text=show_text)
    view = ranking_view(result)
    write_outputs(view, charts=charts, junit=junit, summary=summary)
    print_result(
        result, json, f"Result: {api.result_path(source, result)}", f"Report: {page}", view=view
    )
    return int(design.on_test and not result.supported)


_WITHHELD = (
    " Near misses were left out, since their sources give them away, and without them no verdict is"
    " supported. If you will give the candidate one session at a time, add --scored-alone."
)
_THEN_FREEZE = "Review it, then give it to `witnesslab traces freeze --scoring-rules`."


def _wrote(result: object, what: str, json: bool) -> int:
    print_result(result, json, view=View(f"Wrote {what}"))
    return 0


def _refuse(situation: str, options: dict[str, object]) -> None:
    if given := [f"--{name}" for name, value in options.items() if value]:
        raise InputError(f"{' and '.join(given)} would have no effect {situation}.")


def _ranked(
    source: Path, entry: "AnyCandidates", design: RankDesign, run: RunFlags, *, calls: bool
) -> "Ranking":
    from witnesslab.api import ranking as api
    from witnesslab.render.progress import progress_bar

    with prints_to_stderr(), progress_bar() if calls else nullcontext() as progress:
        return api.rank(source, entry, design, options=run, progress=progress)
