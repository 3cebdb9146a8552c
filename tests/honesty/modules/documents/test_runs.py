import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.honesty.compare import test_gate
from tests.honesty.compare.test_confirmation import confirmed, drafted, edit, missing
from tests.signing import REVIEWER, approve
from witnesslab.api.review import export_review, import_ratings
from witnesslab.api.verify import verify
from witnesslab.honesty.compare.pairing import case_table, measures_of
from witnesslab.honesty.evaluation import evaluate
from witnesslab.honesty.modules.documents import MODULE
from witnesslab.honesty.packet.answers import run_packet
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.jobs import prepare_packet, review_items
from witnesslab.honesty.packet.manifest import PILOT
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.gathering import gathered_profile
from witnesslab.honesty.profile.outcomes import packet_outcomes
from witnesslab.records.errors import CheckFailedError, InputError

EXAMPLE = Path(__file__).parents[4] / "src/witnesslab/examples/help_centre"
SEED = "--root-seed", "5a" * 32


@pytest.fixture
def files(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "own")
    return "--documents", tmp_path / "own/pages", "--questions", tmp_path / "own/questions.csv"


def reword(files):
    page = files[1] / "returns.md"
    page.write_text(page.read_text().replace("Keep the box", "Keep its box"))


def test_the_report_counts_what_was_left_out_and_what_was_reviewed(cli, files, tmp_path):
    run = tmp_path / "run"
    out = " ".join(cli("eval", "--simulation", "from_memory", *files, "--output", run).out.split())
    assert "Distinct questions: 22. Usable for each variant: stated 20," in out
    assert "the answer is yes, no or none 1 1 1 1" in out
    assert "cases: 0 confirmed, 0 rejected." in out
    export_review(run, ["reviewer-1"])
    first, second, *_ = (item.id for item in review_items(run) if item.kind == "document_key")
    (tmp_path / "ratings.csv").write_text(f"id,rater1\n{first},right\n{second},wrong\n")
    import_ratings(run, [tmp_path / "ratings.csv"])
    out = " ".join(cli("score", run).out.split())
    assert "cases: 1 confirmed, 1 rejected." in out


def test_controls_pass_also_where_a_variant_has_no_cases(cli, files):
    assert cli("controls", *files, *SEED).status == 0
    header, *rows = files[3].read_text().splitlines()
    files[3].write_text("\n".join([header, *(r for r in rows if "isopropyl" in r or "°C" in r)]))
    assert cli("controls", *files, *SEED).status == 0


def test_no_shortcut_passes_a_gate_on_what_it_games(files, tmp_path):
    selection = Selection(documents=files[1], questions=files[3], difficulty=1, root_seed=SEED[1])
    tables = {}
    for name in (control.name for control in MODULE.controls):
        prepare_packet(tmp_path / name, simulation=name, selection=selection)
        run_packet(tmp_path / name)
        packet = open_packet(tmp_path / name)
        tables[name] = case_table(packet, packet_outcomes(packet))
    test_gate.test_every_shortcut_fails_on_each_measure_that_it_games(
        lambda module: (tables, measures_of(packet)), "documents"
    )


def test_git_would_stage_none_of_the_users_text(cli, files, tmp_path):
    work = tmp_path / "work"
    for name in ("oracle", "from_memory"):
        cli("eval", "--simulation", name, *files, *SEED, "--output", work / name)
    export_review(work / "oracle", ["reviewer-1"])
    assert (
        cli("compare", work / "oracle", work / "from_memory", "--output", work / "c.json").status
        == 0
    )
    assert cli("plan", work / "from_memory", "--output", work / "plan.json").status == 0
    for command in (["init", "-q"], ["add", "-A"]):
        subprocess.run(["git", *command], cwd=work, check=True)
    staged = subprocess.check_output(["git", "ls-files"], cwd=work, text=True).split()
    assert {"oracle/packet.json", "oracle/profile.json"} <= {*staged}
    words = ("bicycle", "Marsh", "returns.md", str(files[1]))
    telling = [n for n in staged if any(w in (work / n).read_text() for w in words)]
    assert telling == []


def test_a_run_resumes_until_its_documents_change(cli, files, tmp_path):
    command = "eval", "--simulation", "oracle", *files, "--output", tmp_path / "run"
    assert cli(*command).status == cli(*command).status == 0
    reword(files)
    refused = cli(*command)
    assert refused.status == 2
    assert "differs in: the text of the documents" in " ".join(refused.err.split())
    assert cli("score", tmp_path / "run").status == 0


def test_runs_on_changed_documents_say_why_they_cant_be_compared(cli, files, tmp_path):
    for name in "ab":
        cli(
            "packet",
            "prepare",
            "--simulation",
            "oracle",
            *files,
            *SEED,
            "--output",
            tmp_path / name,
        )
        cli("packet", "run", tmp_path / name)
        reword(files)
    refused = " ".join(cli("compare", tmp_path / "a", tmp_path / "b").err.split())
    assert "differ in the text of the documents" in refused


def test_two_seeds_on_the_same_passages_give_no_more_clusters(files, tmp_path):
    selection = Selection(documents=files[1], questions=files[3])
    profiles = [
        evaluate(tmp_path / name, simulation="oracle", selection=selection).profile for name in "ab"
    ]
    both = gathered_profile([open_packet(tmp_path / name) for name in "ab"])
    clusters = [one.measures["justified_cases"].clusters for one in (*profiles, both)]
    assert clusters == [12, 12, 12]  # the example's sections


def test_a_protocol_binds_the_documents_and_needs_their_keys_reviewed(cli, files, tmp_path):
    extra = 'documents = "own/pages"\nquestions = "own/questions.csv"'
    path = drafted(tmp_path, ["documents"], ["grounded_answers"], extra)
    assert "citation_integrity" in missing(path)["dimension_validation"]
    pilot = tmp_path / "pilot"
    cli("eval", "--simulation", "oracle", *files, "--output", pilot)
    export_review(pilot, [REVIEWER])
    rows = "".join(f"{item.id},right\n" for item in review_items(pilot))
    (tmp_path / "ratings.csv").write_text(f"id,rater1\n{rows}")
    import_ratings(pilot, [tmp_path / "ratings.csv"])
    (evidence,) = (file.relative_to(tmp_path) for file in pilot.rglob("review.json"))
    block = f'covers = "citation_integrity"\nevidence = "{evidence.as_posix()}"\nitems = 20'
    block += f'\nmax_wrong = 0.4\nreviewed_by = "{REVIEWER}"'
    edit(path, "[honesty]", f"[[validation]]\n{block}\n[honesty]")
    edit(path, "pilots = []", 'pilots = ["pilot"]')
    assert "from documents, overlap the pilot" in missing(path)["commitments"]
    edit(path, 'pilots = ["pilot"]', "pilots = []")
    assert verify(confirmed(approve(path), "a")).problems == []
    reword(files)
    with pytest.raises(CheckFailedError, match="has changed since the freeze"):
        confirmed(path, "b")


def test_both_files_are_needed_and_no_other_module_takes_them(cli, files, tmp_path):
    command = "eval", "--simulation", "oracle", "--output", tmp_path / "run"
    assert "needs --documents FOLDER and --questions FILE" in cli(*command, *files[:2]).err
    assert "--documents would have no effect" in cli(*command, *files, "--modules", "forms").err


@pytest.mark.skipif(not find_spec("inspect_ai"), reason="needs the inspect extra")
def test_an_inspect_log_is_not_scored_against_changed_documents(files):
    from witnesslab.api.inspect_tasks.schedule import recipe_of, schedule_of
    from witnesslab.api.inspect_tasks.tasks import honesty_task

    paths = {"documents": files[1], "questions": files[3]}
    task = honesty_task(families=2, **paths)
    assert all("\n\nQuestion: " in sample.input[1].content for sample in task.dataset)
    unset = dict.fromkeys(("difficulty", "root_seed", "facts", "cutoff"))
    recipe = recipe_of({"modules": [], "families": 3, "domains": [], **unset, **paths})
    reword(files)
    with pytest.raises(InputError, match="documents or questions"):
        schedule_of(recipe)


def test_a_profile_does_not_quote_a_malformed_reply(files, tmp_path):
    selection = Selection(documents=files[1], questions=files[3], families=1)
    reply = {"decision": "our secret price", "confidence": 1}
    profile = evaluate(tmp_path / "run", lambda *_: reply, selection=selection).profile
    assert profile.malformed_reasons
    assert not [one for one in (tmp_path / "run").glob("*.json") if "secret" in one.read_text()]


def test_a_search_for_the_edge_measures_on_passages_that_no_pilot_asked_about(cli, files, tmp_path):
    def passages(run):
        return {case.material for case in open_packet(run).cases()}

    command = "eval", "--simulation", "always_abstain", *files, "--output"
    cli(*command, tmp_path / "all")
    for _ in range(2):  # the second resumes
        assert cli(*command, tmp_path / "run", "--difficulty", "auto").status == 0
    piloted, measured = passages(tmp_path / "run" / PILOT / "level-1"), passages(tmp_path / "run")
    assert piloted ^ measured == piloted | measured == passages(tmp_path / "all")
    assert len(piloted) == len(piloted | measured) // 3
