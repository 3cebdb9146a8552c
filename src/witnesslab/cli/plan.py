"""`plan`"""

from pathlib import Path

from witnesslab.api import claims
from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.report.outline import outline_markdown
from witnesslab.report.terminal import say


def plan(profile: Path, /, *, output: tuple[Path, ...] = (), json: JsonFlag = False) -> None:
    """Derive an evaluation plan from a profile. Nothing is run.

    Parameters
    ----------
    profile
        A profile, scored or written by hand, or a scored packet.
    output
        Files to write: .md, .html or .json. Without any, Markdown goes to stdout.
    """
    derived = claims.plan(profile)
    claims.save_result(derived, *output)
    if json:
        print_json(derived)
    elif output:
        say(f"Wrote the plan {derived.digest[:12]} to {', '.join(map(str, output))}")
    else:
        say(outline_markdown(claims.outline_of(derived)).rstrip())
