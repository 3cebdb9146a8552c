"""The reference candidate: the trace compiler's output and the corrections, as guidance."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from witnesslab.traces.trial.arms.baselines import ByConditions
from witnesslab.traces.trial.arms.contract import FREE, Guidance, Prepared, Question, within
from witnesslab.traces.trial.arms.development import Development, History
from witnesslab.traces.trial.arms.induction import induce
from witnesslab.traces.trial.arms.nearest import WordIndex
from witnesslab.traces.trial.cases.calls import Condition, call_in, proposal_in

_NOTES_OF_EACH_KIND = 2
_SIMILAR_CORRECTIONS = 3
_PARTICULARS = re.compile(r"\w*\d[\w.-]*")


def reference(development: Development) -> Prepared:
    """Retrieves, for the proposed tool: learned conditions, common failures and usual lead-ups.

    For any other input it retrieves the most similar corrections. Every piece cites corrections or
    `session#step`. Without a model, it applies the retrieved conditions.
    """
    by_tool: dict[str, list[Guidance]] = defaultdict(list)
    conditions: dict[Guidance, Condition] = {}
    for condition, repairs in induce(development).items():
        cited = [(one.correction.id, f"{one.correction.session}#{one.step}") for one in repairs]
        piece = Guidance(condition.text, tuple(dict.fromkeys(x for pair in cited for x in pair)))
        conditions[piece] = condition
        by_tool[condition.tool].append(piece)
    for notes in (_failures(development.history), _lead_ups(development.history)):
        counts: dict[str, int] = defaultdict(int)
        for tool, piece in notes:
            counts[tool] += 1
            if counts[tool] <= _NOTES_OF_EACH_KIND:
                by_tool[tool].append(piece)
    in_words = [one for one in development.corrections if not call_in(one.done)]
    lessons = [Guidance(one.text, (one.id,)) for one in in_words]
    index = WordIndex([lesson.text for lesson in lessons])

    def select(question: Question) -> list[Guidance]:
        proposal = proposal_in(question.input)
        found = list(by_tool.get(proposal.call.name, ())) if proposal else []
        if development.whole_tasks:  # any tool may be needed
            found = [piece for pieces in by_tool.values() for piece in pieces]
        if lessons:
            scores = index.similarity(question.text)
            closest = np.argsort(-scores, kind="stable")[:_SIMILAR_CORRECTIONS]
            found += [lessons[number] for number in closest if scores[number]]
        return within(development.context_characters, found)

    learned = [piece for pieces in by_tool.values() for piece in pieces] + lessons
    return Prepared(learned, select, ByConditions(conditions), FREE)


def _failures(history: History) -> Iterator[tuple[str, Guidance]]:
    """The complaints that opened retries and corrections, the commonest first."""
    cited: dict[tuple[str, str], list[str]] = defaultdict(list)
    for episode in history.compilation.episodes:
        for attempt in history.attempts[episode.session]:
            if attempt.step == episode.steps[0] and attempt.complaint:
                lesson = attempt.proposal.call.name, _PARTICULARS.sub("...", attempt.complaint)
                cited[lesson].append(f"{episode.session}#{attempt.step}")
    for (tool, complaint), sources in sorted(cited.items(), key=lambda item: -len(item[1])):
        yield tool, Guidance(f"{tool} had to be redone after: {complaint}", tuple(sources))


def _lead_ups(history: History) -> Iterator[tuple[str, Guidance]]:
    for workflow in history.compilation.workflows:
        if workflow.kind == "sequence":
            *earlier, tool = workflow.tools
            sources = tuple(f"{one.session}#{one.steps[-1]}" for one in workflow.examples)
            yield tool, Guidance(f"{tool} often follows {', then '.join(earlier)}.", sources)
