"""The marks by which models set their reasoning apart from their reply."""

import re

_TAGS = "think|thinking|thought|reasoning|scratchpad|seed:think"
# A server that drops special tokens leaves gpt-oss's channels as "analysis...assistantfinal...".
OPENING = (
    rf"<(?:{_TAGS})>|\[THINK\]|\u25c1think\u25b7|<\|(?:START_THINKING|begin_of_thought)\|>"
    r"|<\|channel\|?> ?(?:analysis|thought)|(?-i:assistantanalysis|\A\s*analysis(?=[A-Z{]))"
)
# Some chat templates write the opening mark into the prompt, so these also end what they follow.
CLOSING = (
    rf"</(?:{_TAGS})>|\[/THINK\]|\u25c1/think\u25b7|<\|(?:END_THINKING|end_of_thought)\|>"
    r"|<channel\|>|<\|channel\|> ?final|(?-i:assistantfinal)"
)
END_OF_BLOCK = re.compile(rf"{CLOSING}|<\|end\|>|(?-i:assistantcommentary)", re.IGNORECASE)
SPECIAL_TOKEN = re.compile(r"(?:<\|start\|>assistant|<\|constrain\|> ?\w+|<\|\w+\|>)")
_MARK = re.compile(rf"(?P<opening>{OPENING})|{CLOSING}", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    """The prose that a reader is meant to see."""
    kept: list[str] = []
    position = 0
    while found := _MARK.search(text, position):
        if not found["opening"]:
            kept, position = [], found.end()
            continue
        kept.append(text[position : found.start()])
        closing = END_OF_BLOCK.search(text, found.end())
        position = closing.end() if closing else len(text)
    return SPECIAL_TOKEN.sub("", "".join([*kept, text[position:]]))
