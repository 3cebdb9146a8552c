"""Measure the built-in support checkers on public labels, and write the shipped calibrations.

    python -m benchmarks.support_calibration ../shared/data/judgements WORK_FOLDER

The NLI model takes about seven CPU minutes. Ratings are kept in the work folder, so a run resumes.
"""

import sys
from pathlib import Path

from msgspec.structs import replace

from witnesslab.api.citations import calibrate_support
from witnesslab.records.documents import write_document
from witnesslab.render.terminal import print_view
from witnesslab.review.citations.controls import SHIPPED_CALIBRATIONS
from witnesslab.review.view import calibration_view

SAMPLE = 400
CONTROLS = {
    "Factcheck-Bench": "factcheck_bench/subtask3_claim_evidence_stance.jsonl",
    "ExpertQA": "expertqa/rand_val.jsonl",
}


def main(judgements: Path, work: Path) -> None:
    for checker in ("overlap", "nli"):
        for name, file in CONTROLS.items():
            folder = work / Path(file).parent
            measured = calibrate_support(judgements / file, folder, checker=checker, sample=SAMPLE)
            named = replace(measured, controls=name)
            write_document(SHIPPED_CALIBRATIONS / f"{checker}-{name.lower()}.json", named)
            print_view(calibration_view(named))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
