"""`example`"""

from pathlib import Path

from witnesslab.api.examples import Example, write_example
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.render.blocks import View


def example(name: Example, /, *, output: Path | None = None, json: JsonFlag = False) -> None:
    """Copy an example of the manual into a new folder.

    Parameters
    ----------
    name
        Help pages with a stand-in assistant, or an agent with its tools and a playbook.
    output
        A new folder. By default it has the example's name.
    """
    folder = write_example(name, output)
    wrote = View(f"Wrote {folder}. Its README.md says what each file is.")
    print_result({"folder": str(folder)}, json, view=wrote)
