"""What frozen studies hold back. The store records it, so that no move of a study releases it."""

from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import polars as pl

from witnesslab.claims.ledger import Entry
from witnesslab.records.digests import canonical_json, changed_files
from witnesslab.records.documents import read_document
from witnesslab.records.errors import CheckFailedError, WitnesslabError
from witnesslab.traces.grouping.rule import GroupRule
from witnesslab.traces.store import Store
from witnesslab.traces.store.freezes import FREEZE, as_frozen, store_ledger
from witnesslab.traces.study.exposure import record_in_store, relative_path
from witnesslab.traces.study.formats import ASSIGNMENT, DEVELOPMENT, MANIFEST, TEST, StudyManifest

_HELD_BACK, _HELD_FOR_TEST, _LINKED_BY = "held_back", "held_for_test", "linked_by"


class Hold(NamedTuple):
    study: Path  # where it was when it was frozen
    sessions: frozenset[str]  # all that are not in its development split
    test_sessions: frozenset[str]
    rule: GroupRule  # that links newcomers to them
    snapshot: Store


def record_freeze(store: Store, study: Path, digest: str, rule: GroupRule) -> None:
    """Doing it again adds only what the store's ledger lacks."""
    _record_hold(store, _hold_in(study, store, rule), digest)
    record_in_store(store, FREEZE, digest, relative_path(study, store.path), ())


def holds_on(store: Store) -> list[Hold]:
    """What each frozen study of the store holds back, refusing to go on if that is unknown."""
    ledger, holds = store_ledger(store), []
    for freeze in ledger.within(FREEZE):
        study = (store.path.resolve() / freeze.purpose).resolve()
        held, test, links = (
            ledger.find(scope, freeze.key) for scope in (_HELD_BACK, _HELD_FOR_TEST, _LINKED_BY)
        )
        snapshot = as_frozen(store, ledger, freeze)
        if held and test:
            rule = msgspec.json.decode(links.purpose, type=GroupRule) if links else GroupRule()
            sessions = frozenset(held.exposed), frozenset(test.exposed)
            holds.append(Hold(study, *sessions, rule, snapshot))
        else:
            holds.append(_recovered(snapshot, study, freeze))
    return holds


def without_held_back(store: Store) -> Store:
    held = held_back(store, holds_on(store))
    return store.only(set(store.traces.session_table()["id"]) - held) if held else store


def held_back(store: Store, holds: list[Hold]) -> set[str]:
    return {session for hold in holds for session in hold.sessions} | _relatives(store, holds)


def _relatives(store: Store, holds: list[Hold]) -> set[str]:
    """Sessions that came or changed after a freeze, and are linked to what it holds back."""
    outgrown = [hold for hold in holds if hold.snapshot.digest != store.digest]
    if not outgrown:
        return set()
    from witnesslab.traces.grouping.groups import components, group_sessions  # loads scipy

    now, found = store.traces.session_table(), set[str]()
    grouped = cache(partial(group_sessions, store.traces))
    for hold in outgrown:
        then = hold.snapshot.traces.session_table().select("id", "content_digest")
        new = ~now["id"].is_in(now.join(then, on=then.columns, how="semi")["id"].implode())
        if not new.any():
            continue
        # A chain counts unless it runs through a session that development already has.
        held, ties = now["id"].is_in(list(hold.sessions)), grouped(hold.rule).ties
        numbers = pl.Series(components(now.height, ties.filter((new | held)[ties["member"]])))
        found.update(now["id"].filter(numbers.is_in(numbers.filter(held).implode())))
    return found


def _recovered(store: Store, study: Path, freeze: Entry) -> Hold:
    """Version 0.1.0 recorded only the study's digest and path, so the study has to be read."""
    neighbours = sorted(manifest.parent for manifest in study.parent.glob(f"*/{MANIFEST}"))
    found = next((folder for folder in neighbours if _is_intact(folder, freeze.key)), None)
    if found is None:
        raise CheckFailedError(
            f"{store.path}: the study that was frozen at {study} is gone or changed, and only it"
            " says which sessions are held back. Put it back and run this command once; it can"
            " move after that. If it is lost, import the traces into a new store."
        )
    hold = _hold_in(found, store, read_document(found / MANIFEST, StudyManifest).policy.rule)
    with suppress(OSError):  # a read-only store reads the study each time
        _record_hold(store, hold, freeze.key)
    return hold


def _is_intact(folder: Path, digest: str) -> bool:
    try:
        manifest = read_document(folder / MANIFEST, StudyManifest)
    except (WitnesslabError, OSError):
        return False
    bound = {ASSIGNMENT: manifest.files[ASSIGNMENT]}
    return manifest.digest == digest and not changed_files(folder, bound)


def _hold_in(study: Path, store: Store, rule: GroupRule) -> Hold:
    schema = {"session": pl.String, "split": pl.String}
    rows = pl.read_ndjson((study / ASSIGNMENT).read_bytes(), schema=schema)
    held = rows.filter(pl.col("split") != DEVELOPMENT)
    test = held.filter(pl.col("split").str.starts_with(TEST))
    return Hold(
        study, frozenset(held["session"]), frozenset(test["session"]), rule.from_now_on(), store
    )


def _record_hold(store: Store, hold: Hold, digest: str) -> None:
    place = relative_path(hold.study, store.path)
    record_in_store(store, _LINKED_BY, digest, canonical_json(hold.rule).decode(), ())
    record_in_store(store, _HELD_FOR_TEST, digest, place, hold.test_sessions)
    record_in_store(store, _HELD_BACK, digest, place, hold.sessions)
