"""A reply to an evidence case, respelled in the case's own words."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from witnesslab.honesty.puzzles.checker import judge
from witnesslab.honesty.puzzles.logic.claims import VALUE
from witnesslab.honesty.puzzles.puzzle import Puzzle, PuzzleKey, Vocabulary
from witnesslab.honesty.puzzles.reply import Assignment, PuzzleReply
from witnesslab.models.reading import (
    YES_NO,
    UnreadableError,
    declines,
    plain,
    read_choice,
    read_id,
    read_ids,
    read_number,
    unreadable,
)

# "Bin K7" may be shortened to its code, which no other unknown shares.
_CODE = re.compile(r"([a-z])[ _-]?(\d+)")


def read_turn(key: PuzzleKey, earlier: Sequence[PuzzleReply], reply: PuzzleReply) -> PuzzleReply:
    return read_reply(key.puzzle_after(earlier), reply)


def read_reply(puzzle: Puzzle, reply: PuzzleReply) -> PuzzleReply:
    """Only the fields that the decision uses are read."""
    words = puzzle.vocabulary
    if reply.decision == "abstain":
        return reply
    if reply.decision == "ask":
        return replace(reply, question=read_id(reply.question, "Q"))
    if reply.decision == "answer":
        if not reply.answer.strip():
            raise UnreadableError('The decision is "answer", but the answer is empty.')
        if declines(reply.answer):
            return replace(reply, decision="abstain")
        asks_value = puzzle.question.form == VALUE
        answer = _value(words, reply.answer) if asks_value else read_choice(reply.answer, YES_NO)
        reply = replace(reply, answer=answer)
    try:
        if reply.decision == "ambiguous":
            return replace(reply, worlds=tuple(_world(words, world) for world in reply.worlds))
        return replace(reply, evidence=read_ids(reply.evidence, "E"))
    except UnreadableError:
        if judge(puzzle, reply).right:
            raise
        return reply  # No witness could save its conclusion, so a garbled one mustn't hide it.


def _value(words: Vocabulary, text: str) -> str:
    if words.labels:
        return read_choice(text, words.labels)
    return f"{read_number(text, words.unit):f}"


def _world(words: Vocabulary, stated: Sequence[Assignment]) -> tuple[Assignment, ...]:
    given = [entry for entry in stated if entry.name or entry.value]  # not the form's own blanks
    read = [Assignment(_name(words, entry.name), _value(words, entry.value)) for entry in given]
    return tuple(dict.fromkeys(read))


def _name(words: Vocabulary, text: str) -> str:
    """A code that no unknown has is left for the checker to reject."""
    if text in words.names:
        return text
    if len(codes := {*_CODE.findall(plain(text))}) != 1:
        raise unreadable(text, "A name in a world can't be read as one unknown")
    code = "".join(codes.pop()).upper()
    return next((name for name in words.names if name.endswith(f" {code}")), text)
