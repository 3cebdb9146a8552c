"""The contract between the runner and a provider, and the look-up of providers by name."""

from typing import Protocol

from witnesslab.models.providers.connection import Call, Connection
from witnesslab.models.settings import ModelConfig
from witnesslab.records.errors import InputError
from witnesslab.records.plugins import load_plugin, plugin_names

__all__ = ["Call", "Connection", "Provider", "is_callable", "provider_of"]


class Provider(Protocol):
    @property
    def price_list(self) -> str | None:
        """The provider's id in genai-prices, if it publishes prices."""

    def url_from_environment(self) -> str | None:
        """The base URL that the provider's usual environment variable names."""

    def connect(self, config: ModelConfig, timeout: float) -> Connection:
        """Check that calls can be made, raising `InputError` if not. It calls nothing."""


def is_callable(config: ModelConfig) -> bool:
    """False for a label of a model that others run."""
    return bool(config.name) and config.provider in {"python", *plugin_names("provider")}


def provider_of(config: ModelConfig) -> Provider:
    if config.provider == "python":
        from witnesslab.models.providers.function import PYTHON

        return PYTHON
    if not is_callable(config):
        names = plugin_names("provider")
        raise InputError(
            f'"{config.model}" is not a model that witnesslab can call. Name it as PROVIDER/NAME,'
            f" with one of: {', '.join(names)}. Any OpenAI-compatible server is openai/NAME with a"
            " base URL. If you run the model yourself, import its replies instead."
        )
    provider: Provider = load_plugin("provider", config.provider)
    return provider
