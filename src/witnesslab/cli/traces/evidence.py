"""`traces compile` and `traces label`."""

from pathlib import Path
from typing import Literal

from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.traces.labels.kinds import Target

# The options that each way of labelling takes.
_OPTIONS = {
    "rulepack": {"digest", "show"},
    "labels": {"index_base", "target", "labelled_by", "of", "replace", "skip_bad"},
    "tests": {"session", "of", "skip_bad"},
    "reviewed": set(),
}


def compile_traces(source: Path, /, *, show: int = 0, json: JsonFlag = False) -> None:
    """Find episodes and recurring workflows.

    Parameters
    ----------
    source
        A store, or a study, of which only the development split is read.
    show
        Print the trace text of this many episodes of each kind.
    """
    from witnesslab.traces.labels import jobs as api
    from witnesslab.traces.labels.derived import FOLDER
    from witnesslab.traces.labels.view import candidates_view

    found = api.compile_traces(source)
    cited = api.episode_excerpts(source, show) if show else []
    view = candidates_view(found, source / FOLDER, cited)
    print_result({"candidates": found, "excerpts": cited}, json, view=view)


def label(
    source: Path,
    /,
    *,
    rulepack: Path | None = None,
    digest: str | None = None,
    show: int | None = None,
    labels: list[Path] | None = None,
    index_base: Literal[0, 1] | None = None,
    target: Target | None = None,
    labelled_by: str | None = None,
    replace: bool | None = None,
    tests: list[Path] | None = None,
    session: str | None = None,
    of: Path | None = None,
    skip_bad: bool | None = None,
    reviewed: bool | None = None,
    require_reviewed: int = 0,
    json: JsonFlag = False,
) -> None:
    """Apply a rulepack, or add error labels, test results or reviewed labels to a store.

    Parameters
    ----------
    source
        A store. Rules also run on a study, where they read only the development split.
    rulepack
        A rulepack in TOML, instead of the built-in one.
    digest
        Fail unless the rulepack has this digest.
    show
        Print the trace text of this many labelled steps for each rule.
    labels
        Tables of error labels, with the columns session and step.
    index_base
        Whether the tables count steps from 0 or from 1.
    target
        Whether they mark the first error, the decisive one or any.
    labelled_by
        Who or what made the labels, where the tables don't say.
    replace
        Drop the earlier imported labels of the sessions named.
    tests
        JUnit XML files or folders, or tables with the columns session and reward.
    session
        The session that the JUnit reports belong to.
    of
        The imported trace file whose own ids the labels or results use.
    skip_bad
        List bad rows and add the rest, instead of stopping.
    reviewed
        Bring in the labels that `review import` has settled.
    require_reviewed
        Fail unless this many real traces have a reviewed label.
    """
    way = _way({name for name, value in locals().items() if value is not None})
    from witnesslab.traces.labels import jobs as api
    from witnesslab.traces.labels.derived import FOLDER
    from witnesslab.traces.labels.view import labels_view

    rules, cited = None, []
    if labels:
        if index_base is None or target is None:
            raise InputError(
                "--labels needs --index-base 0 or 1, and --target first, decisive or any."
            )
        held = api.add_labels(
            source,
            labels,
            index_base=index_base,
            target=target,
            labelled_by=labelled_by,
            of=of,
            replace=bool(replace),
            skip_bad=bool(skip_bad),
        )
    elif tests:
        held = api.add_test_results(source, tests, session=session, of=of, skip_bad=bool(skip_bad))
    elif way == "reviewed":
        held = api.add_reviewed_labels(source)
    else:
        rules = api.label_by_rules(source, rulepack, digest=digest)
        cited = api.rule_excerpts(source, show) if show else []
        held = api.evidence_overview(source)
    if held.reviewed_real_traces < require_reviewed:
        raise CheckFailedError(
            f"{held.reviewed_real_traces:,} distinct real traces have a reviewed label, but"
            f" {require_reviewed:,} are required."
            " Synthetic sessions and imported labels don't count."
        )
    view = labels_view(held, source / FOLDER, rules, cited)
    print_result({"rule_labels": rules, "excerpts": cited, "held": held}, json, view=view)


def _way(given: set[str]) -> str:
    way, *others = [name for name in _OPTIONS if name in given] or ["rulepack"]
    if others:
        raise InputError(f"Give --{way} and --{others[0]} in separate commands.")
    for other, options in _OPTIONS.items():
        for name in sorted(given & options - _OPTIONS[way]):
            raise InputError(f"--{name.replace('_', '-')} only applies with --{other}.")
    return way
