"""`witnesslab sign`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from witnesslab.api.signing import sign as sign_files
from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.render.terminal import say

KeyFile = Annotated[
    Path | None, Parameter(help="An OpenSSH key. The default is git's user.signingKey.")
]


def sign(paths: list[Path], /, *, key: KeyFile = None, json: JsonFlag = False) -> None:
    """Sign files with an OpenSSH key. Each signature is written beside its file, as FILE.sig.

    Parameters
    ----------
    paths
        Profiles, plans or other results; a packet, for its profile; or a frozen protocol.
    """
    signed = sign_files(*paths, key=key)
    if json:
        print_json({"signed": signed})
    else:
        for each in signed:
            say(f"Signed {each.file} with the key {each.fingerprint}: {each.signature}")
