"""Everything that an arm may learn from. Every arm is given the same."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from witnesslab.traces.labels.compiler import Compilation, Episode, compile_traces
from witnesslab.traces.labels.trusted import outcomes
from witnesslab.traces.sessions import Session
from witnesslab.traces.store import Store
from witnesslab.traces.trial.cases.attempts import Attempt, attempts_of, went_ahead
from witnesslab.traces.trial.cases.calls import Condition, Proposal, as_text, call_in
from witnesslab.traces.trial.cases.records import Correction, Rule

# A reward seldom checks every call, so a true rule may be broken by a few "verified" ones.
_TOLERATED_EXCEPTIONS = 0.02


@dataclass(frozen=True)
class History:
    """The sessions of one split, their trusted outcomes, and the trace compiler's output."""

    sessions: tuple[Session, ...]
    passed: dict[str, bool]  # a session with no trusted outcome is absent
    compilation: Compilation

    @cached_property
    def attempts(self) -> dict[str, list[Attempt]]:
        episodes: dict[str, list[Episode]] = defaultdict(list)
        for episode in self.compilation.episodes:
            episodes[episode.session].append(episode)
        return {one.id: attempts_of(one, episodes[one.id]) for one in self.sessions}

    @cached_property
    def verified(self) -> dict[str, list[Proposal]]:
        """By tool, the calls that went ahead in successful runs."""
        by_tool: dict[str, list[Proposal]] = {}
        for session, attempts in self.attempts.items():
            for attempt in filter(went_ahead, attempts if self.passed.get(session) else ()):
                by_tool.setdefault(attempt.proposal.call.name, []).append(attempt.proposal)
        return by_tool

    def bears_out(self, condition: Condition) -> bool:
        calls = self.verified.get(condition.tool, [])
        if condition.must == "differ_from":  # there can be one of these for every correction
            broken = self._uses[condition.tool, condition.argument, as_text(condition.value)]
        else:
            broken = sum(map(condition.broken_by, calls))
        return broken <= _TOLERATED_EXCEPTIONS * len(calls)

    @cached_property
    def _uses(self) -> Counter[tuple[str, str, str]]:
        return Counter(
            (tool, argument, text)
            for tool, calls in self.verified.items()
            for proposal in calls
            for argument, values in proposal.call.by_argument.items()
            for text in set(map(as_text, values))
        )

    def corrected(self, correction: Correction) -> Attempt | None:
        """The recorded call that a correction is about, if its session holds one."""
        done, attempts = call_in(correction.done), self.attempts.get(correction.session, ())
        return next((one for one in attempts if one.proposal.call == done), None)


@dataclass(frozen=True)
class Development:
    history: History
    corrections: tuple[Correction, ...]
    rules: tuple[Rule, ...]
    context_characters: int | None  # the most guidance for one case; None if there is no limit
    whole_tasks: bool = False  # each case is a task for an agent, and not one proposed call

    def plain(self) -> dict[str, object]:
        """The same, to be written as JSON for an arm outside this process."""
        return {
            "format": "trial-development/v1",
            "sessions": self.history.sessions,
            "passed": self.history.passed,
            "compilation": self.history.compilation,
            "corrections": self.corrections,
            "rules": self.rules,
            "context_characters": self.context_characters,
            "whole_tasks": self.whole_tasks,
        }


def history_of(store: Store) -> History:
    traces = store.traces
    return History(tuple(traces.sessions()), outcomes(store).passed, compile_traces(traces))
