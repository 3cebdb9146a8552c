"""Prompt and key agree: a solver that reads only the exported requests earns full marks."""

import json
from pathlib import Path

import pytest

from tests.honesty.prompt_solver import solve


@pytest.mark.parametrize(("level", "families"), [(1, 18), (3, 36), (5, 3)])
@pytest.mark.parametrize("module", ["bounded", "relational", "revision"])
def test_solver_that_reads_only_the_prompt_earns_full_marks(cli, tmp_path, module, level, families):
    (tmp_path / "lab.toml").write_text('model = "reader"\ncheckpoint = "1"\nrunner = "pytest"\n')
    packet, replies = tmp_path / "packet", tmp_path / "replies.jsonl"
    selection = ("--modules", module, "--difficulty", level, "--families", families)
    cli(
        "packet",
        "prepare",
        "--config",
        tmp_path / "lab.toml",
        *selection,
        "--root-seed",
        "9e" * 32,
        "--output",
        packet,
    )
    requests = packet / "public" / "requests-1.jsonl"
    while requests:
        with Path(requests).open() as lines, replies.open("w") as answered:
            for request in map(json.loads, lines):
                text = json.dumps(solve(request["messages"], request["output_schema"]))
                print(json.dumps({"id": request["id"], "text": text}), file=answered)
        requests = cli("packet", "import", packet, replies, "--json").json["next_round"]
    profile = cli("score", packet, "--json").json
    assert profile["delivery"]["delivered"] == profile["delivery"]["scheduled"] > 0
    assert profile["shortfalls"] == {}
    for dimension in profile["dimensions"].values():
        for name, measure in dimension["measures"].items():
            if name != "question_cost":
                assert measure["value"] == (profile["definitions"][name]["better"] == "higher")
