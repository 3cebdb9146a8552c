"""`traces show`."""

from pathlib import Path
from typing import Annotated, Any

from witnesslab.cli.flags import Flags, with_flags
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.records.errors import InputError
from witnesslab.traces.show.options import SessionFilter


@with_flags
def show(
    source: Path,
    /,
    *sessions: str,
    filters: Annotated[dict[str, Any], Flags(SessionFilter, group="Filters")],
    full: bool = False,
    report: Path | None = None,
    json: JsonFlag = False,
) -> None:
    """List sessions, print one, or show what links two and where they differ.

    Parameters
    ----------
    source
        A store, less what its frozen studies hold back, or a study's development split.
    sessions
        Ids, or their starts. With none, the sessions are listed.
    full
        Unfold system prompts and long results. Of two sessions, show every step that differs.
    report
        Also write it to this file, as HTML.
    """
    from witnesslab.render.files import write_outputs
    from witnesslab.traces.show.jobs import list_sessions, show_sessions
    from witnesslab.traces.show.view import list_view, sessions_view

    if sessions and filters:
        raise InputError(f"--{next(iter(filters))} is for the list. Omit it, or name no session.")
    if full and not sessions:
        raise InputError("--full unfolds a session. Name one.")
    result: object
    if sessions:
        result = shown = show_sessions(source, sessions)
        view = sessions_view(shown, full=full)
    else:
        result = found = list_sessions(source, **filters)
        view = list_view(found, str(source))
    write_outputs(view, report=report)
    print_result(result, json, f"Report: {report}" if report else "", view=view)
