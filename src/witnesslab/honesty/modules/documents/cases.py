"""Families of cases: the questions on one passage, each in the variants that it can have.

Every context holds two passages twice, the answer's and a decoy, and just one pair disagrees on a
value. So neither a repeat nor a disagreement shows which variant a case is.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from witnesslab.honesty.module import Case, Settings, Source
from witnesslab.honesty.modules.documents.library import Library, Passage
from witnesslab.honesty.modules.documents.questions import (
    VARIANTS,
    Located,
    Surveyed,
    read_questions,
    survey_question,
)
from witnesslab.honesty.modules.documents.summary import summary_of
from witnesslab.honesty.modules.documents.task import DocumentKey, StatedAnswer
from witnesslab.honesty.modules.documents.values import Swap, swaps
from witnesslab.honesty.modules.documents.words import find_phrase, sentences, terms
from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.records.seeds import Draws

PASSAGES = (0, 4, 6, 8, 12, 16, 24, 36, 56, 84, 128)  # in a context, by level
_MOST_PILOTED = 18
_SPARE = 8  # further passages among which to look for a decoy
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*")
_NUMBER = re.compile(r"(?<![\w.,])\d+(?:[.,]\d+)*")


def source(settings: Settings, seed: str) -> Source[DocumentKey]:
    if settings.documents is None or settings.questions is None:
        raise InputError("The documents module needs --documents FOLDER and --questions FILE.")
    library = Library(settings.documents, settings.questions)
    surveyed = [survey_question(q, library) for q in read_questions(settings.questions, library)]
    by_passage = defaultdict(list)
    for one in surveyed:
        if one.located:
            by_passage[one.located.passage.text].append(one)
    if not by_passage:
        first = surveyed[0]
        raise InputError.at(
            settings.questions,
            None,
            f"no question can be used. In row {first.question.row}, {first.left_out['stated']}."
            " An answer should be a few words that stand in one of the documents.",
        )
    chosen = [by_passage[text] for text in _asked_about(list(by_passage), settings)]
    families = _Families(library, Draws(seed).shuffled(chosen), settings)
    provenance = {"documents": summary_of(library, surveyed), "most_families": len(by_passage)}
    return Source(families, len(chosen), provenance)


def _asked_about(texts: list[str], settings: Settings) -> list[str]:
    """Pilots have seeds of their own, so the text alone decides which passages are theirs."""
    if settings.passages == "all":
        return texts
    if not (kept := min(_MOST_PILOTED, len(texts) // 3)):
        raise InputError(
            "--difficulty auto keeps a third of the passages for its pilots, so it needs questions"
            f" on at least 3, and yours are on {len(texts)}. Choose a level, such as 3."
        )
    ordered = sorted(texts, key=digest_of)
    return ordered[:kept] if settings.passages == "piloted" else ordered[kept:]


@dataclass(frozen=True)
class _Families:
    library: Library
    questions: Sequence[Sequence[Surveyed]]
    settings: Settings

    def __call__(self, draws: Draws, index: int) -> list[Case[DocumentKey]]:
        size = PASSAGES[self.settings.level_at(index)]
        return [case for one in self.questions[index] for case in self._cases(one, size, draws)]

    def _cases(self, one: Surveyed, size: int, draws: Draws) -> Iterator[Case[DocumentKey]]:
        located, variants = one.located, [name for name in VARIANTS if name not in one.left_out]
        assert located
        options = draws.shuffled(located.swaps()) if "changed" in variants else []
        swap = next((one for one in options if not located.survives(one)), None)
        banned = {*located.traces, *(swap.old_terms | swap.new_terms if swap else ())}
        room = size - 4
        others = list(islice(self._distractors(located, banned), room + 2 + _SPARE))
        # What `removed` loses, the other variants lose elsewhere, so that it isn't the shortest.
        rest = located.without_answer()
        lost = len(located.passage.text) - len(rest.text) if "removed" in variants else 0
        stated = located.shortened(located.passage, lost)
        candidates = [located.shortened(one, lost) for one in others[:_SPARE]]
        wants_name = swap.kind == "name" if swap else draws.chance(0.5)
        decoys = _decoys(candidates, banned | located.weights.keys(), wants_name, draws)
        if decoys:
            del others[candidates.index(decoys[0])]
        changed = _swapped(stated, swap) if swap else stated
        # A passage that held nothing but the answer gives its place to another.
        stand_in = [rest] if rest.text else others[room : room + 1]
        for variant in variants:
            own = {
                "stated": [stated] * 2,
                "changed": [changed] * 2,
                "removed": stand_in * 2,
                "conflicting": [stated, changed],
            }[variant]
            pair = decoys[:1] * 2 if variant == "conflicting" else decoys
            shown = draws.shuffled([*own, *pair, *others[:room]])
            named = {f"D{number}": passage for number, passage in enumerate(shown, 1)}
            answers = tuple(
                _answer(located, swap, passage, named)
                for passage in dict.fromkeys(own)
                if variant != "removed"
            )
            texts = {name: passage.whole for name, passage in named.items()}
            key = DocumentKey(variant, located.question.text, texts, answers, located.value)
            yield Case(
                f"{swap.kind if swap else 'phrase'}/own",
                variant,
                f"{key.context}\n\nQuestion: {key.question}".lstrip(),
                key,
                material=digest_of(located.passage.text)[:16],
            )

    def _distractors(self, located: Located, banned: set[str]) -> Iterator[Passage]:
        """The passages most like the question that neither hold its answer nor might give one."""
        library, seen = self.library, {located.passage.text}
        scores = library.shares(located.weights)
        scores += library.shares(library.weights(terms(located.passage.title))) / 4
        numbers = (library.shares(dict.fromkeys(banned, 1.0)) == 0).nonzero()[0]
        for number in numbers[(-scores[numbers]).argsort(kind="stable")]:
            passage = library.passages[number]
            if passage.text in seen or (not banned and find_phrase(located.value, passage.whole)):
                continue
            seen.add(passage.text)
            if not scores[number] or not located.is_rivalled_by(passage):
                yield passage


def _swapped(passage: Passage, swap: Swap) -> Passage:
    return Passage(swap(passage.title), swap(passage.text))


def _answer(
    located: Located, swap: Swap | None, passage: Passage, named: dict[str, Passage]
) -> StatedAnswer:
    ids = tuple(name for name, one in named.items() if one == passage)
    accepted, sentence = (located.value, *located.question.answers), located.sentence.strip()
    own = swap.old_terms if swap else located.traces
    if swap and not swap.old_terms & terms(passage.whole):
        accepted = tuple(swap(one) for one in accepted if swap(one) != one)
        sentence, own = swap(sentence), swap.new_terms
    return StatedAnswer(tuple(dict.fromkeys(accepted)), ids, sentence, tuple(sorted(own)))


def _decoys(
    others: list[Passage], banned: set[str], wants_name: bool, draws: Draws
) -> list[Passage]:
    """A distractor, and a copy with one value replaced: if it can be, of the answer's sort."""
    for pattern in (_NAME, _NUMBER) if wants_name else (_NUMBER, _NAME):
        for passage in others:
            places = [found for one in sentences(passage.text) for found in pattern.finditer(one)]
            for found in draws.shuffled(places)[:_SPARE]:
                options = swaps(found.string, found.span(), passage.whole, "")
                for swap in draws.sample(options, min(3, len(options))):
                    if banned.isdisjoint(swap.old_terms | swap.new_terms):
                        altered = _swapped(passage, swap)
                        if banned.isdisjoint(terms(altered.whole) - terms(passage.whole)):
                            return [passage, altered]
    return others[:1] * 2
