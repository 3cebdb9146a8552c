"""A run's summary, its estimate and its exported files."""

from typing import TYPE_CHECKING

from witnesslab.render.blocks import View, sentences
from witnesslab.render.text import dollars

if TYPE_CHECKING:
    from witnesslab.models.batches.export import ExportedFile
    from witnesslab.models.estimate import CostEstimate
    from witnesslab.models.runner import RunSummary


def account(summary: "RunSummary") -> str:
    faults = ("malformed", "truncated", "refused", "failed")
    parts = [f"{summary.replies:,}/{summary.scheduled:,} replies"]
    parts += [f"{count:,} {name}" for name in faults if (count := getattr(summary, name))]
    return ", ".join(parts)


def run_view(summary: "RunSummary") -> View:
    lines = []
    if summary.input_tokens and summary.output_tokens is not None:
        tokens = f"{summary.input_tokens:,} in, {summary.output_tokens:,} out"
        lines.append(f"Tokens: {tokens}. Cost: {dollars(summary.cost)}.")
    if summary.models:
        lines.append(f"Answered by: {', '.join(summary.models)}.")
    title = f"{account(summary)}. This run added {summary.new_responses:,} to the journal."
    return sentences(title, *lines)


def estimate_view(estimate: "CostEstimate") -> View:
    lines = [
        f"Requests: {estimate.requests:,}.",
        f"Input: about {estimate.input_tokens:,} tokens.",
        f"Output: about {estimate.output_tokens:,} tokens, from {estimate.output_basis}.",
        "Cost: unknown. For a model without a listed price, give [prices] in its config."
        if estimate.cost is None
        else f"Cost: about {dollars(estimate.cost)}.",
    ]
    if estimate.most_cost and estimate.max_tokens:
        limit = f"the limit of {estimate.max_tokens:,} tokens"
        lines.append(f"If every reply runs to {limit}: at most {dollars(estimate.most_cost)}.")
    if estimate.later_requests:
        more = f"up to {estimate.later_requests:,} more requests, with longer prompts"
        lines.append(f"Not counted: later turns may add {more}.")
    if (limit_cost := estimate.max_cost) is not None:
        lines.append(f"The run would stop before spending more than {dollars(limit_cost)} in all.")
    return sentences(f"Dry run for {estimate.model}. Nothing was called.", *lines)


def batch_files_view(files: "list[ExportedFile]") -> View:
    if not files:
        return View("No request is open, so nothing was written.")
    return sentences(
        "Batch files",
        *(f"{one.path}: {one.requests:,} requests, {one.size / 1e6:,.1f} MB" for one in files),
        "Submit these, then give the result and error files to `witnesslab packet import`.",
    )
