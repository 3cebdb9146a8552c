"""The trace compiler: episodes and recurring workflows, each citing its steps.

These are candidates that describe activity. They have no field for an outcome or a reward.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

import msgspec

from witnesslab.records.shards import map_shards
from witnesslab.traces.labels.activity import Action, actions_of
from witnesslab.traces.labels.rulepack import RuleVocabulary, compiled, load_rulepack
from witnesslab.traces.sessions import Session
from witnesslab.traces.store import Traces, TraceShard

EpisodeKind = Literal["retry", "correction", "edit_then_test"]
WorkflowKind = EpisodeKind | Literal["sequence"]

_RETRY_WITHIN = 4  # calls
_SEQUENCE_LENGTH = 3
_EXAMPLES = 3
_OPENING = 500  # characters of a user's message in which a correction is looked for
_VERSIONED = re.compile(r"\b(python|pip)[\d.]+")
_WORD = re.compile(r"[\w.-]+")

_Pattern = tuple[WorkflowKind, tuple[str, ...]]


class Episode(msgspec.Struct, frozen=True, gc=False):
    session: str
    kind: EpisodeKind
    steps: tuple[int, ...]
    tools: tuple[str, ...]


class CitedSteps(msgspec.Struct, frozen=True, gc=False):
    session: str
    steps: tuple[int, ...]


class RecurringWorkflow(msgspec.Struct, frozen=True):
    """A kind of episode with the same tools, or a sequence of tools, seen in several sessions."""

    kind: WorkflowKind
    tools: tuple[str, ...]
    sessions: int
    examples: tuple[CitedSteps, ...]


class Compilation(msgspec.Struct, frozen=True):
    episodes: list[Episode]
    workflows: list[RecurringWorkflow]  # the commonest first


def episodes_of(session: Session) -> list[Episode]:
    words = load_rulepack().vocabulary
    return _episodes(session, actions_of(session, words), words)


def compile_traces(traces: Traces) -> Compilation:
    episodes: list[Episode] = []
    counts: Counter[_Pattern] = Counter()
    examples: dict[_Pattern, tuple[CitedSteps, ...]] = defaultdict(tuple)
    for part in map_shards(_compile_shard, traces.shards(), large=traces.large):
        episodes += part.episodes
        for seen in part.workflows:
            pattern = (seen.kind, seen.tools)
            counts[pattern] += seen.sessions
            examples[pattern] = (examples[pattern] + seen.examples)[:_EXAMPLES]
    workflows = [
        RecurringWorkflow(*pattern, count, examples[pattern])
        for pattern, count in counts.most_common()
        if count > 1
    ]
    return Compilation(episodes, workflows)


def _compile_shard(shard: TraceShard) -> Compilation:
    words = load_rulepack().vocabulary
    episodes: list[Episode] = []
    cited: dict[_Pattern, dict[str, tuple[int, ...]]] = defaultdict(dict)
    for session in shard.sessions():
        actions = actions_of(session, words)
        own = _episodes(session, actions, words)
        episodes += own
        for episode in own:
            cited[episode.kind, episode.tools].setdefault(session.id, episode.steps)
        for tools, steps in _sequences(actions):
            cited["sequence", tools].setdefault(session.id, steps)
    workflows = [
        RecurringWorkflow(
            *pattern, len(found), tuple(CitedSteps(*one) for one in [*found.items()][:_EXAMPLES])
        )
        for pattern, found in cited.items()
    ]
    return Compilation(episodes, workflows)


def _episodes(session: Session, actions: list[Action], words: RuleVocabulary) -> list[Episode]:
    found = [_episode(session, "retry", chain) for chain in _retries(actions)]
    found += [_episode(session, "edit_then_test", run) for run in _edits_then_tests(actions)]
    found += _corrections(session, actions, words)
    return sorted(found, key=lambda episode: episode.steps)


def _episode(session: Session, kind: EpisodeKind, actions: list[Action]) -> Episode:
    steps = tuple(sorted({step for action in actions for step in action.steps}))
    return Episode(session.id, kind, steps, tuple(dict.fromkeys(one.name for one in actions)))


def _retries(actions: list[Action]) -> Iterator[list[Action]]:
    """A failed call, and each further attempt at it."""
    taken: set[int] = set()
    for start, action in enumerate(actions):
        if not action.failed or start in taken:
            continue
        chain = [start]
        while actions[chain[-1]].failed and (again := _next_attempt(actions, chain[-1], taken)):
            chain.append(again)
            taken.add(again)
        if len(chain) > 1:
            yield [actions[position] for position in chain]


def _next_attempt(actions: list[Action], position: int, taken: set[int]) -> int | None:
    failure = actions[position]
    for later, action in enumerate(
        actions[position + 1 : position + 1 + _RETRY_WITHIN], position + 1
    ):
        if action.step > failure.steps[-1] and later not in taken and _alike(failure, action):
            return later
        if action.edits and not action.failed:
            return None  # running it again after an edit is a test of that edit
    return None


def _alike(first: Action, second: Action) -> bool:
    if first.command is None or second.command is None or (first.edits and second.edits):
        return first.name == second.name
    fewer, more = sorted((_words(first.command), _words(second.command)), key=len)
    same_program = _words(first.name) == _words(second.name)
    return bool(fewer) and (fewer <= more or (same_program and 2 * len(fewer & more) > len(more)))


def _words(command: str) -> set[str]:
    return set(_WORD.findall(_VERSIONED.sub(r"\1", command)))


def _edits_then_tests(actions: list[Action]) -> Iterator[list[Action]]:
    """The edits since the last test, and the test that follows them."""
    edits: list[Action] = []
    for action in actions:
        if action.edits and (action.tests or not action.failed):
            edits.append(action)
        if action.tests and edits:
            yield [*edits, action]
            edits = []


def _corrections(
    session: Session, actions: list[Action], words: RuleVocabulary
) -> Iterator[Episode]:
    """The agent's step, the user's objection to it, and the agent's next step."""
    acted = objected = None
    for index, step in enumerate(session.steps):
        if step.role == "assistant":
            if acted is not None and objected is not None:
                tools = dict.fromkeys(action.name for action in actions if action.step == index)
                yield Episode(session.id, "correction", (acted, objected, index), tuple(tools))
            acted, objected = index, None
        elif step.role == "user" and compiled(words.correction).search(step.text[:_OPENING]):
            objected = index


def _sequences(actions: list[Action]) -> Iterator[tuple[tuple[str, ...], tuple[int, ...]]]:
    runs = [next(run) for _, run in groupby(actions, lambda action: action.name)]
    for start in range(len(runs) - _SEQUENCE_LENGTH + 1):
        window = runs[start : start + _SEQUENCE_LENGTH]
        yield tuple(action.name for action in window), tuple(action.step for action in window)
