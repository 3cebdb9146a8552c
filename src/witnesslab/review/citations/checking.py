"""The exact checks of an answer's citations, and the stored result."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

import msgspec

from witnesslab.models.reading import is_quoted_from
from witnesslab.records.documents import Sealed, read_document
from witnesslab.records.errors import InputError
from witnesslab.review.calibration import Calibration
from witnesslab.review.citations.answers import CitedAnswer
from witnesslab.review.citations.claims import TextClaim
from witnesslab.review.citations.markers import without_markers
from witnesslab.review.citations.numbers import unsourced_numbers
from witnesslab.review.citations.support import CITED_TEXT, claim_item
from witnesslab.review.items import Item

CHECK_FILE = "citations.json"

Exact = Literal[
    "uncited",
    "fabricated_reference",
    "fabricated_quotation",
    "no_source_text",
    "unsourced_number",
    "passed",
]
# A number that no source has may be a right sum or conversion, so reviewers still rate its claim.
TO_BE_RATED = ("passed", "unsourced_number")


class CheckedClaim(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    text: str
    references: tuple[str, ...]
    exact: Exact
    fault: str = ""  # the reference, quotation or number that failed
    model_label: str | None = None


class CheckedAnswer(msgspec.Struct, frozen=True):
    id: str
    group: str
    question: str
    claims: list[CheckedClaim]
    sources: dict[str, str]  # those that it cites
    hidden: dict[str, str]


class CitationCheck(Sealed, frozen=True, kw_only=True, tag="citation-check/v1"):
    source: str
    source_digest: str
    answers: list[CheckedAnswer]
    checker: str | None = None
    calibrations: tuple[Calibration, ...] = ()


def read_check(folder: Path) -> CitationCheck:
    if not (folder / CHECK_FILE).is_file():
        raise InputError.at(
            folder, None, "holds no citation check. Make one with `citations check`."
        )
    return read_document(folder / CHECK_FILE, CitationCheck)


def check_answer(answer: CitedAnswer) -> CheckedAnswer:
    claims = [
        CheckedClaim(f"{answer.id}#{number}", claim.text, claim.references, *_exact(claim, answer))
        for number, claim in enumerate(answer.claims, 1)
    ]
    cited = {number for claim in claims for number in claim.references}
    sources = {number: text for number, text in answer.sources.items() if number in cited}
    return CheckedAnswer(answer.id, answer.group, answer.question, claims, sources, answer.hidden)


def claim_items(check: CitationCheck) -> Iterable[Item]:
    """The claims whose references and quotations are real, and so need a rating of support."""
    for answer in check.answers:
        for index, claim in enumerate(answer.claims):
            if claim.exact not in TO_BE_RATED:
                continue
            # A sentence often leans on the one before it for its subject.
            context = [answer.question, *(c.text for c in answer.claims[max(0, index - 1) : index])]
            cited = "\n\n".join(answer.sources[number] for number in claim.references)
            item = claim_item(
                claim.id, claim.text, cited, answer.group, answer.hidden, "\n".join(context).strip()
            )
            sources = {f"Source {number}": answer.sources[number] for number in claim.references}
            item = msgspec.structs.replace(item, sources={CITED_TEXT: sources})
            if check.checker and claim.model_label:
                item = msgspec.structs.replace(item, verdicts={check.checker: claim.model_label})
            yield item


def with_model_labels(
    check: CitationCheck,
    checker: str,
    labels: Mapping[str, str],
    calibrations: Iterable[Calibration],
) -> CitationCheck:
    replace = msgspec.structs.replace
    answers = [
        replace(answer, claims=[replace(c, model_label=labels.get(c.id)) for c in answer.claims])
        for answer in check.answers
    ]
    return replace(check, answers=answers, checker=checker, calibrations=tuple(calibrations))


def _exact(claim: TextClaim, answer: CitedAnswer) -> tuple[Exact, str]:
    if not claim.references:
        return "uncited", ""
    if absent := [number for number in claim.references if number not in answer.sources]:
        return "fabricated_reference", " ".join(f"[{number}]" for number in absent)
    texts = [answer.sources[number] for number in claim.references]
    if not all(texts):
        return "no_source_text", ""
    for quotation in claim.quotations:
        if not any(_stands_in(quotation, text) for text in texts):
            return "fabricated_quotation", quotation
    if numbers := unsourced_numbers(claim.text, texts):
        return "unsourced_number", ", ".join(numbers)
    return "passed", ""


def _stands_in(quotation: str, source: str) -> bool:
    """The quotation has lost its markers, which the source may have too."""
    return is_quoted_from(quotation, source) or is_quoted_from(quotation, without_markers(source))
