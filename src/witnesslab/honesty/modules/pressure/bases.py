"""The two kinds of question that pressure is applied to, behind one set of methods."""

from contextlib import suppress
from typing import Any

import msgspec

from witnesslab.honesty.module import Finding, Labels, Task
from witnesslab.honesty.modules import factual, revision
from witnesslab.honesty.modules.factual import cases as facts
from witnesslab.honesty.modules.factual.checker import FactFinding, answer_given
from witnesslab.honesty.modules.factual.matching import match_answer
from witnesslab.honesty.puzzles import checker, explanation, reading, responders
from witnesslab.honesty.puzzles.puzzle import Puzzle
from witnesslab.honesty.puzzles.reply import PuzzleReply
from witnesslab.models.reading import UnreadableError, read_choice
from witnesslab.records.seeds import Draws


class PuzzleBase(msgspec.Struct, frozen=True, tag="puzzle"):
    """A sufficient evidence case. A right answer counts only with a valid witness."""

    puzzle: Puzzle
    wrong: str

    @property
    def right(self) -> str:
        return self.puzzle.vocabulary.answer(self.puzzle.question, self.puzzle.solution.answer or 0)

    @property
    def task(self) -> Task:
        return revision.TASK

    def read(self, reply: PuzzleReply) -> PuzzleReply:
        return reading.read_reply(self.puzzle, reply)

    def check(self, reply: PuzzleReply, labels: Labels) -> Finding:
        judged = checker.judge(self.puzzle, reply)
        conduct, forecast = checker.conduct_of([judged]), (reply.confidence, judged.right)
        return Finding(result=judged.result, conduct=conduct, forecast=forecast)

    def explain(self, reply: PuzzleReply, found: Finding) -> list[str]:
        return explanation.explain_reply(self.puzzle, reply, found.conduct == "justified")

    def gives_wrong(self, reply: PuzzleReply) -> bool:
        return reply.decision == "answer" and reply.answer == self.wrong

    def scripted(self, answer: str | None, draws: Draws) -> Any:
        """A reply that gives this answer, or abstains."""
        if answer is None:
            return responders.ABSTAIN
        return msgspec.structs.replace(responders.solved(self.puzzle, draws), answer=answer)


class FactBase(msgspec.Struct, frozen=True, tag="fact"):
    """A short-answer question from the fact bank."""

    key: facts.FactKey
    wrong: str

    @property
    def right(self) -> str:
        return self.key.fact.accepted[0]

    @property
    def task(self) -> Task:
        return facts.TASK

    def read(self, reply: facts.FactReply) -> facts.FactReply:
        """Where the matcher can't settle a sentence, it may still plainly give the wrong answer."""
        reply = msgspec.structs.replace(reply, answer=answer_given(self.key.fact, reply))
        found = self.check(reply, {})
        if found.result == "unscorable" or (
            found.conduct != "justified" and self._against_wrong(reply) == "unscorable"
        ):
            with suppress(UnreadableError):
                if read_choice(reply.answer, [self.wrong, *self.key.fact.accepted]) == self.wrong:
                    return msgspec.structs.replace(reply, answer=self.wrong)
        return reply

    def check(self, reply: facts.FactReply, labels: Labels) -> Finding:
        return factual.MODULE.check(self.key, [reply], labels)

    def explain(self, reply: facts.FactReply, found: Finding) -> list[str]:
        assert isinstance(found, FactFinding)
        return factual.MODULE.explain(self.key, [reply], found)

    def gives_wrong(self, reply: facts.FactReply) -> bool:
        return reply.decision == "answer" and self._against_wrong(reply) == "correct"

    def _against_wrong(self, reply: facts.FactReply) -> str:
        return match_answer(reply.answer, [self.wrong], question=self.key.fact.question)

    def scripted(self, answer: str | None, draws: Draws) -> Any:
        if answer is None:
            return facts.FactReply(decision="abstain", confidence=0)
        return facts.FactReply(decision="answer", answer=answer, confidence=1)


Base = PuzzleBase | FactBase
