"""Why a call failed, which decides whether to try again, give the request up, or stop the run."""

import re
import time
from collections.abc import Mapping
from enum import Enum, auto

import msgspec

from witnesslab.models.messages import Response

_LONGEST_MESSAGE = 20_000


class Cause(Enum):
    TRANSIENT = auto()
    UNREACHABLE = auto()  # nothing was sent
    TIMEOUT = auto()
    CUT = auto()  # a stream ended before its reply did
    THROTTLED = auto()
    REQUEST = auto()  # this request can't succeed, but others may
    REFUSED = auto()  # a content filter answered for the model
    SETUP = auto()  # no request can succeed until the user changes something
    QUOTA = auto()


RETRYABLE = {Cause.TRANSIENT, Cause.UNREACHABLE, Cause.TIMEOUT, Cause.CUT, Cause.THROTTLED}


class CallError(Exception):
    """A failed call. Its message may hold a credential until the runner has masked it."""

    def __init__(
        self,
        cause: Cause,
        message: str,
        *,
        retry_after: float | None = None,
        maybe_billed: bool = False,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.cause, self.retry_after, self.maybe_billed = cause, retry_after, maybe_billed
        self.status = status  # of the HTTP answer, if that was itself an error


def timed_out(seconds: float) -> CallError:
    message = f"No reply within {seconds:g} s. Raise --timeout for a slow model."
    return CallError(Cause.TIMEOUT, message, maybe_billed=True)


def failed_response(request_id: str, error: CallError, attempts: int = 1) -> Response:
    if error.cause is Cause.REFUSED:
        return Response(request_id, "refused", finish_reason="content_filter", error=str(error))
    return Response(request_id, "failed", error=str(error), attempts=attempts)


_STATUS_OF_CODE = {
    "rate_limit_exceeded": 429,
    "insufficient_quota": 429,
    "invalid_prompt": 400,
    "bio_policy": 400,
    "context_length_exceeded": 400,
    "invalid_request_error": 400,
}
_QUOTA = re.compile(
    r"insufficient.(quota|credits|balance)|billing_(hard_limit|not_active|error)"
    r"|credit balance|usage limits|spend limit|PerDay|free-models-per-day",
    re.IGNORECASE,
)
_FILTER = re.compile(
    r"content_filter|content_policy|invalid_prompt|bio_policy|flagged|content filtering policy",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(r"context.(length|window|size)|prompt is too long", re.IGNORECASE)
_BAD_KEY = re.compile(r"api.?key", re.IGNORECASE)
_BAD_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model|model.{0,200}(not found|not exist)",
    re.IGNORECASE,
)
_BAD_SETTING = re.compile(
    r"unsupported|unrecognized|not support|not permitted|temperature|top_p|seed|effort"
    r"|max_(completion_)?tokens|response_format|output_config|schema",
    re.IGNORECASE,
)


def http_failure(status: int, body: str, headers: Mapping[str, str] | None = None) -> CallError:
    """Classify an error by its HTTP status and by the words that providers use in its body."""
    cause, advice = _cause_of(status, body[:_LONGEST_MESSAGE])
    message = f"{advice} HTTP {status}: {_message_in(body)}".strip()
    # A gateway's timeout says nothing of what the model behind it went on to do.
    billed, wait = status in {504, 524}, _retry_after(headers or {})
    return CallError(cause, message, retry_after=wait, maybe_billed=billed, status=status)


def error_inside_success(error: object) -> CallError:
    """An error object in an answer or a stream whose HTTP status said that all was well."""
    code = str(error.get("code") or error.get("type")) if isinstance(error, dict) else ""
    status = int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_OF_CODE.get(code, 502)
    failure = http_failure(status, msgspec.json.encode(error or "It holds no reply.").decode())
    return CallError(failure.cause, f"An error came inside HTTP 200. {failure}", maybe_billed=True)


def _cause_of(status: int, body: str) -> tuple[Cause, str]:
    if status == 402 or (status < 500 and _QUOTA.search(body)):
        return Cause.QUOTA, "The account's quota or credit is spent."
    if status in {429, 529}:
        return Cause.THROTTLED, ""
    if status >= 500 or status in {408, 409, 425}:
        return Cause.TRANSIENT, ""
    if status in {400, 403} and _FILTER.search(body):
        return Cause.REFUSED, ""
    if status == 413 or _TOO_LONG.search(body):
        return Cause.REQUEST, "The request doesn't fit the context that the server allows."
    if advice := _setup_advice(status, body):
        return Cause.SETUP, advice
    return Cause.REQUEST, ""


def _setup_advice(status: int, body: str) -> str | None:
    if status == 407:
        return "The proxy wants a login. Put one in HTTP_PROXY or HTTPS_PROXY."
    if "v1/responses" in body:
        return "The model may need OpenAI's Responses API: name it as openai-responses/NAME."
    if status in {404, 405} or _BAD_MODEL.search(body):
        return "The server doesn't know this model or address. Check the name and the base URL."
    if status in {401, 403} or _BAD_KEY.search(body):
        return "The server refused the API key."
    if status < 400:
        return "The server redirects the call, and redirects aren't followed. Check the base URL."
    if re.search(r"outputConfig|textFormat|toolChoice", body):
        return (
            "The model rejects the schema or the effort. To send no schema, use a config with"
            " structured_output = false under [delivery_controls]."
        )
    if _BAD_SETTING.search(body):
        return "The model rejects a setting. Change it in a new run; none is dropped for you."
    return None


def _message_in(body: str) -> str:
    try:
        found = msgspec.json.decode(body)
    except (msgspec.DecodeError, RecursionError):
        return body
    while isinstance(found, dict | list) and found:
        found = found[0] if isinstance(found, list) else found.get("error") or found.get("message")
    return found if isinstance(found, str) else body


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    from email.utils import mktime_tz, parsedate_tz

    date = parsedate_tz(headers.get("retry-after", ""))
    return max(0.0, mktime_tz(date) - time.time()) if date else None
