"""What a store holds about outcomes, and the text of cited steps for those who ask."""

from collections import Counter
from collections.abc import Iterable

import msgspec

from witnesslab.traces.labels.attaching import Attached
from witnesslab.traces.labels.reviewed import reviewed_count, step_text
from witnesslab.traces.labels.trusted import outcomes
from witnesslab.traces.store import Store, Traces

_EXCERPT = 240


class TrustedCounts(msgspec.Struct, frozen=True):
    events: int
    reports: int  # more than `events` where several sources saw one event
    passed: int
    failed: int
    excluded: dict[str, int]  # sessions, by reason


class LabelCounts(msgspec.Struct, frozen=True):
    imported: int
    reviewed: int
    excluded: dict[str, int]  # sessions, by reason


class Overview(msgspec.Struct, frozen=True, kw_only=True):
    """Counts of sessions in each layer, none of which is added to another."""

    digest: str
    sessions: int
    tests: TrustedCounts
    labels: dict[str, LabelCounts]  # by target
    reviewed_real_traces: int
    attached: Attached | None = None


class Excerpt(msgspec.Struct, frozen=True):
    kind: str
    session: str
    steps: dict[int, str]


def overview(store: Store, attached: Attached | None = None) -> Overview:
    found = outcomes(store)
    passed = sum(found.passed.values())
    excluded = dict(Counter(found.excluded.values()))
    labels: dict[str, LabelCounts] = {}
    for target in store.label_targets():
        usable = store.labels(target)
        origins, reasons = Counter(usable.origins.values()), Counter(usable.excluded.values())
        labels[target] = LabelCounts(origins["imported"], origins["reviewed"], dict(reasons))
    return Overview(
        digest=store.digest,
        sessions=len(found.passed) + len(found.excluded),
        tests=TrustedCounts(
            found.events, found.reports, passed, len(found.passed) - passed, excluded
        ),
        labels=labels,
        reviewed_real_traces=reviewed_count(store),
        attached=attached,
    )


def excerpts(
    traces: Traces, cited: Iterable[tuple[str, str, Iterable[int]]], each: int
) -> list[Excerpt]:
    """The opening of each cited step, for the first few citations of each kind."""
    counts: Counter[str] = Counter()
    chosen = []
    for kind, session, steps in cited:
        counts[kind] += 1
        if counts[kind] <= each:
            chosen.append((kind, session, sorted(steps)))
    sessions = {one.id: one for one in traces.only(name for _, name, _ in chosen).sessions()}

    def opening(session: str, index: int) -> str:
        step = msgspec.structs.replace(sessions[session].steps[index], reasoning="")
        return f"{step.role}: {' '.join(step_text(step).split())[:_EXCERPT]}"

    return [
        Excerpt(kind, session, {index: opening(session, index) for index in steps})
        for kind, session, steps in sorted(chosen, key=lambda one: one[0])
        if session in sessions
    ]
