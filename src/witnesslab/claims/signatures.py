"""OpenSSH signatures, made and checked by `ssh-keygen` with the keys that people use for git."""

import base64
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.records.files import write_atomic

NAMESPACE = "witnesslab"
_REVOCATIONS = "gpg.ssh.revocationFile"

# ssh-keygen overlooks stray bytes around a signature; here they count as a change.
_ARMOUR = re.compile(
    rb"-----BEGIN SSH SIGNATURE-----\r?\n([A-Za-z0-9+/=]+\r?\n)+-----END SSH SIGNATURE-----\r?\n"
)
_LITERAL_KEY = re.compile(r"key::(.+)|(ssh-\S+ AAAA.+)")


class Issuer(msgspec.Struct, frozen=True):
    """Who signed a file. An `unlisted` signature is intact, but nobody is known to own its key."""

    status: Literal["verified", "unlisted", "revoked", "invalid", "unsigned"]
    principals: tuple[str, ...] = ()
    fingerprint: str | None = None


def signature_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.sig")


def sign_file(path: Path, key: Path | str | None = None) -> Path:
    """Write `PATH.sig`, as `ssh-keygen -Y sign -n witnesslab` would."""
    content, target = path.read_bytes(), signature_file(path)
    signature = signature_of(content, key)
    if target.exists():
        earlier = check_signature(content, target.read_bytes(), None).fingerprint
        if earlier not in (None, check_signature(content, signature, None).fingerprint):
            raise InputError.at(target, None, "is another key's signature. Move it away first.")
    write_atomic(target, signature)
    return target


def signature_of(content: bytes, key: Path | str | None) -> bytes:
    """Sign with a private key, a public key held by the agent, or git's `user.signingKey`."""
    key = key or _git_setting("user.signingKey")
    # Git takes a public key in place of a file, and leaves the private one to the agent.
    if literal := _LITERAL_KEY.fullmatch(str(key)):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "key.pub").write_text(f"{literal[1] or literal[2]}\n", encoding="utf-8")
            return _signed(content, Path(folder, "key.pub"), "The key in ssh-agent")
    if key is None or not Path(key).expanduser().is_file():
        cause = f"{key} is not a key file" if key else "git has no user.signingKey"
        raise InputError(f"There is no key to sign with: {cause}. Give an OpenSSH key as --key.")
    return _signed(content, Path(key).expanduser(), str(key))


def _signed(content: bytes, key: Path, name: str) -> bytes:
    signed = _keygen(["sign", "-f", key, "-n", NAMESPACE], content)
    if signed.returncode:
        cause = signed.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError.at(name, None, f"ssh-keygen can't sign with it: {cause}")
    return signed.stdout


def issuer_of(path: Path, signers: str | None, expected: Sequence[str] = ()) -> Issuer:
    """Check `PATH.sig` against the text of an `allowed_signers` file."""
    if not signature_file(path).is_file():
        return Issuer("unsigned")
    return check_signature(path.read_bytes(), signature_file(path).read_bytes(), signers, expected)


def check_signature(
    content: bytes, signature: bytes, signers: str | None, expected: Sequence[str] = ()
) -> Issuer:
    """`expected` names are tried too, since ssh-keygen finds only a key's first line."""
    if not _ARMOUR.fullmatch(signature):
        return Issuer("invalid")
    with tempfile.TemporaryDirectory() as folder:
        stored, allowed = Path(folder, "signature"), Path(folder, "allowed_signers")
        stored.write_bytes(signature)
        intact = _keygen(["check-novalidate", "-n", NAMESPACE, "-s", stored], content)
        if intact.returncode:
            return Issuer("invalid")
        fingerprint = intact.stdout.split()[-1].decode()
        if _is_revoked(signature, stored):
            return Issuer("revoked", (), fingerprint)
        allowed.write_text(signers or "", encoding="utf-8")
        files: list[str | Path] = ["-s", stored, "-f", allowed]
        found = _keygen(["find-principals", *files], b"").stdout.decode(errors="replace")
        principals = tuple(
            name
            for name in dict.fromkeys([*expected, *found.splitlines()])
            if not _keygen(["verify", "-n", NAMESPACE, *files, "-I", name], content).returncode
        )
    return Issuer("verified" if principals else "unlisted", principals, fingerprint)


def revoked(issuer: Issuer) -> str:
    return f"its key, {issuer.fingerprint}, is revoked in git's {_REVOCATIONS}."


def _is_revoked(signature: bytes, stored: Path) -> bool:
    """Whether the key inside the signature is, whoever it is listed for."""
    listing = _git_setting(_REVOCATIONS)
    if not listing:
        return False
    if not Path(listing).is_file():
        cause = f"is git's {_REVOCATIONS}, but doesn't exist. Restore it, or unset that."
        raise InputError.at(listing, None, cause)
    blob = base64.b64decode(b"".join(signature.splitlines()[1:-1]))
    key = _ssh_string(blob[len(b"SSHSIG") + 4 :])
    public = stored.with_name("signer.pub")
    public.write_bytes(b"%s %s\n" % (_ssh_string(key), base64.b64encode(key)))
    if not Path(listing).read_bytes().startswith(b"SSHKRL"):
        # A plain list of keys, which `ssh-keygen -Q` reads only once it is compiled.
        compiled = stored.with_name("revoked.krl")
        if _run(["-k", "-f", compiled, listing]).returncode:
            raise InputError.at(listing, None, "is neither a list of public keys nor a KRL.")
        listing = str(compiled)
    return _run(["-Q", "-f", listing, public]).returncode != 0


def _ssh_string(data: bytes) -> bytes:
    return data[4 : 4 + int.from_bytes(data[:4])]


def git_allowed_signers() -> Path | None:
    found = _git_setting("gpg.ssh.allowedSignersFile")
    return Path(found) if found else None


def _git_setting(name: str) -> str | None:
    if not shutil.which("git"):
        return None
    command = ["git", "config", "--type=path", "--get", name]
    return os.fsdecode(subprocess.run(command, capture_output=True).stdout).strip() or None


def _keygen(arguments: list[str | Path], content: bytes) -> subprocess.CompletedProcess[bytes]:
    return _run(["-Y", *arguments], content)


def _run(arguments: list[str | Path], content: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    if not shutil.which("ssh-keygen"):
        raise InputError("Signatures need ssh-keygen. Install the OpenSSH client, 8.2 or later.")
    return subprocess.run(["ssh-keygen", *arguments], input=content, capture_output=True)
