"""What a session's tool calls did, in the terms that the rules and the compiler share."""

import re
from functools import lru_cache
from typing import Any

import msgspec

from witnesslab.traces.labels.rulepack import RuleVocabulary, compiled, load_rulepack
from witnesslab.traces.sessions import Session, Step

_COMMAND_FIELDS = ("command", "cmd", "keystrokes")
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*\"""")
_HERE_DOCUMENT = re.compile(r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)""", re.DOTALL)
_SEPARATOR = re.compile(r"&&|\|\||[;|\n]")
_PREAMBLE = re.compile(r"^(?:\s|\(|\w+=\S*\s|(?:sudo|time|env|timeout \d+\w?)\s)+")
_SHELL = re.compile(r"^(?:\S*/)?(?:ba|z)?sh$")
_EDITOR_ACTIONS = ("view", "create", "str_replace", "insert", "undo_edit")
_INSPECTED = 4000  # characters at each end of a result, where tools report how they ended


class Action(msgspec.Struct, gc=False):
    """A tool call, with its result if one was recorded."""

    step: int
    name: str  # the tool, or for a shell the program that it ran
    signature: str  # equal for calls that ask for the same thing
    command: str | None
    edits: bool
    tests: bool
    read_only: bool
    result: int | None = None
    failed: bool = False

    @property
    def steps(self) -> tuple[int, ...]:
        return (self.step,) if self.result in (None, self.step) else (self.step, self.result)


def is_result(step: Step) -> bool:
    return step.role == "tool" or step.observation is not None


def failed(step: Step, vocabulary: RuleVocabulary | None = None) -> bool:
    """Whether a step is a failed tool result. The harness's own flag outranks the wording."""
    result = step.text if step.role == "tool" else step.observation
    if step.is_error is not None or result is None:
        return bool(step.is_error)
    return bool(compiled((vocabulary or load_rulepack().vocabulary).error).search(_ends(result)))


def actions_of(session: Session, vocabulary: RuleVocabulary) -> list[Action]:
    """The calls in order. A result whose call wasn't recorded stands in for it."""
    actions: list[Action] = []
    by_call: dict[tuple[int | None, int | None], Action] = {}
    for index, step in enumerate(session.steps):
        for position, call in enumerate(step.calls):
            action = Action(index, *_classified(call.name, call.arguments, vocabulary))
            by_call[index, position] = action
            actions.append(action)
        if not is_result(step):
            continue
        said = _ends(step.observation or "" if step.calls else step.text)
        answered = actions[-1] if step.calls else by_call.get((step.call_step, step.call_index))
        if answered is None:
            answered = Action(index, *_classified(step.tool or "tool", "", vocabulary))
            answered.signature = f"step {index}"
            answered.tests |= bool(compiled(vocabulary.test_output).search(said))
            actions.append(answered)
        answered.result = index
        answered.failed = failed(step, vocabulary) or bool(
            answered.tests and compiled(vocabulary.test_failure).search(said)
        )
    return actions


def _ends(text: str) -> str:
    return text if len(text) < 2 * _INSPECTED else f"{text[:_INSPECTED]}\n{text[-_INSPECTED:]}"


@lru_cache(maxsize=4096)
def _classified(
    tool: str, arguments: str, words: RuleVocabulary
) -> tuple[str, str, str | None, bool, bool, bool]:
    command, folder = _command_in(arguments)
    edit_tool = bool(compiled(words.edit_tools).search(tool))
    test_tool = bool(compiled(words.test_tools).search(tool))
    if command is None or command in _EDITOR_ACTIONS:
        read_only = command == "view" or bool(compiled(words.read_only).search(tool))
        return tool, f"{tool} {arguments}", None, edit_tool and not read_only, test_tool, read_only
    parts = _simple_commands(command, words)
    programs = [part.split()[0].rpartition("/")[2] for part in parts]
    edits = edit_tool or any(map(compiled(words.edit_commands).search, parts))
    tests = test_tool or any(map(compiled(words.test_commands).search, parts))
    read_only = not edits and all(map(compiled(words.read_only).search, programs))
    name = next((program for program in programs if program != "cd"), tool)
    return name, f"{tool} {folder} {command}", command, edits, tests, read_only


def _command_in(text: str) -> tuple[str | None, object]:
    """The shell command in a call's arguments, and the folder that it is run in."""
    if not any(f'"{name}"' in text for name in _COMMAND_FIELDS):
        return None, None
    try:
        arguments = msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return None, None
    command = next((arguments[name] for name in _COMMAND_FIELDS if name in arguments), None)
    if isinstance(command, list):
        words = [str(word) for word in command]
        command = words[2] if len(words) == 3 and _SHELL.match(words[0]) else " ".join(words)
    folder = arguments.get("workdir") or arguments.get("cwd")
    return command.strip() if isinstance(command, str) else None, folder


def _simple_commands(command: str, words: RuleVocabulary) -> list[str]:
    """The commands of a shell line, without the quoted text and file contents inside them."""
    first_line = command.partition("\n")[0]
    if compiled(words.edit_tools).search(first_line.partition(" ")[0]):
        return [first_line]
    bare = _QUOTED.sub("''", _HERE_DOCUMENT.sub(r"\2", command[:20_000]))
    return [part for piece in _SEPARATOR.split(bare) if (part := _PREAMBLE.sub("", piece).strip())]
