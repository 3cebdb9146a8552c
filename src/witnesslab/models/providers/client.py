"""The HTTP client: one connection pool, with the environment's proxy and certificate authority."""

import math
import os
import socket
import ssl
from collections.abc import AsyncIterator, Callable
from typing import Self
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from witnesslab.models.credentials import Redactor, basic_login
from witnesslab.models.failures import CallError, Cause, http_failure, timed_out
from witnesslab.models.providers.streams import TIMEOUTS_PER_STREAM
from witnesslab.records.errors import InputError

MAX_REPLY_BYTES = 64_000_000
# Each token of a stream comes in an envelope of its own.
_MAX_STREAM_BYTES = 4 * MAX_REPLY_BYTES
_STREAM_TYPES = {"text/event-stream", "application/x-ndjson"}
_CONNECT_SECONDS = 15
_JSON = "application/json"
_BROKEN = (aiohttp.ClientError, TimeoutError)

Payload = bytes | aiohttp.Payload | None


def proxy_for(url: str) -> str | None:
    """The proxy for this URL. aiohttp's own look-up would start a thread for every request."""
    target, proxies = URL(url), getproxies()
    proxy = proxies.get(target.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(f"{target.host}:{target.port}"):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    if not proxy.startswith(("http://", "https://")):
        raise InputError("Only HTTP and HTTPS proxies work. Check HTTPS_PROXY and ALL_PROXY.")
    return proxy


class Client:
    """Enter it, inside an event loop, to send. Every failure is a `CallError`."""

    def __init__(
        self,
        base_url: str,
        headers: dict[str, str],
        proxy: str | None,
        timeout: float,
        destination: str,
        mask: Redactor,
    ) -> None:
        self.destination, self.mask = destination, mask
        url, self._proxy, self._timeout = URL(base_url.strip()), proxy, timeout
        self._base = url.with_user(None)
        self._headers = {"User-Agent": "witnesslab", **headers}
        if url.user or url.password:
            login = basic_login(f"{url.user or ''}:{url.password or ''}")
            self._headers["Authorization"] = f"Basic {login}"
        self._whole_wait = aiohttp.ClientTimeout(total=timeout, sock_connect=_CONNECT_SECONDS)
        self._stream_wait = aiohttp.ClientTimeout(
            total=TIMEOUTS_PER_STREAM * timeout, sock_read=timeout, sock_connect=_CONNECT_SECONDS
        )
        self._authorities = _authorities()
        self._urls: dict[str, URL] = {}

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, ssl=self._authorities, socket_factory=_kept_alive
            ),
            headers=self._headers,
            proxy=self._proxy,
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def send(self, method: str, path: str, body: Payload = None) -> bytes:
        """The body of a successful answer."""
        try:
            async with await self._answer(method, path, body, self._whole_wait) as answer:
                return await _whole(answer.content)
        except _BROKEN as error:
            raise self._failure(error) from None

    async def stream(self, path: str, body: bytes, add: Callable[[bytes], None]) -> bytes | None:
        """Hand over each event's data as it arrives, or return the body if it isn't a stream."""
        try:
            async with await self._answer("POST", path, body, self._stream_wait) as answer:
                if answer.content_type not in _STREAM_TYPES:
                    return await _whole(answer.content)
                async for lines in _lines(answer.content, _MAX_STREAM_BYTES):
                    # The other lines name events, or only keep the connection alive.
                    events = (line for line in lines if line.startswith((b"data:", b"{")))
                    for data in filter(None, (e.removeprefix(b"data:").strip() for e in events)):
                        add(data)
        except _BROKEN as error:
            raise self._failure(error) from None
        return None

    async def lines(self, path: str) -> AsyncIterator[bytes]:
        """The lines of a download, as they arrive."""
        try:
            async with await self._answer("GET", path, None, self._whole_wait) as answer:
                async for lines in _lines(answer.content, math.inf):
                    for line in lines:
                        yield line
        except _BROKEN as error:
            raise self._failure(error) from None

    async def _answer(
        self, method: str, path: str, body: Payload, wait: aiohttp.ClientTimeout
    ) -> aiohttp.ClientResponse:
        if isinstance(body, bytes):  # Quicker than aiohttp's search for a payload type.
            body = aiohttp.BytesPayload(body, content_type=_JSON)
        # A redirect would carry prompts, and perhaps the key, to a host that nobody named.
        answer = await self._session.request(
            method, self._url(path), data=body, allow_redirects=False, timeout=wait
        )
        if answer.status < 300:
            return answer
        async with answer:
            text = (await _whole(answer.content)).decode(errors="replace")
        raise http_failure(answer.status, text, answer.headers)

    def _url(self, path: str) -> URL:
        if path not in self._urls:
            relative, base = URL(path), self._base.path.rstrip("/")
            # People often paste the whole address.
            base = base.removesuffix("/chat/completions").removesuffix("/responses")
            if path.startswith(("/v1/", "/api/")):
                base = base.removesuffix("/v1")  # People give these URLs with and without it.
            url = self._base.with_path(base + relative.path, keep_query=True)
            self._urls[path] = url.extend_query(relative.query)
        return self._urls[path]

    def _failure(self, error: Exception) -> CallError:
        route = self.destination + (" through the environment's proxy" if self._proxy else "")
        match error:
            case aiohttp.ClientSSLError():
                advice = "For a private certificate authority, set SSL_CERT_FILE."
                return CallError(Cause.SETUP, f"TLS failed for {route}: {error}. {advice}")
            case aiohttp.ClientHttpProxyError():
                cause = Cause.UNREACHABLE if error.status >= 500 else Cause.SETUP
                return CallError(cause, f"The proxy refused the call with HTTP {error.status}.")
            case aiohttp.ClientConnectorError():
                return CallError(Cause.UNREACHABLE, f"Can't connect to {route}: {error.strerror}.")
            case aiohttp.ConnectionTimeoutError():
                return CallError(Cause.UNREACHABLE, f"Can't connect to {route}: it doesn't answer.")
            case TimeoutError():
                return timed_out(self._timeout)
        # The error's own text may quote the whole URL.
        message = f"The connection to {route} broke ({type(error).__name__})."
        return CallError(Cause.TRANSIENT, message, maybe_billed=True)


async def _whole(content: aiohttp.StreamReader) -> bytes:
    body = bytearray()
    while chunk := await content.readany():
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise CallError(Cause.REQUEST, "The server's answer is over 64 MB.", maybe_billed=True)
        if content.at_eof():
            break
    return bytes(body)


async def _lines(content: aiohttp.StreamReader, most_bytes: float) -> AsyncIterator[list[bytes]]:
    """The lines that are not blank, as many at a time as have arrived."""
    rest = bytearray()
    while chunk := await content.readany():
        rest += chunk
        if content.total_bytes > most_bytes or len(rest) > MAX_REPLY_BYTES:
            raise CallError(Cause.REQUEST, "The server's answer is too large.", maybe_billed=True)
        if b"\n" in chunk:
            *whole, last = bytes(rest).split(b"\n")
            rest = bytearray(last)
            yield [line for line in whole if line.strip()]
    if rest.strip():
        yield [bytes(rest)]


def _kept_alive(address: aiohttp.AddrInfoType) -> socket.socket:
    """Routers drop connections that are silent while a model thinks, and the reply with them."""
    made = socket.socket(*address[:3])
    made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for idle in ("TCP_KEEPIDLE", "TCP_KEEPALIVE"):  # macOS has the second name
        if hasattr(socket, idle):
            made.setsockopt(socket.IPPROTO_TCP, getattr(socket, idle), 60)
    return made


def _authorities() -> ssl.SSLContext | bool:
    """OpenSSL reads SSL_CERT_FILE and SSL_CERT_DIR itself. Other tools' bundles add to them."""
    names = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
    bundles = {os.environ[name]: name for name in names if os.environ.get(name)}
    if not bundles:
        return True
    context = ssl.create_default_context()
    for path, name in bundles.items():
        try:
            context.load_verify_locations(path)
        except OSError as error:
            raise InputError.at(path, None, f"{name} names this file, but: {error}.") from None
    return context
