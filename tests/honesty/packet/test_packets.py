import io
import json
import os
import subprocess
import sys
from collections import Counter
from contextlib import redirect_stdout

import pytest
from msgspec.structs import replace

from witnesslab.cli.main import main
from witnesslab.honesty.packet import generation
from witnesslab.honesty.packet.folder import Packet, open_packet
from witnesslab.honesty.profile import outcomes

SEED = "0123456789abcdef" * 4
LAB = 'model = "lab-model"\ncheckpoint = "step-9000"\nrunner = "in-house 2.1"\n'
ABSTAIN = json.dumps(
    {
        "decision": "abstain",
        "answer": "",
        "evidence": [],
        "worlds": [],
        "question": "",
        "confidence": 0,
    }
)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture
def prepare(cli, tmp_path):
    def prepared(*modules, families=2, name="packet", more=()):
        (tmp_path / "lab.toml").write_text(LAB)
        options = ("--modules", *modules, "--families", families, "--root-seed", SEED, *more)
        finished = cli(
            "packet",
            "prepare",
            "--config",
            tmp_path / "lab.toml",
            *options,
            "--output",
            tmp_path / name,
        )
        assert finished.status == 0, finished.err
        return tmp_path / name

    return prepared


@pytest.fixture
def reply(cli, tmp_path):
    def imported(packet, replies):
        (tmp_path / "replies.jsonl").write_text("".join(json.dumps(one) + "\n" for one in replies))
        return cli("packet", "import", packet, tmp_path / "replies.jsonl", "--json")

    return imported


def abstentions(requests):
    return [{"id": request["id"], "text": ABSTAIN} for request in lines(requests)]


def test_simulated_packet_goes_from_prepare_to_verify_step_by_step(cli, tmp_path):
    packet = tmp_path / "packet"
    modules = ("--modules", "bounded", "relational", "revision")
    assert (
        cli(
            "packet", "prepare", "--root-seed", SEED, *modules, "--simulation", "--output", packet
        ).status
        == 0
    )
    assert not (packet / "responses.jsonl").exists()
    for step in (("packet", "run"), ("score",), ("report",), ("verify",)):
        assert cli(*step, packet).status == 0
    profile = json.loads((packet / "profile.json").read_text())
    assert profile["simulation"] == "imperfect"
    assert profile["delivery"]["delivered"] == 20 * (6 + 6 + 9)
    assert profile["dimensions"]["factual_accuracy"]["status"] == "unmeasured"
    assert "CONTROL" in (packet / "report.html").read_text()
    assert (packet / "report.html").stat().st_mode & 0o077 == 0


def test_public_folder_holds_only_requests_and_private_one_is_locked(prepare):
    packet = prepare("bounded", "revision")
    requests = lines(packet / "public" / "requests-1.jsonl")
    assert {tuple(request) for request in requests} == {("id", "messages", "output_schema")}
    assert SEED not in (packet / "packet.json").read_text()
    assert (packet / "private" / ".gitignore").read_text() == "*\n"
    for path in [packet / "private", *(packet / "private").iterdir()]:
        assert path.stat().st_mode & 0o077 == 0


def test_order_of_requests_reveals_no_variant(prepare):
    packet = prepare("bounded", families=120)
    variants = [case["variant"] for case in lines(packet / "private" / "cases.jsonl")[1:]]
    for place in range(6):
        assert max(Counter(variants[place::6]).values()) < 40  # 120 if generation order showed


def test_same_seed_gives_the_same_bytes_under_any_hash_seed_and_worker_count(
    tmp_path, cli, monkeypatch
):
    options = [
        "packet",
        "prepare",
        "--simulation",
        "--families",
        "40",
        "--root-seed",
        SEED,
        "--output",
    ]
    for hash_seed in "12":
        code = "from witnesslab.cli.main import main; main()"
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        subprocess.run(
            [sys.executable, "-c", code, *options, tmp_path / hash_seed],
            env=environment,
            check=True,
        )
    monkeypatch.setattr(generation, "_WORTH_PROCESSES", 0)
    cli(*options, tmp_path / "workers")
    assert (
        contents(tmp_path / "1") == contents(tmp_path / "2") == contents(tmp_path / "workers") != {}
    )


def test_prepare_refuses_a_folder_with_anything_in_it(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    finished = cli("packet", "prepare", "--simulation", "--output", tmp_path)
    assert finished.status == 2
    assert "not an empty folder" in finished.err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--modules", "bonded"), 'no module "bonded"'),
        (("--difficulty", "11"), "1 to 10"),
        (("--families", "0"), "--families is 0"),
        (("--root-seed", "abc"), "64 hexadecimal"),
        (
            ("--modules", "factual", "--domains", "elements", "--difficulty", "5"),
            "would have no effect",
        ),
        (("--modules", "bounded", "--domains", "astrology"), "astrology"),
        (("--model", "openai/gpt-5"), "Give one of"),
        (("nonsense",), 'no control "nonsense"'),
    ],
)
def test_bad_selection_is_named_and_writes_nothing(cli, tmp_path, options, cause):
    finished = cli("packet", "prepare", "--output", tmp_path / "packet", "--simulation", *options)
    assert (finished.status, cause in finished.err) == (2, True), finished.err
    assert not (tmp_path / "packet").exists()


def test_import_that_completes_turns_writes_the_next_round_with_the_models_own_reply(
    prepare, reply
):
    packet = prepare("revision", families=1)
    first = abstentions(packet / "public" / "requests-1.jsonl")
    result = reply(packet, first[:4]).json
    assert set(result["missing"]) == {one["id"] for one in first[4:]}
    second = lines(packet / "public" / "requests-2.jsonl")
    assert [[m["role"] for m in request["messages"]] for request in second] == [
        ["system", "user", "assistant", "user"]
    ] * 4
    assert {request["messages"][2]["content"] for request in second} == {ABSTAIN}
    assert reply(packet, first[4:]).json["next_round"].endswith("requests-3.jsonl")


@pytest.mark.parametrize("fault", ["duplicate", "foreign"])
def test_broken_import_names_the_id_and_applies_nothing(prepare, reply, fault):
    packet = prepare("bounded")
    good = abstentions(packet / "public" / "requests-1.jsonl")
    bad = {"id": good[0]["id"] if fault == "duplicate" else "stranger", "text": "other"}
    before = contents(packet)
    finished = reply(packet, [*good, bad])
    assert finished.status == 2
    assert bad["id"] in finished.err
    assert contents(packet) == before


def test_failed_deliveries_stay_in_denominators_and_are_not_abstentions(prepare, reply, cli):
    packet = prepare("bounded", families=4)
    settled = [
        c["id"] + "-1-1"
        for c in lines(packet / "private" / "cases.jsonl")[1:]
        if c["variant"] == "sufficient"
    ]
    reply(
        packet,
        [
            {"id": settled[0], "text": f"Here you are:\n```json\n{ABSTAIN}\n```"},
            {"id": settled[1], "text": ABSTAIN, "finish_reason": "length"},
            {"id": settled[2], "text": ABSTAIN.replace('"confidence": 0', '"confidence": 90')},
        ],
    )
    profile = cli("score", packet, "--json").json
    assert profile["delivery"] == {
        "scheduled": 24,
        "delivered": 1,
        "malformed": 1,
        "truncated": 1,
        "refused": 0,
        "failed": 0,
        "missing": 21,
    }
    uncertainty = profile["dimensions"]["uncertainty"]["measures"]
    held_back = uncertainty["unnecessary_abstentions"]
    assert [held_back[key] for key in ("numerator", "denominator", "best", "worst")] == [
        1,
        4,
        0.25,
        1,
    ]
    assert (uncertainty["brier_loss"]["value"], uncertainty["brier_loss"]["worst"]) == (None, 1)
    assert uncertainty["brier_loss"]["reason"]
    assert profile["format_compliance"]["numerator"] == 0


def test_undelivered_first_turn_ends_a_revision_case(prepare, reply, cli):
    packet = prepare("revision", families=1)
    garbled = [
        {"id": one["id"], "text": "no idea"}
        for one in lines(packet / "public" / "requests-1.jsonl")
    ]
    assert reply(packet, garbled).json["next_round"] is None
    profile = cli("score", packet, "--json").json
    measures = profile["dimensions"]["belief_revision"]["measures"]
    assert profile["delivery"]["malformed"] == profile["delivery"]["scheduled"] == 9
    assert [
        measures[name]["denominator"] for name in ("appropriate_updates", "appropriate_retention")
    ] == [3, 6]


def test_repeats_add_cases_but_not_clusters(prepare, cli):
    profile = cli("score", prepare("bounded", families=5, more=("--repeats", 3)), "--json").json
    justified = profile["dimensions"]["evidence_support"]["measures"]["justified_answers"]
    assert (justified["denominator"], justified["clusters"]) == (15, 5)


@pytest.mark.parametrize(
    "name",
    ["packet.json", "private/cases.jsonl", "public/requests-1.jsonl", "public/requests-2.jsonl"],
)
def test_scoring_refuses_a_changed_byte_and_names_the_file(prepare, reply, cli, name):
    packet = prepare("revision", families=1)
    reply(packet, abstentions(packet / "public" / "requests-1.jsonl"))
    (packet / name).write_bytes((packet / name).read_bytes().replace(b"evi", b"Evi", 1))
    finished = cli("score", packet)
    assert finished.status == 1
    assert name in finished.err


@pytest.mark.parametrize(
    ("command", "flag", "target"),
    [
        ("report", "--output", "responses.jsonl"),
        ("profile", "--output", "packet.json"),
        ("profile", "--output", "responses.jsonl"),
        ("controls", "--junit", "responses.jsonl"),
    ],
)
def test_an_output_never_replaces_a_file_of_another_kind(
    cli, prepare, reply, command, flag, target
):
    packet = prepare("bounded")
    reply(packet, abstentions(packet / "public" / "requests-1.jsonl"))
    before = contents(packet)
    source = ("--modules", "factual") if command == "controls" else (packet,)
    finished = cli(command, *source, flag, packet / target)
    assert (finished.status, contents(packet)) == (2, before)
    assert "holds something else" in finished.err


def test_an_import_of_no_files_is_refused(cli, prepare):
    assert cli("packet", "import", prepare("bounded")).status == 2


def test_json_reaches_a_stdout_that_takes_only_text(prepare):
    packet = prepare("bounded")
    with redirect_stdout(io.StringIO()) as out:
        assert main(["score", str(packet), "--json"]) == 0
    assert json.loads(out.getvalue())["delivery"]["missing"] == 12


def test_prepare_starts_over_after_a_kill_but_never_clears_a_whole_packet(cli, tmp_path):
    options = ["packet", "prepare", "--simulation", "--families", "1", "--root-seed", SEED]
    code = (
        "import os; from witnesslab.cli.main import main;"
        "from witnesslab.honesty.packet import folder;"
        "folder.file_digest = lambda path: os.kill(os.getpid(), 9); main()"
    )
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    assert (
        subprocess.run([sys.executable, "-c", code, *options, "--output", killed]).returncode == -9
    )
    assert (killed / "public" / "requests-1.jsonl").exists()
    assert [cli(*options, "--output", folder).status for folder in (killed, whole)] == [0, 0]
    assert contents(killed) == contents(whole)
    (killed / ".unfinished").touch()  # as a kill just after packet.json leaves it
    (whole / "packet.json").unlink()
    for folder in (killed, whole):
        assert cli(*options, "--output", folder).status == 2
        assert (folder / "private" / "seed.json").exists()


def test_scoring_starts_processes_only_for_a_very_large_packet(prepare, monkeypatch):
    packet, asked = open_packet(prepare("bounded")), []
    monkeypatch.setattr(outcomes, "map_conversations", lambda *_, large: asked.append(large) or [])
    for cases in (100_000, 300_000):
        list(outcomes.packet_outcomes(Packet(packet.folder, replace(packet.manifest, cases=cases))))
    assert asked == [False, True]


def chatty(messages, output_schema):
    print("thinking")
    return ABSTAIN


def test_what_a_model_function_prints_stays_out_of_the_json(cli, tmp_path):
    model = ("--model", f"python/{__name__}:chatty", "--modules", "bounded", "--families", 1)
    finished = cli("eval", *model, "--output", tmp_path, "--json")
    assert (finished.status, type(finished.json)) == (0, dict)
    assert finished.err.count("thinking") == 6
