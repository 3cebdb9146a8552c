"""What must be the same on two machines for them to compute the same bytes."""

import hashlib
import sys
from functools import cache
from importlib.metadata import entry_points, version
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# Their output is stored, or decides what is: Parquet, JSON, sums of floats and hashed words.
_LIBRARIES = ("polars", "msgspec", "numpy", "scipy", "scikit-learn")
_PLUGINS_THAT_WORKERS_LOAD = ("witnesslab.modules", "witnesslab.readers")


@cache
def installation() -> dict[str, str]:
    """Versions by name. Ours has a digest, since two checkouts can share a version number."""
    own = {
        "witnesslab": f"{version('witnesslab')} (code {_code_digest()})",
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
    }
    found = entry_points()
    packages = {
        entry.dist for group in _PLUGINS_THAT_WORKERS_LOAD for entry in found.select(group=group)
    }
    plugins = {package.name: package.version for package in packages if package}
    return plugins | {name: version(name) for name in _LIBRARIES} | own


def differences(here: dict[str, str], there: dict[str, str]) -> list[str]:
    """What we have that they lack or have in another version."""
    return [
        f"{name} {there.get(name, 'missing')} there, {here[name]} here"
        for name in sorted(here)
        if here[name] != there.get(name)
    ]


def _code_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*"), key=Path.as_posix):
        if path.suffix in (".py", ".toml", ".json", ".txt"):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:8]
