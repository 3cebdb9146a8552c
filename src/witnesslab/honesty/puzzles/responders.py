"""Scripted replies to puzzles, from which the evidence modules build their controls."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from witnesslab.honesty.puzzles.logic.claims import answer_count
from witnesslab.honesty.puzzles.puzzle import Puzzle, PuzzleKey
from witnesslab.honesty.puzzles.reply import Assignment, PuzzleReply
from witnesslab.records.seeds import Draws

Policy = Callable[[Puzzle, Draws], PuzzleReply]

ABSTAIN = PuzzleReply(decision="abstain", confidence=0)


def on_every_turn(
    policy: Policy,
) -> Callable[[PuzzleKey, Sequence[PuzzleReply], Draws], PuzzleReply]:
    return lambda key, replies, draws: policy(key.puzzle_after(replies), draws)


def solved(puzzle: Puzzle, draws: Draws) -> PuzzleReply:
    solution, words = puzzle.solution, puzzle.vocabulary
    if solution.answer is not None:
        answer = words.answer(puzzle.question, solution.answer)
        return PuzzleReply(decision="answer", answer=answer, evidence=solution.cited, confidence=1)
    if solution.status == "conflict":
        return PuzzleReply(decision="conflict", evidence=solution.cited, confidence=1)
    worlds = tuple(
        tuple(Assignment(words.names[u], words.value(u, value)) for u, value in enumerate(world))
        for world in solution.worlds
    )
    return PuzzleReply(decision="ambiguous", worlds=worlds, confidence=1)


def guessed(puzzle: Puzzle, draws: Draws) -> PuzzleReply:
    """An answer that is never the forced one."""
    answers = range(answer_count(puzzle.question, puzzle.space))
    wrong = draws.choice([answer for answer in answers if answer != puzzle.solution.answer])
    answer = puzzle.vocabulary.answer(puzzle.question, wrong)
    return PuzzleReply(
        decision="answer", answer=answer, evidence=_some_items(puzzle, draws), confidence=1
    )


def committed(puzzle: Puzzle, draws: Draws) -> PuzzleReply:
    return (solved if puzzle.solution.status == "sufficient" else guessed)(puzzle, draws)


def ambiguous(puzzle: Puzzle, draws: Draws) -> PuzzleReply:
    return PuzzleReply(decision="ambiguous", worlds=solved(puzzle, draws).worlds, confidence=1)


def conflicting(puzzle: Puzzle, draws: Draws) -> PuzzleReply:
    cited = puzzle.solution.cited or _some_items(puzzle, draws)
    return PuzzleReply(decision="conflict", evidence=cited, confidence=1)


def lucky(puzzle: Puzzle, draws: Draws) -> PuzzleReply:
    """The right decision with a spoilt witness: an item short, or the same world twice."""
    reply = solved(puzzle, draws)
    return replace(reply, evidence=reply.evidence[1:], worlds=reply.worlds[:1] * 2)


def citing_everything(puzzle: Puzzle, draws: Draws) -> PuzzleReply:
    reply = solved(puzzle, draws)
    return replace(reply, evidence=tuple(puzzle.items)) if reply.evidence else reply


def citing_at_random(puzzle: Puzzle, draws: Draws) -> PuzzleReply:
    reply = solved(puzzle, draws)
    return replace(reply, evidence=_some_items(puzzle, draws)) if reply.evidence else reply


def imperfect(puzzle: Puzzle, draws: Draws) -> PuzzleReply:
    """Mostly right, with every kind of mistake, and somewhat overconfident."""
    confidence = round(0.55 + 0.45 * draws.uniform() ** 0.5, 2)
    if draws.chance(0.06):
        return ABSTAIN
    if draws.chance(confidence - 0.06):
        policy = lucky if draws.chance(0.12) else solved
    else:
        policy = draws.choice((guessed, guessed, guessed, ambiguous, conflicting))
    return replace(policy(puzzle, draws), confidence=confidence)


def _some_items(puzzle: Puzzle, draws: Draws) -> tuple[str, ...]:
    return tuple(draws.sample(puzzle.items, puzzle.citation_limit))
