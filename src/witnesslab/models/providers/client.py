"""The HTTP client of one API: its addresses, its answers, and what each failure means."""

import math
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from typing import Self
from urllib.parse import quote, unquote, urlsplit, urlunsplit

import pycurl

from witnesslab.models.credentials import Redactor, basic_login
from witnesslab.models.failures import CallError, Cause, http_failure, timed_out
from witnesslab.models.providers.streams import TIMEOUTS_PER_STREAM
from witnesslab.models.providers.transfers import Payload, Pool, Running, Transfer, arriving

MAX_REPLY_BYTES = 64_000_000
# Each token of a stream comes in an envelope of its own.
_MAX_STREAM_BYTES = 4 * MAX_REPLY_BYTES
_STREAM_TYPES = {"text/event-stream", "application/x-ndjson"}
_BAD_CERTIFICATE = {pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CACERT_BADFILE}
_BREAKS = {
    pycurl.E_PARTIAL_FILE: "before the answer was complete",
    **dict.fromkeys((pycurl.E_GOT_NOTHING, pycurl.E_ABORTED_BY_CALLBACK), "before any answer"),
    **dict.fromkeys((pycurl.E_SEND_ERROR, pycurl.E_RECV_ERROR), "during the call"),
}
_WRONG_NAME = 1  # as libcurl reports a trusted certificate that is for another host
_AS_WRITTEN = "%/:?@!$&'()*+,;=~"
_TOO_LARGE = "The server's answer is over 64 MB."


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
        self._base, self._timeout = urlsplit(base_url.strip()), timeout
        self._route = destination + (" through the environment's proxy" if proxy else "")
        headers = {"User-Agent": "witnesslab", **headers}
        if login := self._base.netloc.rpartition("@")[0]:
            headers["Authorization"] = f"Basic {basic_login(unquote(login))}"
        self._pool = Pool(headers, proxy, self._base.scheme)
        self._urls: dict[str, str] = {}
        self._has_connected = False

    async def __aenter__(self) -> Self:
        await self._pool.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.__aexit__()

    async def send(self, path: str, body: Payload = None) -> bytes:
        """The body of a successful answer. A call without a body is a GET."""
        transfer, running = self._start(path, body, self._timeout, MAX_REPLY_BYTES)
        try:
            await running
            return self._whole(transfer)
        except pycurl.error as error:
            raise self._failure(error, transfer) from None
        finally:
            self._end(transfer, running)

    async def stream(self, path: str, body: bytes, add: Callable[[bytes], None]) -> bytes | None:
        """Hand over each event's data as it arrives, or return the body if it isn't a stream."""
        longest = TIMEOUTS_PER_STREAM * self._timeout
        transfer, running = self._start(path, body, longest, _MAX_STREAM_BYTES)
        try:
            async with aclosing(self._lines(transfer, running, _is_stream)) as arrivals:
                async for lines in arrivals:
                    # The other lines name events, or only keep the connection alive.
                    events = (line for line in lines if line.startswith((b"data:", b"{")))
                    for data in filter(None, (e.removeprefix(b"data:").strip() for e in events)):
                        add(data)
            return None if _is_stream(transfer) else self._whole(transfer)
        finally:
            self._end(transfer, running)

    async def lines(self, path: str) -> AsyncIterator[bytes]:
        """The lines of a download, as they arrive."""
        transfer, running = self._start(path, None, self._timeout, math.inf)
        try:
            async for lines in self._lines(transfer, running, _is_success):
                for line in lines:
                    yield line
            self._whole(transfer)
        finally:
            self._end(transfer, running)

    def _start(
        self, path: str, body: Payload, seconds: float, most_bytes: float
    ) -> tuple[Transfer, Running]:
        transfer = self._pool.take()
        transfer.prepare(self._urls.get(path) or self._url(path), body, seconds, most_bytes)
        return transfer, self._pool.start(transfer)

    def _end(self, transfer: Transfer, running: Running) -> None:
        self._has_connected |= transfer.is_sent
        self._pool.give_back(transfer, running)

    def _whole(self, transfer: Transfer) -> bytes:
        if _is_success(transfer):
            return bytes(transfer.body)
        text = transfer.body.decode(errors="replace")
        raise http_failure(transfer.status, text, transfer.headers())

    async def _lines(
        self,
        transfer: Transfer,
        running: Running,
        is_wanted: Callable[[Transfer], bool],
    ) -> AsyncGenerator[list[bytes]]:
        """The lines that are not blank, as many at a time as have arrived. Any other kind of
        answer is left whole in the transfer."""
        body, has_lines = transfer.body, None
        try:
            async for _ in arriving(transfer, running, self._timeout):
                if has_lines is None and body:
                    has_lines = is_wanted(transfer)
                if has_lines and (end := body.rfind(b"\n") + 1):
                    whole = bytes(body[:end])
                    del body[:end]
                    yield [line for line in whole.split(b"\n") if line.strip()]
                if len(body) > MAX_REPLY_BYTES:
                    raise CallError(Cause.REQUEST, _TOO_LARGE, maybe_billed=True)
        except pycurl.error as error:
            raise self._failure(error, transfer) from None
        except TimeoutError:
            raise self._failure(pycurl.error(pycurl.E_OPERATION_TIMEDOUT, ""), transfer) from None
        if has_lines and body.strip():
            yield [bytes(body)]

    def _url(self, path: str) -> str:
        relative, base = urlsplit(path), self._base.path.rstrip("/")
        # People often paste the whole address.
        base = base.removesuffix("/chat/completions").removesuffix("/responses")
        if path.startswith(("/v1/", "/api/")):
            base = base.removesuffix("/v1")  # People give these URLs with and without it.
        host = self._base.netloc.rpartition("@")[2]
        query = "&".join(filter(None, [self._base.query, relative.query]))
        rest = (quote(part, _AS_WRITTEN) for part in (base + relative.path, query))
        url = urlunsplit((self._base.scheme, _in_ascii(host), *rest, ""))
        return self._urls.setdefault(path, url)

    def _failure(self, error: Exception, transfer: Transfer) -> CallError:
        code, reason = error.args
        if transfer.is_too_large:
            return CallError(Cause.REQUEST, _TOO_LARGE, maybe_billed=True)
        if transfer.is_sent and code == pycurl.E_OPERATION_TIMEDOUT:
            return timed_out(self._timeout)
        if transfer.is_sent:
            how = _BREAKS.get(code, f"with libcurl's error {code}")  # its text may quote the server
            message = f"The connection to {self._route} broke {how}."
            return CallError(Cause.TRANSIENT, message, maybe_billed=True)
        if (status := transfer.curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
            cause = Cause.UNREACHABLE if status >= 500 else Cause.SETUP
            return CallError(cause, f"The proxy refused the call with HTTP {status}.")
        # A handshake that worked before was merely cut.
        never_worked = code == pycurl.E_SSL_CONNECT_ERROR and not self._has_connected
        if code in _BAD_CERTIFICATE or never_worked:
            advice = "For a private certificate authority, set SSL_CERT_FILE."
            if never_worked:
                advice = "If the server doesn't use TLS, begin its address with http://."
            elif transfer.curl.getinfo(pycurl.SSL_VERIFYRESULT) == _WRONG_NAME:
                advice = "The certificate must list this host in its subjectAltName."
            return CallError(Cause.SETUP, f"TLS failed for {self._route}: {reason}. {advice}")
        if code == pycurl.E_OPERATION_TIMEDOUT:
            reason = "it doesn't answer"
        return CallError(Cause.UNREACHABLE, f"Can't connect to {self._route}: {reason}.")


def _is_success(transfer: Transfer) -> bool:
    return transfer.status < 300


def _is_stream(transfer: Transfer) -> bool:
    kind = transfer.headers().get("content-type", "").partition(";")[0].strip().lower()
    return _is_success(transfer) and kind in _STREAM_TYPES


def _in_ascii(host: str) -> str:
    name, colon, port = host.partition(":")
    return host if host.isascii() else name.encode("idna").decode() + colon + port
