"""Look-up of modules, readers, providers, rankers and arms, built in or not, by entry point."""

import pkgutil
import runpy
import sys
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import EntryPoints, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from witnesslab.records.errors import InputError


@cache
def _registered(kind: str) -> EntryPoints:
    return entry_points(group=f"witnesslab.{kind}s")


def plugin_names(kind: str) -> list[str]:
    """The names in the entry point group `witnesslab.<kind>s`, sorted."""
    return sorted(_registered(kind).names)


@cache
def load_plugin(kind: str, name: str) -> Any:
    found = _registered(kind).select(name=name)
    targets = sorted({entry.value for entry in found})
    if not targets:
        raise InputError(
            f'There is no {kind} "{name}". Choose from: {", ".join(plugin_names(kind))}.'
        )
    if len(targets) > 1:
        raise InputError(f'The {kind} "{name}" is claimed by {" and ".join(targets)}. Remove one.')
    return found[name].load()


def load_named(kind: str, name: str) -> Any:
    """A registered plugin, or the object that `package.module:NAME` or `file.py:NAME` names."""
    source, colon, attribute = name.rpartition(":")
    if not colon:
        return load_plugin(kind, name)
    try:
        if source.endswith(".py"):
            return runpy.run_path(source)[attribute]
        return resolve_users(name)
    except Exception as error:  # the user's code may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f'The {kind} "{name}" can\'t be loaded: {cause}') from error


def resolve_users(name: str) -> Any:
    """The object `MODULE:NAME`, which may be in the current folder, as it may for `python -m`.

    The folder is searched last, and only for a module that is there, so it shadows nothing.
    """
    top, here = name.replace(":", ".").partition(".")[0], str(Path.cwd())
    if top and here not in sys.path and PathFinder.find_spec(top, [here]):
        sys.path.append(here)
    return pkgutil.resolve_name(name)


def require_extra(extra: str, *modules: str) -> None:
    """Refuse, with the install command, unless the extra's packages are present."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f'This needs the "{extra}" extra (missing: {", ".join(missing)}).'
            f' In a checkout of witnesslab, run: pip install ".[{extra}]"'
        )
