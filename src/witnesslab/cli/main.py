"""The entry point: runs a command, and turns errors into messages and exit statuses."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from witnesslab.cli.commands import overview
from witnesslab.records.errors import InputError, StoppedEarlyError, WitnesslabError
from witnesslab.records.memory import rare_collections


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    tokens = list(sys.argv[1:] if arguments is None else arguments)
    if tokens in ([], ["--help"], ["-h"]):
        print(overview())
        return 0
    if arguments is None:  # the process is ours, and a last collection would only delay its exit
        atexit.register(gc.freeze)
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


def _fail(error: WitnesslabError, tokens: list[str]) -> int:
    from witnesslab.cli.output import print_json
    from witnesslab.render.text import printable

    print(f"witnesslab: {printable(str(error))}", file=sys.stderr)
    if "--json" in tokens:
        print_json({"error": str(error), "exit_status": error.exit_status})
    return error.exit_status
