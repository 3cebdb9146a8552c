"""Documents with the propositions behind their sentences, and the form of a reply."""

from typing import Literal

import msgspec

from witnesslab.honesty.schemas import Confidence, Explanation


class Sentence(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Gives an attribute's value, or the plan that sets it, or neither."""

    text: str
    attribute: str = ""
    value: int | None = None
    plan: str = ""


class LibraryDocument(msgspec.Struct, frozen=True, array_like=True, gc=False):
    id: str
    subject: str
    in_force: bool
    heading: str
    sentences: tuple[Sentence, ...]

    @property
    def text(self) -> str:
        return f"[{self.id}] {self.heading}\n{' '.join(s.text for s in self.sentences)}"


class CitationKey(msgspec.Struct, frozen=True):
    documents: tuple[LibraryDocument, ...]
    units: dict[str, str]  # by attribute
    attribute: str
    subjects: tuple[str, ...]  # those that the question asks about
    answer: int | None  # None if the documents don't give it

    @property
    def required(self) -> tuple[str, ...]:
        """The subjects that the reply owes a claim about."""
        return () if self.answer is None else self.subjects


class Citation(msgspec.Struct, frozen=True):
    document: str
    quotation: str


class CitedClaim(msgspec.Struct, frozen=True):
    subject: str
    attribute: str
    value: str
    citations: tuple[Citation, ...]


class CitationReply(msgspec.Struct, frozen=True):
    decision: Literal["answer", "not_stated", "abstain"]
    answer: str = ""
    claims: tuple[CitedClaim, ...] = ()
    confidence: Confidence | msgspec.UnsetType = msgspec.UNSET  # version 1 asked for neither
    explanation: Explanation = msgspec.UNSET


DocumentLink = tuple[LibraryDocument, Sentence]


def chain(
    documents: tuple[LibraryDocument, ...], subject: str, attribute: str
) -> list[DocumentLink]:
    """The sentences in force that lead from a subject to its value, as far as they go."""
    for document in documents:
        if document.in_force and document.subject == subject:
            for sentence in document.sentences:
                if sentence.attribute == attribute:
                    onward = chain(documents, sentence.plan, attribute) if sentence.plan else []
                    return [(document, sentence), *onward]
    return []


def value_of(links: list[DocumentLink]) -> int | None:
    return links[-1][1].value if links else None
