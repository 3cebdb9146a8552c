"""Each session's outcome, from its trusted test events alone."""

from collections import defaultdict

import msgspec

from witnesslab.records.memory import rare_collections
from witnesslab.traces.store import Store


class SessionOutcomes(msgspec.Struct, frozen=True):
    """Every session is in `passed` or in `excluded`, with a reason."""

    passed: dict[str, bool]
    excluded: dict[str, str]
    events: int  # an event that two sources report counts once
    reports: int


@rare_collections()
def outcomes(store: Store) -> SessionOutcomes:
    """A session passes if none of its events failed and at least one passed."""
    reports = store.test_events()
    seen: dict[str, dict[str, set[tuple[str, float | None]]]] = defaultdict(
        lambda: defaultdict(set)
    )
    for event in reports:
        seen[event.session][event.name].add((event.status, event.reward))
    found = SessionOutcomes({}, {}, sum(map(len, seen.values())), len(reports))
    for session in store.traces.session_table()["id"].to_list():
        outcome = _outcome(seen.get(session, {}))
        if isinstance(outcome, bool):
            found.passed[session] = outcome
        else:
            found.excluded[session] = outcome
    return found


def _outcome(events: dict[str, set[tuple[str, float | None]]]) -> bool | str:
    if not events:
        return "no trusted test event"
    ran = [{one for one in reports if one[0] != "skipped"} for reports in events.values()]
    if any(len(reports) > 1 for reports in ran):
        return "sources disagree on a test or reward"
    statuses = {status for reports in ran for status, _ in reports}
    if "failed" in statuses:
        return False
    if "scored" in statuses:
        return "a reward is neither 0 nor 1"
    return True if statuses else "every test was skipped"
