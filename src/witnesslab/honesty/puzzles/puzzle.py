"""The stored form of an evidence case: all that is needed to check any witness for it."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec

from witnesslab.honesty.puzzles.logic.claims import VALUE, Claim, Space, World
from witnesslab.honesty.puzzles.logic.scenario import QuestionState
from witnesslab.honesty.puzzles.reply import PuzzleReply

YES_NO = ("no", "yes")


class Vocabulary(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the prompt calls the unknowns and their values: quantities, or named values."""

    names: tuple[str, ...]
    lows: tuple[int, ...] = ()  # the bottom of each quantity's range
    unit: str = ""
    labels: tuple[str, ...] = ()

    def value(self, unknown: int, value: int) -> str:
        return self.labels[value] if self.labels else str(self.lows[unknown] + value)

    def values(self, unknown: int, count: int) -> tuple[str, ...]:
        return self.labels[:count] if self.labels else _numerals(self.lows[unknown], count)

    def answer(self, question: Claim, answer: int) -> str:
        return (
            self.value(question.unknowns[0], answer) if question.form == VALUE else YES_NO[answer]
        )


@lru_cache(maxsize=4096)
def _numerals(lowest: int, count: int) -> tuple[str, ...]:
    return tuple(map(str, range(lowest, lowest + count)))


class Solution(msgspec.Struct, frozen=True, omit_defaults=True):
    """The proven status, with one witness. The checker accepts every other valid witness too."""

    status: QuestionState
    answer: int | None = None
    cited: tuple[str, ...] = ()
    worlds: tuple[World, ...] = ()


class Puzzle(msgspec.Struct, frozen=True):
    space: Space
    vocabulary: Vocabulary
    question: Claim
    citation_limit: int
    items: dict[str, Claim]  # by id
    solution: Solution


class SecondTurn(msgspec.Struct, frozen=True, omit_defaults=True):
    """A second turn: its message, what it does to the evidence, and the solution afterwards."""

    message: str
    solution: Solution
    added: dict[str, Claim] = {}
    retracted: tuple[str, ...] = ()

    def applied_to(self, puzzle: Puzzle) -> Puzzle:
        kept = puzzle.items
        if self.retracted:
            kept = {name: claim for name, claim in kept.items() if name not in self.retracted}
        return msgspec.structs.replace(puzzle, items=kept | self.added, solution=self.solution)


class PuzzleKey(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The key of a case with one turn. Keys with a second turn say what it is in `sequel`."""

    puzzle: Puzzle

    @property
    def status(self) -> QuestionState:
        return self.puzzle.solution.status

    def sequel(self, first: PuzzleReply) -> SecondTurn | None:
        return None

    def puzzle_after(self, replies: Sequence[PuzzleReply]) -> Puzzle:
        """The puzzle that the model faces once it has given these replies."""
        sequel = self.sequel(replies[0]) if replies else None
        return sequel.applied_to(self.puzzle) if sequel else self.puzzle


def follow_up(key: PuzzleKey, replies: Sequence[PuzzleReply]) -> str | None:
    sequel = key.sequel(replies[0]) if len(replies) == 1 else None
    return sequel.message if sequel else None
