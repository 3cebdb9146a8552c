"""The versions of the rules that a stored result was computed by, set against today's."""

from collections.abc import Mapping
from pathlib import Path

from witnesslab.records.errors import NewerReleaseError

Rules = Mapping[str, int]  # a version for each rule, by a name that reads well in a sentence

VERDICT_RULE = "verdict rule"


def changes_since(then: Rules, now: Rules) -> list[str]:
    """Each rule that has been raised or added since, as a phrase."""
    return [
        f"{name} {then[name]}, now {version}" if name in then else f"{name} {version} is new"
        for name, version in now.items()
        if then.get(name, 0) < version
    ]


def require_not_newer(path: Path, then: Rules, now: Rules) -> None:
    if newer := [name for name, version in now.items() if then.get(name, 0) > version]:
        listed = "; ".join(f"{name} {then[name]}, but {now[name]} is installed" for name in newer)
        raise NewerReleaseError(
            f"{path}: comes from a later release ({listed}). Upgrade witnesslab, or the package"
            " that provides the module."
        )
