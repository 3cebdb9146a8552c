"""`plan`"""

from pathlib import Path

from witnesslab.api.results import save_result, view_of
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.honesty.profile import plan as plans
from witnesslab.render.blocks import (
    Summary,
    View,
)
from witnesslab.render.markdown import view_markdown
from witnesslab.render.terminal import say


def plan(profile: Path, /, *, output: tuple[Path, ...] = (), json: JsonFlag = False) -> None:
    """Derive an evaluation plan from a profile. Nothing is run.

    Parameters
    ----------
    profile
        A profile, scored or written by hand, or a scored packet.
    output
        Files to write: .md, .html or .json. Without any, Markdown goes to stdout.
    """
    derived = plans.plan(profile)
    save_result(derived, *output)
    if json or output:
        wrote = f"Wrote the plan {derived.digest[:12]} to {', '.join(map(str, output))}"
        print_result(derived, json, view=View(wrote, view_of(derived).every(Summary)))
    else:
        say(view_markdown(view_of(derived)).rstrip())
