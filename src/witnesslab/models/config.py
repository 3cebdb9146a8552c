"""Which model answers, and how: a record that is safe to store and publish."""

import os
import pkgutil
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import CodeType
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from witnesslab.models.credentials import split_url
from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.records.settings import flattened, read_settings, settings_as

# Takes the chat messages and the output schema. Returns the reply as text or as a JSON value,
# directly or from a coroutine.
ModelFunction = Callable[[list[dict[str, str]], dict[str, Any]], Any]

OWN_RUNNER = "witnesslab"

_Declared = Annotated[str, Meta(pattern=r"\S")]
_NotNegative = Annotated[float, Meta(ge=0, le=1e9)]
_CREDENTIAL_NAME = re.compile(r"(?i).*(api.?key|secret|password|authorization|access.?(token|key))")


class Sampling(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Settings left as None are not sent, so the server's own defaults apply."""

    temperature: _NotNegative | None = None
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    max_tokens: Annotated[int, Meta(gt=0)] | None = None
    seed: int | None = None
    reasoning_effort: str | None = None
    extra: dict[str, Any] = {}  # further fields of the provider's request body, sent as they are


class DeliveryControls(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the runner can guarantee about how replies are produced and reported."""

    structured_output: bool = True  # decoding is held to each request's schema
    fresh_context: bool = True  # no request sees another
    finish_reasons: bool = True  # truncation and refusal are reported as such


class Prices(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars per million tokens."""

    input: _NotNegative
    output: _NotNegative


class Unstored(msgspec.Struct):
    """What a configuration needs for its calls but must never write down."""

    full_url: str | None = None
    function: ModelFunction | None = None

    def __repr__(self) -> str:
        return "Unstored(...)"


class ModelConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """One model configuration. `model` is PROVIDER/NAME, or any label if others run the model."""

    model: _Declared
    checkpoint: _Declared
    runner: _Declared
    base_url: str | None = None  # with credentials masked
    api_key_env: Annotated[str, Meta(pattern=r"^[A-Z][A-Z0-9]*(_[A-Z0-9]+)*$")] | None = None
    sampling: Sampling = Sampling()
    delivery_controls: DeliveryControls = DeliveryControls()
    prices: Prices | None = None

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def name(self) -> str:
        return self.model.partition("/")[2]

    @cached_property
    def unstored(self) -> Unstored:
        """Not a field, so no encoding, copy or comparison of the configuration includes it."""
        return Unstored()


Model = str | ModelFunction | ModelConfig


def model_config(
    model: Model | None = None,
    *,
    base_url: str | None = None,
    config: Path | str | None = None,
    sampling: Sampling | None = None,
) -> ModelConfig:
    """The configuration named by `--model` with `--base-url`, by `--config`, or by a function.

    Pass this very object on to the runner: a copy read back from a file has lost the function, and
    any credential in the URL.
    """
    if (model is None) == (config is None):
        raise InputError("Give either --model PROVIDER/NAME or --config FILE.")
    sampling = sampling or Sampling()
    if config is not None or isinstance(model, ModelConfig):
        if base_url or sampling != Sampling():
            raise InputError("With a config, put the base URL and sampling settings in the config.")
        return _made_safe(model) if isinstance(model, ModelConfig) else read_config(config or "")
    if isinstance(model, str):
        return _made_safe(_of_name(model, base_url, sampling))
    if base_url or sampling != Sampling():
        raise InputError("A Python function takes no base URL or sampling settings.")
    return _of_function(model)


def read_config(path: Path | str) -> ModelConfig:
    """Read a TOML or JSON config, which must declare `model`, `checkpoint` and `runner`."""
    path = Path(path)
    declared = settings_as(read_settings(path), ModelConfig, path)
    try:
        return _made_safe(declared)
    except InputError as error:
        raise InputError.at(path, None, str(error)) from None


def imported_function(name: str) -> ModelFunction:
    try:
        function: ModelFunction = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"The function {name} can't be imported ({error}). Pass the function itself from"
            " Python, or name one on PYTHONPATH as python/MODULE:FUNCTION."
        ) from None
    return function


def keys_in_environment() -> list[str]:
    """The values of the environment variables that are named as credentials."""
    return [value.strip() for name, value in os.environ.items() if _is_credential(name)]


def _is_credential(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.fullmatch(name)) or name.upper().endswith(("_TOKEN", "_KEY"))


def _of_name(model: str, base_url: str | None, sampling: Sampling) -> ModelConfig:
    from witnesslab.models.providers import provider_of

    if model.startswith("python/") and not base_url and sampling == Sampling():
        return _of_function(imported_function(model.removeprefix("python/")))
    checkpoint = model.partition("/")[2] or model
    config = ModelConfig(model, checkpoint, OWN_RUNNER, base_url, sampling=sampling)
    return replace(config, base_url=base_url or provider_of(config).url_from_environment())


def _of_function(function: Any) -> ModelConfig:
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


def _made_safe(config: ModelConfig) -> ModelConfig:
    """A checked copy whose URL is masked, and which keeps the full one unstored."""
    try:
        safe = msgspec.json.decode(msgspec.json.encode(config), type=ModelConfig)
    except msgspec.ValidationError as error:
        raise InputError(f"The model configuration is invalid: {error}.") from None
    _refuse_credentials(safe.sampling.extra)
    if full_url := config.unstored.full_url or config.base_url:
        safe = replace(safe, base_url=split_url(full_url, keys_in_environment())[0])
    safe.unstored.full_url, safe.unstored.function = full_url, config.unstored.function
    return safe


def _refuse_credentials(extra: dict[str, Any]) -> None:
    for name in flattened(extra):
        if _CREDENTIAL_NAME.fullmatch(name):
            raise InputError(
                f'The setting "{name}" looks like a credential, and configs are stored. Put the key'
                " in an environment variable, and name that in api_key_env."
            )
