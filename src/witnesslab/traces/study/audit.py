"""Auditing a store, a study, a split that a user has, or two data sets."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from witnesslab.records.digests import digest_of
from witnesslab.records.documents import read_document
from witnesslab.records.errors import InputError
from witnesslab.records.files import require_replaceable_page
from witnesslab.render.blocks import Block, Paragraph
from witnesslab.traces.grouping.audit import Audit, audit_of, sessions_lacking
from witnesslab.traces.grouping.content import content_texts
from witnesslab.traces.grouping.given_split import read_split
from witnesslab.traces.grouping.groups import group_sessions
from witnesslab.traces.grouping.leaks import Leakage, find_leakage
from witnesslab.traces.grouping.requests import similar_requests
from witnesslab.traces.grouping.rule import GroupRule
from witnesslab.traces.store import MANIFEST, Store, StoreManifest, open_store
from witnesslab.traces.study import Study, is_study, open_study
from witnesslab.traces.study.formats import BRIDGE, EXCLUDED
from witnesslab.traces.study.integrity import traces_digest
from witnesslab.traces.study.withholding import without_held_back
from witnesslab.traces.transcripts import transcript_of

if TYPE_CHECKING:
    from witnesslab.traces.grouping.explorer import Reader

_EXCERPTED_LEAKS, _READABLE_LEAKS = 200, 500
_EXCERPT_CHARACTERS = 600
_HELD = "(not shown: held back by a frozen study)"


def audit_traces(
    source: Path | str,
    *,
    split: Path | str | None = None,
    against: Path | str | None = None,
    rule: GroupRule | None = None,
    include_text: bool = False,
    report: Path | str | None = None,
) -> Audit:
    """Group the sessions of a store or study, and find what leaks between its splits.

    A study's own split is checked, under its own rule unless `rule` is given. For a store, `split`
    is a table with the columns `session` and `split`, and `against` is a second store, which is
    then counted too. `include_text` adds the opening text of leaked sessions. `report` is a
    page to write, which lists every session and, with `include_text`, shows leaked ones whole.
    """
    source = Path(source)
    if report:
        require_replaceable_page(Path(report))
    study = open_study(source) if is_study(source) else None
    if sum(map(bool, (study, split, against))) > 1:
        raise InputError("Check one split at a time: a study's own, --split or --against.")
    if include_text and not (study or split or against):
        raise InputError("--include-text shows leaked sessions, so it needs a split to check.")
    stores = [study.grouped() if study else open_store(source)]
    stores += [open_store(against)] if against else []
    rule = rule or (study.rule if study else GroupRule())
    given = read_split(Path(split), stores[0]) if split else None
    grouping = group_sessions([store.traces for store in stores], rule)
    leakage, ids = None, grouping.sessions["id"]
    splits: list[str | None] = [None] * len(ids)
    if study:
        assigned = study.by_session("split")
        splits = [None if assigned[name] == EXCLUDED else assigned[name] for name in ids]
        leakage = find_leakage(grouping, splits, list(study.split.splits))
    elif given:
        splits = list(map(given.by_session.get, ids))
        leakage = find_leakage(grouping, splits, given.order, given.twice)
    elif against:
        names = _two_names(source, Path(against))
        first = stores[0].traces.session_table().height
        splits = [names[at >= first] for at in range(len(ids))]
        leakage = find_leakage(grouping, splits, names)
    order = list(leakage.splits) if leakage else []
    similar = similar_requests([store.traces for store in stores], grouping, splits, order)
    if include_text and leakage and leakage.leaks:
        if study:
            study.prepare(key=digest_of(["audit", rule]), purpose="an audit that shows trace text")
        else:
            stores = list(map(without_held_back, stores))
        leakage = _with_excerpts(leakage, stores)
    audit = audit_of(grouping, leakage, similar, list(_left_out(study)) if study else ())
    if report:
        from witnesslab.render.html import write_page
        from witnesslab.traces.grouping.explorer import audit_explorer
        from witnesslab.traces.grouping.view import audit_view

        read = _reader(leakage, stores, source) if include_text and leakage else None
        lacks, name = sessions_lacking(grouping), source.resolve().name
        sessions = audit_explorer(audit, grouping, splits, lacks, read)
        sizes = {lack: int(flags.sum()) for lack, flags in lacks.items()}
        write_page(Path(report), audit_view(audit, name, sessions, name, sizes))
    return audit


def default_rule(source: Path | str) -> GroupRule:
    """The rule that a study was split under, or the usual one for a store."""
    return open_study(source).rule if is_study(Path(source)) else GroupRule()


def _left_out(study: Study) -> Iterator[str]:
    if bridges := study.split.exclusions.get(BRIDGE):
        yield f"Chains through the sessions that were excluded as bridges: {bridges:,}."
    if (
        traces_digest(read_document(study.store_path / MANIFEST, StoreManifest))
        != study.split.traces_digest
    ):
        yield "Sessions that the store has gained since the freeze, which this study doesn't read."


def _two_names(first: Path, second: Path) -> list[str]:
    if first.resolve() == second.resolve():
        raise InputError.at(second, None, "is the store that is being audited. Name another.")
    short = [first.resolve().name, second.resolve().name]
    return short if short[0] != short[1] else [str(first), str(second)]


def _with_excerpts(leakage: Leakage, stores: list[Store]) -> Leakage:
    """Of two stores, which may use the same ids, a leak runs from the second to the first."""
    leaks = leakage.leaks[:_EXCERPTED_LEAKS]
    own = _openings(stores[-1], (leak.session for leak in leaks))
    other = _openings(stores[0], (leak.chain[-1].session for leak in leaks))
    shown = tuple(
        replace(
            leak, excerpts=(own.get(leak.session, _HELD), other.get(leak.chain[-1].session, _HELD))
        )
        for leak in leaks
    )
    return replace(leakage, leaks=shown + leakage.leaks[_EXCERPTED_LEAKS:])


def _reader(leakage: Leakage, stores: list[Store], source: Path) -> "Reader":
    """Both ends of the gravest leaks. More would make the page too large."""
    first, leaks = next(iter(leakage.splits)), leakage.gravest_first()[:_READABLE_LEAKS]
    wanted = {name for leak in leaks for name in (leak.session, leak.chain[-1].session)}
    held = [{one.id: one for one in store.traces.only(wanted).sessions()} for store in stores]

    def read(name: str, split: str | None) -> Block:
        if session := held[0 if split == first else -1].get(name):
            return transcript_of(session)
        elsewhere = f"Read it with: witnesslab traces show {source} {name}"
        return Paragraph(_HELD if name in wanted else elsewhere)

    return read


def _openings(store: Store, ids: Iterable[str]) -> dict[str, str]:
    view = store.traces.only(ids)
    texts = content_texts(view.session_table(), view.step_table()).select("id", "content")
    return {name: text.strip()[:_EXCERPT_CHARACTERS] for name, text in texts.iter_rows()}
