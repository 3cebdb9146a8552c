import json

import pytest

from witnesslab.api.citations import calibrate_support, check_citations, score_citations
from witnesslab.api.review import export_review, import_ratings
from witnesslab.records.documents import read_document
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.review.calibration import Calibration
from witnesslab.review.citations.controls import SHIPPED_CALIBRATIONS
from witnesslab.review.citations.prompted import PromptedChecker
from witnesslab.review.citations.support import Pair, load_checker

SOURCES = [
    "The bridge opened in 1932 and carries eight lanes.",
    "Tolls are charged southbound only.",
]
ANSWER = (
    "The bridge opened in 1932 [1]. Tolls apply both ways [2]. It is painted grey [3]."
    ' Engineers call it "a triumph of steel" [1]. Many people like it.'
)
OUTCOMES = ["unreviewed", "unreviewed", "fabricated_reference", "fabricated_quotation", "uncited"]


def answers_file(folder, **fields):
    path = folder / "answers.jsonl"
    path.write_text(json.dumps({"id": "a", "answer": ANSWER, "sources": SOURCES} | fields))
    return path


def controls_file(folder, *rows):
    path = folder / "controls.csv"
    path.write_text("\n".join(["claim,evidence,label", *rows]))
    return path


def counts(rate):
    return rate.numerator, rate.denominator


class Lenient:
    name = "lenient/v1"

    def __init__(self, stop_after=None):
        self.seen, self.stop_after = [], stop_after

    def rate(self, pairs, folder):
        for pair in pairs:
            if len(self.seen) == self.stop_after:
                raise KeyboardInterrupt
            self.seen.append(pair.claim)
            yield "supported"


@pytest.mark.parametrize(
    "sources",
    [
        SOURCES,
        json.dumps(SOURCES),
        {"2": SOURCES[1], "1": SOURCES[0]},
        [{"id": 2, "text": SOURCES[1]}, {"id": 1, "page_content": SOURCES[0]}],
        [{"id": "8841", "title": "Bridge", "text": text} for text in SOURCES],
        f"[2] {SOURCES[1]}\n[1] https://example.org/bridge\n{SOURCES[0]}",
    ],
)
def test_references_and_quotations_are_checked_exactly(tmp_path, sources):
    answer = ANSWER + ' It "carries eight lanes" [1].'
    scores = check_citations(
        answers_file(tmp_path, answer=answer, sources=sources), tmp_path / "out"
    )
    assert [claim.outcome for claim in scores.claims] == [*OUTCOMES, "unreviewed"]


def test_a_bare_address_neither_confirms_nor_refutes_a_quotation(tmp_path):
    file = answers_file(
        tmp_path, answer='It is "quite a sight" [1].', sources=["https://example.org"]
    )
    assert check_citations(file, tmp_path / "out").outcomes == {"no_source_text": 1}


def test_citing_source_zero_needs_the_base_declared(tmp_path):
    file = answers_file(tmp_path, answer="It opened [0]. It has tolls [2].")
    with pytest.raises(InputError, match=r"line 1: cites \[0\]"):
        check_citations(file, tmp_path / "out")
    scores = check_citations(file, tmp_path / "out", count_from=0)
    assert [claim.outcome for claim in scores.claims] == ["unreviewed", "fabricated_reference"]


def test_only_reviewers_labels_move_the_measures(tmp_path):
    file, out = answers_file(tmp_path), tmp_path / "out"
    plain, rated = check_citations(file, out), check_citations(file, out, checker="overlap")
    assert rated.measures == plain.measures
    assert rated.model_labelled.labels == {"supported": 1, "unsupported": 1}
    assert rated.model_labelled.calibration.keys() == {"Factcheck-Bench", "ExpertQA"}
    assert (
        "model-labelled by overlap/v1 (on ExpertQA, false accepts"
        in (out / "claims.csv").read_text()
    )
    assert plain.measures["supported_among_reviewed"].value is None

    export_review(out, ["reviewer-1"])
    (tmp_path / "ratings.csv").write_text("id,reviewer,label\na#1,reviewer-1,Supported")
    import_ratings(out, [tmp_path / "ratings.csv"])
    scores = score_citations(out)
    names = ("supported_at_least", "supported_at_most", "unreviewed", "cited_claims")
    assert [counts(scores.measures[name]) for name in names] == [(1, 4), (2, 4), (1, 4), (4, 5)]
    assert scores.reviewed_labels == 1
    assert counts(calibrate_support(out, tmp_path / "c", checker=Lenient()).overall.agreement) == (
        1,
        1,
    )


def test_a_checker_rates_nothing_without_its_own_calibration_on_other_claims(tmp_path):
    file, out, checker = answers_file(tmp_path), tmp_path / "out", Lenient()
    with pytest.raises(InputError, match="citations calibrate"):
        check_citations(file, out, checker=checker)
    calibrate_support(
        controls_file(tmp_path, "Tolls apply both ways.,x,no"), tmp_path / "c", checker=Lenient()
    )
    with pytest.raises(CheckFailedError, match=r"\(a#2\) overlap"):
        check_citations(file, out, checker=checker, calibrations=[tmp_path / "c"])
    with pytest.raises(InputError, match="measures lenient/v1, not overlap/v1"):
        check_citations(file, out, checker="overlap", calibrations=[tmp_path / "c"])
    assert checker.seen == []


def test_interrupted_rating_resumes_where_it_stopped(tmp_path):
    controls = controls_file(tmp_path, "A,x,yes", "B,x,refute", "C,x,Irrelevant")
    with pytest.raises(KeyboardInterrupt):
        calibrate_support(controls, tmp_path / "c", checker=Lenient(stop_after=2))
    overall = calibrate_support(controls, tmp_path / "c", checker=(again := Lenient())).overall
    assert again.seen == ["C"]
    assert (counts(overall.false_accepts), counts(overall.false_rejects)) == ((2, 2), (0, 1))


@pytest.mark.parametrize(
    "options", [["--nli-model", "x"], ["--checker", "overlap", "--model", "openai/x"]]
)
def test_an_option_that_would_have_no_effect_is_refused(cli, tmp_path, options):
    finished = cli(
        "citations", "check", answers_file(tmp_path), "--output", tmp_path / "o", *options
    )
    assert finished.status == 2
    assert "checker" in finished.err


@pytest.mark.parametrize(
    ("file", "shipped"),
    [
        ("factcheck_bench/subtask3_claim_evidence_stance.jsonl", "overlap-factcheck-bench.json"),
        ("expertqa/rand_val.jsonl", "overlap-expertqa.json"),
    ],
)
def test_the_shipped_calibration_is_what_the_checker_measures_today(
    shared, tmp_path, file, shipped
):
    measured = calibrate_support(
        shared / "data/judgements" / file, tmp_path, checker="overlap", sample=400
    )
    stored = read_document(SHIPPED_CALIBRATIONS / shipped, Calibration)
    assert (measured.overall, measured.fingerprints) == (stored.overall, stored.fingerprints)


def test_a_configured_model_rates_support_and_an_unreadable_reply_is_undecided(tmp_path):
    def judge(messages, schema):
        claim = json.loads(messages[-1]["content"])["claim"]
        return (
            "No idea."
            if claim == "C"
            else {"label": "contradicted" if "both" in claim else "supported"}
        )

    checker, controls = (
        PromptedChecker(judge),
        controls_file(tmp_path, "A,x,yes", "B,x,no", "C,x,no"),
    )
    overall = calibrate_support(controls, tmp_path / "c", checker=checker).overall
    assert (counts(overall.false_accepts), counts(overall.undecided)) == ((1, 1), (1, 3))
    scores = check_citations(
        answers_file(tmp_path), tmp_path / "o", checker=checker, calibrations=[tmp_path / "c"]
    )
    assert [scored.claim.model_label for scored in scores.claims[:3]] == [
        "supported",
        "contradicted",
        None,
    ]
    assert scores.model_labelled.calibration == {"controls.csv": overall}


@pytest.mark.live
def test_a_real_server_gives_readable_ratings(cli, live_url, tmp_path):
    controls = controls_file(tmp_path, "It rains.,It rains today.,yes", "It snows.,It is dry.,no")
    model = ["--model", "openai/smollm2-135m", "--base-url", live_url, "--max-tokens", 40]
    finished = cli(
        "citations",
        "calibrate",
        controls,
        "--checker",
        "model",
        *model,
        "--output",
        tmp_path / "c",
        "--json",
    )
    assert finished.json["overall"]["agreement"]["denominator"] == 2


@pytest.mark.live
def test_the_nli_model_finds_support_beyond_its_first_window(live_url, tmp_path):
    pytest.importorskip("transformers")
    claim, padding = "The bridge opened in 1932.", "The canteen serves soup on most days. " * 75
    evidence = [padding + SOURCES[0], "The bridge did not open until 1975.", SOURCES[1]]
    labels = load_checker("nli").rate([Pair(claim, text) for text in evidence], tmp_path)
    assert list(labels) == ["supported", "contradicted", "unsupported"]
