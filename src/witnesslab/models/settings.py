"""Which model answers, and how: a record that is safe to store and publish."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from witnesslab.records.errors import InputError
from witnesslab.records.settings import flattened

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


class Prices(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """US dollars per million tokens."""

    input: _NotNegative
    output: _NotNegative
    cached: _NotNegative | None = None  # input that is read from the cache
    cache_write: _NotNegative | None = None


class Unstored(msgspec.Struct):
    """What a configuration needs for its calls but must never write down."""

    full_url: str | None = None
    function: ModelFunction | None = None
    vouched_for: bool = False  # the user named the function's checkpoint
    folders: set[Path] = set()  # those that this very configuration has run in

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
    # The text itself. Left unset it isn't stored, so a config without one keeps its digest.
    system_prompt: str | msgspec.UnsetType = msgspec.UNSET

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


def keys_in_environment() -> list[str]:
    """The values of the environment variables that are named as credentials."""
    return [value.strip() for name, value in os.environ.items() if _is_credential(name)]


def _is_credential(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.fullmatch(name)) or name.upper().endswith(("_TOKEN", "_KEY"))


def refuse_credentials(extra: dict[str, Any]) -> None:
    for name in flattened(extra):
        if _CREDENTIAL_NAME.fullmatch(name):
            raise InputError(
                f'The setting "{name}" looks like a credential, and configs are stored. Put the key'
                " in an environment variable, and name that in api_key_env."
            )
