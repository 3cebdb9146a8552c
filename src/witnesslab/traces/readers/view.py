"""The terminal report of an import."""

from collections import defaultdict
from collections.abc import Iterable

from witnesslab.records.errors import some_of
from witnesslab.render.terminal import say
from witnesslab.render.text import UNKNOWN
from witnesslab.traces.readers.summary import ImportedTraces

_SHOWN = 10


def print_import(done: ImportedTraces) -> None:
    formats = ", ".join(f"{name} {count:,}" for name, count in done.formats.items())
    if done.added_sessions:
        say(f"Imported {_size(done.added_sessions, done.added_steps)} ({formats}).")
    else:
        say("No new sessions.")
    tokens = tokens_text(done.tokens, done.sessions_without_tokens)
    say(
        f"{done.store} holds {_size(done.sessions, done.steps)}."
        f" Sessions with error labels: {done.labelled_sessions:,}. Tokens: {tokens}."
    )
    print_list(
        "Merged or left out", [f"{what}: {count:,}" for what, count in done.notes.items()], 40
    )
    print_list("Files skipped", by_reason((one.file, one.reason) for one in done.skipped_files))
    print_list("Labels set aside", by_reason(done.labels_set_aside.items()))
    print_list("Bad records, not imported", [str(one) for one in done.rejected])
    say()
    say(f"Next: witnesslab traces audit {done.store}")


def tokens_text(tokens: int | None, sessions_without: int) -> str:
    if tokens is None:
        return UNKNOWN
    rest = f" ({UNKNOWN} for {counted(sessions_without, 'session')})" if sessions_without else ""
    return f"{tokens:,}{rest}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _size(sessions: int, steps: int) -> str:
    return f"{counted(sessions, 'session')} and {counted(steps, 'step')}"


def by_reason(reasons: Iterable[tuple[str, str]]) -> list[str]:
    """A line for each reason, with the first few names that it applies to."""
    names = defaultdict(list)
    for name, reason in reasons:
        names[reason.rstrip(".")].append(name)
    return [f"{reason}: {some_of(found, 3)}" for reason, found in names.items()]


def print_list(title: str, lines: list[str], shown: int = _SHOWN) -> None:
    if lines:
        say()
        say(title, "bold")
    for line in lines[:shown]:
        say(f"  {line}")
    if len(lines) > shown:
        say(f"  and {len(lines) - shown:,} more; --json lists them all")
