"""The configuration of a model that is a Python function."""

import pkgutil
from types import CodeType
from typing import Any

from witnesslab.models.settings import OWN_RUNNER, DeliveryControls, ModelConfig, ModelFunction
from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError


def imported_function(name: str) -> ModelFunction:
    try:
        function: ModelFunction = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"The function {name} can't be imported ({error}). Pass the function itself from"
            " Python, or name one on PYTHONPATH as python/MODULE:FUNCTION."
        ) from None
    return function


def function_config(function: Any) -> ModelConfig:
    named = function if hasattr(function, "__qualname__") else type(function)
    name = f"{named.__module__}:{named.__qualname__}"
    # An edited function is another model, and must not inherit the old one's replies.
    code = getattr(function, "__code__", None)
    checkpoint = f"{name}@{digest_of(_outline(code))[:12]}" if code else name
    controls = DeliveryControls(structured_output=False, finish_reasons=False)
    config = ModelConfig(f"python/{name}", checkpoint, OWN_RUNNER, delivery_controls=controls)
    config.unstored.function = function
    return config


def _outline(part: object) -> object:
    """Compiled code without its file and line numbers."""
    if isinstance(part, CodeType):
        return [part.co_code, part.co_names, [_outline(constant) for constant in part.co_consts]]
    return sorted(map(repr, part)) if isinstance(part, frozenset) else repr(part)
