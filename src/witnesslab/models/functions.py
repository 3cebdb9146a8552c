"""The configuration of a model that is a Python function."""

from types import FunctionType, ModuleType
from typing import Any

from witnesslab.models.settings import OWN_RUNNER, DeliveryControls, ModelConfig, ModelFunction
from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.records.identity import CHECKPOINT, checkpoint_of, identify, qualified_name
from witnesslab.records.identity.bytecode import outline, uses_of
from witnesslab.records.identity.sources import is_users, spec_of
from witnesslab.records.plugins import resolve_users

_UNIDENTIFIED = "unidentified"


def imported_function(name: str) -> ModelFunction:
    try:
        function: ModelFunction = resolve_users(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"The function {name} can't be imported ({error}). Pass the function itself from"
            " Python, or name one in this folder or on PYTHONPATH as python/MODULE:FUNCTION."
        ) from None
    return function


def function_config(function: Any, checkpoint: str | None = None) -> ModelConfig:
    """Other code, or the same code holding other values, is another model."""
    name = qualified_name(function)
    controls = DeliveryControls(structured_output=False, finish_reasons=False)
    given = checkpoint or checkpoint_of(function)
    checkpoint = given or _checkpoint(name, function)
    config = ModelConfig(f"python/{name}", checkpoint, OWN_RUNNER, delivery_controls=controls)
    config.unstored.function, config.unstored.vouched_for = function, bool(given)
    return config


def is_unidentified(config: ModelConfig) -> bool:
    marked = config.provider == "python" and config.checkpoint == f"{config.name}@{_UNIDENTIFIED}"
    return marked and not config.unstored.vouched_for


def unidentified(config: ModelConfig) -> str:
    """Why stored replies can't be taken for this function's, and what to do."""
    function = config.unstored.function or imported_function(config.name)
    return (
        f"its replies can't be shown to come from this {config.name}, since"
        f" {identify(function).unreadable}. Name a checkpoint, as in model_config(function,"
        ' checkpoint="v1"), for a new run that can be resumed. If you know that it is the same'
        f' model, name "{config.checkpoint}" to go on with this one.'
    )


def resuming_advice(stored: ModelConfig | None) -> str:
    """A sentence for the refusal of a function that differs from the stored one."""
    if stored is None or stored.provider != "python":
        return ""
    return f' If it is the same model, set its attribute {CHECKPOINT} to "{stored.checkpoint}".'


def _checkpoint(name: str, function: Any) -> str:
    identity = identify(function)
    if identity.unreadable:
        return f"{name}@{_UNIDENTIFIED}"
    # Version 0.1.0 read the code alone. Where that is all there is, its runs still resume.
    digest = digest_of(outline(function.__code__)) if _is_only_code(function) else identity.digest
    return f"{name}@{digest[:12]}"


def _is_only_code(function: Any) -> bool:
    if not isinstance(function, FunctionType):
        return False
    uses, scope = uses_of(function.__code__), function.__globals__
    held = (function.__closure__, function.__defaults__, function.__kwdefaults__, vars(function))
    modules = [name for name, _ in uses.imports]
    for name in filter(scope.__contains__, uses.globals):
        if not isinstance(scope[name], ModuleType) or scope[name].__name__ != name:
            return False
        modules.append(name)
    specs = {name: spec_of(name.partition(".")[0]) for name in modules}
    libraries = all(spec and not is_users(name, spec.origin) for name, spec in specs.items())
    return libraries and not any(held) and len(identify(function).files) <= 1
