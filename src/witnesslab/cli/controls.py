"""`controls`"""

from witnesslab.cli.gate_options import JunitFile, SummaryFile
from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.honesty.control_check import check_controls
from witnesslab.honesty.profile.view import control_checks, print_controls
from witnesslab.render.junit import write_gate
from witnesslab.render.terminal import say


def controls(
    *,
    modules: tuple[str, ...] = (),
    root_seed: str | None = None,
    junit: JunitFile = None,
    summary: SummaryFile = None,
    json: JsonFlag = False,
) -> int:
    """Run scripted responders through the real parser and checkers; exit 1 if any is off pattern.

    Parameters
    ----------
    modules
        The default is all six built-in ones.
    root_seed
        64 hex digits; the default is fresh.
    """
    check = check_controls(modules, root_seed=root_seed)
    write_gate("Controls", control_checks(check.controls), junit=junit, summary=summary)
    if json:
        print_json(check)
    else:
        print_controls(check.controls)
        if not check.passed:
            say(f"To repeat this run, add --root-seed {check.root_seed}")
    return 0 if check.passed else 1
