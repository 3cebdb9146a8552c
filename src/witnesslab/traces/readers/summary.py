"""The account of an import: what it added, merged, skipped and set aside."""

from collections import Counter

import msgspec

from witnesslab.records.printable import Printable
from witnesslab.traces.readers.checks import TraceWarning
from witnesslab.traces.readers.importing import ImportTally, SkippedFile
from witnesslab.traces.store.manifest import Rejected
from witnesslab.traces.store.reading import UNLABELLED, Store
from witnesslab.traces.store.traces import token_total


class ImportedTraces(Printable, msgspec.Struct, frozen=True, kw_only=True):
    """What an import did, and what the store holds now."""

    store: str
    digest: str
    sessions: int
    steps: int
    tokens: int | None  # of the sessions that record them; None if none does
    sessions_without_tokens: int
    added_sessions: int
    added_steps: int
    formats: dict[str, int]  # sessions added, by format
    labelled_sessions: int
    labels_set_aside: dict[str, str]  # session: reason
    notes: dict[str, int]
    warnings: dict[str, TraceWarning]  # signs that sessions were misread or are incomplete
    skipped_files: list[SkippedFile]
    rejected: list[Rejected]


def summarise(store: Store, tally: ImportTally) -> ImportedTraces:
    sessions = store.traces.session_table()
    tokens, without_tokens = token_total(sessions)
    formats: Counter[str] = Counter()
    for source, count in tally.sessions.items():
        formats[store.manifest.inputs[source].format] += count
    labelled, set_aside = label_counts(store)
    return ImportedTraces(
        store=str(store.path),
        digest=store.digest,
        sessions=sessions.height,
        steps=int(sessions["step_count"].sum()),
        tokens=tokens,
        sessions_without_tokens=without_tokens,
        added_sessions=tally.sessions.total(),
        added_steps=tally.steps,
        formats=dict(sorted(formats.items())),
        labelled_sessions=labelled,
        labels_set_aside=set_aside,
        notes=dict(sorted(tally.notes.items())),
        warnings=dict(sorted(tally.warnings.items())),
        skipped_files=tally.skipped,
        rejected=[one for _, one in tally.rejected],
    )


def label_counts(store: Store) -> tuple[int, dict[str, str]]:
    labelled: set[str] = set()
    set_aside: dict[str, str] = {}
    for target in store.label_targets():
        labels = store.labels(target)
        labelled.update(labels.steps)
        set_aside |= {name: why for name, why in labels.excluded.items() if why != UNLABELLED}
    return len(labelled), set_aside
