"""`verify`"""

from pathlib import Path

from witnesslab.api.verify import verify as verify_path
from witnesslab.cli.output import JsonFlag, print_result


def verify(
    path: Path,
    /,
    *,
    against: tuple[Path, ...] = (),
    allowed_signers: Path | None = None,
    signer: str | None = None,
    json: JsonFlag = False,
) -> int:
    """Check digests and signatures, and recompute results. Exits 1 on any fault.

    Parameters
    ----------
    path
        A packet, profile, plan, comparison, protocol, review, study, store or signed file.
    against
        The packets or profile that a result came from, to recompute it.
    allowed_signers
        The keys that you trust; a signature is then required. The default is git's file.
    signer
        Require this person's signature.
    """
    result = verify_path(path, against=against, allowed_signers=allowed_signers, signer=signer)
    print_result(result, json)
    return int(not result.passed)
