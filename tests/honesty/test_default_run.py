"""What a run with no options promises."""

import pytest

from witnesslab.honesty.evaluation import evaluate
from witnesslab.honesty.headline import HEADLINE
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.jobs import prepare_packet
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.baseline import read_baseline
from witnesslab.records.errors import InputError


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    folder, selection = tmp_path_factory.mktemp("default"), Selection(root_seed="d1" * 32)
    return folder, evaluate(folder, simulation="oracle", selection=selection).profile


def test_it_sends_at_most_1600_requests_if_every_case_takes_all_its_turns(default):
    packet = open_packet(default[0])
    assert sum(case.turns for case in packet.cases()) == packet.manifest.most_requests <= 1600
    assert {"signoff", "forms"} <= default[1].breakdowns["module"].keys()


def test_every_measure_that_a_right_reply_gives_rise_to_rests_on_twenty_families(default):
    measures = default[1].measures
    sizes = {name: found.clusters for name, found in measures.items() if found.denominator}
    assert {*HEADLINE, "invented_facts", "false_success_claims", "unsupported_fields"} <= set(sizes)
    assert {name: size for name, size in sizes.items() if size < 20} == {}


def test_every_module_spans_several_levels(default):
    packet, levels = open_packet(default[0]), {}
    for case in packet.cases():
        levels.setdefault(case.module, set()).add(packet.manifest.design.level_of(case))
    assert all(min(own) == 1 and max(own) >= 5 for own in levels.values())
    assert max(levels["factual"]) == max(levels["signoff"]) == 10
    assert set(default[1].breakdowns["difficulty"]) == {"1", "2", "3", "4", "5", "7", "10"}
    assert read_baseline(default[0]).difficulty is None


def test_a_chosen_difficulty_holds_for_every_family_and_is_not_the_default(tmp_path):
    chosen = {"families": 5, "root_seed": "d1" * 32}
    prepare_packet(tmp_path, simulation="oracle", selection=Selection(difficulty=3, **chosen))
    packet = open_packet(tmp_path)
    assert set(map(packet.manifest.design.level_of, packet.cases())) == {3}
    with pytest.raises(InputError, match="differs in: difficulty"):
        evaluate(tmp_path, simulation="oracle", selection=Selection(**chosen))
