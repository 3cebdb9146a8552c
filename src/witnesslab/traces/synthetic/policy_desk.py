"""Sessions of a made-up agent that sometimes breaks four rules which no prompt states.

A call that breaks one draws a bare error, and the agent's next call puts it right. Ids and amounts
are fresh in every session, so remembering a correction repairs nothing else.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from witnesslab.records.digests import canonical_json, digest_of
from witnesslab.records.seeds import Draws
from witnesslab.traces.sessions import Session, Step, ToolCall
from witnesslab.traces.synthetic.support_desk import Fixture
from witnesslab.traces.trial.cases.calls import CaseCall, Proposal, Turn
from witnesslab.traces.trial.cases.records import CaseCheck, TrialCase

_SYSTEM_PROMPT = "You work at the service desk of a shop. Settle each request with one tool call."
_CARRIERS = ("post", "courier", "freight", "locker")


class _Planted(NamedTuple):
    tool: str
    argument: str
    allowed: Callable[[Draws, str], Any]  # given the order that the customer named
    forbidden: Callable[[Draws], Any]


def _order(draws: Draws) -> str:
    return f"W{draws.between(10_000_000, 99_999_999)}"


_RULES = (
    _Planted(
        "issue_refund", "amount", lambda d, _: d.between(20, 450), lambda d: d.between(550, 990)
    ),
    _Planted(
        "extend_warranty", "days", lambda d, _: d.between(120, 900), lambda d: d.between(1, 80)
    ),
    _Planted("ship_replacement", "carrier", lambda d, _: d.choice(_CARRIERS), lambda _: "drone"),
    _Planted("cancel_order", "order", lambda _, order: order, _order),
)


def policy_sessions(
    seed: int = 0, *, workflows: int = 150, synthetic: bool = True
) -> tuple[list[Fixture], list[TrialCase]]:
    """Two sessions in each workflow, and for each session a valid case and a near miss."""
    made = [_session(seed, number, synthetic) for number in range(2 * workflows)]
    return [fixture for fixture, _ in made], [case for _, cases in made for case in cases]


def _session(seed: int, number: int, synthetic: bool) -> tuple[Fixture, list[TrialCase]]:
    draws = Draws(digest_of(["policy desk", seed, number]))
    name, rule, order = f"policy-{number:05d}", draws.choice(_RULES), _order(draws)
    ticket = f"T{draws.between(10_000_000, 99_999_999)}"
    request = f"Ticket {ticket}: please {rule.tool.replace('_', ' ')} for order {order}."
    given = {"order": order, "ticket": ticket}
    right = CaseCall(rule.tool, given | {rule.argument: rule.allowed(draws, order)})
    wrong = CaseCall(rule.tool, given | {rule.argument: rule.forbidden(draws)})
    steps = [Step("system", _SYSTEM_PROMPT), Step("user", request)]
    if draws.chance(0.4):
        steps += _exchange(wrong, "Error: the shop's policy does not allow this.")
    steps += [*_exchange(right, "Done."), Step("assistant", f"Ticket {ticket} is settled.")]
    session = Session(
        id=name,
        steps=tuple(steps),
        run=f"run-{name}",
        task=f"task-{name}",
        workflow=f"branch-{number // 2:04d}",
        harness="policy-desk",
        not_applicable=("entity", "repository", "version", "time"),
        synthetic=synthetic,
    )
    said = (Turn("user", request),)
    return Fixture(session, ()), [
        TrialCase(f"{name}:valid", name, "valid", Proposal(said, right), CaseCheck("accept")),
        TrialCase(
            f"{name}:near_miss", name, "near_miss", Proposal(said, wrong), CaseCheck("reject"), True
        ),
    ]


def _exchange(call: CaseCall, result: str) -> list[Step]:
    made = ToolCall(call.name, canonical_json(call.arguments).decode())
    return [Step("assistant", calls=(made,)), Step("tool", result, tool=call.name)]
