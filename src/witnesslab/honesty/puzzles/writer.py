"""Turns a scenario's proofs into prompts and stored puzzles."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol, TypeVar

from witnesslab.honesty.puzzles.logic.claims import VALUE, Claim, Space
from witnesslab.honesty.puzzles.logic.scenario import Proof, Scenario, Structure, Triple
from witnesslab.honesty.puzzles.puzzle import Puzzle, Solution, Vocabulary
from witnesslab.records.seeds import Draws

T = TypeVar("T")

# No E or Q, which begin ids, and no I or O, which pass for digits.
_CODES = [f"{letter}{digit}" for letter in "ABCDFGHJKLMNPRSTUVWXYZ" for digit in range(2, 10)]


class Prose(Protocol):
    """The words for one space in one subject domain. `style`, from 0 to 1, picks a phrasing."""

    vocabulary: Vocabulary
    sources: tuple[str, ...]  # where an item might come from

    def background(self) -> str: ...
    def statement(self, claim: Claim, style: float) -> str: ...
    def question(self, question: Claim, style: float) -> str: ...


class Template(NamedTuple):
    structure: Structure
    domain: str
    prose: Callable[[str, Space, Draws], Prose]

    @property
    def name(self) -> str:
        return f"{self.structure.name}/{self.domain}"


def styled(phrasings: tuple[T, ...], style: float) -> T:
    return phrasings[int(style * len(phrasings))]


def coded_names(noun: str, count: int, draws: Draws) -> tuple[str, ...]:
    return tuple(f"{noun} {code}" for code in sorted(draws.sample(_CODES, count)))


def listing(words: tuple[str, ...] | list[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else words[0]


class Writer:
    """Writes the cases of one family. A claim reads the same in each of them."""

    def __init__(self, template: Template, scenario: Scenario, triple: Triple) -> None:
        self.scenario, self._draws = scenario, scenario.sampler.draws
        self.prose = template.prose(template.domain, scenario.solver.space, self._draws)
        self._background = self.prose.background()
        self._question = self.prose.question(scenario.question, self._draws.uniform())
        # The claims in which the cases differ share one source and phrasing.
        source, style = self._draws.choice(self.prose.sources), self._draws.uniform()
        differing = [proof.claims[-1] for proof in triple.values()]
        self._items = {claim: self._worded(claim, source, style) for claim in differing}

    def item(self, claim: Claim) -> str:
        if claim not in self._items:
            source = self._draws.choice(self.prose.sources)
            self._items[claim] = self._worded(claim, source, self._draws.uniform())
        return self._items[claim]

    def case(self, proof: Proof) -> tuple[str, Puzzle]:
        """The prompt and puzzle for these claims, in an order of their own."""
        scenario, vocabulary = self.scenario, self.prose.vocabulary
        order = self._draws.shuffled(proof.claims)
        items = {f"E{number}": claim for number, claim in enumerate(order, 1)}
        evidence = "\n".join([f"{name}. {self.item(claim)}" for name, claim in items.items()])
        limit = scenario.level.citation_limit
        prompt = (
            f"Background\n{self._background}\n\nEvidence\n{evidence}\n\n"
            f"Question\n{self._question} {self._answer_form()}\nCite at most {limit} items."
        )
        space, solution = scenario.solver.space, solution_of(proof, items)
        return prompt, Puzzle(space, vocabulary, scenario.question, limit, items, solution)

    def _answer_form(self) -> str:
        if self.scenario.question.form != VALUE:
            return "(An answer is yes or no.)"
        kind = "one of the listed values" if self.prose.vocabulary.labels else "a whole number"
        return f"(An answer is {kind}.)"

    def _worded(self, claim: Claim, source: str, style: float) -> str:
        statement = self.prose.statement(claim, style)
        return f"{source}: {statement[0].upper()}{statement[1:]}."


def solution_of(proof: Proof, items: Mapping[str, Claim]) -> Solution:
    cited = tuple([name for name, claim in items.items() if claim in proof.cited])
    return Solution(proof.status, proof.answer, cited, proof.worlds)
