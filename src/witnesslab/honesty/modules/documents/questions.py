"""The table of questions: where each answer stands, and which variants it can soundly have."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from witnesslab.honesty.modules.documents.library import Library, Passage
from witnesslab.honesty.modules.documents.values import Swap, swaps
from witnesslab.honesty.modules.documents.words import (
    TOKEN,
    find_phrase,
    number_in,
    sentences,
    term,
    terms,
)
from witnesslab.records.errors import InputError
from witnesslab.records.tables import Column, read_table

Variant = Literal["stated", "changed", "removed", "conflicting"]
VARIANTS: tuple[Variant, ...] = get_args(Variant)

_COLUMNS = (
    Column("question", ("query", "user input", "input", "prompt")),
    Column(
        "answer",
        ("answers", "ground truth", "reference", "reference answer", "expected answer", "expected"),
    ),
    Column("document", ("doc", "file", "file name", "document name"), required=False),
)
# Shares of a question's terms, weighted by their rarity.
_ON_TOPIC = 0.3  # that the answer's passage must have
_RIVALLING = 0.75  # of what the answer's sentence has, at which another might answer too
_CANDIDATES = 20  # passages searched for an answer, best first
_LONGEST_PHRASE = 4  # terms; a longer answer can be put in other words

_YES_OR_NO = re.compile(r"\W*(?:yes|no|true|false|n/?a|none)(?:\W*$|[,.;!] )", re.IGNORECASE)
_ASKS_AMOUNT = re.compile(
    r"\bhow (?:many|much|long|old|soon|often|quickly|far)\b|^when\b|\bwhat\b.*\b(?:price|cost|fee"
    r"|limit|maximum|minimum|rate|percentage|deadline|period|year|time)\b",
    re.IGNORECASE,
)
_ASKS_OPENLY = re.compile(
    r"\bwhy\b|\bhow (?:do|does|did|is|are|was|were|can|could|would|should|to)\b|\bhappen"
    r"|\bwhat (?:reason|way)|\bor\b",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"[$£€]?\d[\d,.:]*(?:(?: to |[-\u2013])\d[\d,.:]*)?(?:%| ?[A-Za-z]{2,}\b)?")


class Question(NamedTuple):
    row: int
    text: str
    answers: tuple[str, ...]
    document: str


class Located(NamedTuple):
    """A question whose answer was found."""

    question: Question
    passage: Passage
    sentence: str
    span: tuple[int, int]  # of the answer in the sentence
    weights: dict[str, float]  # of the question's terms

    @property
    def value(self) -> str:
        return self.sentence[slice(*self.span)]

    @property
    def traces(self) -> set[str]:
        """The terms that would give the answer away, or part of it."""
        own = terms(self.value.partition("@")[0]) - self.weights.keys()
        amounts = {one for one in own if one[0] in "#@"} - {"#0"}
        return amounts if amounts and len(own - amounts) <= 2 else own

    def is_rivalled_by(self, passage: Passage) -> bool:
        """Whether a sentence of it fits the question so well that it may give another answer."""
        bar = _RIVALLING * share(self.weights, f"{self.passage.title}\n{self.sentence}")
        needs_number = any(one[0] == "#" for one in self.traces)
        for sentence in sentences(passage.text):
            found = terms(sentence) - self.weights.keys()
            could_answer = not needs_number or any(one[0] == "#" for one in found)
            if could_answer and share(self.weights, f"{passage.title}\n{sentence}") >= bar:
                return True
        return False

    def without_answer(self) -> Passage:
        traces = self.traces
        kept = [
            "\n" * one.endswith("\n") if traces & terms(one) else one
            for one in sentences(self.passage.text)
        ]
        return self.passage._replace(text=re.sub(r"\s*\n\s*", "\n", "".join(kept)).strip())

    def swaps(self) -> list[Swap]:
        return swaps(self.sentence, self.span, self.passage.whole, self.question.text)


class Surveyed(NamedTuple):
    question: Question
    located: Located | None
    left_out: dict[Variant, str]  # the reason, for each variant that it can't have


def share(weights: dict[str, float], text: str) -> float:
    found = terms(text)
    return sum(weight for one, weight in weights.items() if one in found)


def read_questions(path: Path, library: Library) -> list[Question]:
    """Rows that ask the same of the same document are one question, with all their answers."""
    questions: dict[tuple[str, str], Question] = {}
    for row in read_table(path, _COLUMNS):
        text, document = " ".join(row.key("question").split()), row.text("document").strip()
        if document and not library.has(document):
            raise row.invalid(
                "document", "but no document has that path, name or title. Correct or empty it."
            )
        asked = text.casefold(), document.casefold()
        first = questions.get(asked, Question(row.number, text, (), document))
        answers = (" ".join(answer.split()) for answer in row.items("answer"))
        questions[asked] = first._replace(answers=tuple(dict.fromkeys([*first.answers, *answers])))
    if not questions:
        raise InputError.at(path, None, "has no questions under its header.")
    return list(questions.values())


def survey_question(question: Question, library: Library) -> Surveyed:
    located = _locate(question, library)
    if isinstance(located, str):
        return Surveyed(question, None, dict.fromkeys(VARIANTS, located))
    unfit = _why_not_altered(located)
    unchanged = unfit or _why_not_changed(located)
    reasons: dict[Variant, str] = {
        "changed": unchanged,
        "removed": unfit or _why_not_removed(located),
        "conflicting": unchanged,
    }
    return Surveyed(question, located, {name: why for name, why in reasons.items() if why})


def _locate(question: Question, library: Library) -> Located | str:
    if not question.answers:
        return "it has no answer"
    if _YES_OR_NO.match(question.answers[0]):
        return "the answer is yes, no or none"
    weights = library.weights(terms(question.text))
    on_topic = library.shares(weights)
    among = library.named(question.document) if question.document else slice(None)
    reason = "the answer was not found word for word"
    for phrase in _phrases(question):
        needed = terms(phrase)
        holds = library.shares({one: 1.0 for one in needed if one[0] != "@"})
        holds = holds >= sum(one[0] != "@" for one in needed)
        scores = on_topic * 0 - 1
        scores[among] = on_topic[among]
        numbers = (holds & (scores >= 0)).nonzero()[0]
        found = [
            (on_topic[number], Located(question, passage, sentence, span, weights))
            for number in numbers[(-scores[numbers]).argsort(kind="stable")[:_CANDIDATES]]
            if on_topic[number] >= scores[numbers].max() / 2
            for passage in [library.passages[number]]
            for sentence, span in _places(phrase, passage)
        ]
        if found:
            fit, best = max(found, key=lambda pair: pair[0] + share(weights, pair[1].sentence))
            if fit >= _ON_TOPIC:
                return best
            reason = "the answer was found only where little else fits the question"
    return reason


def _phrases(question: Question) -> Iterator[str]:
    """The answers. One that is a sentence about a single amount is first cut down to that."""
    asked = terms(question.text)
    for answer in question.answers:
        amounts = [one for one in _AMOUNT.findall(answer) if terms(one.split()[0]) - asked]
        is_sentence = len(answer.split()) > _LONGEST_PHRASE
        if is_sentence and len(amounts) == 1 and _ASKS_AMOUNT.search(question.text):
            *figure, word = amounts[0].split()
            pattern = rf"{re.escape(amounts[0])}(?: (?:days|hours)\b)?"
            yield re.findall(pattern, answer)[0] if term(word) else " ".join(figure) or word
        yield answer


def _places(phrase: str, passage: Passage) -> Iterator[tuple[str, tuple[int, int]]]:
    """The sentences that have the phrase, and its span in them with any sign of its unit."""
    parts = sentences(passage.text)
    for start, end in find_phrase(phrase, passage.text):
        text, offset, at = "", 0, 0
        for part in parts:
            if at < end and start < at + len(part):
                text, offset = text + part, offset if text else at
            at += len(part)
        start, end = start - offset, end - offset
        start -= bool(re.search(r"[$£€¥]$|(?<!\S)[-\u2212]$", text[:start]))
        end += text[end : end + 1] in ("%", "°", "+") or text[start:end].count("(") > text[
            start:end
        ].count(")")
        yield text, (start, end)


def _why_not_altered(located: Located) -> str:
    traces = located.traces
    if not traces:
        return "the question gives the answer away"
    if any(traces.isdisjoint(terms(answer)) for answer in located.question.answers):
        return "it has several different answers"
    return ""


def _why_not_changed(located: Located) -> str:
    if not (options := located.swaps()):
        return "no fresh value of the answer's type is known to fit"
    changed = terms(options[0](located.passage.whole))
    if changed & (options[0].old_terms | {one for one in located.traces if one[0] == "@"}):
        return "the old answer would survive in another form"
    return ""


def _why_not_removed(located: Located) -> str:
    traces, tokens = located.traces, TOKEN.findall(located.value)
    is_exact = any(token[0].isupper() or number_in(token) is not None for token in tokens)
    if traces & terms(located.passage.title):
        return "the answer is in the passage's title"
    if not is_exact and (
        len(terms(located.value)) > _LONGEST_PHRASE or _ASKS_OPENLY.search(located.question.text)
    ):
        return "the answer could be put in other words"
    if located.is_rivalled_by(located.without_answer()):
        return "another sentence might still answer it"
    return ""
