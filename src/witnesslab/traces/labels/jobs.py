"""The evidence layers of a store: candidates, rule labels, test events and error labels."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, get_args

from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import read_jsonl
from witnesslab.review.folder import review_file
from witnesslab.review.items import Item
from witnesslab.traces.labels import derived
from witnesslab.traces.labels.attaching import SessionFinder
from witnesslab.traces.labels.compiler import Episode
from witnesslab.traces.labels.derived import Candidates, RuleReport
from witnesslab.traces.labels.kinds import Target
from witnesslab.traces.labels.label_files import LabelReading, attach_labels
from witnesslab.traces.labels.overview import Excerpt, Overview, excerpts, overview
from witnesslab.traces.labels.result_files import attach_results
from witnesslab.traces.labels.reviewed import attach_reviewed, trace_items
from witnesslab.traces.labels.rulepack import load_rulepack
from witnesslab.traces.labels.rules import RuleLabel
from witnesslab.traces.store import is_store, open_store
from witnesslab.traces.store.writing import StoreChange, changing
from witnesslab.traces.study import development_store, is_study, open_study


def compile_traces(source: Path | str) -> Candidates:
    """Find episodes and recurring workflows in a store, or in a study's development split.

    They are written to the source's `evidence` folder.
    """
    return derived.write_candidates(development_store(source), Path(source) / derived.FOLDER)


def label_by_rules(
    source: Path | str, rulepack: Path | str | None = None, *, digest: str | None = None
) -> RuleReport:
    """Apply a rulepack to a store, or to a study's development split.

    The default is the study's frozen rulepack, or else the built-in one. Raises `CheckFailedError`
    if its digest isn't `digest`, or isn't the one that the study froze.
    """
    frozen = None
    if is_study(Path(source)):
        study = open_study(source)
        store, frozen = study.development(), study.manifest and study.manifest.rulepack_digest
        rulepack = rulepack or next(iter(study.bound_files("rulepack")), None)
    else:
        store = development_store(source)
    pack = load_rulepack(rulepack)
    for pinned in (digest, frozen):
        if pinned not in (None, pack.digest):
            raise CheckFailedError(
                f"{rulepack or 'The built-in rulepack'} has the digest {pack.digest}, but {pinned}"
                " is pinned. Name the pinned rulepack with --rulepack."
            )
    return derived.write_rule_labels(store, pack, Path(source) / derived.FOLDER)


def add_labels(
    store: Path | str,
    files: Iterable[Path | str],
    *,
    index_base: Literal[0, 1],
    target: Target,
    labelled_by: str | None = None,
    of: Path | str | None = None,
    replace: bool = False,
    skip_bad: bool = False,
) -> Overview:
    """Add error labels from tables, checking range, speaker and conflicts among duplicates.

    `of` names the imported trace file that they describe, where its own ids aren't unique in the
    store. `replace` drops the earlier imported labels of the sessions named.
    """
    if index_base not in (0, 1) or target not in get_args(Target):
        raise InputError("The index base is 0 or 1, and the target is first, decisive or any.")
    reading = LabelReading(index_base, target, labelled_by)
    with _changed(store) as change:
        finder = SessionFinder(change.before, Path(of) if of else None)
        added = attach_labels(
            change, _paths(files), reading, finder, replace=replace, skip_bad=skip_bad
        )
    return overview(open_store(store), added)


def add_test_results(
    store: Path | str,
    files: Iterable[Path | str],
    *,
    session: str | None = None,
    of: Path | str | None = None,
    skip_bad: bool = False,
) -> Overview:
    """Add trusted test events from JUnit XML, folders of it, or tables of session and reward.

    A report belongs to `session`, or else to the session that its `session` property or its file
    name gives.
    """
    with _changed(store) as change:
        finder = SessionFinder(change.before, Path(of) if of else None)
        added = attach_results(change, _paths(files), finder, session, skip_bad=skip_bad)
    return overview(open_store(store), added)


def add_reviewed_labels(store: Path | str) -> Overview:
    """Bring in the labels that the store's review has settled, in place of earlier ones."""
    with _changed(store) as change:
        if not review_file(Path(store)).is_file():
            raise InputError.at(
                store, None, "has no review. Start one with: witnesslab review export"
            )
        added = attach_reviewed(change)
    return overview(open_store(store), added)


def evidence_overview(source: Path | str) -> Overview:
    """Count the test events and error labels of a store, or of a study's development split."""
    return overview(development_store(source))


def review_items(source: Path | str) -> Iterator[Item]:
    """The sessions of a store as items for blind review, with no label, key or reward in them."""
    return trace_items(development_store(source))


def episode_excerpts(source: Path | str, each: int) -> list[Excerpt]:
    """The text of the first episodes of each kind that `compile_traces` found."""
    found = read_jsonl(Path(source) / derived.FOLDER / derived.EPISODES, Episode)
    cited = ((one.kind, one.session, one.steps) for _, one in found)
    return excerpts(development_store(source).traces, cited, each)


def rule_excerpts(source: Path | str, each: int) -> list[Excerpt]:
    """The text of the first steps that each rule labelled in `label_by_rules`."""
    found = read_jsonl(Path(source) / derived.FOLDER / derived.RULE_LABELS, RuleLabel)
    cited = ((one.rule, one.session, {*one.cites, one.step}) for _, one in found)
    return excerpts(development_store(source).traces, cited, each)


@contextmanager
def _changed(store: Path | str) -> Iterator[StoreChange]:
    if is_study(Path(store)):
        cause = "is a study, whose labels and test events are fixed. Add them to the store first."
        raise InputError.at(store, None, cause)
    if not is_store(Path(store)):
        open_store(store)  # for its error
    with changing(Path(store)) as change:
        yield change


def _paths(files: Iterable[Path | str]) -> list[Path]:
    paths = [Path(files)] if isinstance(files, Path | str) else [Path(file) for file in files]
    if not paths:
        raise InputError("Name at least one file.")
    return paths
