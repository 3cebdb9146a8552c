import subprocess

import pytest

from tests.signing import AUTHOR, REVIEWER, make_keys
from witnesslab.claims.signatures import (
    Issuer,
    git_allowed_signers,
    issuer_of,
    sign_file,
    signature_file,
)
from witnesslab.records.errors import InputError


@pytest.fixture
def signers(tmp_path):
    return make_keys(tmp_path).read_text()


@pytest.fixture
def note(tmp_path, signers):
    (tmp_path / "note").write_text("A plan.")
    sign_file(tmp_path / "note", tmp_path / AUTHOR)
    return tmp_path / "note"


def test_only_the_listed_owner_of_the_key_is_the_issuer(note, signers):
    found = issuer_of(note, signers, [REVIEWER])
    assert (found.status, found.principals) == ("verified", (AUTHOR,))
    assert found.fingerprint.startswith("SHA256:")
    assert issuer_of(note, None, [AUTHOR]) == Issuer("unlisted", (), found.fingerprint)


def test_a_changed_file_or_stray_bytes_make_a_signature_invalid(note, signers):
    signature = signature_file(note).read_bytes()
    signature_file(note).write_bytes(signature + b"x")
    assert issuer_of(note, signers).status == "invalid"
    signature_file(note).write_bytes(signature)
    note.write_text("Another plan.")
    assert issuer_of(note, signers).status == "invalid"
    signature_file(note).unlink()
    assert issuer_of(note, signers).status == "unsigned"


def test_a_signature_is_replaced_only_by_its_own_key(note):
    sign_file(note, note.parent / AUTHOR)
    with pytest.raises(InputError, match="another key's signature"):
        sign_file(note, note.parent / REVIEWER)


@pytest.mark.parametrize(("key", "cause"), [("gone", "not a key file"), ("note", "can't sign")])
def test_what_is_no_key_signs_nothing(note, key, cause):
    with pytest.raises(InputError, match=cause):
        sign_file(note, note.parent / key)


def test_the_key_and_signers_come_from_git_if_it_has_them(note, signers, monkeypatch):
    config = note.parent / "gitconfig"
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(note.parent)
    assert git_allowed_signers() is None
    with pytest.raises(InputError, match=r"git has no user\.signingKey"):
        sign_file(note)
    config.write_text(f'[user]\nsigningKey = {AUTHOR}\n[gpg "ssh"]\nallowedSignersFile = listed\n')
    assert git_allowed_signers().name == "listed"
    assert issuer_of(sign_file(note).with_suffix(""), signers).principals == (AUTHOR,)


def test_without_ssh_keygen_the_error_says_what_to_install(note, signers, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert git_allowed_signers() is None
    with pytest.raises(InputError, match="Install the OpenSSH client"):
        issuer_of(note, signers)


@pytest.fixture
def git_config(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "gitconfig"


@pytest.mark.parametrize("form", ["list", "krl"])
@pytest.mark.parametrize(("lost", "status"), [(AUTHOR, "revoked"), (REVIEWER, "verified")])
def test_a_key_that_git_revokes_vouches_for_nothing(
    cli, note, signers, git_config, form, lost, status
):
    sign_file(note, note.parent / AUTHOR)
    if form == "krl":
        subprocess.run(["ssh-keygen", "-qkf", "revoked", f"{lost}.pub"], check=True)
    listing = "revoked" if form == "krl" else f"{lost}.pub"
    git_config.write_text(f'[gpg "ssh"]\nrevocationFile = {listing}\n')
    assert issuer_of(note, signers).status == status
    assert cli("verify", note).status == (status == "revoked")


def test_a_missing_revocation_file_passes_no_key(note, signers, git_config):
    sign_file(note, note.parent / AUTHOR)
    git_config.write_text('[gpg "ssh"]\nrevocationFile = gone\n')
    with pytest.raises(InputError, match="gone"):
        issuer_of(note, signers)


def test_a_key_written_out_in_git_signs_through_the_agent(note, signers, git_config, monkeypatch):
    public = (note.parent / f"{AUTHOR}.pub").read_text().strip()
    git_config.write_text(f"[user]\nsigningKey = key::{public}\n")
    monkeypatch.setenv("SSH_AUTH_SOCK", "agent")
    with subprocess.Popen(["ssh-agent", "-Da", "agent"], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            subprocess.run(["ssh-add", "-q", AUTHOR], check=True)
            sign_file(note)
        finally:
            agent.terminate()
    assert issuer_of(note, signers).principals == (AUTHOR,)
