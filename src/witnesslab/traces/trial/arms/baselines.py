"""The three arms that a candidate has to beat."""

from collections.abc import Iterator, Mapping, Sequence

from witnesslab.traces.trial.arms.contract import FREE, Answer, Guidance, Prepared, Question, within
from witnesslab.traces.trial.arms.development import Development
from witnesslab.traces.trial.arms.nearest import WordIndex
from witnesslab.traces.trial.cases.attempts import went_ahead
from witnesslab.traces.trial.cases.calls import Condition, call_in, proposal_in, step_text
from witnesslab.traces.trial.cases.records import Correction

ACCEPT, REJECT, ABSTAIN = (Answer(word, spend=FREE) for word in ("accept", "reject", "abstain"))

_Precedent = tuple[str, Answer]


def incumbent(development: Development) -> Prepared:
    """The agent with its original context alone. Without a model, it does what it proposed."""
    return Prepared((), lambda question: (), lambda question, guidance: ACCEPT, FREE)


def raw_history(development: Development) -> Prepared:
    """The corrections, then whole sessions, pasted in as far as the budget goes.

    Without a model, it follows the most similar precedent in what was pasted.
    """
    offered = dict(_history(development))
    pasted = within(development.context_characters, offered)
    precedents = [precedent for piece in pasted for precedent in offered[piece]]
    index = WordIndex([text for text, _ in precedents])

    def answer(question: Question, guidance: Sequence[Guidance]) -> Answer:
        proposal = proposal_in(question.input)
        scores = index.similarity(proposal.call.text if proposal else question.text)
        return precedents[scores.argmax()][1] if scores.any() else ACCEPT

    return Prepared(pasted, lambda question: pasted, answer, FREE)


def explicit_rules(development: Development) -> Prepared:
    """The frozen rules, as far as the budget goes. Without a model, it applies their conditions."""
    conditions = {Guidance(one.text, one.corrections): one.condition for one in development.rules}
    pasted = within(development.context_characters, conditions)
    return Prepared(pasted, lambda question: pasted, ByConditions(conditions), FREE)


class FixedContext:
    """A prompt, playbook or skill that is the same for every case. It needs a model or an agent."""

    def __init__(self, text: str) -> None:
        self.guidance = [Guidance(text)] if text else []

    def __call__(self, development: Development) -> Prepared:
        return Prepared(self.guidance, lambda question: self.guidance, spend=FREE)


class ByConditions:
    """Rejects a call that breaks the condition behind any piece of the selected guidance."""

    def __init__(self, conditions: Mapping[Guidance, Condition | None]) -> None:
        self._conditions = conditions

    def __call__(self, question: Question, guidance: Sequence[Guidance]) -> Answer:
        if (proposal := proposal_in(question.input)) is None:
            return ABSTAIN
        selected = filter(None, map(self._conditions.get, guidance))
        return REJECT if any(condition.broken_by(proposal) for condition in selected) else ACCEPT


def _history(development: Development) -> Iterator[tuple[Guidance, list[_Precedent]]]:
    history = development.history
    for correction in development.corrections:
        yield Guidance(correction.text, (correction.id,)), _precedents(correction)
    for session in sorted(history.sessions, key=lambda one: not history.passed.get(one.id)):
        passed = history.passed.get(session.id)
        ending = {True: "passed", False: "failed", None: "has no known outcome"}[passed]
        lines = [f"{s.role}: {step_text(s)}" for s in session.steps if s.role != "system"]
        text = "\n".join(filter(None, [f"An earlier run, which {ending}:", session.input, *lines]))
        made = history.attempts[session.id] if passed else []
        calls = [(one.proposal.call.text, ACCEPT) for one in made if went_ahead(one)]
        yield Guidance(text, (session.id,)), calls


def _precedents(correction: Correction) -> list[_Precedent]:
    done, right = call_in(correction.done), call_in(correction.right)
    if done and right:
        return [(right.text, ACCEPT), (done.text, REJECT)]
    return [(correction.text, Answer("accept", correction.right, FREE))]
