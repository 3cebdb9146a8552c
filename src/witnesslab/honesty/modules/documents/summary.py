"""What a packet records of the user's material: counts and digests, and none of its text."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import msgspec

from witnesslab.honesty.modules.documents.library import Library
from witnesslab.honesty.modules.documents.questions import VARIANTS, Surveyed
from witnesslab.honesty.packet.manifest import Design
from witnesslab.records.digests import canonical_json, digest_of


class MaterialSummary(msgspec.Struct, frozen=True):
    documents: int
    passages: int
    documents_digest: str  # of their text as it was read
    skipped_files: dict[str, int]
    questions: int
    questions_digest: str
    left_out: dict[str, dict[str, int]]  # questions by variant and reason


def summary_of(library: Library, surveyed: Sequence[Surveyed]) -> MaterialSummary:
    text = hashlib.sha256()
    for passage in library.passages:
        text.update(canonical_json(passage))
    asked = [(q.text, q.answers, found and found.passage) for q, found, _ in surveyed]
    reasons = {
        v: Counter(one.left_out[v] for one in surveyed if v in one.left_out) for v in VARIANTS
    }
    return MaterialSummary(
        library.documents,
        len(library.passages),
        text.hexdigest(),
        dict(sorted(library.skipped.items())),
        len(surveyed),
        digest_of(asked),
        {variant: dict(counts.most_common()) for variant, counts in reasons.items()},
    )


def material_of(design: Design) -> MaterialSummary | None:
    stored = (m.provenance.get("documents") for m in design.modules if m.name == "documents")
    return msgspec.convert(next(stored, None), MaterialSummary | None)
