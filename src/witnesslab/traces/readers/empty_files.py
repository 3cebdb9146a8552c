"""A file whose sessions all have no steps was misread, or was recorded without its content."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from witnesslab.traces.readers.checks import Warnings
from witnesslab.traces.readers.parsing import ParsedPiece
from witnesslab.traces.store.parts import keeping

_SPAN_FORMATS = ("otel", "langfuse", "langsmith")


def without_empty_files(pieces: Iterable[ParsedPiece], empty: set[int]) -> Iterator[ParsedPiece]:
    """Hold back empty sessions until their input gives a step. One that never does is `empty`."""
    filled: set[int] = set()
    held: list[ParsedPiece] = []
    for piece in pieces:
        entries = piece.part.entries
        filled.update(entry.source for entry in entries + piece.repeats if entry.steps)
        waiting = {entry.id for entry in entries if entry.source not in filled}
        if waiting := waiting - {entry.id for entry in piece.repeats if entry.source in filled}:
            held.append(_only(piece, waiting, Counter(), [], Warnings()))
            rest = {entry.id for entry in entries} - waiting
            piece = _only(piece, rest, piece.notes, piece.rejected, piece.warnings)
        yield _noted(piece)
    for piece in held:
        entries = piece.part.entries
        empty.update({entry.source for entry in entries + piece.repeats} - filled)
        kept = {entry.id for entry in entries if entry.source in filled}
        yield _noted(_only(piece, kept, Counter(), [], Warnings()))


def _only(piece: ParsedPiece, ids: set[str], *account: Any) -> ParsedPiece:
    repeats = [entry for entry in piece.repeats if entry.id in ids]
    return ParsedPiece(keeping(piece.part, ids), repeats, *account)


def _noted(piece: ParsedPiece) -> ParsedPiece:
    if bare := [entry.id for entry in piece.part.entries if not entry.steps]:
        piece.warnings.add("sessions with no steps, kept", len(bare), *bare)
    return piece


def cause_of_emptiness(name: str) -> str:
    if name in _SPAN_FORMATS:
        why = "No span holds a prompt, a reply or a tool's run. Let the tracer record content"
    else:
        why = "It records no messages. If it is in another format, give --format or --map"
    return f"read as {name}, it gives only sessions with no steps. {why}."
