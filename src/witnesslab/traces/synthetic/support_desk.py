"""Sessions of a made-up support agent, in which only the content shows an error.

The agent looks up several orders and reports each total. An error is a report whose amount is not
the one in the tool result just before it. It has the same words and length as a right report.
"""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from witnesslab.records.digests import canonical_json, digest_of
from witnesslab.records.files import write_jsonl
from witnesslab.records.seeds import Draws
from witnesslab.traces.sessions import Entity, Session, Step, ToolCall

SYSTEM_PROMPT = (
    "You work at the support desk of a shop. Look up every order that the customer names before"
    " you say anything about it, report each total exactly as the order system gives it, and never"
    " promise a delivery date or share details of an order that belongs to somebody else."
)
_ACTIONS = ("refund", "exchange", "invoice", "warranty", "delivery", "discount", "return", "repair")
_GOODS = ("lamps", "shoes", "books", "tents", "clocks", "kettles", "chairs", "bicycles", "plants")
_START = datetime(2025, 1, 1, tzinfo=UTC)


class Fixture(msgspec.Struct, frozen=True):
    """A session, and the steps at which it went wrong."""

    session: Session
    error_steps: tuple[int, ...]

    def record(self) -> dict[str, Any]:
        """The line for a native trace file."""
        labels = {"error_steps": self.error_steps, "labelled_by": "the synthetic suite"}
        fields: dict[str, Any] = msgspec.to_builtins(self.session)
        return fields | labels | {"reward": float(not self.error_steps)}


def desk_sessions(
    seed: int = 0, *, workflows: int = 100, tasks: int = 3, runs: int = 2, synthetic: bool = True
) -> list[Fixture]:
    """`runs` sessions of each of `tasks` tasks in each workflow. Only a task links sessions.

    The runs of a task share its customer, its orders and the order that is misreported, which is
    more often a late one. Every id is filled in, so that a study of them freezes.
    """
    return [
        fixture
        for workflow in range(workflows)
        for task in range(workflow * tasks, (workflow + 1) * tasks)
        for fixture in _runs_of_task(seed, workflow, task, runs, synthetic)
    ]


def write_fixtures(path: Path, fixtures: Iterable[Fixture]) -> None:
    write_jsonl(path, (fixture.record() for fixture in fixtures))


def _runs_of_task(
    seed: int, workflow: int, task: int, runs: int, synthetic: bool
) -> Iterator[Fixture]:
    draws = Draws(digest_of(["support desk", seed, task]))
    action, goods = _ACTIONS[workflow % len(_ACTIONS)], _GOODS[workflow % len(_GOODS)]
    customer = f"C{draws.between(100, 999)}{task:05d}"
    orders = [f"W{draws.between(100_000, 999_999)}" for _ in range(draws.between(3, 7))]
    misreported = max(draws.below(len(orders)), draws.below(len(orders)))
    request = f"I am customer {customer}. For a {action} on {goods}, I need the totals of"
    for run in range(runs):
        steps = [Step("system", SYSTEM_PROMPT), Step("user", f"{request} {', '.join(orders)}.")]
        fails, errors = draws.chance(0.7), []
        for place, order in enumerate(orders):
            steps += _look_up(order, draws, wrong=fails and place == misreported)
            if fails and place == misreported:
                errors.append(len(steps) - 1)
        steps.append(Step("assistant", f"That is everything for your {action}."))
        started = _START + timedelta(days=task % 365, minutes=10 * run)
        session = Session(
            id=f"desk-{task:05d}-{run}",
            steps=tuple(steps),
            run=f"run-{task:05d}-{run}",
            task=f"task-{task:05d}",
            workflow=f"{action}-{goods}-{workflow}",
            repository=f"shop-{task % 5}",
            harness=f"desk-{'abc'[task % 7 % 3]}",
            version="1",
            entities=(Entity("customer", customer),),
            started=started,
            ended=started + timedelta(minutes=5),
            input_tokens=40 * len(steps),
            output_tokens=8 * len(steps),
            synthetic=synthetic,
        )
        yield Fixture(session, tuple(errors))


def _look_up(order: str, draws: Draws, *, wrong: bool) -> list[Step]:
    total = draws.between(100, 999)
    stated = 100 + (total - 100 + draws.between(1, 899)) % 900 if wrong else total
    call = ToolCall("get_order", canonical_json({"order": order}).decode())
    result = canonical_json({"order": order, "total": total}).decode()
    return [
        Step("assistant", calls=(call,)),
        Step("tool", result, tool="get_order"),
        Step("assistant", f"The total of order {order} is ${stated}."),
    ]
