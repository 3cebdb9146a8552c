"""What an outside candidate needs: every session to score, and no held-out label."""

from collections.abc import Iterator, Sequence
from heapq import merge
from operator import attrgetter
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
    near_misses_withheld: int


def write_export(
    folder: Path, layout: FoldLayout, variants: Sequence[Variant], withheld: int
) -> RankingExport:
    require_empty_folder(folder)
    make_private_folder(folder)
    batch, ids, errors = layout.labelled.batch, layout.labelled.ids, layout.labelled.errors
    split_of = dict(zip(ids, layout.splits, strict=True))
    split_of |= {variant.session.id: split_of[variant.source] for variant in variants}
    # In folds every session is held out once, so no label can go with it.
    known = layout.folds[0].development if layout.design == "test" else ()
    labels, by_id = {ids[index]: errors[index] for index in known}, attrgetter("id")
    changed = sorted((each.session for each in variants), key=by_id)

    def lines() -> Iterator[dict[str, object]]:
        for session in merge(batch, changed, key=by_id):
            own = {"error_steps": labels[session.id]} if session.id in labels else {}
            yield msgspec.to_builtins(session) | own

    write_jsonl(folder / "sessions.jsonl", lines(), private=True)
    write_csv(folder / "splits.csv", ["session", "split"], sorted(split_of.items()), private=True)
    return RankingExport(str(folder), len(split_of), len(variants), len(labels), withheld)
