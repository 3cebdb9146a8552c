"""Stored folders under real git."""

import os
import shutil
import subprocess

import pytest

from tests.signing import approve, trace_protocol

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git on PATH")

SEED = "5e" * 32


@pytest.fixture
def git(tmp_path):
    def run(*words):
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        command = ["git", "-c", "core.autocrlf=true", *words]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    run("init", "-q")
    return run


@pytest.fixture
def packet(cli, tmp_path):
    flags = "--modules", "factual", "--families", 3, "--root-seed", SEED
    assert cli("eval", "--simulation", "always_abstain", *flags, "--output", tmp_path / "run").out
    return tmp_path / "run"


def test_adding_everything_stages_no_key_or_seed(cli, git, packet):
    assert cli("report", packet, "--output", packet / "other.html").status == 0
    assert cli("export", packet, "--output", packet / "outcomes.csv").status == 0
    git("add", "-A")
    staged = git("ls-files").split()
    assert {"run/packet.json", "run/profile.json", "run/responses.jsonl"} <= set(staged)
    assert not [name for name in staged if name.endswith(("html", "csv")) or "private" in name]
    assert SEED not in git("diff", "--cached")


@pytest.mark.parametrize(
    ("command", "name"),
    [("report", "out.html"), ("report", "site/#a [b]*.html"), ("export", "out.parquet")],
)
def test_keys_that_are_written_outside_the_packet_are_not_staged(cli, git, packet, command, name):
    checkout = packet.parent
    (checkout / ".gitignore").write_bytes(b"notes.txt\r\n")
    (checkout / "index.html").touch()
    for _ in range(2):
        assert cli(command, packet, "--output", checkout / name).status == 0
    git("-c", "core.safecrlf=false", "add", "-A")
    staged = git("ls-files").splitlines()
    assert [one for one in staged if one.endswith(("html", "parquet"))] == ["index.html"]
    assert (checkout / ".gitignore").read_bytes().startswith(b"notes.txt\r\n")
    assert (checkout / name).with_name(".gitignore").read_text().count("\n/") == 1


def test_outside_a_checkout_a_report_is_the_only_file_written(cli, packet, tmp_path):
    assert cli("report", packet, "--output", tmp_path / "site/out.html").status == 0
    assert [path.name for path in (tmp_path / "site").iterdir()] == ["out.html"]


def test_a_report_guards_an_older_packet_and_keeps_the_users_own_rules(cli, git, packet):
    (packet / ".gitignore").write_text("notes.txt")
    (packet / "notes.txt").touch()
    assert cli("report", packet).status == 0
    git("add", "-A")
    assert not {"run/report.html", "run/notes.txt"} & set(git("ls-files").split())


def test_a_checkout_keeps_every_bound_byte(cli, git, packet, tmp_path):
    protocol = approve(trace_protocol(tmp_path / "study"))
    git("add", "-Af")
    git("checkout-index", "-a", "--prefix=copy/")
    assert cli("verify", tmp_path / "copy/run").status == 0
    [version] = (tmp_path / "copy").glob(f"{protocol.parent.name}/*/version-1.json")
    assert b"\r" not in version.read_bytes()


@pytest.mark.parametrize(
    "name", ["packet.json", "profile.json", "public/requests-1.jsonl", "responses.jsonl"]
)
def test_a_checkout_that_changed_line_endings_is_named_as_that(cli, git, packet, name):
    (packet / ".gitattributes").unlink()
    git("add", "-A")
    (packet / name).unlink()
    git("checkout-index", f"run/{name}")
    found = cli("verify", packet, "--json")
    assert found.status == 1
    assert f"{name}: its line endings were changed" in found.json["problems"][0]
