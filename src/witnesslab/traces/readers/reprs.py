"""Python's printed form of messages, which tracers record in place of JSON. Nothing is run."""

import ast
import re
import warnings
from functools import lru_cache
from typing import Any

_OPENING = re.compile(r"""\[*(?:\{'|\('|[A-Z]\w+\(\w+=|[a-z_]+=['"\[<A-Z])""")
_TOKENS = re.compile(
    r"""(?P<text>'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*")"""
    r"""|<[\w.]+: (?P<member>'[^']*')>|(?P<object><[^<>]*>)|(?<=[^,(\s])(?P<gap> )(?=\w+=)""",
    re.DOTALL,
)
_LONGEST = 2**22


def from_repr(text: str) -> Any:
    """The data that the text prints, with each object as a dictionary; otherwise the text."""
    if len(text) > _LONGEST or not _OPENING.match(text):
        return text
    return _parsed(text)


@lru_cache(maxsize=16)  # each prompt repeats the messages of the one before
def _parsed(text: str) -> Any:
    source = _TOKENS.sub(_as_python, text)
    try:
        with warnings.catch_warnings(action="ignore"):
            # Pydantic's `str` prints the fields with no class around them.
            tree = ast.parse(f"dict({source})" if text[0].islower() else source, mode="eval")
        return _data(tree.body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return text


def _as_python(token: re.Match[str]) -> str:
    return token["text"] or token["member"] or ("None" if token["object"] else ", ")


def _data(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_data(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_data(key)): _data(one) for key, one in zip(keys, values, strict=True)}
        case ast.Call(func=ast.Name(id=name), keywords=fields):
            named = {"type": name} if name.endswith(("Message", "MessageChunk")) else {}
            return named | {str(field.arg): _data(field.value) for field in fields}
    return None
