"""The one identity of users' code, which decides whether stored results are that code's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from witnesslab.records.identity.walk import CHECKPOINT, Walk, checkpoint_of

__all__ = ["CHECKPOINT", "Identity", "checkpoint_of", "identify", "qualified_name", "running"]


class Identity(NamedTuple):
    digest: str  # of all that could be read
    checkpoint: str | None  # the user's own name for the code, which stands for the digest
    unreadable: str | None  # what the digest leaves out, in which case it identifies nothing
    files: frozenset[Path]  # the user's source files that it draws on


def identify(code: object) -> Identity:
    """Identify a function, partial, method or callable object by its code and all that it holds.

    That is its defaults, closure, attributes and globals, and the user's own modules that it uses.
    Libraries and witnesslab count by name only. What it reads when called, such as a file or an
    environment variable, is not covered.
    """
    walk = Walk(code)
    return Identity(
        walk.digest, checkpoint_of(code), next(iter(walk.unreadable), None), frozenset(walk.files)
    )


def qualified_name(code: object) -> str:
    """A partial's name shows no argument, which may be a secret, and can't be imported, since that
    would give the function without them.
    """
    if isinstance(code, partial) and not hasattr(code, "__qualname__"):
        return f"{qualified_name(code.func).removesuffix('(...)')}(...)"
    named: Any = code if hasattr(code, "__qualname__") else type(code)
    return f"{named.__module__}:{named.__qualname__}"


@contextmanager
def running(*codes: object) -> Iterator[None]:
    """Wrap calls to this code, so that what they change, such as a cache, changes no identity.

    A change that is made between such calls does.
    """
    before = Walk(*codes)
    try:
        yield
    finally:
        Walk(*codes, since=before)
