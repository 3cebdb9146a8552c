"""The results of runs that were made elsewhere: a table, a Harbor job, tau2's or Inspect's log."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.records.settings import settings_as
from witnesslab.records.tables import Column, read_table
from witnesslab.traces.readers.json_records import parse, raw_records
from witnesslab.traces.trial.agent.contract import AgentReport

T = TypeVar("T")

_COLUMNS = [
    Column("arm", required=False),
    Column("task", aliases=("task_id",)),
    Column("repeat", required=False),
    Column("passed"),
    Column("dollars", aliases=("cost", "cost_usd"), required=False),
    *(Column(n, required=False) for n in ("claimed", "input_tokens", "output_tokens", "seconds")),
    *(Column(name, required=False) for name in ("trace", "checkpoint")),
]


class OutsideRun(NamedTuple):
    path: Path
    place: str | None
    task: str
    report: AgentReport | str  # or why there is none
    repeat: int | None = None  # None: the first that is free
    origin: str | None = None  # set in a harness's log, which may hold other tasks too
    seconds: float | None = None
    arm: str | None = None


def read_runs(path: Path) -> list[OutsideRun]:
    if not path.exists():
        raise InputError.at(path, None, "does not exist. --runs takes FILE, or ARM=FILE.")
    if path.is_dir() and (path / "results.json").is_file():
        runs = _tau2(path / "results.json")
    elif path.is_dir():
        runs = _harbor(path)
    elif path.suffix.lower() == ".eval" or {"eval", "status"} <= (keys := _first_keys(path)):
        runs = _inspect(path)
    elif {"info", "tasks"} <= keys:
        runs = _tau2(path)
    else:
        runs = _table(path)
    if not (found := list(runs)):
        kinds = "a table, a Harbor job's folder, tau2's results or an Inspect log"
        raise InputError.at(path, None, f"holds no result of a run. It must be {kinds}.")
    # Results may come from someone else, who mustn't pull other files into the study.
    within = (path if path.is_dir() else path.parent).resolve()
    for run in found:
        trace = isinstance(run.report, AgentReport) and run.report.trace
        if trace and trace != str(path) and not Path(trace).resolve().is_relative_to(within):
            raise InputError.at(run.path, run.place, f"its trace must lie inside {within}.")
    return found


def _first_keys(path: Path) -> set[str]:
    if path.suffix.lower() != ".json":
        return set()
    first = next(raw_records(path), None)
    value = _decoded(first[1], object, path) if first else None
    return set(value) if isinstance(value, dict) else set()


def _table(path: Path) -> Iterator[OutsideRun]:
    """A row whose `passed` is empty is a run that has not been made."""
    for row in read_table(path, _COLUMNS):
        if not row.has("passed"):
            continue
        getters: dict[str, Any] = {
            **dict.fromkeys(("passed", "claimed"), row.yes_no),
            **dict.fromkeys(("input_tokens", "output_tokens"), row.whole),
            "dollars": row.number,
            "checkpoint": row.key,
            "trace": lambda name, row=row: str(path.parent / row.key(name)),
        }
        given = {name: get(name) for name, get in getters.items() if row.has(name)}
        if (seconds := row.number("seconds") if row.has("seconds") else None) and seconds < 0:
            raise row.invalid("seconds", "which is below 0.")
        yield OutsideRun(
            path,
            row.place,
            row.key("task"),
            settings_as(given, AgentReport, path, row.place),
            row.whole("repeat") if row.has_column("repeat") else 0,
            seconds=seconds,
            arm=row.key("arm") if row.has("arm") else None,
        )


class _HarborUsage(msgspec.Struct):
    n_input_tokens: int | None = None  # cached ones included
    n_output_tokens: int | None = None
    cost_usd: float | None = None


class _HarborStep(msgspec.Struct, kw_only=True):
    agent_result: _HarborUsage | None = None


class _HarborTrial(_HarborStep):
    id: str
    task_name: str
    agent_info: dict[str, Any] = {}
    verifier_result: dict[str, dict[str, float] | None] | None = None
    exception_info: dict[str, Any] | None = None
    step_results: list[_HarborStep] | None = None
    reward_valid: bool = True  # false after a fault of the infrastructure; older jobs lack it
    started_at: str | None = None


def _harbor(job: Path) -> Iterator[OutsideRun]:
    """Harbor doesn't number attempts, so they are taken in the order in which they began."""
    trials = [(path, _document(path, _HarborTrial)) for path in sorted(job.glob("*/result.json"))]
    for path, trial in sorted(trials, key=lambda pair: pair[1].started_at or ""):
        rewards = (trial.verifier_result or {}).get("rewards") or {}
        if len(rewards) > 1 and "reward" not in rewards:
            cause = f'has several rewards ({", ".join(rewards)}) and none is "reward". Use a table.'
            raise InputError.at(path, None, cause)
        steps = [trial] if trial.agent_result else trial.step_results or []
        used = [msgspec.structs.astuple(one.agent_result or _HarborUsage()) for one in steps]
        sent, received, cost = (_total([one[n] for one in used]) for n in range(3))
        trace = path.parent / "agent" / "trajectory.json"
        report: AgentReport | str = _report(
            path,
            rewards.get("reward", next(iter(rewards.values()), 0)),
            dollars=cost,
            input_tokens=sent,
            output_tokens=received,
            trace=str(trace) if trace.is_file() else None,
            checkpoint=(trial.agent_info.get("model_info") or {}).get("name"),
        )
        if not (rewards and trial.reward_valid):
            report = (
                f"Harbor gave no valid reward: {(trial.exception_info or {}).get('exception_type')}"
            )
        yield OutsideRun(path, None, trial.task_name, report, origin=trial.id)


class _Tau2Reward(msgspec.Struct):
    reward: float


class _Tau2Message(msgspec.Struct):
    role: str = ""
    usage: dict[str, Any] | None = None


class _Tau2Simulation(msgspec.Struct):
    id: str
    task_id: str | int
    termination_reason: str
    trial: int | None = None
    duration: float | None = None
    agent_cost: float | None = None  # the simulated user's is kept apart
    reward_info: _Tau2Reward | None = None
    messages: list[_Tau2Message] | None = None


class _Tau2Results(msgspec.Struct):
    info: dict[str, Any]
    simulations: list[_Tau2Simulation] = []


def _tau2(path: Path) -> Iterator[OutsideRun]:
    results = _document(path, _Tau2Results)
    apart = sorted(path.parent.glob("simulations/*.json")) if not results.simulations else []
    for one in results.simulations or [_document(file, _Tau2Simulation) for file in apart]:
        usage = [each.usage for each in one.messages or () if each.role == "assistant"]
        sent, received = (
            _total([used.get(name) for used in usage if used])
            for name in ("prompt_tokens", "completion_tokens")
        )
        report: AgentReport | str = f"tau2 gave no valid reward: {one.termination_reason}"
        if one.reward_info and one.termination_reason != "infrastructure_error":
            report = _report(
                path,
                one.reward_info.reward,
                dollars=one.agent_cost,
                input_tokens=sent,
                output_tokens=received,
                trace=None if apart else str(path),
                checkpoint=(results.info.get("agent_info") or {}).get("llm"),
            )
        place = f"simulation {one.id}"
        yield OutsideRun(path, place, str(one.task_id), report, one.trial, one.id, one.duration)


def _inspect(path: Path) -> Iterator[OutsideRun]:
    """The trace reader says which scores a program checked. A model's grade is no test."""
    from witnesslab.traces.readers.jobs import import_traces
    from witnesslab.traces.store import open_store

    with tempfile.TemporaryDirectory() as folder:
        store = open_store(import_traces(path, Path(folder) / "store", format="inspect").store)
        sessions, rewards = list(store.traces.sessions()), defaultdict[str, list[float]](list)
        for event in store.test_events():
            rewards[event.session].append(event.reward or 0)
    if not rewards:
        raise InputError.at(path, None, "has no score that a program checked. Use a table.")
    for one in sorted(sessions, key=lambda session: (len(session.id), session.id)):
        report: AgentReport | str = "Inspect gave no score that a program checked."
        if one.id in rewards:
            report = _report(
                path,
                min(rewards[one.id]),
                dollars=one.cost,
                input_tokens=one.input_tokens,
                output_tokens=one.output_tokens,
                trace=str(path),
                checkpoint=one.model,
            )
        yield OutsideRun(path, f"sample {one.source_id}", one.task or one.id, report, None, one.id)


def _report(path: Path, reward: float, **fields: object) -> AgentReport:
    """Partial credit is no pass, and a reward above 1 is on a scale that has no known pass mark."""
    passed = math.isclose(reward, 1, abs_tol=1e-6)
    if reward > 1 and not passed:
        raise InputError.at(path, None, f"has a reward of {reward:g}, but 1 must mean passed.")
    return settings_as({"passed": passed, **fields}, AgentReport, path)


def _total(parts: list[Any]) -> Any:
    return sum(parts) if parts and all(isinstance(one, int | float) for one in parts) else None


def _document(path: Path, kind: type[T]) -> T:
    return _decoded(path.read_text("utf-8-sig", "surrogateescape"), kind, path)


def _decoded(text: str, kind: type[T], path: Path) -> T:
    try:
        return msgspec.convert(parse(text), kind)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise InputError.at(path, None, f"{error}.") from None
