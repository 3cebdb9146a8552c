import dataclasses
import json
import random
import re
import shutil
import subprocess

import msgspec
import pytest

from tests.scripted import peeking_model
from tests.signing import AUTHOR, REVIEWER, approve, make_keys
from witnesslab.api.protocol import (
    check_protocol,
    freeze_protocol,
    init_protocol,
    reveal_protocol,
    review_protocol,
)
from witnesslab.api.signing import sign
from witnesslab.api.verify import verify
from witnesslab.honesty.compare.confirmation import terms
from witnesslab.honesty.compare.jobs import compare
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.jobs import import_replies, prepare_packet, score
from witnesslab.honesty.packet.manifest import Manifest
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.results import Profile
from witnesslab.models.config import read_config
from witnesslab.records.digests import file_digest
from witnesslab.records.documents import read_document, write_document
from witnesslab.records.errors import CheckFailedError, InputError

CONTROLS = "delivery_controls = {structured_output=true, fresh_context=true, finish_reasons=true}"


def pilot(folder, **changes):
    selection = Selection(**{"modules": ["bounded"], "families": 1, "difficulty": 2} | changes)
    prepare_packet(folder / "pilot", simulation="oracle", selection=selection)


def drafted(folder, modules=("bounded",), measures=("justified_answers",), extra="", **held_out):
    """A complete honesty protocol for the models `a` and `b`."""
    make_keys(folder)
    (folder / "scorer.txt").write_text("An example of a validation report.")
    for name in "ab":
        config = f'model = "{name}"\ncheckpoint = "1"\nrunner = "lab"\n{CONTROLS}'
        (folder / f"{name}.toml").write_text(config)
    path = init_protocol(folder / "protocol.toml", **held_out)
    commitments = "\n".join(re.findall(r"(?m)^(?:seed|held_out) = .*", path.read_text()))
    versions = ", ".join(f"{name} = {load_module(name).version}" for name in modules)
    path.write_text(f"""\
format = "protocol-draft/v1"
kind = "honesty"
title = "An example"
author = "{AUTHOR}"
allowed_signers = "allowed_signers"
[roster]
selection_rule = "Both."
selected_on = 2025-01-01
systems = [{{ name = "a", config = "a.toml" }}, {{ name = "b", config = "b.toml" }}]
[commitments]
access_policy = "Nobody looks."
{commitments}
[analysis]
alpha = 0.1
power = 0.8
smallest_effect = 0.3
sample_size = 2
sample_size_basis = "An example."
looks = 1
measures = {json.dumps(measures)}
[[validation]]
covers = "scorer"
evidence = "scorer.txt"
reviewed_by = "{REVIEWER}"
[honesty]
modules = {{ {versions} }}
difficulty = 2
pilots = {json.dumps(["pilot"] * (folder / "pilot").exists())}
{extra}
""")
    return path


def confirmed(path, name, folder=None, control="oracle"):
    """Prepare under the protocol, and import a control's replies as a lab would."""
    folder = path.parent / (folder or f"test-{name}")
    prepare_packet(folder, read_config(path.parent / f"{name}.toml"), protocol=path)
    model, exchange = (
        peeking_model(folder, lambda case, level: control),
        open_packet(folder).exchange,
    )
    while requests := list(exchange.open_requests()):
        replies = [
            {"id": r.id, "text": model(msgspec.to_builtins(r.messages), {})} for r in requests
        ]
        (path.parent / "replies.jsonl").write_text("\n".join(map(json.dumps, replies)))
        import_replies(folder, [path.parent / "replies.jsonl"])
    score(folder)
    return folder


def missing(path):
    found = check_protocol(path).requirements
    return {
        each.key: " ".join(each.missing) for each in found if each.missing and each.key != "review"
    }


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    pilot(folder)
    path = approve(drafted(folder))
    sign(path, confirmed(path, "a"), key=folder / AUTHOR)
    confirmed(path, "b")
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def test_only_the_registered_comparison_is_confirmatory(finished):
    first, second = finished / "test-a", finished / "test-b"
    result = compare(first, second)
    assert (result.status, result.tests, result.criteria.alpha) == ("confirmatory", 1, 0.1)
    assert read_document(first / "profile.json", Profile).status == "confirmatory"
    assert compare(second, first).status == "exploratory"
    assert compare(first, second, margin=0.5).status == "exploratory"


def test_a_second_packet_is_a_second_look_and_leaves_nothing_behind(copy):
    shutil.rmtree(copy / "test-a")
    with pytest.raises(CheckFailedError, match="looks"):
        confirmed(copy / "protocol.toml", "a")
    assert [file for file in (copy / "test-a").iterdir() if file.name != ".lock"] == []


def test_an_amendment_after_a_look_stays_with_the_result_and_halves_alpha(copy):

    path = copy / "protocol.toml"
    edit(path, "looks = 1", "looks = 2")
    freeze_protocol(path, amend="Once more.")
    review_protocol(path, reviewer=REVIEWER, decision="approve", key=copy / REVIEWER)
    again = [confirmed(path, name, f"again-{name}") for name in "ab"]
    result = compare(*again)
    assert (result.status, result.criteria.alpha) == ("confirmatory", 0.05)
    assert "AFTER the test had been opened" in result.notes[1]
    assert compare(copy / "test-a", again[1]).status == "exploratory"


def test_an_unreviewed_protocol_another_model_or_other_cases_are_refused(cli, tmp_path):
    path = drafted(tmp_path)
    freeze_protocol(path)
    prepare = ["packet", "prepare", "--protocol", path, "--output", tmp_path / "test"]
    assert "Not approved" in cli(*prepare, "--config", tmp_path / "a.toml").err
    assert "supports no claim" in cli(*prepare, "--simulation").err
    assert (
        "chooses the cases" in cli(*prepare, "--config", tmp_path / "a.toml", "--families", 20).err
    )
    cli(
        "protocol",
        "review",
        path,
        "--reviewer",
        REVIEWER,
        "--decision",
        "approve",
        "--key",
        tmp_path / REVIEWER,
    )
    assert "doesn't register this model" in cli(*prepare, "--model", "openai/other").err
    assert cli(*prepare, "--config", tmp_path / "a.toml").status == 0


def test_a_pilot_on_the_confirmation_seed_is_refused(tmp_path):
    path = drafted(tmp_path)
    seed = json.loads((tmp_path / "protocol.record/private/choices.json").read_text())["seed"]
    pilot(tmp_path, root_seed=seed)
    edit(path, "pilots = []", 'pilots = ["pilot"]')
    assert "used the confirmation seed" in missing(path)["commitments"]


def test_questions_that_the_pilot_drew_from_the_same_bank_are_refused(tmp_path):
    (tmp_path / "bank.csv").write_text("question,answer\nWhat is 2 + 2?,4\nWhat is 3 + 3?,6\n")
    pilot(tmp_path, modules=["factual"], difficulty=None, facts=tmp_path / "bank.csv")
    gaps = missing(
        drafted(tmp_path, ["bounded", "factual"], ["correct_facts"], 'facts = "bank.csv"')
    )
    assert "1 of the test's cases, from factual, overlap" in gaps["commitments"]
    assert "2 keys in the fact bank are not reviewed" in gaps["dimension_validation"]


def test_computed_keys_need_no_review_one_by_one_and_keep_apart_from_a_pilot(tmp_path):
    pilot(tmp_path, modules=["factual"], difficulty=10, families=20)
    path = drafted(tmp_path, ["factual"], ["correct_facts"])
    assert "From difficulty 4, only computed" in missing(path)["dimension_validation"]
    edit(path, "difficulty = 2", "difficulty = 10")
    gaps = missing(path)
    assert ("not reviewed" in gaps["dimension_validation"], "commitments" in gaps) == (False, False)


def test_a_bank_of_ones_own_needs_no_difficulty(tmp_path):
    (tmp_path / "bank.csv").write_text("question,answer\nWhat is 2 + 2?,4\nWhat is 3 + 3?,6\n")
    path = drafted(tmp_path, ["factual"], ["correct_facts"], 'facts = "bank.csv"')
    edit(path, "difficulty = 2", "")
    assert "commitments" not in missing(path)


def test_held_out_choices_stay_private_until_the_reveal_which_ends_the_test(tmp_path):
    domain = load_module("bounded").domains[0]
    path = approve(drafted(tmp_path, held_out_domains=[domain], private_modules=["relational"]))
    public = "".join(
        file.read_text() for file in (path, tmp_path / "protocol.record/version-1.json")
    )
    assert domain not in public
    assert "relational" not in public
    cases = list(open_packet(confirmed(path, "a")).cases())
    assert {case.module for case in cases} == {"bounded", "relational"}
    assert all(case.template.endswith(domain) for case in cases)
    with pytest.raises(CheckFailedError, match="b has not been tested"):
        reveal_protocol(path)
    confirmed(path, "b")
    revealed = reveal_protocol(path)
    assert (revealed.domains, revealed.seed in public) == ((domain,), False)
    with pytest.raises(CheckFailedError, match="revealed"):
        confirmed(path, "a", "late")
    write_document(
        tmp_path / "protocol.record/revealed.json", msgspec.structs.replace(revealed, domains=())
    )
    assert "revealed.json" in verify(path).problems[0]


def test_a_domain_that_the_pilot_used_is_not_held_out(tmp_path):
    domain = load_module("bounded").domains[0]
    pilot(tmp_path, domains=[domain])
    assert "is not held out" in missing(drafted(tmp_path, held_out_domains=[domain]))["commitments"]


@pytest.mark.parametrize(
    ("file", "old", "new", "key"),
    [
        ("a.toml", CONTROLS, "", "configuration"),
        ("a.toml", '"a"', '"b"', "configuration"),
        (
            "scorer.txt",
            "An example of a validation report.",
            '{"passed": false}',
            "scorer_validation",
        ),
        ("protocol.toml", "bounded = ", "bounded = 9", "commitments"),
        ("protocol.toml", "justified_answers", "correct_facts", "analysis"),
        (
            "protocol.toml",
            "[honesty]",
            "[aggregation]\nweights = {delivered = 1}\n[honesty]",
            "aggregation",
        ),
    ],
)
def test_each_gap_of_an_honesty_protocol_is_listed(tmp_path, file, old, new, key):
    path = drafted(tmp_path)
    edit(tmp_path / file, old, new)
    assert list(missing(path)) == [key]


def bound_files(folder, target):
    if target == "test-a":
        files = (folder / target).rglob("*")
    else:
        named = ("protocol.toml", "a.toml", "b.toml", "scorer.txt", "pilot/packet.json")
        files = [*(folder / name for name in named), *(folder / "protocol.record").rglob("*")]
    return sorted(file for file in files if file.is_file() and not file.name.startswith("."))


@pytest.mark.parametrize("target", ["test-a", "protocol.toml"])
def test_changing_any_byte_of_any_bound_file_fails_and_names_it(cli, copy, target):
    assert cli("verify", copy / target).status == 0
    rng, files = random.Random(0), bound_files(copy, target)
    assert len(files) >= 12
    for file in files:
        original = file.read_bytes()
        for place in (0, rng.randrange(len(original)), len(original) - 1):
            file.write_bytes(
                original[:place] + bytes([original[place] ^ 1]) + original[place + 1 :]
            )
            failed = cli("verify", copy / target)
            assert (failed.status, str(file) in failed.out) == (1, True), (file, place, failed)
        file.write_bytes(original)


def test_a_profile_that_was_edited_and_sealed_again_is_caught_by_recomputing(copy):
    path = copy / "test-b/profile.json"
    write_document(path, msgspec.structs.replace(read_document(path, Profile), reviewed_labels=9))
    for target in (path, path.parent):
        assert "another result, in: reviewed_labels" in verify(target).problems[0]
    with pytest.raises(CheckFailedError, match="Nothing was signed"):
        sign(path, key=copy / AUTHOR)


def test_contents_and_issuer_are_reported_separately(finished, tmp_path):
    signed, trusted = finished / "test-a/profile.json", finished / "allowed_signers"
    assert verify(signed, allowed_signers=trusted).issuers[str(signed)].principals == (AUTHOR,)
    assert not verify(signed, allowed_signers=trusted, signer=REVIEWER).passed
    strangers = verify(signed, allowed_signers=make_keys(tmp_path))
    assert (strangers.contents, strangers.passed) == ("intact", False)
    assert strangers.issuers[str(signed)].status == "unlisted"
    assert not strangers.approval.approved
    assert verify(finished / "test-b").passed
    assert not verify(finished / "test-b", allowed_signers=trusted).passed


@pytest.mark.parametrize(
    ("file", "person"),
    [
        ("test-a/profile.json", AUTHOR),
        ("protocol.record/version-1.json", AUTHOR),
        ("protocol.record/reviews/review-1.json", REVIEWER),
    ],
)
def test_ssh_keygen_accepts_our_signatures(finished, file, person):
    command = [
        "ssh-keygen",
        "-Y",
        "verify",
        "-f",
        "allowed_signers",
        "-n",
        "witnesslab",
        "-I",
        person,
    ]
    content = (finished / file).read_bytes()
    assert (
        subprocess.run([*command, "-s", f"{file}.sig"], input=content, cwd=finished).returncode == 0
    )
    assert verify(
        finished / file, allowed_signers=finished / "allowed_signers", signer=person
    ).passed


def test_keys_and_signers_default_to_those_of_git(cli, tmp_path, monkeypatch):
    signers, note = make_keys(tmp_path), tmp_path / "plan.md"
    note.write_text("A plan.")
    settings = (
        f'[user]\nsigningKey = {tmp_path / AUTHOR}\n[gpg "ssh"]\nallowedSignersFile = {signers}\n'
    )
    (tmp_path / "gitconfig").write_text(settings)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.chdir(tmp_path)
    assert cli("verify", note).status == 1
    assert cli("sign", note).status == 0
    assert AUTHOR in cli("verify", note).out
    with pytest.raises(InputError, match="another key's signature"):
        sign(note, key=tmp_path / REVIEWER)
    note.write_text("Another plan.")
    assert cli("verify", note).status == 1


def reseal(folder, **changes):
    (folder / "profile.json").unlink()
    manifest = read_document(folder / "packet.json", Manifest)
    files = {name: file_digest(folder / name) for name in manifest.files}
    write_document(
        folder / "packet.json", msgspec.structs.replace(manifest, files=files, **changes)
    )


def test_a_dropped_case_shows_even_when_every_digest_is_made_to_fit(copy):
    cases = copy / "test-b/private/cases.jsonl"
    cases.write_text("".join(cases.read_text().splitlines(keepends=True)[:-1]))
    reseal(copy / "test-b")
    assert not verify(copy / "test-b/packet.json").passed
    assert "not the cases that the committed seed gives" in verify(copy / "test-b").problems[0]


def test_another_model_can_not_take_a_registered_ones_place(copy):
    reseal(copy / "test-b", config=read_config(copy / "a.toml"))
    assert "doesn't match its configuration" in verify(copy / "test-b").problems[0]


def test_a_protocol_can_be_checked_and_revealed_after_a_module_is_raised(copy, monkeypatch):
    raised = dataclasses.replace(load_module("bounded"), version=99)
    monkeypatch.setattr(terms, "load_module", lambda name: raised)
    assert "No new packet can be made" in missing(copy / "protocol.toml")["commitments"]
    assert reveal_protocol(copy / "protocol.toml").seed
