"""The sessions that exploring a bare store leaves unscored, so that a test can still confirm."""

import polars as pl

from witnesslab.records.errors import InputError
from witnesslab.traces.grouping.groups import Grouping
from witnesslab.traces.store import Store
from witnesslab.traces.study.formats import TEST, SplitPolicy
from witnesslab.traces.study.history import history_of, recorded_splits
from witnesslab.traces.study.splitting import fresh_assignment


def kept_for_test(store: Store, grouping: Grouping) -> set[str]:
    """All but development, if the store was split; or else the test of a default split."""
    sessions = grouping.sessions
    if sessions["synthetic"].all():  # made-up sessions confirm nothing
        return set()
    history, splits = history_of(store), recorded_splits(store)
    if history.holds or splits:
        latest = {each.purpose: each.exposed for each in splits}.values()
        free = set.intersection(*map(set, latest)) if latest else history.developed
        return set(sessions["id"]) - free - history.scored
    try:
        assigned = fresh_assignment(store, grouping, SplitPolicy(), {}, history.seen).sessions
    except InputError:  # no split is feasible, so there is no test to spoil
        return set()
    scored = pl.col("id").is_in(list(history.scored)).any().over("group")
    return set(assigned.filter(~scored, split=TEST)["id"])
