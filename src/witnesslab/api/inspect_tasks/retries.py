"""The seed of the run that Inspect is retrying or resuming.

Inspect builds a task again from the arguments that the user typed, and shows it no log. Logging a
fresh seed as an argument would give the task a new identity in an eval set, so the log is found
among the callers instead.
"""

import inspect
from collections.abc import Iterator
from typing import Any

from inspect_ai.log import EvalLog, list_eval_logs, read_eval_log


def seed_of_earlier_try() -> str | None:
    recipes = (
        (scorer.options or {}).get("recipe")
        for log in _earlier_logs()
        for scorer in log.eval.scorers or ()
        if scorer.name.rpartition("/")[2] == "witness"
    )
    return next((recipe["root_seed"] for recipe in recipes if recipe), None)


def _earlier_logs() -> Iterator[EvalLog]:
    for caller in inspect.stack(context=0):
        if not caller.frame.f_globals.get("__name__", "").startswith("inspect_ai."):
            continue
        held: dict[str, Any] = caller.frame.f_locals
        if isinstance(log := getattr(held.get("previous_task"), "log", None), EvalLog):
            yield log
        elif caller.function == "eval_set":
            # Its unseeded tasks all share one seed.
            logs = (read_eval_log(f, header_only=True) for f in list_eval_logs(held["log_dir"]))
            yield from (log for log in logs if not log.eval.task_args_passed.get("root_seed"))
