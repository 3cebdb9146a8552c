"""What a function's compiled code says, and which names it reaches for."""

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import NamedTuple


class Uses(NamedTuple):
    globals: list[str]
    attributes: list[str]
    imports: list[tuple[str, tuple[str, ...]]]  # with any leading dots, and the names taken


def outline(part: object) -> object:
    """Compiled code without its file and line numbers."""
    if isinstance(part, CodeType):
        return [part.co_code, part.co_names, [outline(constant) for constant in part.co_consts]]
    return sorted(map(repr, part)) if isinstance(part, frozenset) else repr(part)


@lru_cache(maxsize=1024)
def uses_of(code: CodeType) -> Uses:
    read, named, imports = set[str](), set[str](), []
    for block in _blocks(code):
        steps = [step for step in dis.get_instructions(block) if step.opname != "EXTENDED_ARG"]
        named.update(block.co_names)
        for at, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                read.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                level, taken = steps[at - 2].argval, steps[at - 1].argval
                imports.append(("." * level + step.argval, taken or ()))
    return Uses(sorted(read), sorted(named), imports)


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)
