"""Which modules are the user's own, and the source files that one of them imports."""

import ast
import site
import sys
import sysconfig
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from witnesslab.records.digests import file_digest


def is_built_in(module: str | None) -> bool:
    return (module or "").partition(".")[0] == "witnesslab"


def is_users(module: str, file: str | None, packages: Collection[str] = ()) -> bool:
    """Whether it is no installed library. The `packages` are the user's, even if installed."""
    top = module.partition(".")[0]
    if is_built_in(module):
        return False
    if file in (None, "built-in", "frozen"):
        return top not in sys.stdlib_module_names
    if top in packages and top not in sys.stdlib_module_names:
        return True
    return top == "__main__" or not is_installed(file)


def spec_of(module: str, beside: Path | None = None) -> ModuleSpec | None:
    """Where a module would be loaded from. Nothing is imported."""
    parent, dot, _ = module.rpartition(".")
    if dot:
        package = spec_of(parent, beside)
        folders = package and package.submodule_search_locations
        # By its last part, since a namespace package's path would look for the imported parent.
        return PathFinder.find_spec(module.rpartition(".")[2], list(folders)) if folders else None
    with suppress(ImportError, ValueError):
        return (beside and PathFinder.find_spec(module, [str(beside)])) or find_spec(module)
    return None


def imported_sources(
    file: Path, package: str, packages: Collection[str] = (), *, beside: Path | None = None
) -> dict[str, Path]:
    """The user's modules that this file imports, directly or not. A script's are `beside` it."""
    found: dict[str, Path] = {}
    unread = [(file, package)]
    while unread:
        for name in _imports_in(*unread.pop()):
            top = spec_of(name.partition(".")[0], beside)
            if name in found or not top or not is_users(name, top.origin, packages):
                continue
            spec = spec_of(name, beside)
            if spec and spec.origin and is_users(name, spec.origin, packages):
                found[name] = path = Path(spec.origin)
                unread.append((path, name if path.stem == "__init__" else name.rpartition(".")[0]))
    return {name: path for name, path in found.items() if path.resolve() != file.resolve()}


def source_digests(sources: dict[str, Path]) -> dict[str, str]:
    return {name: file_digest(path) for name, path in sources.items()}


def _imports_in(file: Path, package: str) -> Iterator[str]:
    """Every name that may be a module which the file loads, with the packages above it."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # compiled, or broken and so never run
        return
    for node in ast.walk(tree):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = resolve_name("." * node.level + (node.module or ""), package)
                names = [f"{base}.{alias.name}" for alias in node.names]
        for parts in (name.split(".") for name in names):
            yield from (".".join(parts[:count]) for count in range(1, len(parts) + 1))


@cache
def is_installed(file: str) -> bool:
    path = Path(file).resolve()
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    folders = (sysconfig.get_path("stdlib"), *site.getsitepackages())
    return any(path.is_relative_to(Path(folder).resolve()) for folder in folders)
