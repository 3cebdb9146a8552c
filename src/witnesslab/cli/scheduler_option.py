"""`--scheduler`, which is added here to every command that has sharded work."""

import inspect
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from cyclopts import Parameter

from witnesslab.records.errors import InputError

# Each command that shards, with the options under which it doesn't.
SHARDING: dict[str, tuple[str, ...]] = {
    "eval": (),
    "score": (),
    "report": (),
    "export": (),
    "verify": (),
    "profile": (),
    "compare": (),
    "power": (),
    "packet prepare": (),
    "traces import": (),
    "traces compile": (),
    "traces label": ("labels", "tests", "reviewed"),
    "traces audit": (),
    "traces split": (),
    "traces freeze": (),
    "traces rank": ("write_rules",),
}

_HELP = (
    "Run the sharded work on the Dask cluster at this address, such as tcp://HOST:8786."
    " Answer keys and trace text travel to it."
)
_OPTION = Annotated[str | None, Parameter(help=_HELP)]


def with_scheduler(words: str, command: Callable[..., Any]) -> Callable[..., Any]:
    """The same command with one more option."""

    @wraps(command)
    def run(*arguments: Any, scheduler: str | None = None, **options: Any) -> Any:
        if scheduler is None:
            return command(*arguments, **options)
        for name in filter(options.get, SHARDING[words]):
            raise InputError(f"--scheduler would have no effect with --{name.replace('_', '-')}.")
        from witnesslab.records.cluster import use_scheduler

        _silence_dask()
        with use_scheduler(scheduler) as cluster:
            status = command(*arguments, **options)
        if not cluster.shards_done:
            print("--scheduler had no effect: this input needed no sharded work.", file=sys.stderr)
        return status

    signature = inspect.signature(command)
    added = inspect.Parameter(
        "scheduler", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_OPTION
    )
    vars(run)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), added]
    )
    run.__annotations__ = command.__annotations__ | {"scheduler": _OPTION}
    return run


def misplaced_scheduler() -> InputError:
    return InputError(
        "--scheduler would have no effect here. It goes after a command that has sharded work:"
        f" {', '.join(SHARDING)}."
    )


def _silence_dask() -> None:
    """It logs tracebacks for failures that it recovers from, or that we explain."""
    import logging

    from witnesslab.records.plugins import require_extra

    require_extra("dask", "distributed")
    import distributed  # noqa: F401  (importing it sets the levels)

    for name in ("distributed", "distributed.client", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="distributed")
