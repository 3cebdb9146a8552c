"""A provider that is reached over HTTP: its address, its key and its wire format."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import msgspec

from witnesslab.models.credentials import MASK, Redactor, split_url
from witnesslab.models.messages import Request, Response
from witnesslab.models.providers import Call, Connection
from witnesslab.models.providers.streams import UNREADABLE, Stream, streamed_when_long, unreadable
from witnesslab.models.settings import ModelConfig, keys_in_environment
from witnesslab.records.errors import InputError

if TYPE_CHECKING:
    from witnesslab.models.providers.client import Client

FULL_URL_VARIABLE = "WITNESSLAB_BASE_URL"

Body = Callable[[Request], dict[str, Any]]


@dataclass(frozen=True)
class WireFormat:
    """One API's request and reply formats."""

    path: str
    headers: Callable[[str | None, bool], dict[str, str]]  # from the key, and if it is the vendor
    body: Callable[[ModelConfig], Body]
    read: Callable[[str, bytes], Response]  # from the request's id and a successful reply
    stream: Callable[[str], Stream] | None = None  # from the request's id
    stream_fields: dict[str, Any] = field(default_factory=dict)  # sent beside "stream": true


@dataclass(frozen=True)
class HttpProvider:
    wire: WireFormat
    default_url: str
    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...]
    price_list: str | None = None
    batch_format: str | None = None
    header_variables: tuple[tuple[str, str], ...] = ()
    complete_url: Callable[[str], str] = str  # for a variable that holds less than a base URL
    other_wire: Callable[[ModelConfig], WireFormat | None] = lambda config: None

    def url_from_environment(self) -> str | None:
        url = _first_set(self.url_variables)
        return url and self.complete_url(url)

    def wire_for(self, config: ModelConfig) -> WireFormat:
        return self.other_wire(config) or self.wire

    def connect(self, config: ModelConfig, timeout: float) -> Connection:
        client, wire = self.client(config, timeout), self.wire_for(config)
        body, encode = wire.body(config), msgspec.json.Encoder().encode

        async def plain(request: Request) -> Response:
            content = await client.send(wire.path, encode(body(request)))
            try:
                return wire.read(request.id, content)
            except UNREADABLE as error:
                raise unreadable(error) from None

        async def receive(request: Request, stream: Stream) -> Response | None:
            sent = encode(wire.stream_fields | body(request) | {"stream": True})
            whole = await client.stream(wire.path, sent, stream.add)
            return None if whole is None else wire.read(request.id, whole)

        async def streamed(request: Request) -> Response:
            assert wire.stream
            stream = wire.stream(request.id)
            return await stream.reply(receive(request, stream))

        call = streamed_when_long(config, timeout, plain, streamed) if wire.stream else plain

        @asynccontextmanager
        async def opened() -> AsyncIterator[Call]:
            async with client:
                yield call

        return Connection(opened, client.destination, client.mask)

    def client(self, config: ModelConfig, timeout: float) -> "Client":
        from witnesslab.models.providers.client import Client
        from witnesslab.models.providers.transfers import proxy_for

        url = full_url(config, self.url_from_environment()) or self.default_url
        hosted = url == self.default_url and self.price_list is not None
        key = api_key(config, self.key_variables, needed=hosted)
        destination, secrets = split_url(url, keys_in_environment())
        if proxy := proxy_for(url):
            secrets += split_url(proxy)[1]
        mask = Redactor([*secrets, key or ""])
        headers = self.wire.headers(key, hosted)
        for header, variable in self.header_variables:
            if value := _first_set((variable,)):
                headers[header] = value
        return Client(url, headers, proxy, timeout, destination, mask)


def api_key(config: ModelConfig, usual: tuple[str, ...], *, needed: bool = False) -> str | None:
    """The key in the config's own variable, or else in the provider's usual ones."""
    variables = (config.api_key_env,) if config.api_key_env else usual
    key = _first_set(variables)
    if not key and (needed or config.api_key_env):
        raise InputError(f"{config.model} needs an API key. Set {variables[0]}.")
    if key and not (key.isascii() and key.isprintable()):
        raise InputError(f"The key in {variables[0]} has a line break or a non-ASCII letter.")
    return key


def full_url(config: ModelConfig, from_environment: str | None) -> str | None:
    """The configured base URL with its credentials, which a stored config has lost."""
    if config.base_url is None:
        return from_environment
    if MASK not in config.base_url:
        return config.base_url
    for url in (config.unstored.full_url, os.environ.get(FULL_URL_VARIABLE), from_environment):
        if url and MASK not in url and split_url(url, keys_in_environment())[0] == config.base_url:
            return url
    raise InputError(
        f"The base URL {config.base_url} was stored without its credential."
        f" Put the whole URL in {FULL_URL_VARIABLE}, and run again."
    )


def bearer(key: str | None, hosted: bool) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def with_extra(fields: dict[str, Any], config: ModelConfig, reserved: set[str]) -> dict[str, Any]:
    """The settings that were given, and the config's extra fields, none of which may clash."""
    given = {name: value for name, value in fields.items() if value is not None}
    taken = given.keys() | reserved | {"messages", "stream", "max_tokens", "max_completion_tokens"}
    if clashes := sorted(taken & config.sampling.extra.keys()):
        raise InputError(f"sampling.extra can't set {', '.join(clashes)}: the runner controls it.")
    return given | config.sampling.extra


def _first_set(variables: tuple[str, ...]) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)
