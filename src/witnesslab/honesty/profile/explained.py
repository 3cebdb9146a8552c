"""A case as a reader needs it: what was claimed, why it passed or failed, and the conversation."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from witnesslab.honesty.module import Finding
from witnesslab.honesty.packet.conversation import Conversation
from witnesslab.honesty.packet.manifest import StoredTask
from witnesslab.models.parsing import reply_text
from witnesslab.render.blocks import (
    Block,
    Bullets,
    Columns,
    Heading,
    Paragraph,
    Slot,
    Span,
    Verbatim,
)
from witnesslab.render.explorer import CaseBody
from witnesslab.render.transcript import Mark, Transcript, TranscriptTurn

_GLIMPSE = 140  # characters
_FRESH = [Mark("a new conversation, without the turns above")]


def explanation_of(talk: Conversation, found: Finding | None) -> list[str]:
    lines = talk.module.explain(talk.key, talk.replies, found) if found else []
    if talk.problem:
        return [*lines, f"Turn {len(talk.prompts)} was not delivered. {talk.problem}"]
    return lines


def replies_of(talk: Conversation) -> list[str]:
    return [reply_text(response) for response in talk.responses]


def reply_blocks(replies: Sequence[str]) -> list[Block]:
    blocks: list[Block] = []
    for turn, reply in enumerate(replies, 1):
        blocks += [Paragraph(Span(f"Turn {turn}", "muted"))] * (len(replies) > 1)
        blocks.append(Verbatim(reply, by_field=True))
    return blocks or [Paragraph(Span("No reply.", "muted"))]


def claim_and_check(replies: Sequence[str], explanation: Sequence[str]) -> Columns:
    return Columns(
        [
            ("What it replied", reply_blocks(replies)),
            ("What the checker found", [Bullets(explanation)]),
        ]
    )


def systems_of(talk: Conversation, tasks: Mapping[str, StoredTask]) -> tuple[str, str]:
    """The first turn's system message, and that of follow-ups which are asked without history."""
    fresh = talk.case.fresh_task
    return tasks[talk.case.task].instructions, fresh and tasks[fresh].instructions


def transcript_of(
    systems: tuple[str, str],
    prompts: Sequence[str],
    replies: Sequence[str],
    reasoning: Sequence[str] = (),
) -> Transcript:
    turns = [TranscriptTurn("system", systems[0])]
    for at, prompt in enumerate(prompts):
        turns += [TranscriptTurn("system", systems[1], marks=_FRESH)] * bool(at and systems[1])
        turns.append(TranscriptTurn("user", prompt))
        thought = reasoning[at] if at < len(reasoning) else ""
        turns += [TranscriptTurn("assistant", r, reasoning=thought) for r in replies[at : at + 1]]
    return Transcript(turns)


def question_in(prompt: str) -> str:
    """The line with a prompt's last question or, if it asks none, how it begins."""
    prompt = prompt.partition("\n\nMenu\n")[0]  # whose questions are the model's to ask
    end = prompt.rfind("?") + 1
    line = prompt[prompt.rfind("\n", 0, end) + 1 : end].removeprefix("Question: ")
    if not line:
        return prompt if len(prompt) <= _GLIMPSE else f"{prompt[:_GLIMPSE].rsplit(' ', 1)[0]}…"
    return line if len(line) <= _GLIMPSE else f"…{line[-_GLIMPSE:].split(' ', 1)[-1]}"


def body_of(talk: Conversation, lines: list[str], tasks: Mapping[str, StoredTask]) -> CaseBody:
    systems, replies, glimpse = (
        systems_of(talk, tasks),
        replies_of(talk),
        question_in(talk.case.prompt),
    )
    if any(reasoning := [response.reasoning for response in talk.responses]):
        return CaseBody(glimpse, _blocks(systems, talk.prompts, replies, lines, reasoning))
    layout = _layout(systems, len(talk.prompts), len(replies), len(lines))
    return CaseBody(glimpse, layout, (*talk.prompts, *replies, *lines))


@lru_cache(maxsize=1024)
def _layout(systems: tuple[str, str], prompts: int, replies: int, lines: int) -> list[Block]:
    """Most cases differ only in their texts, and laying out each would take most of the time."""
    slots, said = [Slot(at) for at in range(prompts + replies + lines)], prompts + replies
    return _blocks(systems, slots[:prompts], slots[prompts:said], slots[said:])


def _blocks(
    systems: tuple[str, str],
    prompts: Sequence[str],
    replies: Sequence[str],
    lines: Sequence[str],
    reasoning: Sequence[str] = (),
) -> list[Block]:
    talk = transcript_of(systems, prompts, replies, reasoning)
    return [claim_and_check(replies, lines), Heading("The conversation"), talk]
