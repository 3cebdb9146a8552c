"""From the ways that a user names a model to its checked configuration."""

import math
import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from witnesslab.models.credentials import split_url
from witnesslab.models.functions import function_config, imported_function
from witnesslab.models.providers import provider_of
from witnesslab.models.settings import (
    OWN_RUNNER,
    DeliveryControls,
    ModelConfig,
    ModelFunction,
    Prices,
    Sampling,
    keys_in_environment,
    refuse_credentials,
)
from witnesslab.records.errors import InputError
from witnesslab.records.settings import flattened, read_settings, read_typed_text, settings_as

__all__ = [
    "DeliveryControls",
    "Model",
    "ModelConfig",
    "ModelFunction",
    "Prices",
    "Sampling",
    "config_from",
    "keys_in_environment",
    "model_config",
    "read_config",
]

Model = str | ModelFunction | ModelConfig


def model_config(
    model: Model | None = None,
    *,
    base_url: str | None = None,
    config: Path | str | None = None,
    sampling: Sampling | None = None,
    checkpoint: str | None = None,
    system_prompt: Path | str | None = None,
) -> ModelConfig:
    """The configuration named by `--model` with `--base-url`, by `--config`, or by a function.

    Pass this very object on to the runner: a copy read back from a file has lost the function, and
    any credential in the URL. `checkpoint` names a function's version, in place of the digest of
    its code and of what it holds. `system_prompt` is a file, whose text precedes each task's own.
    """
    if system_prompt is not None:
        plain = model_config(
            model, base_url=base_url, config=config, sampling=sampling, checkpoint=checkpoint
        )
        if plain.system_prompt:
            raise InputError("The config has a system prompt already. Give it in one place.")
        prompted = replace(plain, system_prompt=_prompt_in(Path(system_prompt)))
        vars(prompted)["unstored"] = plain.unstored
        return prompted
    if (model is None) == (config is None):
        raise InputError("Give either --model PROVIDER/NAME or --config FILE.")
    if checkpoint is not None and not (callable(model) and checkpoint.strip()):
        raise InputError("`checkpoint` is a name for a function. Other models have it in a config.")
    sampling = sampling or Sampling()
    if config is not None or isinstance(model, ModelConfig):
        if base_url or sampling != Sampling():
            raise InputError("With a config, put the base URL and sampling settings in the config.")
        return _made_safe(model) if isinstance(model, ModelConfig) else read_config(config or "")
    if isinstance(model, str):
        return _made_safe(_of_name(model, base_url, sampling))
    if base_url or sampling != Sampling():
        raise InputError("A Python function takes no base URL or sampling settings.")
    return function_config(model, checkpoint)


def read_config(path: Path | str) -> ModelConfig:
    """Read a TOML or JSON config, which must declare `model`, `checkpoint` and `runner`."""
    return config_from(read_settings(Path(path)), Path(path))


def config_from(fields: dict[str, Any], path: Path) -> ModelConfig:
    """The config with these fields. Its `system_prompt` is a file beside `path`, or "" for none."""
    if any(isinstance(fields.get(name), list) for name in ("model", "system_prompt")):
        raise InputError.at(path, None, "lists several models or prompts, which `sweep` runs.")
    declared = settings_as(fields, ModelConfig, path)
    file = declared.system_prompt
    if file and not os.path.isfile(path.parent / file):  # noqa: PTH113 - any text may be given
        cause = f"{file[:60]!r} is no file. Give the file that holds the prompt, from this folder."
        raise InputError.at(path, "system_prompt", cause)
    prompt = _prompt_in(path.parent / file) if file else msgspec.UNSET
    declared = replace(declared, system_prompt=prompt)
    try:
        return _made_safe(declared)
    except InputError as error:
        raise InputError.at(path, None, str(error)) from None


def _prompt_in(path: Path) -> str:
    if not (text := read_typed_text(path).strip()):
        raise InputError.at(path, None, "is empty. Leave it out to run without a system prompt.")
    return text


def _of_name(model: str, base_url: str | None, sampling: Sampling) -> ModelConfig:
    if model.startswith("python/") and not base_url and sampling == Sampling():
        return function_config(imported_function(model.removeprefix("python/")))
    checkpoint = model.partition("/")[2] or model
    config = ModelConfig(model, checkpoint, OWN_RUNNER, base_url, sampling=sampling)
    return replace(config, base_url=base_url or provider_of(config).url_from_environment())


def _made_safe(config: ModelConfig) -> ModelConfig:
    """A checked copy whose URL is masked, and which keeps the full one unstored."""
    for name, value in flattened(msgspec.to_builtins(config)).items():
        if isinstance(value, float) and not math.isfinite(value):  # JSON would make it null
            raise InputError(f"The model's {name} is {value}, but must be a finite number.")
    try:
        safe = msgspec.json.decode(msgspec.json.encode(config), type=ModelConfig)
    except msgspec.ValidationError as error:
        raise InputError(f"The model configuration is invalid: {error}.") from None
    refuse_credentials(safe.sampling.extra)
    if full_url := config.unstored.full_url or config.base_url:
        safe = replace(safe, base_url=split_url(full_url, keys_in_environment())[0])
    vars(safe)["unstored"] = replace(config.unstored, full_url=full_url)
    return safe
