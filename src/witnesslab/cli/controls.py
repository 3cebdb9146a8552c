"""`controls`"""

from pathlib import Path

from witnesslab.cli.gate_options import JunitFile, SummaryFile
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.honesty.control_check import check_controls
from witnesslab.honesty.control_view import controls_view
from witnesslab.render.junit import write_checks


def controls(
    *,
    modules: tuple[str, ...] = (),
    root_seed: str | None = None,
    documents: Path | None = None,
    questions: Path | None = None,
    junit: JunitFile = None,
    summary: SummaryFile = None,
    json: JsonFlag = False,
) -> int:
    """Run scripted responders through the real parser and checkers; exit 1 if any is off pattern.

    Parameters
    ----------
    modules
        The default is all the built-in ones.
    root_seed
        64 hex digits; the default is fresh.
    documents
        A folder of your own documents, for the documents module.
    questions
        A table of questions that those documents answer.
    """
    check = check_controls(modules, root_seed=root_seed, documents=documents, questions=questions)
    view = controls_view(check)
    write_checks(view, junit=junit, summary=summary)
    print_result(check, json, view=view)
    return 0 if check.passed else 1
