"""`batches.jsonl`: each batch is written down before it is sent, so it is never sent twice."""

import msgspec

from witnesslab.models.exchange import Exchange
from witnesslab.models.journal import Journal
from witnesslab.records.errors import InputError


class Submission(msgspec.Struct, frozen=True, omit_defaults=True):
    """A batch's state. A later entry with the same token replaces an earlier one."""

    token: str  # random; it marks the batch and its results as ours
    planned_at: float
    request_ids: tuple[str, ...]
    batch_id: str | None = None  # None until the provider is known to have accepted it
    closed: bool = False

    def custom_ids(self) -> dict[str, str]:
        return {marked_id(self.token, index): name for index, name in enumerate(self.request_ids)}


def marked_id(token: str, index: int) -> str:
    """Packets made from one seed share request ids, so those can't tell their batches apart."""
    return f"{token}-{index}"


def submissions_log(exchange: Exchange) -> Journal[Submission]:
    return Journal(exchange.folder / "batches.jsonl", Submission, "batches/v1")


def submissions_of(exchange: Exchange) -> list[Submission]:
    return list({entry.token: entry for entry in submissions_log(exchange).entries()}.values())


def pending_batch(exchange: Exchange) -> Submission | None:
    return next((entry for entry in submissions_of(exchange) if not entry.closed), None)


def require_no_pending_batch(exchange: Exchange) -> None:
    if pending_batch(exchange):
        cause = "a batch was submitted and not yet collected. Run with --batch to collect it."
        raise InputError.at(exchange.folder, None, cause)
