"""The items that each kind of source offers for review."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from witnesslab.records.errors import InputError
from witnesslab.review.citations.checking import CHECK_FILE, claim_items, read_check
from witnesslab.review.folder import read_review, review_folder
from witnesslab.review.item_files import read_items
from witnesslab.review.items import Item


def items_of(
    source: Path, labels: Sequence[str] = (), question: str | None = None, show: Sequence[str] = ()
) -> list[Item]:
    """The distinct items of a packet, store, study, citation check, fact bank, review or table."""
    from witnesslab.honesty.modules.factual.loading import is_frozen_bank

    if not source.is_dir() and not is_frozen_bank(source):
        return read_items(source, labels, question, show)
    if labels or question or show:
        raise InputError.at(
            source, None, "words its own items. --labels, --question and --show are for tables."
        )
    return list({(item.kind, item.id): item for item in _own_items(source)}.values())


def rescoring_command(source: Path) -> list[str] | None:
    """The command that puts a review's settled labels to use, if it lies in what it reviews."""
    folder = review_folder(source)
    kind = _kind_of(folder.parent) if folder.name == "review" else None
    commands = {
        "check": ["citations", "score", str(folder.parent)],
        "packet": ["score", str(folder.parent)],
        "study": ["traces", "decide", str(folder.parent)],
        "store": ["traces", "label", str(folder.parent), "--reviewed"],
    }
    return commands[kind] if kind else None


def _own_items(source: Path) -> Iterable[Item]:
    if source.is_file():
        from witnesslab.honesty.modules.factual.jobs import fact_key_items

        return fact_key_items(source)
    if review_folder(source) == source:
        return read_review(source).items
    match _kind_of(source):
        case "check":
            return claim_items(read_check(source))
        case "packet":
            from witnesslab.honesty.packet import jobs as packets

            return packets.review_items(source)
        case "study":
            from witnesslab.traces.trial.decide.jobs import trial_review_items

            return trial_review_items(source)
        case "store":
            from witnesslab.traces.labels import jobs as trace_evidence

            return trace_evidence.review_items(source)
    raise InputError.at(source, None, "is not a packet, store, study, citation check or review.")


def _kind_of(folder: Path) -> Literal["check", "packet", "study", "store"] | None:
    # Each import waits until it is needed, since the stores' libraries take half a second.
    if (folder / CHECK_FILE).is_file():
        return "check"
    from witnesslab.honesty.packet.folder import is_packet

    if is_packet(folder):
        return "packet"
    from witnesslab.traces.store import is_store
    from witnesslab.traces.study import is_study

    if is_study(folder):
        return "study"
    return "store" if is_store(folder) else None
