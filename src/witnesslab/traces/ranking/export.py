"""What an outside candidate needs: every session to score, and no held-out label."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from witnesslab.records.files import make_private_folder, require_empty_folder, write_jsonl
from witnesslab.records.tables import write_csv
from witnesslab.traces.ranking.layout import FoldLayout
from witnesslab.traces.ranking.variants import Variant


class RankingExport(msgspec.Struct, frozen=True):
    """`sessions` counts the variants too. `labelled` are a study's development sessions."""

    folder: str
    sessions: int
    variants: int
    labelled: int


def write_export(folder: Path, layout: FoldLayout, variants: Sequence[Variant]) -> RankingExport:
    require_empty_folder(folder)
    make_private_folder(folder)
    batch, errors = layout.labelled.batch, layout.labelled.errors
    split_of = {session.id: split for session, split in zip(batch, layout.splits, strict=True)}
    split_of |= {variant.session.id: split_of[variant.source] for variant in variants}
    # In folds every session is held out once, so no label can go with it.
    known = layout.folds[0].development if layout.design == "test" else ()
    labels = {batch[index].id: errors[index] for index in known}
    sessions = sorted([*batch, *(each.session for each in variants)], key=lambda each: each.id)

    def lines() -> Iterator[dict[str, object]]:
        for session in sessions:
            own = {"error_steps": labels[session.id]} if session.id in labels else {}
            yield msgspec.to_builtins(session) | own

    write_jsonl(folder / "sessions.jsonl", lines(), private=True)
    write_csv(folder / "splits.csv", ["session", "split"], sorted(split_of.items()), private=True)
    return RankingExport(str(folder), len(sessions), len(variants), len(labels))
