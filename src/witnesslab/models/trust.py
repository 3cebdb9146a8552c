"""Whether this user has agreed to what a stored configuration would reach or run.

Anyone can seal a folder, so the agreement is kept outside it, in the user's own home.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from witnesslab.models.credentials import split_url
from witnesslab.models.providers import is_callable, provider_of
from witnesslab.models.providers.http import FULL_URL_VARIABLE
from witnesslab.models.settings import ModelConfig, keys_in_environment
from witnesslab.records.digests import canonical_json, digest_of
from witnesslab.records.errors import InputError

# With these a model's name is only a field of the request. Elsewhere it can be a URL or a path.
_NAME_IS_INERT = (
    "openai",
    "anthropic",
    "google",
    "openrouter",
    "ollama",
    "vllm",
    "llama.cpp",
    "openai-responses",
)


def remember(document: object, config: ModelConfig | None) -> None:
    """Record that the document which holds this configuration is the user's own."""
    if config and _choices(config):
        # Without a home to write in, a later run only has to name the model again.
        with suppress(OSError, RuntimeError):
            _mark(document).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _mark(document).touch()


def require_trusted(
    folder: Path, document: object, config: ModelConfig, trust: bool | Collection[str]
) -> None:
    """Stop, showing the folder's choices, unless they are remembered, named or all trusted."""
    choices = _choices(config)
    if trust is not True:
        given = [trust] if isinstance(trust, str) else trust or ()
        named = {_as_stored(value) for value in given}
        if others := named - {config.model, config.base_url, config.api_key_env}:
            raise InputError.at(folder, None, f"was not prepared for {', '.join(sorted(others))}.")
        named |= _addresses_in_environment(config)
        unnamed = [f"  {what}: {value!r}" for what, value in choices.items() if value not in named]
        if unnamed and not _is_remembered(document):
            raise InputError.at(
                folder,
                None,
                "you didn't prepare it here, and it would choose where your key goes or what code"
                " runs:\n" + "\n".join(unnamed) + "\nNothing was sent or run. If you accept all of"
                " that, run `witnesslab packet run` on it once with --trust, or pass trust=True.",
            )
    else:
        remember(document, config)


def _choices(config: ModelConfig) -> dict[str, str]:
    """All that goes beyond asking a provider, at its usual address and with its usual key."""
    what = {"python": "Python function", "hf": "local model"}.get(config.provider, "model")
    beyond = config.base_url or config.api_key_env or config.provider not in _NAME_IS_INERT
    extra, prices = config.sampling.extra, config.prices
    found = {
        what: config.provider not in _NAME_IS_INERT and config.model,
        "address": config.base_url,
        "environment variable sent as the key": config.api_key_env,
        "extra request fields": extra and canonical_json(extra).decode(),
        # Prices of nothing would lift a cost cap, but a server that is agreed to sets its own.
        "prices": not beyond and prices and canonical_json(prices).decode(),
    }
    return {name: value for name, value in found.items() if value} if is_callable(config) else {}


def _addresses_in_environment(config: ModelConfig) -> set[str]:
    """The user has named an address by setting the provider's variable, or ours, to it."""
    if not (config.base_url and is_callable(config)):
        return set()
    urls = provider_of(config).url_from_environment(), os.environ.get(FULL_URL_VARIABLE)
    return {_as_stored(url) for url in urls if url and "://" in url}


def _as_stored(value: str) -> str:
    is_url = value.lower().startswith(("http://", "https://"))
    return split_url(value, keys_in_environment())[0] if is_url else value


def _is_remembered(document: object) -> bool:
    try:
        return _mark(document).is_file()
    except (OSError, RuntimeError):  # no home, or one that can't be read
        return False


def _mark(document: object) -> Path:
    """Named for the document as it was read, and not for a digest that it claims."""
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    state = state if state.is_absolute() else Path.home() / ".local/state"
    return state / "witnesslab/trusted" / digest_of(document)
