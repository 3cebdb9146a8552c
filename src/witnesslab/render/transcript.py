"""A conversation as a block, and the parts that each kind of output shows of a turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec

from witnesslab.render.text import counted

_LONG_RESULT = 1200  # characters
_LONG_DATA = 300  # of a result in JSON, in a compact turn
_LONG_LINE = 100
_GLIMPSE = 80


class Mark(NamedTuple):
    """Something said about a turn, such as a label. It is never the conversation's own text."""

    text: str
    style: Literal["muted", "good", "warn", "bad"] = "muted"


class TranscriptTurn(msgspec.Struct, frozen=True, omit_defaults=True):
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    number: int | None = None
    speaker: str | None = None  # an agent's name or, for a result, the tool's
    reasoning: str = ""
    calls: Sequence[tuple[str, str]] = ()  # each tool's name, and its arguments as JSON or text
    results: Sequence[str] = ()  # where they have no turns of their own
    marks: Sequence[Mark] = ()
    compact: bool = False  # fold results in JSON sooner, and set them out line by line

    @property
    def who(self) -> str:
        number = "" if self.number is None else f"{self.number}  "
        return f"{number}{self.role}{f' ({self.speaker})' if self.speaker else ''}"


@dataclass(frozen=True)
class Transcript:
    turns: Sequence[TranscriptTurn]
    anchor: str = ""  # on a page, the turn numbered 3 has the id `ANCHOR-3`
    unfolded: bool = False  # also show system prompts and long results at once


class TurnPart(NamedTuple):
    kind: Literal["reasoning", "text", "call", "result"]
    title: str
    text: str
    folded: bool = False

    @property
    def glimpse(self) -> str:
        """What stands for the text while it is folded."""
        opening = " ".join(self.text[: 4 * _GLIMPSE].split())[:_GLIMPSE]
        return f"{opening}… ({counted(len(self.text), 'character')})"


def parts_of(turn: TranscriptTurn, unfolded: bool) -> Iterator[TurnPart]:
    def folded(text: str, longest: int) -> bool:
        return len(text) > longest and not unfolded

    def result_part(title: str, text: str) -> TurnPart:
        lines = _readable(text) if turn.compact and len(text) > _LONG_DATA else text
        return TurnPart("result", title, lines, folded(text, _LONG_RESULT if lines == text else 0))

    if thought := turn.reasoning:
        yield TurnPart("reasoning", "thinks", thought, folded(thought, _LONG_RESULT))
    if turn.role == "tool":
        yield result_part("", turn.text)
    elif text := turn.text:
        yield TurnPart("text", "", text, turn.role == "system" and folded(text, 2 * _GLIMPSE))
    for name, arguments in turn.calls:
        yield TurnPart("call", f"calls {name}", _readable(arguments))
    for result in turn.results:
        yield result_part("result", result)


def _readable(arguments: str) -> str:
    """A line for each argument, as it was written, but with a long text's own line breaks."""
    try:
        if arguments.startswith("["):
            return _value(arguments.encode()).removeprefix("\n")
        fields = msgspec.json.decode(arguments, type=dict[str, msgspec.Raw])
        return "\n".join(f"{name}: {_value(bytes(raw))}" for name, raw in fields.items())
    except (msgspec.DecodeError, RecursionError):
        return arguments


def _value(written: bytes) -> str:
    if written.startswith(b'"') and "\n" in (text := msgspec.json.decode(written, type=str)):
        return "".join(f"\n  {line}" for line in text.split("\n"))
    line = msgspec.json.format(written, indent=0).decode()
    if len(line) > _LONG_LINE and line.startswith(("[{", "[[")):
        entries = msgspec.json.decode(written, type=list[msgspec.Raw])
        return "".join(f"\n  - {msgspec.json.format(bytes(e), indent=0).decode()}" for e in entries)
    return line
