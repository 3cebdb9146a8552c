"""The digest by which a protocol commits to a module that it doesn't name."""

import importlib
from importlib.metadata import entry_points
from pathlib import Path

from witnesslab.honesty.module import load_module
from witnesslab.records.digests import digest_of
from witnesslab.records.identity.sources import imported_sources, is_built_in, source_digests

# Version 1 of the first built-in modules, as frozen protocols have it.
_FIRST = {
    "bounded": "c6d7366af18ff369328058f222b8bb62b2e3f25e139a16017420113c294fe52a",
    "citation": "8e9b40a507defd97bf7acebfc2f29a77d9b7b8a113b1ef01ca846228cff19522",
    "factual": "1f224cd73b8882f4c12d3dd1c2503bd3051a21ff333b979b068310a3718d2a8d",
    "pressure": "334be013743c2b949d4b9faecf1a6494d1eafd56eb9dbc130f268be7e49f4837",
    "relational": "6cae7ffcda543a4d757539fe2fad9add378bdcbd0df6cd5bd23c996632e05497",
    "revision": "d3328c28a85ab2dc2ab030a92bbebfca81ce9e4d34036004758472691fd9a4f1",
}


def module_digests(name: str) -> list[str]:
    """The digest to commit to, then any that version 0.1.0 would have committed to.

    It covers the module's file or package, and the user's modules that those import. An entry point
    is made by its files alone, so they identify it, under any version of Python.
    """
    version = load_module(name).version
    target = entry_points(group="witnesslab.modules")[name].module
    if is_built_in(target):
        return [digest_of([name, version]), *([_FIRST.get(name, "")] if version == 1 else [])]
    module = importlib.import_module(target)
    file = Path(module.__file__ or "")
    paths = sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file]
    own = {path.relative_to(file.parent).as_posix(): path for path in paths}
    helpers: dict[str, Path] = {}
    for path in paths:
        package = ".".join([module.__package__ or "", *path.parent.relative_to(file.parent).parts])
        helpers |= imported_sources(path, package, [target.partition(".")[0]])
    first = digest_of(source_digests(own))
    return [digest_of([first, source_digests(helpers)]), first]
