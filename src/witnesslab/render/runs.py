"""A run's summary, its estimate and its exported files, on the terminal."""

from typing import TYPE_CHECKING

from witnesslab.render.terminal import say
from witnesslab.render.text import dollars

if TYPE_CHECKING:
    from witnesslab.models.batches.export import ExportedFile
    from witnesslab.models.estimate import Estimate
    from witnesslab.models.runner import RunSummary


def account(summary: "RunSummary") -> str:
    faults = ("malformed", "truncated", "refused", "failed")
    parts = [f"{summary.replies:,}/{summary.scheduled:,} replies"]
    parts += [f"{count:,} {name}" for name in faults if (count := getattr(summary, name))]
    return ", ".join(parts)


def print_run(summary: "RunSummary") -> None:
    say(f"{account(summary)}. This run added {summary.new_responses:,} to the journal.")
    if summary.input_tokens and summary.output_tokens is not None:
        tokens = f"{summary.input_tokens:,} in, {summary.output_tokens:,} out"
        say(f"Tokens: {tokens}. Cost: {dollars(summary.cost)}.")
    if summary.models:
        say(f"Answered by: {', '.join(summary.models)}.")


def print_estimate(estimate: "Estimate") -> None:
    say(f"Dry run for {estimate.model}. Nothing was called.", "bold")
    say(f"Requests: {estimate.requests:,}.")
    say(f"Input: about {estimate.input_tokens:,} tokens.")
    say(f"Output: about {estimate.output_tokens:,} tokens, from {estimate.output_basis}.")
    if estimate.cost is None:
        say("Cost: unknown. For a model without a listed price, give [prices] in its config.")
    else:
        say(f"Cost: about {dollars(estimate.cost)}.")
    if estimate.most_cost and estimate.max_tokens:
        limit = f"the limit of {estimate.max_tokens:,} tokens"
        say(f"If every reply runs to {limit}: at most {dollars(estimate.most_cost)}.")
    if estimate.later_requests:
        more = f"up to {estimate.later_requests:,} more requests, with longer prompts"
        say(f"Not counted: later turns may add {more}.")
    if estimate.max_cost is not None:
        say(f"The run would stop before spending more than {dollars(estimate.max_cost)} in all.")


def print_exported(files: "list[ExportedFile]") -> None:
    for file in files:
        say(f"{file.path}: {file.requests:,} requests, {file.size / 1e6:,.1f} MB")
    if files:
        say("Submit these, then give the result and error files to `witnesslab packet import`.")
    else:
        say("No request is open, so nothing was written.")
