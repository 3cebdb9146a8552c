"""Holding a ranking to the features and stress tests that its scoring rules register."""

import inspect
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

from witnesslab.records.digests import digest_of, file_digest
from witnesslab.records.errors import InputError
from witnesslab.records.identity import identify
from witnesslab.traces.ranking.features import BuiltInFeature, Feature, FeatureRecord, records_of
from witnesslab.traces.ranking.ranker import Ranker
from witnesslab.traces.ranking.rules import ScoringRules, pinned
from witnesslab.traces.ranking.versions import declared_digest


def with_definitions(
    rules: ScoringRules, rankers: Iterable[Ranker], stress: Path | str | None
) -> ScoringRules:
    """The rules with both digests, refusing them if others were registered."""
    rankers = list(rankers)
    features = [feature for ranker in rankers for feature in ranker.features]
    found, registered = _digest(records_of(features)), rules.features_digest
    if registered == found:
        require_identified(rankers)
    elif registered and registered == _digest(sorted(set(map(_first_record, features)))):
        found = registered
    return pinned(rules, features_digest=found, stress_digest=stress_digest(stress))


def stress_digest(own: Path | str | None) -> str:
    return digest_of([declared_digest("stress_tests"), own and file_digest(Path(own))])


def require_identified(rankers: Iterable[Ranker]) -> None:
    for feature in (feature for ranker in rankers for feature in ranker.features):
        if isinstance(feature, BuiltInFeature) or feature.version:
            continue
        if cause := identify(feature.compute).unreadable:
            raise InputError(
                f'Feature "{feature.name}" can\'t be pinned in scoring rules, since {cause}.'
                ' Name what it stands for, as in Feature(..., version="weights-3").'
            )


def _digest(records: list[FeatureRecord]) -> str:
    return digest_of([records, declared_digest("words")])


def _first_record(feature: Feature) -> FeatureRecord:
    """As version 0.1.0 pinned it: by its source, and the helpers and constants in its own file."""
    if isinstance(feature, BuiltInFeature):
        return records_of([feature])[0]
    digest = digest_of(list(_definition((feature.compute, feature.version), set())))
    return FeatureRecord(feature.name, feature.needs_finished_trace, digest)


def _definition(value: Any, seen: set[int]) -> Iterator[str]:
    if isinstance(value, str | int | float):
        yield repr(value)
    elif isinstance(value, re.Pattern):
        yield repr((value.pattern, value.flags))
    elif isinstance(value, frozenset):
        yield from sorted(part for item in value for part in _definition(item, seen))
    elif isinstance(value, tuple):  # what is mutable may be a cache, so it is left out
        yield from (part for item in value for part in _definition(item, seen))
    elif isinstance(value, partial):
        yield from _definition((value.func, *value.args, *value.keywords.values()), seen)
    elif inspect.isfunction(function := inspect.unwrap(value)) and id(function) not in seen:
        seen.add(id(function))
        yield from _function_definition(function, seen)


def _function_definition(function: Any, seen: set[int]) -> Iterator[str]:
    try:
        yield inspect.getsource(function)
    except OSError:  # typed at a prompt
        yield function.__code__.co_code.hex()
        yield from _definition(function.__code__.co_consts, seen)
    used = [function.__globals__.get(name) for name in _names_in(function.__code__)]
    for value in used + [cell.cell_contents for cell in function.__closure__ or ()]:
        if not callable(value) or getattr(value, "__module__", None) == function.__module__:
            yield from _definition(value, seen)


def _names_in(code: CodeType) -> list[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return sorted(set(code.co_names).union(*inner))
