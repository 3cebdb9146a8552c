"""Checking the citations in your own system's free-text answers."""

from collections.abc import Sequence
from pathlib import Path

from witnesslab.records.digests import file_digest
from witnesslab.records.documents import write_document
from witnesslab.records.errors import InputError
from witnesslab.records.files import make_private_folder, require_empty_folder
from witnesslab.records.seeds import Draws
from witnesslab.review.adjudication import adjudicated_labels
from witnesslab.review.calibration import Calibration, RatedControl, calibration_of
from witnesslab.review.citations.answers import read_answers
from witnesslab.review.citations.checking import (
    CHECK_FILE,
    CitationCheck,
    check_answer,
    claim_items,
    read_check,
    with_model_labels,
)
from witnesslab.review.citations.controls import CALIBRATION_FILE, calibrations_for, read_controls
from witnesslab.review.citations.scores import CLAIMS_FILE, CitationScores, scores_of, write_claims
from witnesslab.review.citations.support import (
    JOURNAL_FILE,
    LABELS,
    SUPPORTED,
    Counted,
    SupportChecker,
    load_checker,
    rate_support,
)

_SAMPLE_SEED = "0" * 64


def check_citations(
    answers: Path | str,
    output: Path | str,
    *,
    checker: SupportChecker | str | None = None,
    calibrations: Sequence[Path | str] = (),
    count_from: int | None = None,
    progress: Counted | None = None,
) -> CitationScores:
    """Split answers into claims, and check their references and quotations exactly.

    A `checker` also rates support. It needs `calibrations` from `calibrate_support`, unless the
    package ships some for it. Running again into the same folder resumes, and keeps its review.
    """
    answers, output = Path(answers), Path(output)
    if calibrations and checker is None:
        raise InputError("--calibration belongs to a checker. Add --checker.")
    check = CitationCheck(
        source=answers.name,
        answers=[check_answer(answer) for answer in read_answers(answers, count_from)],
        source_digest=file_digest(answers),
    )
    if not (output / CHECK_FILE).is_file():
        require_empty_folder(output)
    if checker is not None:
        rater = load_checker(checker) if isinstance(checker, str) else checker
        items = list(claim_items(check))
        measured = calibrations_for(rater.name, list(map(Path, calibrations)), items, answers.name)
    make_private_folder(output)
    write_document(output / CHECK_FILE, check)
    if checker is not None:
        labels = rate_support(rater, items, output, progress)
        write_document(output / CHECK_FILE, with_model_labels(check, rater.name, labels, measured))
    return score_citations(output)


def score_citations(folder: Path | str) -> CitationScores:
    """Score a citation check with the labels that its reviewers have settled so far."""
    folder = Path(folder)
    check = read_check(folder)
    scores = scores_of(check, adjudicated_labels(folder, claim_items(check)))
    write_claims(folder / CLAIMS_FILE, scores)
    return scores


def calibrate_support(
    controls: Path | str,
    output: Path | str,
    *,
    checker: SupportChecker | str,
    sample: int | None = None,
    by: Sequence[str] = (),
    progress: Counted | None = None,
) -> Calibration:
    """Run a support checker on claims that people have labelled, and measure its errors.

    `controls` is a table, Factcheck-Bench, ExpertQA or a reviewed citation check. `sample` takes
    the same random claims each time.
    """
    controls, output = Path(controls), Path(output)
    rater = load_checker(checker) if isinstance(checker, str) else checker
    labelled = read_controls(controls)
    if sample is not None:
        if sample < 1:
            raise InputError(f"--sample is {sample}, but it must be at least 1.")
        labelled = Draws(_SAMPLE_SEED).sample(labelled, min(sample, len(labelled)))
    if not (output / JOURNAL_FILE).is_file():
        require_empty_folder(output)
    make_private_folder(output)
    said = rate_support(rater, [item for item, _ in labelled], output, progress)
    judged = [
        RatedControl(item, label == SUPPORTED, verdict == SUPPORTED if verdict in LABELS else None)
        for item, label in labelled
        for verdict in [said[item.id]]
    ]
    calibration = calibration_of(rater.name, controls.resolve().name, (SUPPORTED,), judged, by)
    return write_document(output / CALIBRATION_FILE, calibration)
