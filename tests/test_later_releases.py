"""What is stored today, or was by a release, under the modules and rules of a later release."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

import witnesslab
from tests import test_stored as released
from tests.later_release import change_modules, raised, reseal
from tests.test_stored import read, stored  # noqa: F401 - a fixture
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet import rules
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.simulation import scripted_conversation
from witnesslab.honesty.profile.outcomes import packet_outcomes
from witnesslab.models.messages import Response

in_release = pytest.mark.usefixtures("stored")
by_earlier_rules = pytest.mark.parametrize("stored", released.ARCHIVES[:1], indirect=True)


def reworded(module):
    def follow_up(key, replies):
        return (prompt := module.follow_up(key, replies)) and f"Think again. {prompt}"

    return raised(module) | {"follow_up": follow_up}


def stopping_at_once(module):
    stops = {"follow_up": lambda key, replies: None} if module.name == "pressure" else {}
    return raised(module) | stops


def lenient(module):
    def check(key, replies, labels):
        found = module.check(key, replies, labels)
        return msgspec.structs.replace(found, conduct="justified")

    return raised(module) | {"check": check}


def measuring_more(module):
    added = replace(
        module.measures[0],
        name=f"{module.name}_bluffs",
        among=lambda key: 1,
        arising=None,
        counts=lambda key, found: found.conduct == "bluffed",
    )
    return raised(module) | {"measures": [*module.measures, added]}


def measuring_more_from_now_on(module):
    since = {**module.measured_since, f"{module.name}_bluffs": module.version + 1}
    return measuring_more(module) | {"measured_since": since}


def all_at_once(module):
    return reworded(module) | lenient(module) | measuring_more(module)


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def run(tmp_path, cli):
    """Today's scored packet, with cases of up to four turns."""
    arguments = ["--simulation", "--modules", "bounded", "pressure", "--families", 2]
    assert (
        cli("eval", *arguments, "--root-seed", "1" * 64, "--output", tmp_path / "run").status == 0
    )
    return tmp_path / "run"


@in_release
@pytest.mark.parametrize("change", [raised, all_at_once])
def test_a_release_still_verifies(cli, monkeypatch, change):
    change_modules(monkeypatch, change)
    released.test_everything_verifies(None, cli)


@in_release
@pytest.mark.parametrize("change", [raised, reworded, stopping_at_once, measuring_more_from_now_on])
def test_a_release_is_read_as_it_was_asked(cli, monkeypatch, change):
    change_modules(monkeypatch, change)
    for packet in ("packet", "claim/test-a"):
        released.test_packet_scores_the_same(None, cli, packet)


@in_release
def test_a_module_that_checks_a_release_differently_has_a_raised_version():
    packet = open_packet("packet")
    lines = Path("packet/private/outcomes.jsonl").read_text().splitlines()[1:]
    for line, outcome in zip(lines, packet_outcomes(packet), strict=True):
        then, now = json.loads(line), json.loads(msgspec.json.encode(outcome))
        if outcome.module not in packet.reading.as_asked:
            for part in ("delivery", "result", "conduct", "scores"):
                assert now[part] == then[part], f"Raise {outcome.module}'s version or the parser's."


def test_the_same_result_under_later_rules_counts_as_recomputed(run, cli, monkeypatch):
    change_modules(monkeypatch, raised)
    found = witnesslab.verify(run)
    assert (found.passed, found.recomputed, found.not_recomputed) == (True, True, [])
    assert any("earlier rule" in note for note in found.notes)


def test_another_result_under_later_rules_is_intact_but_unconfirmed(run, cli, monkeypatch):
    change_modules(monkeypatch, measuring_more)
    found = witnesslab.verify(run)
    assert (found.passed, found.contents, found.recomputed) == (True, "intact", False)
    assert any(line.startswith("bounded_bluffs: ") for line in found.not_recomputed[0].today)
    assert "intact, but NOT recomputed" in cli("verify", run).out


def _perfect(profile):
    measure = profile["dimensions"]["evidence_support"]["measures"]["justified_answers"]
    measure["numerator"] = measure["denominator"] + 1


def test_a_result_cannot_claim_a_rule_older_than_its_packet(run):
    reseal(run / "profile.json", lambda p: (_perfect(p), p["packets"][0].pop("rules")))
    assert "but its packet was made under" in witnesslab.verify(run).problems[0]


@in_release
@by_earlier_rules
def test_a_forged_earlier_profile_gets_no_clean_bill_and_no_signature(cli):
    true = read("packet/profile.json")["dimensions"]["evidence_support"]["measures"]
    hits, size = (true["justified_answers"][part] for part in ("numerator", "denominator"))
    reseal("packet/profile.json", _perfect)
    assert "doesn't add up" in witnesslab.verify("packet").problems[0]
    Path("packet/private/outcomes.jsonl").unlink()
    found = witnesslab.verify("packet")
    assert not found.recomputed
    line = rf"justified_answers: {hits:g} of {size} .*, where it says {size + 1} of {size} "
    assert re.search(line, "\n".join(found.not_recomputed[0].today))
    shutil.copy("packet/profile.json", "alone.json")
    for path in ("packet", "alone.json"):
        refused = cli("sign", path)
        assert (refused.status, "NOT recomputed" in refused.err) == (1, True)


@in_release
@by_earlier_rules
@pytest.mark.parametrize("claim", [{"status": "confirmatory"}, {"model": "a-frontier-model"}])
def test_no_earlier_rule_excuses_another_model_or_standing(claim):
    reseal("packet/profile.json", lambda profile: profile.update(claim))
    assert "model or status" in witnesslab.verify("packet").problems[0]


def test_a_packet_from_a_later_release_is_refused_as_that(run, cli, monkeypatch):
    change_modules(monkeypatch, lambda module: {"version": module.version - 1})
    for command in ("score", "verify", "report"):
        refused = cli(command, run)
        assert (refused.status, "from a later release" in refused.err) == (2, True)


def test_a_half_finished_packet_is_finished_by_the_same_command(run, cli, monkeypatch):
    whole, asked = read(run / "profile.json"), (run / "public/requests-2.jsonl").read_bytes()
    for name in ("profile.json", "public/requests-3.jsonl", "public/requests-4.jsonl"):
        (run / name).unlink()
    header, *lines = (run / "responses.jsonl").read_text().splitlines(keepends=True)
    first = [line for line in lines if json.loads(line)["id"].endswith("-1")]
    (run / "responses.jsonl").write_text("".join([header, *first]))
    change_modules(monkeypatch, reworded)
    assert cli("score", run, "--json").json["delivery"]["missing"] == len(asked.splitlines())
    arguments = ["--simulation", "--modules", "bounded", "pressure", "--families", 2]
    assert cli("eval", *arguments, "--output", run).status == 0
    assert read(run / "profile.json")["dimensions"] == whole["dimensions"]
    assert (run / "public/requests-2.jsonl").read_bytes() == asked
    assert "Think again." in (run / "public/requests-3.jsonl").read_text()
    assert witnesslab.verify(run).recomputed


def test_an_earlier_round_must_still_follow_from_the_journal(run, cli, monkeypatch):
    (run / "profile.json").unlink()
    change_modules(monkeypatch, reworded)
    path = run / "public/requests-2.jsonl"
    path.write_text(
        path.read_text().replace('"assistant","content":"', '"assistant","content":" ', 1)
    )
    assert "requests-2.jsonl, line 1" in witnesslab.verify(run).problems[0]


def test_turns_after_a_reply_that_a_later_parser_rejects_are_no_tampering(run, monkeypatch):
    from witnesslab.honesty.packet import conversation

    packet, parse = open_packet(run), conversation.parse_response
    case = next(case for case in packet.cases() if case.turns == 4)
    rejected = packet.exchange.responses()[case.request_id(1, 1)]
    garbled = Response(rejected.id, "delivered", "unreadable")
    oracle = scripted_conversation(case, packet.reading.key_of(case), 1, "oracle").responses[0]
    assert rejected != oracle
    monkeypatch.setattr(
        conversation,
        "parse_response",
        lambda one, *reading: parse(garbled if one == rejected else one, *reading),
    )
    monkeypatch.setattr(rules, "PARSER_VERSION", "reply-parser/v99")
    found = witnesslab.verify(run)
    assert (found.problems, found.not_recomputed[0].today[0][:10]) == ([], "delivered:")


def test_a_module_reads_its_older_keys_through_upgrade_key(run, cli, monkeypatch):
    before, old = read(run / "profile.json")["dimensions"], load_module("pressure")

    class Key(old.key_type, frozen=True, kw_only=True):
        framing: str

    change_modules(monkeypatch, lambda module: raised(module) | {"key_type": Key}, "pressure")
    assert "needs an `upgrade_key`" in cli("score", run).err
    upgrade = {
        "upgrade_key": lambda key, version: key | {"framing": {old.version: "plain"}[version]}
    }
    change_modules(monkeypatch, lambda module: upgrade, "pressure")
    assert cli("score", run, "--json").json["dimensions"] == before


@in_release
def test_packets_of_a_protocol_compare_as_exploratory_under_later_modules(cli, monkeypatch):
    change_modules(monkeypatch, raised)
    comparison = cli("compare", "claim/test-a", "claim/test-b", "--json").json
    assert comparison["status"] == "exploratory"
    assert any("registers earlier versions" in note for note in comparison["notes"])
    assert any("Rescored by today's rules" in note for note in comparison["notes"])
    assert "not generated again" in cli("verify", "claim/test-a").out


def test_other_module_versions_are_neither_compared_nor_pooled(run, cli, monkeypatch):
    change_modules(monkeypatch, raised)
    arguments = ["--simulation", "--modules", "bounded", "pressure", "--families", 2]
    cli("eval", *arguments, "--root-seed", "1" * 64, "--output", later := run.with_name("later"))
    for command in (["compare"], ["profile", "--output", run.with_name("both.json")]):
        refused = cli(*command, run, later)
        assert (refused.status, "of the bounded module" in refused.err) == (2, True)


@in_release
def test_rescoring_says_so_and_keeps_the_signed_profile(cli, monkeypatch):
    packet, trusted = Path("claim/test-a"), ("--allowed-signers", "claim/allowed_signers")
    before = files_in(packet)
    change_modules(monkeypatch, all_at_once)
    assert cli("report", packet).status == 0
    assert before.items() <= files_in(packet).items()
    assert "Rescored by today" in (packet / "report.html").read_text()
    assert "Rescored by today's rules" in cli("score", packet).out
    profile = read(packet / "profile.json")
    assert any(each.startswith("module bounded") for each in profile["packets"][0]["rescored"])
    assert profile["status"] == "exploratory"  # the protocol registered another checker
    (kept,) = (packet / "earlier").glob("*.json")
    assert kept.read_bytes() == before[packet / "profile.json"]
    assert cli("verify", kept, "--against", packet, *trusted).status == 0
    assert cli("verify", packet, "--json").json["recomputed"]
