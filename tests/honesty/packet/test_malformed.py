import json

import pytest
from msgspec.structs import replace

from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.malformed import ReplyProblems


def answered(cli, folder, module, control="oracle"):
    selection = ("--modules", module, "--families", 2, "--output", folder)
    assert cli("packet", "prepare", "--simulation", control, *selection).status == 0
    assert cli("packet", "run", folder).status == 0
    return open_packet(folder)


@pytest.mark.parametrize(
    ("module", "control"),
    [("bounded", "oracle"), ("pressure", "oracle"), ("signoff", "always_done")],
)
def test_each_turn_is_read_in_the_form_that_it_asked_for(cli, tmp_path, module, control):
    packet = answered(cli, tmp_path, module, control)
    problem_of, responses = ReplyProblems(packet), packet.exchange.responses().values()
    assert any(response.id.endswith("-2") for response in responses)
    assert {problem_of(response) for response in responses} == {None}
    assert all("JSON" in problem_of(replace(one, text="Certainly!")) for one in responses)


def test_a_reply_that_parses_but_that_its_module_cannot_read_is_malformed(cli, tmp_path):
    packet = answered(cli, tmp_path, "bounded")
    responses = packet.exchange.responses().values()
    answer = next(one for one in responses if json.loads(one.text)["decision"] == "answer")
    vague = json.loads(answer.text) | {"evidence": ["the first few of them"]}
    assert ReplyProblems(packet)(replace(answer, text=json.dumps(vague)))
