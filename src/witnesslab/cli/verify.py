"""`verify`"""

from pathlib import Path

from witnesslab.api.protocol_view import print_approval, print_issuers
from witnesslab.api.verify import Verification
from witnesslab.api.verify import verify as verify_path
from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.render.terminal import say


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
    (print_json if json else _print)(result)
    return int(not result.passed)


def _print(result: Verification) -> None:
    passed = "intact, but NOT recomputed" if result.not_recomputed else "verified"
    say(f"{result.path} ({result.kind}): {passed if result.passed else 'FAILED'}", "bold")
    say(f"Contents: {result.contents}{', and recomputed' * result.recomputed}.")
    for problem in result.problems:
        say(problem, "red")
    for line in (line for each in result.not_recomputed for line in each.lines):
        say(line, "yellow")
    print_issuers(result.issuers)
    for problem in result.issuer_problems:
        say(problem, "red")
    if result.approval:
        print_approval(result.approval)
    for note in result.notes:
        say(note)
