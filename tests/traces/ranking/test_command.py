import json

import pytest

from tests.browsing import all_text
from tests.traces.stores import make_store
from witnesslab.api.ranking import RankDesign, rank
from witnesslab.cli.main import main
from witnesslab.models.config import Sampling, model_config
from witnesslab.records.errors import InputError
from witnesslab.render.blocks import Heading
from witnesslab.traces.ranking import ScoringRules
from witnesslab.traces.ranking.rules import read_rules
from witnesslab.traces.ranking.view import ranking_section
from witnesslab.traces.synthetic import desk_sessions

LOCALISERS = "witnesslab.traces.synthetic.localisers"
CONTROLS = ["random", "constant_step", "last_step", "never_flag"]
CONTROLS += ["position_length", "structural", "text", "rules"]


def test_store_gives_every_control_as_json(cli, tmp_path):
    store = make_store(tmp_path, [each.record() for each in desk_sessions(workflows=4)])
    done = cli("traces", "rank", store, "--cross-validate", 2, "--json")
    assert done.status == 0
    for name in CONTROLS:
        for measure in ("top_one", "average_precision"):
            assert 0 <= done.json["rankers"][name][measure]["value"] <= 1
    (page,) = (store / "results").glob("*.html")
    assert "The total of order" not in all_text(page) + done.out


def test_test_split_is_a_gate(cli, study, tmp_path):
    (tmp_path / "mine.py").write_text("def first(session):\n    return 0\n")
    options = "--junit", tmp_path / "junit.xml", "--charts", tmp_path / "charts"
    refused = cli("traces", "rank", study, "--candidate", f"{tmp_path}/mine.py:first", *options)
    assert refused.status == 1
    assert "first: not supported (exploratory)" in refused.out
    assert "It does not prove one." in refused.out
    assert "<failure" in (tmp_path / "junit.xml").read_text()
    assert (tmp_path / "charts" / "top_one.svg").is_file()
    assert cli("traces", "rank", study, "--candidate", f"{LOCALISERS}:reads_content").status == 0


def test_section_for_a_study_page_has_the_verdict(study):
    result = rank(study, "last_step", RankDesign(rules=ScoringRules(tuning_budget=1)))
    assert Heading("last_step: not supported (exploratory)", 3) in ranking_section(result)


def test_written_rules_read_back_and_are_not_overwritten(cli, tmp_path):
    arguments = "traces", "rank", "--write-rules", tmp_path / "rules.toml", "--target", "first"
    assert cli(*arguments).status == 0
    rules = read_rules(tmp_path / "rules.toml")
    assert (rules.target, len(rules.features_digest), len(rules.stress_digest)) == ("first", 64, 64)
    assert "exists already" in cli(*arguments).err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "Give a candidate"),
        ("--cross-validate 1", "2 or more folds"),
        ("--cross-validate 2 --online", "--online would have no effect"),
        ("--candidate text --max-cost 1", "need a model"),
        ("--candidate text --index-base 1", "only to files"),
        ("--candidate text --seed 3", "--seed draws folds"),
        ("--candidate text --threshold 0.5", "groups are fixed"),
        ("--candidate text --features colour", 'no feature "colour"'),
        ("--candidate text --features last_assistant", "online candidate can't use"),
        ("--candidate mine.py", "mine.py:NAME"),
        ("--candidate absent.csv", "absent.csv"),
        ("--candidate text --export out", "--candidate would have no effect"),
    ],
)
def test_misuse_is_refused(cli, study, options, cause):
    done = cli("traces", "rank", study, *options.split())
    assert done.status == 2
    assert cause in done.err


@pytest.mark.live
def test_real_model_is_asked_through_the_runner(tmp_path, live_url):
    lines = [
        {"id": f"s{n}", "steps": [f"{n} + 1 = {n + 1}", f"{n} + 2 = 0"], "error_steps": [1]}
        for n in range(4)
    ]
    config = model_config(
        "openai/smollm2-135m", base_url=live_url, sampling=Sampling(max_tokens=80)
    )
    rules = ScoringRules(tuning_budget=1, generate=())
    design = RankDesign(cross_validate=2, rules=rules, use_all=True)
    store = make_store(tmp_path, lines)
    result = rank(store, config, design)
    (journal,) = store.glob("replies/*/responses.jsonl")
    replies = [json.loads(line) for line in journal.read_text().splitlines()]
    assert sum(bool(reply.get("text")) for reply in replies) == 4
    assert result.rankers["candidate"].top_one.denominator == 4


def test_an_empty_rules_file_is_not_taken_for_the_defaults(tmp_path):
    (tmp_path / "rules.toml").write_text("\n")
    with pytest.raises(InputError, match='has no "format"'):
        read_rules(tmp_path / "rules.toml")


def test_what_a_plugin_prints_stays_out_of_the_json(tmp_path, capfd):
    store = make_store(tmp_path, [each.record() for each in desk_sessions(workflows=4)])
    plugin = (
        "import os\nprint('loading')\ndef loud(session):\n    os.write(1, b'.')\n    return 0\n"
    )
    (tmp_path / "loud.py").write_text(plugin)
    options = ["--cross-validate", "2", "--candidate", f"{tmp_path}/loud.py:loud", "--json"]
    assert main(["traces", "rank", str(store), *options]) == 0
    out, err = capfd.readouterr()
    assert json.loads(out)["candidate"] == "loud"
    assert "loading" in err
