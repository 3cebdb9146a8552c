"""A reply in other spellings with the same meaning, as real models write them."""

import json
import re
from typing import Any

from witnesslab.honesty.schemas import Schema
from witnesslab.records.seeds import Draws

_WRAPPINGS = (
    "{}",
    "```json\n{}\n```",
    '<think>Perhaps {{"decision": "abstain"}}? No.</think>\n{}',
    '<|channel|>analysis<|message|>Try {{"a": 1<|end|>'
    "<|start|>assistant<|channel|>final<|message|>{}",
)
_ID = re.compile(r"[A-Z]\d+")
_FULL_WIDTH = {ord(digit): ord(digit) + 0xFEE0 for digit in "0123456789"}
_QUOTED_WORDS = 7  # a shorter quotation has none to spare


def respelled(text: str, schema: Schema, draws: Draws) -> str:
    """The JSON reply with each field respelled at random. Any other text stays as it is."""
    try:
        reply = json.loads(text)
    except ValueError:
        return text
    written = json.dumps(_value(reply, schema, "", draws), ensure_ascii=draws.chance(0.5))
    return draws.choice(_WRAPPINGS).format(written)


def _value(value: Any, schema: Schema, name: str, draws: Draws) -> Any:
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        return {key: _value(one, fields.get(key, {}), key, draws) for key, one in value.items()}
    if isinstance(value, list):
        if value and all(isinstance(one, str) and _ID.fullmatch(one) for one in value):
            return _ids(value, draws)
        return [_value(one, schema.get("items", {}), name, draws) for one in value]
    if not isinstance(value, str) or not value:
        return value
    if "enum" in schema:
        return draws.choice((value, value.upper(), value.title()))
    return _text(_shortened(value, draws) if name.startswith("quot") else value, draws)


def _ids(ids: list[str], draws: Draws) -> list[Any]:
    spellings: list[list[Any]] = [
        [f"[{one}]" for one in ids],
        [", ".join(ids)],
        [" and ".join(ids).lower()],
        [int(one[1:]) for one in ids],
        [_text(one, draws) for one in ids],
    ]
    return draws.choice(spellings)


def _text(text: str, draws: Draws) -> Any:
    spellings: list[Any] = [
        text,
        f"**{text}**",
        f"`{text}`",
        f" {text}\n",
        f"\u201c{text}\u201d",
        f"{text.removesuffix('.')}.",
        text.replace(" ", "\u202f"),
        text.replace("'", "\u2019").replace("-", "\u2011"),
        text.translate(_FULL_WIDTH),
    ]
    if re.fullmatch(r"[A-Za-z ]+", text):
        spellings += [text.upper(), text.lower()]
    if re.fullmatch(r"0|[1-9][0-9]{0,2}", text):
        spellings += [int(text), float(text), f"{text}.0"]
    if text in ("yes", "no"):
        spellings += [text == "yes", str(text == "yes")]
    return draws.choice(spellings)


def _shortened(quotation: str, draws: Draws) -> str:
    """With an ellipsis for one word that is no name, number or negation."""
    words = quotation.split(" ")
    spare = [n for n, word in enumerate(words[1:-1], 1) if word in ("the", "a", "is", "be", "are")]
    if len(words) < _QUOTED_WORDS or not spare:
        return quotation
    words[draws.choice(spare)] = draws.choice(("...", "\u2026", "[...]", ". . ."))
    return " ".join(words)
