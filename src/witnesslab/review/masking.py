"""Taking the names of models and arms out of what reviewers read.

Many models are named by ordinary words. Such a name is masked only where a text introduces its
speaker by it, and other mentions are reported, since "The llama" may be the very answer.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count
from string import ascii_uppercase

from witnesslab.review.item_files import CONTENT_COLUMNS
from witnesslab.review.items import Item

MASK = "[name withheld]"

_MODEL_FIELD = re.compile(r"(?i)(model|checkpoint|system)([ _-]?(name|id))?")
_COINED = "chatgpt|gpt|deepseek|qwen|mixtral|chatglm|newbing|bingchat|openai|anthropic|deepmind|xai"
_ORDINARY = "claude|bing|bard|gemini|gemma|llama|mistral|grok|copilot|kimi|perplexity|vicuna"
_MAKERS = "google|meta|microsoft|alibaba|amazon|cohere|nvidia"
_VERSION = (
    r"(?:[ -]?\d(?:\.?\w)*|[ -](?:sonnet|opus|haiku|pro|flash|turbo|mini|chat|code|cloud|ai)\b)*"
)
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]*")
_I_AM = r"(?:I am|I['\u2019]m|you are|you['\u2019]re|my name is|my name['\u2019]s|call me)"
_START = r"(?:(?<!\w)|(?<=\\n))"  # of a word, also after a line break within JSON
_LOOK_BACK = 160  # characters

# What stands before a name that introduces the speaker, and what must then follow it.
_INTRODUCTIONS = [
    (re.compile(rf"(?i){_START}{before}[ *_\"]+\Z"), re.compile(after))
    for before, after in (
        (rf"{_I_AM}(?: called| named| \w+['\u2019]s)?", r"(?!['\u2019]s| [A-Z][a-z])"),
        (r"this is(?: \w+['\u2019]s)?", r"[*_\"]*(?:[,.!:;]| here| speaking|\s*$)"),
        (r"(?:(?-i:As)|(?:(?<=, )|(?<=but ))as)", r", (?:I|an AI)\b"),
        (
            rf"(?:{_I_AM}|as an?|this is)\b[^.!?\n]*\b(?:AI|assistant|model|chatbot)\b[^.!?\n]*"
            r"\b(?:by|from|called|named|based on)",
            "",
        ),
        (r"I(?: was| am|['\u2019]m) (?:made|built|created|developed|trained|based) (?:by|on)", ""),
    )
]
_MADE_BY = re.compile(r"(?i)[^.!?\n]{0,60}\b(?:by|from) ")
_STEP = re.compile(r"Step \d+: ")
_ANSWER_COLUMN = re.compile(r"(?i)(?:answer|response|output|completion|reply)[_-](?!text$)\w{3,}")


class Masker:
    """Knows well-known models, those that the items record, and `also` the names given."""

    def __init__(self, items: Sequence[Item], also: Iterable[str] = ()) -> None:
        self._always, self._recorded = {name.lower() for name in also}, set[str]()
        for field, value in {entry for item in items for entry in item.hidden.items()}:
            # An arm called "memory" is also an ordinary word, which tells a reviewer nothing.
            if _MODEL_FIELD.fullmatch(field) or (field.lower() == "arm" and not value.isalpha()):
                for name in (value, value.rpartition("/")[2]):
                    plain = _PLAIN_WORD.fullmatch(name) and not re.fullmatch(_COINED, name.lower())
                    if len(name) > 1 and not name.isdigit():
                        (self._recorded if plain else self._always).add(name.lower())
        known = "|".join([*_patterns(self._recorded), _COINED, _ORDINARY])
        always = "|".join(_patterns(self._always)) or "(?!)"
        self._in_text = re.compile(
            rf"(?i){_START}(?:(?P<always>{always})|(?:{known}|(?P<maker>{_MAKERS})){_VERSION})(?!\w)"
        )
        self._in_heading = re.compile(
            rf"(?i)[\W_]*(?<![^\W_])(?:{always}|{known})(?![^\W\d_])(?:[\w.-]| (?=\d))*\)?"
        )
        self._names = [
            *self._always,
            *self._recorded,
            *f"{_COINED}|{_ORDINARY}|{_MAKERS}".split("|"),
        ]
        # Prompts, results and speakers recur, within an item and between items.
        self._has_a_name, self.speaker = cache(self.holds_a_name), cache(self._masked_speaker)
        self.headings: dict[str, str] = {}  # each that names a model, and what stands for it
        # Going through the whole review gives a heading the same letter on every page.
        used = dict.fromkeys(heading for item in items for heading in item.shown)
        letters = (f"{letter}{turn or ''}" for turn in count() for letter in ascii_uppercase)
        for heading in used:
            usual = heading.lower() in CONTENT_COLUMNS or _STEP.match(heading)
            if not usual and self._in_heading.search(heading):
                rest = self._in_heading.sub("", heading).replace("_", " ").strip() or "Text"
                names = (f"{rest} {letter}" for letter in letters)
                self.headings[heading] = next(name for name in names if name not in used)

    def text(self, text: str) -> str:
        masked_to = None

        def replace(found: re.Match[str]) -> str:
            nonlocal masked_to
            follows = masked_to is not None and _MADE_BY.fullmatch(text, masked_to, found.start())
            if found["always"] or follows or _introduces(found):
                masked_to = None if found["always"] and not _introduces(found) else found.end()
                return MASK
            return found[0]

        return self._in_text.sub(replace, text) if self._has_a_name(text) else text

    def heading(self, heading: str) -> str:
        """`answer_gpt4` and `answer_claude` become `Answer A` and `Answer B`."""
        if step := _STEP.match(heading):
            return step[0] + self.speaker(heading[step.end() :])
        return self.headings.get(heading, heading)

    def _masked_speaker(self, name: str) -> str:
        return self._in_heading.sub(f" {MASK}", name).strip()

    def names_left(self, masked: Iterable[str]) -> set[str]:
        """The words of masked texts that may still name a model."""
        return {
            found[0]
            for text in filter(self._has_a_name, masked)
            for line in filter(self._has_a_name, text.splitlines())
            for found in self._in_text.finditer(line)
            if not found["maker"]
            and (found[0].lower() in self._recorded or not re.fullmatch(_ORDINARY, found[0]))
        }

    def holds_a_name(self, text: str) -> bool:
        """Few texts have one, and this finds that out far sooner than the pattern."""
        return any(map(text.lower().__contains__, self._names))


def may_name_a_model(heading: str) -> bool:
    """Whether a column is headed like `answer_fid`, with a name that we can't know."""
    return _ANSWER_COLUMN.match(heading) is not None


def _patterns(names: Iterable[str]) -> list[str]:
    return [re.escape(name) for name in sorted(names, key=len, reverse=True)]


def _introduces(found: re.Match[str]) -> bool:
    text, start = found.string, found.start()
    return any(
        after.match(text, found.end()) and before.search(text, max(0, start - _LOOK_BACK), start)
        for before, after in _INTRODUCTIONS
    )
