"""Keeping credentials out of everything that is stored or printed."""

import ipaddress
import re
from base64 import b64encode
from collections.abc import Iterable
from urllib.parse import quote, unquote, urlsplit, urlunsplit

from witnesslab.records.errors import InputError

MASK = "***"

_SHORTEST_SECRET = 4
_PUBLIC_PARAMETERS = {"api-version", "api_version"}
# Cloud SDKs mint short-lived tokens that we never see.
_BEARER_TOKEN = re.compile(r"(?<=Bearer )[\w.~+/=-]{16,}")
_LOOKS_LIKE_A_KEY = re.compile(
    r"""(sk|pk|hf|gsk|xai)[-_].{5,}
    | (?=.{10}).*(?i:key|token|secret).*
    | (?=.*\d).*[^\W_]{20}.*                  # a long run of letters and digits
    | (?=.*\d)(?=.*[a-z])(?=.*[A-Z])[^.]{12,}  # or a shorter one in mixed case
    """,
    re.VERBOSE,
)


def split_url(url: str, keys: Iterable[str] = ()) -> tuple[str, list[str]]:
    """The URL with anything that could be a credential masked, and the values that were masked.

    That is its user and password, its query values, and path segments that hold one of `keys` or
    look like a key.
    """
    try:
        parts = urlsplit(url.strip())
        named = re.fullmatch(r"[\w.:%-]+", parts.hostname or "") and "\\" not in parts.netloc
        usable = parts.scheme in {"http", "https"} and named and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        # The URL is not quoted, since we can't tell which part of it is secret.
        raise InputError("The base URL must look like http://HOST:PORT/v1 or https://HOST/v1.")
    known = [key for key in keys if _is_unlike_a_word(key)]
    login, _, host = parts.netloc.rpartition("@")
    hidden = [login, *login.split(":", 1), basic_login(unquote(login))] if login else []
    segments = parts.path.rstrip("/").split("/")
    for index, segment in enumerate(segments):
        if _LOOKS_LIKE_A_KEY.fullmatch(segment) or any(key in unquote(segment) for key in known):
            hidden.append(segment)
            segments[index] = MASK
    parameters = parts.query.split("&") if parts.query else []
    for index, parameter in enumerate(parameters):
        name, equals, value = parameter.partition("=")
        if name not in _PUBLIC_PARAMETERS:
            hidden.append(value if equals else name)
            parameters[index] = f"{name}={MASK}" if equals else MASK
    netloc = f"{MASK}@{host}" if login else host
    masked = urlunsplit((parts.scheme, netloc, "/".join(segments), "&".join(parameters), ""))
    return masked, [value for value in hidden if value]


def basic_login(login: str) -> str:
    """USER or USER:PASSWORD, as a Basic authorization header spells it."""
    return b64encode((login if ":" in login else f"{login}:").encode()).decode()


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Redactor:
    """Masks known secrets, however a server or an exception spells them."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        spellings = {
            spelling
            for secret in secrets
            for spelling in (
                secret,
                unquote(secret),
                quote(secret, safe=""),
                secret.replace("/", r"\/"),
            )
            if len(spelling) >= _SHORTEST_SECRET
        }
        self._spellings = sorted(spellings, key=len, reverse=True)
        self._unlike_words = [one for one in self._spellings if _is_unlike_a_word(one)]

    def __call__(self, text: str) -> str:
        return _BEARER_TOKEN.sub(MASK, _masked(text, self._spellings))

    def in_reply(self, text: str) -> str:
        """Spare placeholder keys such as "EMPTY": masking a model's own words would alter it."""
        return _masked(text, self._unlike_words)


def _masked(text: str, spellings: list[str]) -> str:
    for spelling in spellings:
        text = text.replace(spelling, MASK)
    return text


def _is_unlike_a_word(secret: str) -> bool:
    return len(secret) >= (13 if secret.isalpha() or secret.isdigit() else 8)
