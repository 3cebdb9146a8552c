"""Turns a job's options record into flags, so that an option is declared once.

A field with a docstring is a flag, and the docstring is its help. Any other field is for Python
callers alone. A field that is itself a record gives its own fields as flags.
"""

import ast
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from functools import cache, reduce, wraps
from itertools import pairwise
from operator import or_
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec
from cyclopts import Parameter

from witnesslab.records.errors import InputError


@dataclass(frozen=True, eq=False)
class Flags:
    """Marks a command's parameter as standing for all the flags of a record.

    `Annotated[Record, Flags()]` receives the record. `Record | None` receives None if no flag was
    given, and `Annotated[dict[str, Any], Flags(Record)]` only the fields that were given.
    """

    record: type | None = None
    group: str = "Parameters"  # the heading in the help
    names: Mapping[str, str] = field(default_factory=dict)  # flags not named as their fields
    defaults: Mapping[str, Any] = field(default_factory=dict)  # where the command's own differ

    def name_of(self, field_name: str) -> str:
        return self.names.get(field_name) or f"--{field_name.replace('_', '-')}"


def with_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command as the parser sees it, with each `Flags` parameter spread out."""
    signature = inspect.signature(command)
    parameters: list[inspect.Parameter] = []
    spread: dict[str, tuple[Any, Flags, list[inspect.Parameter]]] = {}
    for parameter in signature.parameters.values():
        flags = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(flags, Flags):
            hint = get_args(parameter.annotation)[0]
            fields = _documented(flags.record or _members(hint)[0])
            spread[parameter.name] = hint, flags, fields
            parameters += _parameters(fields, flags)
        else:
            parameters.append(parameter)

    @wraps(command)
    def run(*arguments: Any, **given: Any) -> Any:
        records = {name: _gathered(*each, given) for name, each in spread.items()}
        return command(*arguments, **given, **records)

    vars(run)["__signature__"] = signature.replace(parameters=parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


@cache
def _documented(record: type) -> list[inspect.Parameter]:
    """The fields that are flags, each annotated with its command-line type and its help."""
    helps = dict(_field_docstrings(record))
    return [
        each.replace(kind=each.KEYWORD_ONLY, annotation=(_typed(each.annotation), helps[name]))
        for name, each in inspect.signature(record).parameters.items()
        if name in helps
    ]


def _field_docstrings(record: type) -> Iterator[tuple[str, str]]:
    """Python keeps none of them. Asking `inspect` for the class alone is several times slower."""
    for node in ast.parse(inspect.getsource(sys.modules[record.__module__])).body:
        if isinstance(node, ast.ClassDef) and node.name == record.__name__:
            for pair in pairwise(node.body):
                match pair:
                    case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        yield name, " ".join(text.split())


def _parameters(fields: Iterable[inspect.Parameter], flags: Flags) -> Iterator[inspect.Parameter]:
    for each in fields:
        hint, text = each.annotation
        kinds = _members(hint)
        if _is_record(kinds[0]):
            yield from _parameters(_documented(kinds[0]), flags)
            continue
        name, default = flags.name_of(each.name), flags.defaults.get(each.name, each.default)
        if get_origin(kinds[0]) is Mapping:
            hint, default = tuple[str, ...], ()
        # A switch that may be left undecided needs a way to say no.
        negative = f"--no-{name[2:]}" if hint == bool | None else ()
        shown = Parameter(
            name, negative=negative, help=text, group=flags.group, show_choices=len(kinds) == 1
        )
        yield each.replace(annotation=Annotated[hint, shown], default=default)


def _gathered(
    hint: Any, flags: Flags, fields: Iterable[inspect.Parameter], given: dict[str, Any]
) -> Any:
    """Takes these fields' flags out of `given`, which holds only what the user typed."""
    values = {}
    for each in fields:
        kind = _members(each.annotation[0])[0]
        if _is_record(kind):
            if inner := _gathered(kind | None, flags, _documented(kind), given):
                values[each.name] = inner
        elif each.name in given:
            value, is_pairs = given.pop(each.name), get_origin(kind) is Mapping
            values[each.name] = _pairs(flags.name_of(each.name), value) if is_pairs else value
        elif each.name in flags.defaults:
            values[each.name] = flags.defaults[each.name]
    return _members(hint)[0](**values) if values or NoneType not in get_args(hint) else None


def _typed(hint: Any) -> Any:
    """What of a type can be typed: a path where one fits, and never a function."""
    kinds = _members(hint)
    if Path in kinds:
        kinds = [Path]
    typed = [
        tuple[_typed(get_args(kind)[0]), ...] if get_origin(kind) is Sequence else kind  # type: ignore[misc]
        for kind in kinds
        if get_origin(kind) is not Callable
    ]
    return reduce(or_, typed + [NoneType] * (NoneType in get_args(hint)))


def _members(hint: Any) -> list[Any]:
    union = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
    return [kind for kind in union if kind is not NoneType]


def _is_record(kind: Any) -> bool:
    return is_dataclass(kind) or isinstance(kind, type(msgspec.Struct))


def _pairs(flag: str, given: Iterable[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given:
        name, _, value = pair.partition("=")
        if not (name and value):
            raise InputError(f'{flag} takes NAME=VALUE pairs, but got "{pair}".')
        if pairs.setdefault(name, value) != value:
            raise InputError(f'{flag} gives "{name}" twice. Keep one.')
    return pairs
