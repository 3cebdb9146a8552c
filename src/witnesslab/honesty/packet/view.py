"""The views of a prepared packet and of imported replies."""

from pathlib import Path

from witnesslab.honesty.packet.jobs import ImportedReplies
from witnesslab.honesty.packet.manifest import Manifest
from witnesslab.honesty.profile.notes import design_line
from witnesslab.records.errors import some_of
from witnesslab.render.blocks import (
    Summary,
    View,
    sentences,
    step,
)


def prepared_view(manifest: Manifest, folder: Path) -> View:
    look = manifest.origin.registration
    return sentences(
        f"Prepared {manifest.cases:,} cases for {manifest.label}.",
        design_line(manifest.design),
        f"Confirmatory: this is look {look.look} at {look.system}." if look else "",
        f"Requests: {folder / 'public' / 'requests-1.jsonl'}",
        f"With later turns there will be at most {manifest.most_requests:,}.",
        "Next: `witnesslab packet run`, or answer them elsewhere and `witnesslab packet import`.",
    )


def replies_view(done: ImportedReplies) -> View:
    found = [f"{done.failed:,} are failures, so their requests stay open."] * bool(done.failed)
    if missing := list(done.missing):
        found.append(f"{len(missing):,} still have no reply: {some_of(missing)}.")
    then = step("Check the replies", "witnesslab score")
    if done.next_round:
        found.append(f"Next round: {done.next_round}")
    if found:
        then = "Answer the open requests, and import those replies too."
    doubt = "Nothing here shows which model gave these replies, and none has been checked yet."
    title = f"Imported {done.imported:,} replies; {done.already_held:,} were already held."
    return View(title, [Summary(" ".join(found) or "Every case is complete.", doubt, then)])
