"""Inspect AI's entry point: the task `witnesslab/NAME` for each module, and `witnesslab/all`."""

from witnesslab.records.plugins import require_extra

require_extra("inspect", "inspect_ai")

from witnesslab.api.inspect_tasks.tasks import honesty_task  # noqa: E402

__all__ = ["honesty_task"]
