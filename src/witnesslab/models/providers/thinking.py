"""Where a local model's thinking begins and ends, so that a schema holds only for its answer."""

from typing import Any

import msgspec

_MARKS = (
    ("<think>", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
    ("<|channel>", "<channel|>"),  # Gemma
    ("<|channel|>", "<|channel|>final<|message|>"),  # gpt-oss
)
_TAIL_TOKENS = 16
_MOST_BLANKS = 2


class Marks(msgspec.Struct, frozen=True):
    opening: str
    closing: str
    opening_token: int  # its first, if it has several
    blanks: frozenset[int]  # the line breaks that models write around their thinking


def marks_of(tokenizer: Any) -> Marks | None:
    """None for a model whose chat template and special tokens show no sign of thinking."""

    def tokens(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False))

    for opening, closing in _MARKS:
        if opening in str(tokenizer.chat_template) or opening in tokenizer.get_added_vocab():
            blanks = frozenset(tokens(blank)[-1] for blank in ("\n", "\n\n"))
            first = next(one for one in tokens(opening) if tokenizer.decode([one]).strip())
            return Marks(opening, closing, first, blanks)
    return None


class Thought:
    """Follows one reply, token by token, until its answer begins."""

    def __init__(self, tokenizer: Any, marks: Marks, prompt: list[int]) -> None:
        self._tokenizer, self._marks = tokenizer, marks
        self._written: list[int] = []
        self._blanks = 0
        # Some chat templates open the thought themselves.
        self.open = tokenizer.decode(prompt[-_TAIL_TOKENS:]).rstrip().endswith(marks.opening)
        self._may_open = not self.open
        self.over = False

    def also_allowed(self) -> list[int]:
        """Outside a thought, the tokens that may come in place of the answer's first."""
        blanks = self._marks.blanks if self._blanks < _MOST_BLANKS else ()
        return [*blanks, *([self._marks.opening_token] if self._may_open else [])]

    def takes(self, token: int) -> bool:
        """Whether the token comes before the answer. Once one doesn't, the thought is over."""
        if self.over or not (self.open or token in self.also_allowed()):
            self.over = True
            return False
        self._written.append(token)
        if self.open:
            tail = self._tokenizer.decode(self._written[-_TAIL_TOKENS:])
            self.open = self._marks.closing not in tail
        elif token in self._marks.blanks:
            self._blanks += 1
        else:
            self.open, self._may_open, self._blanks = True, False, 0
        return True
