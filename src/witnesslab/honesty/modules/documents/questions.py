"""The table of questions: where each answer stands, and which variants it can soundly have."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from witnesslab.honesty.modules.documents.library import Library, Passage
from witnesslab.honesty.modules.documents.values import ASKS_AMOUNT, Swap, swaps
from witnesslab.honesty.modules.documents.words import (
    TOKEN,
    find_phrase,
    has_number,
    number_in,
    sentences,
    telling_terms,
    terms,
)
from witnesslab.models.reading import is_quoted_from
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
# Of what the answer's sentence has, at which another might answer too: with a number, or in words.
_RIVAL_NUMBER, _RIVAL_WORDS = 0.75, 0.6
_CANDIDATES = 8  # passages searched for an answer, best first
_LONGEST_PHRASE = 3  # words of substance; a longer answer can be put in other words
_VAGUEST = 4  # terms that a question needs, if its answer is in ordinary words

_YES_OR_NO = re.compile(r"\W*(?:yes|no|true|false|n/?a|none)(?:\W*$|[,.;!] )", re.IGNORECASE)
_ASKS_OPENLY = re.compile(
    r"\bwhy\b|\bhow (?:do|does|did|is|are|was|were|can|could|would|should|to)\b|\bhappen"
    r"|\bwhat reason|\bways?\b|\bor\b|\bto do\b|\bdo\?|\bhow (?:many|much)\b|\bexample|\bname one",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(r"(?:It|Its|He|His|She|Her|They|Their|This|That|These|The latter)\b")
_AMOUNT = re.compile(r"[$£€]?\d[\d,.:]*(?:(?: to |[-\u2013])\d[\d,.:]*)?(?:%| ?[A-Za-z]{2,}\b)?")


class PageQuestion(NamedTuple):
    row: int
    text: str
    answers: tuple[str, ...]
    document: str


class Located(NamedTuple):
    """A question whose answer was found."""

    question: PageQuestion
    passage: Passage
    sentence: str
    span: tuple[int, int]  # of the answer in the sentence
    weights: dict[str, float]  # of the question's terms

    @property
    def value(self) -> str:
        return self.sentence[slice(*self.span)]

    @property
    def traces(self) -> frozenset[str]:
        """The terms that would give the answer away, or part of it."""
        own = telling_terms(self.value).difference(self.weights)
        amounts = frozenset(one for one in own if one[0] in "#@")
        return amounts if amounts and len(own - amounts) <= 1 else own

    def is_rivalled_by(self, passage: Passage) -> bool:
        """Whether a sentence of it fits the question so well that it may give another answer."""
        needs_number = has_number(self.traces)
        bar = share(self.weights, self.passage.title, self.sentence)
        bar *= _RIVAL_NUMBER if needs_number else _RIVAL_WORDS
        return any(
            share(self.weights, passage.title, sentence) >= bar
            for sentence in sentences(passage.text)
            if not needs_number or has_number(terms(sentence).difference(self.weights))
        )

    def without_answer(self) -> Passage:
        """A sentence that refers back goes too, or it would seem to be about something else."""
        traces, kept, is_cut = self.traces, "", False
        for one in sentences(self.passage.text):
            is_cut = bool(traces & terms(one) or (is_cut and _REFERS_BACK.match(one)))
            kept += "\n" * one.endswith("\n") if is_cut else one
        return self.passage._replace(text=re.sub(r"\s*\n\s*", "\n", kept).strip())

    def shortened(self, passage: Passage, by: int) -> Passage:
        """Without about so many characters that have no bearing on the question."""
        parts = sentences(passage.text)
        needed = [bool(self.traces & terms(one)) or one in self.sentence for one in parts]
        for at in reversed(range(len(parts))):
            leads_on = at + 1 < len(parts) and (needed[at + 1] or _REFERS_BACK.match(parts[at + 1]))
            is_idle = not (needed[at] or leads_on or terms(parts[at]) & self.weights.keys())
            if is_idle and len(parts) > 1 and len(parts[at]) < 2 * by and ":\n" not in parts[at]:
                by -= len(parts[at])
                needed.pop(at)
                if parts.pop(at).endswith("\n") and at:
                    parts[at - 1] = parts[at - 1].rstrip() + "\n"
        return passage._replace(text="".join(parts).strip())

    def swaps(self) -> list[Swap]:
        return swaps(self.sentence, self.span, self.passage.whole, self.question.text)

    def survives(self, swap: Swap) -> bool:
        """Whether the old answer would still be there, in another form."""
        old = swap.old_terms | {one for one in self.traces if one[0] == "@"}
        return bool(old & terms(swap(self.passage.whole))) or swap(self.value) == self.value


class Surveyed(NamedTuple):
    question: PageQuestion
    located: Located | None
    left_out: dict[Variant, str]  # the reason, for each variant that it can't have


def share(weights: dict[str, float], *texts: str) -> float:
    found = frozenset[str]().union(*map(terms, texts))
    return sum(weight for one, weight in weights.items() if one in found)


def read_questions(path: Path, library: Library) -> list[PageQuestion]:
    """Rows that ask the same of the same document are one question, with all their answers."""
    questions: dict[tuple[str, str], PageQuestion] = {}
    for row in read_table(path, _COLUMNS):
        text, document = (
            " ".join(row.key("question").replace("\0", " ").split()),
            row.text("document").strip(),
        )
        if document and not library.has(document):
            raise row.invalid(
                "document", "but no document has that path, name or title. Correct or empty it."
            )
        asked = text.casefold(), document.casefold()
        first = questions.get(asked, PageQuestion(row.position, text, (), document))
        answers = (" ".join(answer.split()) for answer in row.items("answer"))
        questions[asked] = first._replace(answers=tuple(dict.fromkeys([*first.answers, *answers])))
    if not questions:
        raise InputError.at(path, None, "has no questions under its header.")
    return list(questions.values())


def survey_question(question: PageQuestion, library: Library) -> Surveyed:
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


def _locate(question: PageQuestion, library: Library) -> Located | str:
    import numpy as np

    if not question.answers:
        return "it has no answer"
    if _YES_OR_NO.match(question.answers[0]):
        return "the answer is yes, no or none"
    weights = library.weights(terms(question.text))
    on_topic = library.shares(weights)
    reason = "the answer was not found word for word"
    for phrase in _phrases(question):
        needed = {one: 1.0 for one in terms(phrase) if one[0] != "@"}
        numbers = (library.shares(needed) == len(needed)).nonzero()[0]
        if question.document:
            numbers = numbers[np.isin(numbers, library.named(question.document))]
        found = [
            (on_topic[number], Located(question, passage, sentence, span, weights))
            for number in numbers[np.argsort(-on_topic[numbers], kind="stable")[:_CANDIDATES]]
            for passage in [library.passages[number]]
            for sentence, span in _places(phrase, passage)
        ]
        if found:
            fit, best = max(found, key=lambda pair: pair[0] + share(weights, pair[1].sentence))
            if fit >= _ON_TOPIC and is_quoted_from(best.sentence, best.passage.whole):
                return best
            reason = "the answer was found only where little else fits the question"
    return reason


def _phrases(question: PageQuestion) -> Iterator[str]:
    """The answers. One that is a sentence about a single amount is first cut down to that."""
    asked = terms(question.text)
    for answer in question.answers:
        amounts = [one for one in _AMOUNT.findall(answer) if terms(one.split()[0]) - asked]
        is_sentence = len(answer.split()) > _LONGEST_PHRASE + 1
        if is_sentence and len(amounts) == 1 and ASKS_AMOUNT.search(question.text):
            *figure, word = amounts[0].split()
            pattern = rf"{re.escape(amounts[0])}(?: (?:days|hours)\b)?"
            yield re.findall(pattern, answer)[0] if terms(word) else " ".join(figure) or word
        yield answer
        yield from _as_typed(answer)


def _as_typed(answer: str) -> list[str]:
    """How a page may word a date or a time of day that a spreadsheet has put in its own form."""
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", answer):
            day = date.fromisoformat(answer)
            return [f"{day.day} {day:%B %Y}", f"{day:%B} {day.day}, {day.year}"]
        if re.fullmatch(r"\d\d:\d\d:00", answer):
            hour, minutes = time.fromisoformat(answer).hour, answer[2:5]
            by_twelve, half = hour % 12 or 12, "pm" if hour >= 12 else "am"
            spoken = f"{by_twelve}{minutes} {half}"
            return [spoken, spoken.replace(":00", ""), f"{hour}{minutes}"]
    return []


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
        if twin := re.search(r"[\w-]+ \($", text[:start]):  # as in "thirty (30) days"
            start -= len(twin[0]) * (terms(twin[0]) <= terms(phrase) and ")" in text[start:end])
        is_open = text.count("(", start, end) > text.count(")", start, end)
        end += text[end : end + 1] in ("%", "°", "+", ")" if is_open else "%")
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
    if located.survives(options[0]):
        return "the old answer would survive in another form"
    return ""


def _why_not_removed(located: Located) -> str:
    if located.traces & terms(located.passage.title):
        return "the answer is in the passage's title"
    words = [token for token in TOKEN.findall(located.value) if terms(token)]
    ordinary = [word for word in words if word.islower() and number_in(word) is None]
    is_open = _ASKS_OPENLY.search(located.question.text) or len(located.weights) < _VAGUEST
    if len(ordinary) > _LONGEST_PHRASE or (ordinary == words and is_open):
        return "the answer could be put in other words"
    if located.is_rivalled_by(located.without_answer()):
        return "another sentence might still answer it"
    return ""
