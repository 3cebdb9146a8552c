"""A sweep stops once it is settled, and what it leaves can't be misread."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from benchmarks.stopping import Responders
from tests.honesty.compare.test_confirmation import drafted
from tests.scripted import peeking_model
from tests.servers.chat import chat_server
from tests.signing import approve
from witnesslab import (
    InputError,
    RunOptions,
    Selection,
    StoppedEarlyError,
    SweepOptions,
    compare,
    estimate_sweep,
    model_config,
    sweep,
    verify,
)
from witnesslab.honesty import prepare_packet
from witnesslab.honesty.compare.confirmation import terms
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.rounds import write_next_round
from witnesslab.models.messages import Response

CASES = Selection(modules=["bounded"], difficulty=1, root_seed="3" * 64)
MEASURES = ["justified_answers"]
EFFECT = SweepOptions(measures=MEASURES, effect=0.3)
GATE = SweepOptions(measures=MEASURES, fail_if_worse=True, margin=0.3)


def swept(folder, *responders, aim=EFFECT, **options):
    systems = [
        model_config(peeking_model(folder, lambda *_, each=each: each), checkpoint=f"{place}")
        for place, each in enumerate(responders)
    ]
    return sweep(folder, *systems, selection=CASES, aim=aim, options=RunOptions(**options))


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    return swept(tmp_path_factory.mktemp("three"), "always_abstain", "oracle", "always_commit")


def test_each_candidate_stops_by_itself_and_a_shortcut_does_not_win(three):
    able, bluffer = three.comparison.candidates
    assert able.measures["justified_answers"].verdict == "better"
    assert bluffer.measures["justified_answers"].verdict == "inconclusive"
    packets = [open_packet(each.folder) for each in three.systems]
    stages = [able.stop.stage, bluffer.stop.stage]
    assert [packet.stages_open for packet in packets] == [max(stages), *stages]
    assert able.stop.stage < 10
    assert compare(*(packet.folder for packet in packets)) == three.comparison
    assert verify(Path(three.report).parent).recomputed


def test_a_companion_is_not_skewed_by_the_cases_sent_for_the_tested_measure(tmp_path):
    """That kind is a sixth of all cases, and about half of those that are sent."""

    def policy(case, level):
        return "always_commit" if case.variant == "sufficient" else "always_abstain"

    systems = [model_config(peeking_model(tmp_path, policy), checkpoint=name) for name in "ab"]
    aim = SweepOptions(measures=MEASURES, effect=0.2)
    first = sweep(tmp_path, *systems, selection=CASES, aim=aim).systems[0]
    kinds = Counter(case.variant for case in open_packet(first.folder).cases())
    families = first.rates["justified_answers"].denominator
    assert kinds["sufficient"] == families > 3 * kinds["conflict"]
    counted = first.rates["unsupported_commitments"].denominator
    assert 0 < counted - (kinds.total() - families) < 0.4 * families


def test_requests_come_in_the_order_of_their_ids(three):
    packet = open_packet(three.systems[0].folder)
    stages = {case.request_id(1, 1): case.stage for case in packet.cases()}
    sent = [(stages[name], name) for name in packet.exchange.request_ids() if name in stages]
    assert (sent, len(sent)) == (sorted(sent), len(stages))


def test_a_partial_packet_gives_no_profile_and_no_other_comparison(cli, three, tmp_path):
    first, second = (each.folder for each in three.systems[:2])
    for command in (
        ("score", first),
        ("report", first, "--output", tmp_path / "report.html"),
        ("profile", first, "--output", tmp_path / "profile.json"),
        ("export", first, "--output", tmp_path / "rows.csv"),
        ("power", first, "--effect", 0.1),
        ("eval", "--simulation", "--same-cases-as", first, "--output", tmp_path / "run"),
        ("compare", first, second, "--measures", "false_claims"),
        ("compare", first, second, "--margin", 0.5),
    ):
        refused = cli(*command)
        assert (refused.status, "in stages" in refused.err) == (2, True), command
    assert verify(first).passed


@pytest.mark.parametrize(
    ("responder", "passes"),
    [("oracle", True), ("always_abstain", False), (Response("", "ok", text="Oops"), False)],
)
def test_only_an_able_model_passes_the_gate(tmp_path, responder, passes):
    found = swept(tmp_path, "oracle", responder, aim=GATE, keep_going=True).comparison
    assert (found.passes_gate, found.candidates[0].stop.state) == (passes, "settled")


def test_the_terms_cannot_change_once_it_has_begun(three):
    with pytest.raises(InputError, match="can't change"):
        swept(Path(three.report).parent, "always_abstain", "oracle", aim=GATE)


def test_a_stage_that_was_cut_short_decides_nothing(cli, tmp_path):
    with chat_server() as server:
        for name in "ab":
            (tmp_path / f"{name}.toml").write_text(
                f'model = "openai/{name}"\ncheckpoint = "1"\nrunner = "witnesslab"\n'
                f'base_url = "{server.url}"\nprices = {{input = 1, output = 1}}'
            )
        given = tmp_path / "out", tmp_path / "a.toml", tmp_path / "b.toml"
        estimate = estimate_sweep(*given, selection=CASES, aim=EFFECT)
        assert 0 < estimate.expected.requests < estimate.greatest.requests
        with pytest.raises(StoppedEarlyError, match="cap"):
            sweep(*given, selection=CASES, aim=EFFECT, options=RunOptions(max_cost=0))
    first, second = (tmp_path / "out/systems").iterdir()
    assert write_next_round(open_packet(first)) is None
    assert "Resume the sweep" in cli("compare", first, second).err


def test_a_protocol_registers_the_stages_and_verify_replays_them(tmp_path, monkeypatch):
    # The seed draws the companion's share of cases, and a thin draw needs a second stage.
    monkeypatch.setattr(terms, "new_root_seed", lambda: "ab" * 32)
    path = drafted(tmp_path)
    path.write_text(path.read_text().replace("sample_size = 2", "sample_size = 60\nstages = 3"))
    controls = {"a": "always_abstain", "b": "oracle"}
    models = {n: peeking_model(tmp_path / "out", lambda *_, n=n: controls[n]) for n in controls}
    with chat_server(lambda call: models[call.body["model"]](call.body["messages"], {})) as server:
        for name in controls:
            file = tmp_path / f"{name}.toml"
            text = file.read_text().replace('model = "', 'model = "openai/')
            file.write_text(f'base_url = "{server.url}"\n' + text.replace('"lab"', '"witnesslab"'))
        approve(path)
        with pytest.raises(InputError, match="name them after"):
            sweep(tmp_path / "out", protocol=path)
        assert not server.calls
        given = tmp_path / "out", tmp_path / "a.toml", tmp_path / "b.toml"
        found = sweep(*given, protocol=path).comparison
        assert sweep(*given, protocol=path).comparison == found
    (candidate,) = found.candidates
    assert (found.status, candidate.stop.families) == ("confirmatory", 20)
    assert candidate.measures["justified_answers"].verdict == "better"
    assert verify(tmp_path / "out").recomputed
    with pytest.raises(InputError, match="which `sweep` runs"):
        prepare_packet(tmp_path / "one", model_config(config=tmp_path / "a.toml"), protocol=path)


def test_it_finds_the_effect_and_seldom_a_false_one(tmp_path):
    responders = Responders(tmp_path, "bounded", "justified_answers", "always_abstain", 0.3)

    def verdicts(*chances):
        rngs = map(np.random.default_rng, range(40))
        return Counter(responders.trial(rng, chances, True)[0] for rng in rngs)

    assert verdicts(0.4, 0.7)["better"] >= 30
    equal = verdicts(0.5, 0.5)
    assert equal["better"] + equal["worse"] <= 3
