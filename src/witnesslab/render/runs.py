"""A run's summary, its estimate and its exported files."""

import shlex
from typing import TYPE_CHECKING

from witnesslab.render.blocks import Summary, Text, View, sentences, step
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
    finding = f"This run added {summary.new_responses:,} to the journal."
    if summary.input_tokens and summary.output_tokens is not None:
        tokens = f"{summary.input_tokens:,} in, {summary.output_tokens:,} out"
        finding += f" Tokens: {tokens}. Cost: {dollars(summary.cost)}."
    if summary.models:
        finding += f" Answered by: {', '.join(summary.models)}."
    doubt = "No reply has been checked yet, so more of them may turn out to be malformed."
    then: Text = "Run the same command again, to send only what has no reply."
    if summary.complete:
        then = step("Check the replies", f"witnesslab score {shlex.quote(summary.folder)}")
    return View(f"{account(summary)}.", [Summary(finding, doubt, then)])


def estimate_view(estimate: "CostEstimate") -> View:
    cost = f"Cost: about {dollars(estimate.cost)}."
    if estimate.cost is None:
        cost = "Cost: unknown. For a model without a listed price, give [prices] in its config."
    doubts = [
        f"Tokens are estimates. Input: about {estimate.input_tokens:,} tokens.",
        f"Output: about {estimate.output_tokens:,} tokens, from {estimate.output_basis}.",
    ]
    if estimate.most_cost and estimate.max_tokens:
        limit = f"the limit of {estimate.max_tokens:,} tokens"
        doubts.append(f"If every reply runs to {limit}: at most {dollars(estimate.most_cost)}.")
    if estimate.later_requests:
        more = f"up to {estimate.later_requests:,} more requests, with longer prompts"
        doubts.append(f"Not counted: later turns may add {more}.")
    then = "Run it without --dry-run. " + "--max-cost caps what it spends." * bool(estimate.cost)
    if (cap := estimate.max_cost) is not None:
        then = f"Run it without --dry-run. It would stop before spending more than {dollars(cap)}"
        then += " in all."
    summary = Summary(f"Requests: {estimate.requests:,}. {cost}", " ".join(doubts), then.strip())
    return View(f"Dry run for {estimate.model}. Nothing was called.", [summary])


def batch_files_view(files: "list[ExportedFile]") -> View:
    if not files:
        return View("No request is open, so nothing was written.")
    return sentences(
        "Batch files",
        *(f"{one.path}: {one.requests:,} requests, {one.size / 1e6:,.1f} MB" for one in files),
        "Submit these, then give the result and error files to `witnesslab packet import`.",
    )
