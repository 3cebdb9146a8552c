"""`witnesslab sign`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from witnesslab.api.signing import sign as sign_files
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.render.blocks import (
    sentences,
)

KeyFile = Annotated[
    Path | None, Parameter(help="An OpenSSH key. The default is git's user.signingKey.")
]


def sign(
    paths: list[Path],
    /,
    *,
    key: KeyFile = None,
    against: tuple[Path, ...] = (),
    json: JsonFlag = False,
) -> None:
    """Sign files with an OpenSSH key. Each signature is written beside its file, as FILE.sig.

    Parameters
    ----------
    paths
        Profiles, plans or other results; a packet, for its profile; or a frozen protocol.
    against
        The runs or profile that a result came from, if they aren't beside it.
    """
    signed = sign_files(*paths, key=key, against=against)
    lines = [f"Signed {one.file} with the key {one.fingerprint}: {one.signature}" for one in signed]
    print_result({"signed": signed}, json, view=sentences(*lines))
