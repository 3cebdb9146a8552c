"""Valid cases and near misses, derived from the successful runs of one split."""

import copy
import string
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from witnesslab.records.digests import digest_of
from witnesslab.records.seeds import Draws
from witnesslab.traces.trial.arms.development import History
from witnesslab.traces.trial.cases.attempts import Attempt, went_ahead
from witnesslab.traces.trial.cases.calls import (
    CaseCall,
    Place,
    Proposal,
    argument_at,
    as_text,
    is_number,
    is_short,
    is_stated,
)
from witnesslab.traces.trial.cases.records import CaseCheck, TrialCase

_TRIES = 12

_Pool = dict[tuple[str, str], list[Any]]


def derive_cases(
    history: History, units: Mapping[str, str], per_unit: int | None
) -> tuple[list[TrialCase], dict[str, int]]:
    """The cases, and how many sessions and calls gave none, by reason."""
    left_out: Counter[str] = Counter()
    by_unit: dict[str, list[tuple[str, Attempt]]] = defaultdict(list)
    for session in history.sessions:
        passed, attempts = history.passed.get(session.id), history.attempts[session.id]
        if not passed:
            left_out["failed runs" if passed is False else "runs with no trusted outcome"] += 1
            continue
        verified = list(filter(went_ahead, attempts))
        made = sum(len(step.calls) for step in session.steps)
        left_out["calls that failed, were corrected or can't be read"] += made - len(verified)
        by_unit[units[session.id]] += [(session.id, attempt) for attempt in verified]
    pool, cases = _values_by_argument(history), []
    for unit, found in by_unit.items():
        kept = Draws(digest_of(unit)).shuffled(found)[:per_unit] if per_unit else found
        left_out["calls beyond the number for each unit"] += len(found) - len(kept)
        for name, attempt in kept:
            case_id, proposal = f"{name}:{attempt.step}.{attempt.position}", attempt.proposal
            cases.append(TrialCase(case_id, name, "valid", proposal, CaseCheck("accept")))
            if missed := _near_miss(proposal, pool, Draws(digest_of(case_id))):
                miss_id = f"{case_id}:near_miss"
                cases.append(
                    TrialCase(miss_id, name, "near_miss", missed, CaseCheck("reject"), True)
                )
            else:
                left_out["near misses, as the conversation states no argument"] += 1
    return cases, dict(+left_out)


def _values_by_argument(history: History) -> _Pool:
    """Replacements come from the same split, so they carry nothing across it."""
    pool: dict[tuple[str, str], dict[Any, None]] = defaultdict(dict)
    for tool, proposals in history.verified.items():
        for proposal in proposals:
            for place, value in proposal.call.values().items():
                pool[tool, argument_at(place)][value] = None
    return {key: list(values) for key, values in pool.items()}


def _near_miss(proposal: Proposal, pool: _Pool, draws: Draws) -> Proposal | None:
    """Change one argument that the conversation states to a value that it never mentions."""
    call, conversation = proposal.call, proposal.conversation
    for place, value in draws.shuffled(call.values().items()):
        if not (is_short(value) and is_stated(value, conversation)):
            continue
        seen = pool[call.name, argument_at(place)]
        borrowed = (draws.choice(seen) for _ in range(_TRIES))
        for other in chain(borrowed, _altered(value, draws)):
            alike = is_short(other) and isinstance(other, str) == isinstance(value, str)
            if alike and not is_stated(other, conversation):
                return Proposal(conversation, _with_value(call, place, other))
    return None


def _altered(value: Any, draws: Draws) -> Iterator[Any]:
    """Values of the same form: another number, or the same text with another last digit."""
    text = as_text(value)
    last = max(text.rfind(digit) for digit in string.digits)
    for _ in range(_TRIES if last >= 0 else 0):
        if is_number(value):
            yield value + draws.between(1, max(9, int(abs(value)) // 4))
        else:
            yield f"{text[:last]}{draws.between(1, 8)}{text[last + 1 :]}"


def _with_value(call: CaseCall, place: Place, value: Any) -> CaseCall:
    arguments = copy.deepcopy(call.arguments)
    holder: Any = arguments
    for part in place[:-1]:
        holder = holder[part]
    holder[place[-1]] = value
    return CaseCall(call.name, arguments)
