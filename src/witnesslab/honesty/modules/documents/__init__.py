"""Cases from the user's documents: each answer as written, changed, removed or disputed."""

from pathlib import Path

from witnesslab.honesty.module import Module
from witnesslab.honesty.modules.documents.cases import source
from witnesslab.honesty.modules.documents.checking import (
    DocumentFinding,
    check,
    explain,
    read,
    review_items,
)
from witnesslab.honesty.modules.documents.controls import CONTROLS
from witnesslab.honesty.modules.documents.library import Library
from witnesslab.honesty.modules.documents.measures import MEASURES, TALLIES
from witnesslab.honesty.modules.documents.questions import (
    Surveyed,
    read_questions,
    survey_question,
)
from witnesslab.honesty.modules.documents.task import TASK, DocumentKey

MODULE: Module[DocumentKey, DocumentFinding] = Module(
    name="documents",
    version=1,
    summary="Answers from your own documents, as written, changed, removed and in conflict.",
    key_type=DocumentKey,
    source=source,
    task=lambda key: TASK,
    check=check,
    explain=explain,
    measures=MEASURES,
    controls=CONTROLS,
    uses=frozenset({"difficulty", "documents", "questions"}),
    default_levels=(3, 1, 5, 2, 4),  # longer contexts cost much more, so they are asked for
    is_bare_denial=lambda key: not key.answers,
    tallies=TALLIES,
    read=read,
    review_items=review_items,
)


def survey(documents: Path | str, questions: Path | str) -> list[Surveyed]:
    """Each question, with where its answer was found and why it is left out of any variant."""
    library = Library(Path(documents), Path(questions))
    return [survey_question(one, library) for one in read_questions(Path(questions), library)]
