"""The entry point: runs a command, and turns errors into messages and exit statuses."""

import atexit
import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from witnesslab.cli.commands import overview
from witnesslab.records.errors import CrashError, InputError, StoppedEarlyError, WitnesslabError
from witnesslab.records.memory import rare_collections

_UNDECODED = "[\udc80-\udcff]"  # how Python keeps the bytes of a name that isn't UTF-8


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    tokens = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # what a terminal can't show is escaped
            stream.reconfigure(errors="backslashreplace")
    if tokens in ([], ["--help"], ["-h"]):
        print(overview())
        return 0
    if arguments is None:  # the process is ours, and a last collection would only delay its exit
        atexit.register(gc.freeze)
        # Otherwise numpy's and scipy's idle threads each spin for a tenth of a second on import.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        from witnesslab.cli.output import only_json_on_stdout
        from witnesslab.cli.parser import run_command

        wants_json = "--json" in tokens and not {"--help", "-h"}.intersection(tokens)
        with rare_collections(), only_json_on_stdout() if wants_json else nullcontext():
            status = run_command(tokens)
        sys.stdout.flush()
        return status
    except WitnesslabError as error:
        return _fail(error, tokens)
    except BrokenPipeError:
        # The reader has gone, maybe before a gate could fail, so this is no success. Python would
        # complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return InputError.exit_status
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        return _fail(InputError(cause), tokens)
    except KeyboardInterrupt:
        return _fail(StoppedEarlyError("Interrupted. Run the same command to go on."), tokens)
    except (Exception, SystemExit) as error:  # Python's own status, 1, would read as a failed gate
        return _fail(_unexpected(error, tokens), tokens)


def _unexpected(error: BaseException, tokens: list[str]) -> WitnesslabError:
    import traceback

    from witnesslab.models.credentials import Redactor
    from witnesslab.models.settings import keys_in_environment

    mask = Redactor(keys_in_environment())
    if isinstance(error, UnicodeEncodeError) and re.search(_UNDECODED, error.object):
        named = [token for token in tokens if re.search(_UNDECODED, token)] or [error.object[:200]]
        return InputError(f"{mask(named[0])}: isn't UTF-8, so it can't be stored. Rename it.")
    print(mask("".join(traceback.format_exception(error))), file=sys.stderr, end="")
    return CrashError(mask(f"It stopped on an unexpected {type(error).__name__}: {error}"))


def _fail(error: WitnesslabError, tokens: list[str]) -> int:
    from witnesslab.cli.output import print_json
    from witnesslab.render.text import printable

    print(f"witnesslab: {printable(str(error))}", file=sys.stderr)
    if "--json" in tokens:
        print_json({"error": str(error), "exit_status": error.exit_status})
    return error.exit_status
