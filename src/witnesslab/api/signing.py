"""Sign results with an OpenSSH key."""

from pathlib import Path

import msgspec

from witnesslab.api.verify import verify
from witnesslab.claims.protocol.frozen import Record, read_frozen
from witnesslab.claims.signatures import issuer_of, sign_file
from witnesslab.honesty.profile.baseline import is_manual
from witnesslab.records.errors import CheckFailedError, InputError


class Signed(msgspec.Struct, frozen=True):
    file: str
    signature: str
    fingerprint: str | None


def sign(*paths: Path | str, key: Path | str | None = None) -> list[Signed]:
    """Sign each file whose contents verify. The default key is git's `user.signingKey`.

    A packet stands for its profile, and a protocol's TOML file for its current frozen version.
    """
    files = [_file_for(Path(path)) for path in paths]
    for file in files:
        found = verify(file)
        if found.problems:
            raise CheckFailedError("\n".join([*found.problems, "Nothing was signed."]))
        if unconfirmed := [line for each in found.not_recomputed for line in each.lines]:
            advice = "Nothing was signed. Make the result again with this release, and sign that."
            raise CheckFailedError("\n".join([*unconfirmed, advice]))
    return [
        Signed(str(file), str(sign_file(file, key)), issuer_of(file, None).fingerprint)
        for file in files
    ]


def _file_for(path: Path) -> Path:
    if path.suffix == ".toml" and not is_manual(path):
        return Record.beside(path).version(read_frozen(path).version)
    if path.is_dir() and not (path / "profile.json").is_file():
        raise InputError.at(path, None, "has no profile.json. Score it first, or name a file.")
    return path / "profile.json" if path.is_dir() else path
