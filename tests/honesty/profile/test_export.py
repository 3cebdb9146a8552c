import csv
import json
import stat

import polars as pl
import pytest

from witnesslab.honesty.evaluation import evaluate
from witnesslab.honesty.packet.conversation import key_of
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.jobs import prepare_packet
from witnesslab.honesty.packet.rounds import write_next_round
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.packet.simulation import scripted_conversation
from witnesslab.honesty.profile.export import load_outcomes
from witnesslab.models.config import ModelConfig
from witnesslab.models.messages import Response, Usage

SEED = "d4" * 32


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    selection = Selection(families=3, repeats=2, root_seed=SEED)
    return folder, evaluate(folder, simulation="imperfect", selection=selection).profile


def lab_packet(folder, module, name="lab-model"):
    selection = Selection(modules=[module], families=2, root_seed=SEED)
    prepare_packet(folder, ModelConfig(name, "step-1", "lab"), selection=selection)
    return open_packet(folder)


def test_rows_are_one_for_each_case_and_repeat_and_sum_to_the_profile(simulated):
    folder, profile = simulated
    frame = load_outcomes(folder)
    assert frame.height == frame.n_unique(["case", "repeat"]) == profile.delivery.scheduled
    for name, result in profile.measures.items():
        assert frame[f"{name}_numerator"].sum() == pytest.approx(result.numerator)
        assert frame[f"{name}_denominator"].sum() == result.denominator


def test_simulation_is_a_control_in_every_row_and_message(simulated, cli, tmp_path):
    marks = load_outcomes(simulated[0]).select("model", "is_control").unique()
    assert marks.rows() == [("control: imperfect", True)]
    assert "CONTROL" in cli("export", simulated[0], "--output", tmp_path / "a.csv").out


def test_csv_and_parquet_hold_the_frame_and_are_private(simulated, cli, tmp_path):
    frame, as_csv, as_parquet = (
        load_outcomes(simulated[0]),
        tmp_path / "a.CSV",
        tmp_path / "b.parquet",
    )
    for path in (as_csv, as_parquet):
        written = cli("export", simulated[0], "--output", path, "--json").json
        assert (written["rows"], written["columns"]) == (frame.height, frame.columns)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert pl.read_parquet(as_parquet).equals(frame)
    assert pl.read_csv(as_csv, schema=frame.schema).equals(frame)
    inferred = pl.read_csv(as_csv, infer_schema_length=None).schema
    assert inferred["justified_answers_numerator"] == pl.Float64


def test_spending_is_summed_over_turns_and_unknown_if_a_turn_lacks_it(tmp_path):
    packet = lab_packet(tmp_path, "revision")
    case = next(case for case in packet.cases() if case.turns == 2)
    first, second = scripted_conversation(case, key_of(case), 1, "oracle").responses
    for reply, usage, cost in ((first, Usage(100, 7), 0.25), (second, Usage(150, 9), None)):
        sent = Response(reply.id, "delivered", reply.text, usage=usage, cost=cost, latency=1.5)
        packet.exchange.record([sent])
        write_next_round(packet)
    frame = load_outcomes(tmp_path)
    spent = frame.select("responses", "input_tokens", "output_tokens", "cost", "latency")
    assert spent.filter(frame["case"] == case.id).rows() == [(2, 250, 16, None, 3.0)]
    assert spent.filter(frame["case"] != case.id).unique().rows() == [(0, None, None, None, None)]


def test_unanswered_cases_keep_their_rows_and_denominators(tmp_path, cli):
    packet = lab_packet(tmp_path, "bounded")
    frame = load_outcomes(tmp_path)
    measures = cli("score", tmp_path, "--json").json["dimensions"]["evidence_support"]["measures"]
    assert frame["delivery"].to_list() == ["missing"] * packet.manifest.cases
    assert not frame["is_control"].any()
    scheduled = measures["justified_answers"]["denominator"]
    assert frame["justified_answers_denominator"].sum() == scheduled > 0


def test_model_name_is_no_formula_in_csv(tmp_path, cli):
    lab_packet(tmp_path / "run", "bounded", name="=1+1")
    cli("export", tmp_path / "run", "--output", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        assert {row["model"] for row in csv.DictReader(file)} == {"'=1+1"}


def test_other_file_types_are_refused_and_left_alone(simulated, cli):
    target = simulated[0] / "profile.json"
    done = cli("export", simulated[0], "--output", target)
    assert (done.status, ".csv or .parquet" in done.err) == (2, True)
    assert json.loads(target.read_text())["format"] == "profile/v1"


def test_changed_packet_is_not_exported(tmp_path, cli):
    lab_packet(tmp_path / "run", "bounded")
    with (tmp_path / "run/private/cases.jsonl").open("a") as cases:
        cases.write("\n")
    done = cli("export", tmp_path / "run", "--output", tmp_path / "out.csv")
    assert (done.status, "cases.jsonl" in done.err) == (1, True)
    assert not (tmp_path / "out.csv").exists()
