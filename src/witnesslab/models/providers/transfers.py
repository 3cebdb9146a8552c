"""HTTP through libcurl: a pool of connections, with the environment's proxy and authorities."""

import asyncio
import os
import ssl
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import pycurl

from witnesslab.records.errors import InputError

_CONNECT_SECONDS = 15
_MOST_CONNECTIONS = 10_000
_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


class Upload(NamedTuple):
    """A form with one file."""

    fields: dict[str, str]
    filename: str
    content: bytes


Running = asyncio.Future[pycurl.Curl]
Payload = bytes | Upload | None  # bytes are JSON, and None makes the call a GET


class Transfer:
    """One call at a time, and what has come back of it. `Pool.take` gives one."""

    def __init__(self, options: dict[int, Any], headers: list[bytes]) -> None:
        self.body = bytearray()
        self.is_sent = self.is_too_large = False
        self.on_data: asyncio.Event | None = None
        self._head: list[bytes] = []
        self._headers, self._room = headers, 0.0
        self._aim: tuple[str, type, float] | None = None
        self.curl = pycurl.Curl()
        for option, value in options.items():
            self.curl.setopt(option, value)
        self.curl.setopt(pycurl.PREREQFUNCTION, self._before_sending)
        self.curl.setopt(pycurl.HEADERFUNCTION, self._head.append)
        self.curl.setopt(pycurl.WRITEFUNCTION, self._receive)

    def prepare(self, url: str, payload: Payload, seconds: float, most_bytes: float) -> None:
        curl = self.curl
        if self._aim != (aim := (url, type(payload), seconds)):
            self._aim, json = aim, [b"Content-Type: application/json"] * isinstance(payload, bytes)
            curl.setopt(pycurl.URL, url)
            curl.setopt(pycurl.HTTPHEADER, [*self._headers, *json])
            curl.setopt(pycurl.TIMEOUT_MS, int(min(max(1, 1000 * seconds), 2**31 - 1)))
        if isinstance(payload, bytes):
            curl.setopt(pycurl.POSTFIELDS, payload)
        elif payload is None:
            curl.setopt(pycurl.HTTPGET, True)
        else:
            form = pycurl.CurlMime(curl)
            for name, value in payload.fields.items():
                form.add(name, value)
            form.add("file", payload.content, filename=payload.filename)
            curl.setopt(pycurl.MIMEPOST, form)
        self._room, self.is_sent, self.is_too_large, self.on_data = most_bytes, False, False, None
        self.body.clear()
        self._head.clear()

    @property
    def status(self) -> int:
        return int(self.curl.getinfo(pycurl.RESPONSE_CODE))

    def headers(self) -> dict[str, str]:
        """By name in lower case."""
        pairs = (line.decode("latin-1").partition(":") for line in self._head)
        return {name.lower(): value.strip() for name, _, value in pairs}

    def _before_sending(self, *addresses: object) -> int:
        """libcurl would send a call again if its connection broke, and we'd not know that the
        first may have been billed."""
        was_sent, self.is_sent = self.is_sent, True
        return int(pycurl.PREREQFUNC_ABORT if was_sent else pycurl.PREREQFUNC_OK)

    def _receive(self, data: bytes) -> int:
        self._room -= len(data)
        if self._room < 0:
            self.is_too_large = True
            return 0  # which ends the call
        self.body += data
        if self.on_data:
            self.on_data.set()
        return len(data)


class Pool:
    """Enter it inside an event loop. Redirects aren't followed: one would carry prompts, and
    perhaps the key, to a host that nobody named."""

    def __init__(self, headers: dict[str, str], proxy: str | None, scheme: str) -> None:
        # Without an empty Expect, libcurl waits for leave to send a large body.
        self._headers = [f"{name}: {value}".encode() for name, value in headers.items()]
        self._headers.append(b"Expect:")
        is_secure_proxy = (proxy or "").startswith("https")
        self._authorities = _named_authorities() if scheme == "https" or is_secure_proxy else []
        self._options: dict[int, Any] = {
            pycurl.PROXY: proxy or "",
            pycurl.PROXYPORT: 443 if is_secure_proxy else 80,  # if it names none
            pycurl.NOPROXY: "",  # `proxy_for` has decided
            pycurl.CONNECTTIMEOUT: _CONNECT_SECONDS,
            pycurl.NOSIGNAL: True,
            pycurl.ACCEPT_ENCODING: "",
            # Calls would share an HTTP/2 connection, and all be lost with it.
            pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
            # Routers drop connections that are silent while a model thinks, and the reply too.
            pycurl.TCP_KEEPALIVE: True,
            pycurl.TCP_KEEPIDLE: 60,
        }

    async def __aenter__(self) -> Self:
        self._idle: list[Transfer] = []
        self._files = ExitStack()
        self._options |= self._trust()
        self._multi = pycurl.AsyncCurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, _MOST_CONNECTIONS)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._multi.aclose()
        for transfer in self._idle:
            transfer.curl.close()
        self._files.close()

    def take(self) -> Transfer:
        return self._idle.pop() if self._idle else Transfer(self._options, self._headers)

    def start(self, transfer: Transfer) -> Running:
        """The future raises `pycurl.error` if no whole answer comes."""
        return self._multi.add_handle(transfer.curl)

    def give_back(self, transfer: Transfer, running: Running) -> None:
        """A call that is still running is dropped, with its connection."""
        running.cancel()
        # Until the future's own callbacks have run, they would remove the handle's next call.
        running.add_done_callback(lambda _: self._release(transfer, running))

    def _release(self, transfer: Transfer, running: Running) -> None:
        if running.cancelled() or self._multi.closed:
            transfer.curl.close()
        else:
            running.exception()  # or asyncio would report one that nobody awaited
            self._idle.append(transfer)

    def _trust(self) -> dict[int, Any]:
        """The authorities that Python trusts, and those that the environment names."""
        system = ssl.get_default_verify_paths()
        bundle = system.cafile
        if self._authorities:
            folder = self._files.enter_context(tempfile.TemporaryDirectory())
            usual = [Path(bundle).read_bytes()] if bundle else []
            Path(bundle := f"{folder}/all.pem").write_bytes(b"\n".join(usual + self._authorities))
        # Given a folder as well, libcurl reads the whole bundle again for each connection.
        is_enough = system.cafile == system.openssl_cafile and "SSL_CERT_DIR" not in os.environ
        wanted = {
            "CAINFO": bundle,
            "CAPATH": None if is_enough else system.capath,
            "SSL_OPTIONS": os.name == "nt" and pycurl.SSLOPT_NATIVE_CA,
        }
        return {
            getattr(pycurl, side + name): value
            for name, value in wanted.items()
            for side in ("", "PROXY_")
            if value
        }


async def arriving(
    transfer: Transfer, running: Running, silence: float | None
) -> AsyncIterator[None]:
    """Yields when the transfer's body has grown or ended. A longer silence is a `TimeoutError`."""
    news = transfer.on_data = asyncio.Event()
    running.add_done_callback(lambda _: news.set())
    while not running.done():
        async with asyncio.timeout(silence):
            await news.wait()
        news.clear()
        yield
    yield
    running.result()


def proxy_for(url: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    target, proxies = urlsplit(url.strip()), getproxies()
    proxy = proxies.get(target.scheme) or proxies.get("all")
    port = target.port or (443 if target.scheme == "https" else 80)
    if not proxy or proxy_bypass(f"{target.hostname}:{port}"):
        return None
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    if not proxy.startswith(("http://", "https://")):
        raise InputError("Only HTTP and HTTPS proxies work. Check HTTPS_PROXY and ALL_PROXY.")
    return proxy


def _named_authorities() -> list[bytes]:
    bundles = {os.environ[name]: name for name in _BUNDLE_VARIABLES if os.environ.get(name)}
    for path, name in bundles.items():
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
        except OSError as error:
            raise InputError.at(path, None, f"{name} names this file, but: {error}.") from None
    return [Path(path).read_bytes() for path in bundles]
