"""The declared versions of the built-in features and stress tests, which scoring rules pin."""

import json
from functools import cache
from pathlib import Path

from witnesslab.records.digests import digest_of

# Everything is at version 1 unless it is listed here. Raise a version when the values change, and
# only then: rules that were frozen with the earlier one are refused.
RAISED: dict[str, int] = {}


def declared_digest(name: str, *settings: object) -> str:
    if name in RAISED:
        return digest_of([name, RAISED[name], settings])
    first = _first_versions()[name]
    return first if isinstance(first, str) else digest_of([*first, *map(repr, settings)])


@cache
def _first_versions() -> dict[str, str | list[str]]:
    """What stands for version 1 in frozen rules: a digest, or the text that settings extend."""
    return dict(json.loads(Path(__file__).with_name("first_versions.json").read_bytes()))
