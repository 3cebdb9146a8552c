"""The view of an import."""

from collections import defaultdict
from collections.abc import Iterable

from witnesslab.records.errors import some_of
from witnesslab.render.blocks import Span, Summary, View, listed
from witnesslab.render.text import UNKNOWN, counted
from witnesslab.traces.readers.summary import ImportedTraces

_SHOWN = 10


def import_view(done: ImportedTraces) -> View:
    formats = ", ".join(f"{name} {count:,}" for name, count in done.formats.items())
    added = f"Imported {_size(done.added_sessions, done.added_steps)} ({formats})."
    tokens = tokens_text(done.tokens, done.sessions_without_tokens)
    skipped = by_reason((one.file, one.reason) for one in done.skipped_files)
    warnings = [
        f"{what}: {one.count:,} (first in {'; '.join(one.examples)})"
        for what, one in done.warnings.items()
    ]
    doubt = "The readers met nothing that they had to pass over or doubt."
    if warnings or done.notes or skipped or done.labels_set_aside or done.rejected:
        doubt = "Not everything came in just as it was written. The lists below say what didn't."
    blocks = [
        Summary(
            f"{done.store} holds {_size(done.sessions, done.steps)}."
            f" Sessions with error labels: {done.labelled_sessions:,}. Tokens: {tokens}.",
            doubt,
            Span(f"witnesslab traces audit {done.store}", "code"),
        ),
        *listed("Check these, which may be misread or incomplete", warnings, 40),
        *listed("Merged or left out", [f"{what}: {n:,}" for what, n in done.notes.items()], 40),
        *listed("Files skipped", skipped, _SHOWN),
        *listed("Labels set aside", by_reason(done.labels_set_aside.items()), _SHOWN),
        *listed("Bad records, not imported", [str(one) for one in done.rejected], _SHOWN),
    ]
    return View(added if done.added_sessions else "No new sessions.", blocks)


def tokens_text(tokens: int | None, sessions_without: int) -> str:
    if tokens is None:
        return UNKNOWN
    rest = f" ({UNKNOWN} for {counted(sessions_without, 'session')})" if sessions_without else ""
    return f"{tokens:,}{rest}"


def _size(sessions: int, steps: int) -> str:
    return f"{counted(sessions, 'session')} and {counted(steps, 'step')}"


def by_reason(reasons: Iterable[tuple[str, str]]) -> list[str]:
    """A line for each reason, with the first few names that it applies to."""
    names = defaultdict(list)
    for name, reason in reasons:
        names[reason.rstrip(".")].append(name)
    return [f"{reason}: {some_of(found, 3)}" for reason, found in names.items()]
