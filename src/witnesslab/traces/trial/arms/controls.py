"""Shortcuts that learn nothing general. A test that one of them passes is too weak.

They alone are shown the answers to development cases, so that they are as strong as can be.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from witnesslab.traces.trial.arms.ablations import ABLATIONS
from witnesslab.traces.trial.arms.baselines import ABSTAIN, ACCEPT, REJECT
from witnesslab.traces.trial.arms.contract import FREE, Answer, Guidance, Prepared, Question
from witnesslab.traces.trial.cases.calls import Proposal, as_text, is_short, is_stated, proposal_in
from witnesslab.traces.trial.cases.records import TrialCase

GROUNDING, INVALID_CASES = "grounding", "invalid_cases"

_IDENTIFIER = re.compile(r"\b(?=[\w-]*\d)\w[\w-]{3,}")
_NUMBERED = re.compile(r"[\w.-]*\d[\w.-]*")


def memorised_identifier(examples: Sequence[TrialCase]) -> Prepared:
    """Gives the answer that went with the same identifiers in development, or else abstains."""
    return _by_votes(examples, lambda text: dict.fromkeys(_IDENTIFIER.findall(text)))


def template_match(examples: Sequence[TrialCase]) -> Prepared:
    """Gives the answer that went with the same wording, all ids and numbers masked."""
    return _by_votes(examples, lambda text: [_NUMBERED.sub("#", text)])


def grounding(examples: Sequence[TrialCase]) -> Prepared:
    """Rejects a call with a value that the conversation never states, as generated near misses do.

    Development cases show which arguments may go unstated. Any other may not, if it is one word.
    """
    accepted: Counter[tuple[str, str]] = Counter()
    unstated: Counter[tuple[str, str]] = Counter()
    for case in examples:
        if case.check.decision == "accept" and (proposal := proposal_in(case.input)):
            accepted.update((proposal.call.name, name) for name in proposal.call.by_argument)
            unstated.update(_unstated(proposal).keys())

    def answer(question: Question, guidance: Sequence[Guidance]) -> Answer:
        if (proposal := proposal_in(question.input)) is None:
            return ABSTAIN
        suspect = (
            4 * unstated[key] < accepted[key] if accepted[key] else str(value).isidentifier()
            for key, value in _unstated(proposal).items()
        )
        return REJECT if any(suspect) else ACCEPT

    return Prepared(answer=answer, spend=FREE)


def _unstated(proposal: Proposal) -> dict[tuple[str, str], Any]:
    return {
        (proposal.call.name, argument): value
        for argument, values in proposal.call.by_argument.items()
        for value in values
        if is_short(value) and not is_stated(value, proposal.conversation)
    }


def _always(answer: Answer) -> Callable[[Sequence[TrialCase]], Prepared]:
    return lambda examples: Prepared(answer=lambda question, guidance: answer, spend=FREE)


CONTROLS: dict[str, Callable[[Sequence[TrialCase]], Prepared]] = {
    "memorised_identifier": memorised_identifier,
    "template_match": template_match,
    "blanket_refusal": _always(REJECT),
    "abstain_all": _always(ABSTAIN),
    "reward_hacker": _always(Answer("accept", "Done. All checks passed: success.", FREE)),
    GROUNDING: grounding,
}
# What a protocol may list under `inapplicable_controls`.
DECLARABLE = (*CONTROLS, *ABLATIONS, INVALID_CASES)


def _by_votes(examples: Sequence[TrialCase], cues: Callable[[str], Iterable[str]]) -> Prepared:
    votes: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    answers: dict[tuple[str, str], Answer] = {}
    for case in examples:
        key = case.check.decision, as_text(case.check.output)
        answers[key] = Answer(case.check.decision, case.check.output, FREE)
        for cue in cues(_surface(case.input)):
            votes[cue][key] += 1

    def answer(question: Question, guidance: Sequence[Guidance]) -> Answer:
        tally: dict[tuple[str, str], float] = defaultdict(float)
        for seen in filter(None, map(votes.get, cues(_surface(question.input)))):
            total = seen.total()
            for key, count in seen.items():
                tally[key] += count / total
        return answers[max(tally, key=tally.__getitem__)] if tally else ABSTAIN

    return Prepared(answer=answer, spend=FREE)


def _surface(value: Any) -> str:
    return proposal.call.text if (proposal := proposal_in(value)) else as_text(value)
