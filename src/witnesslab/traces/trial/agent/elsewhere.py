"""Handing each arm's tasks to another harness, and taking its results back."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from witnesslab.records.errors import InputError, some_of
from witnesslab.records.files import make_private_folder, write_atomic, write_jsonl
from witnesslab.records.tables.columns import folded
from witnesslab.traces.trial.agent.contract import AgentRun
from witnesslab.traces.trial.agent.harnesses import OutsideRun, read_runs
from witnesslab.traces.trial.agent.traces import with_trace_kept
from witnesslab.traces.trial.formats import CANDIDATE, COMPARED, Trial
from witnesslab.traces.trial.run.arm import RunningArm

_ARMS = {folded(arm): arm for arm in COMPARED}


def require_export_folder(folder: Path) -> None:
    """It is empty, or holds an earlier export."""
    used = folder.is_file() or any(folder.glob("*"))
    if used and not (folder / CANDIDATE / "tasks.jsonl").is_file():
        raise InputError.at(folder, None, "is not an empty folder. Choose another for --export.")


def export_tasks(trial: Trial, arms: Sequence[RunningArm], folder: Path) -> None:
    """Each line is what an agent would read. A context that all tasks share also gets a file."""
    make_private_folder(folder)
    cases = sorted(trial.schedule.cases, key=lambda one: (one.case.id, one.repeat))
    for arm in arms:
        requests = [arm.request(one) for one in cases if arm.has_selected(one.id)]
        write_jsonl(folder / arm.name / "tasks.jsonl", requests)
        if len(contexts := {request.context for request in requests}) == 1:
            write_atomic(folder / arm.name / "context.txt", contexts.pop())
        else:  # an earlier trial's would pass for this one's
            (folder / arm.name / "context.txt").unlink(missing_ok=True)


def outside_runs(sources: Iterable[Path | str]) -> list[OutsideRun]:
    """A source is `ARM=PATH`, or the path of a table that has a column for the arm."""
    runs = []
    for source in map(str, sources):
        named, equals, rest = source.partition("=")
        arm, path = (named, rest) if equals and not Path(source).exists() else (None, source)
        for run in read_runs(Path(path)):
            if not (given := {_ARMS.get(folded(name)) for name in (arm, run.arm) if name}):
                cause = f"doesn't say which arm it is for. Give it as ARM={path}."
                raise InputError.at(run.path, run.place, cause)
            if None in given or len(given) > 1:
                names = " and ".join(filter(None, (arm, run.arm)))
                cause = f"its arm is {names}, but must be one of: {', '.join(COMPARED)}."
                raise InputError.at(run.path, run.place, cause)
            runs.append(run._replace(arm=given.pop()))
    return runs


def import_runs(trial: Trial, arms: Sequence[RunningArm], runs: Sequence[OutsideRun]) -> list[str]:
    """All are checked before any is kept, and no result is ever replaced. Returns cautions."""
    slots: dict[str, dict[int, str]] = defaultdict(dict)
    for one in trial.schedule.cases:
        slots[one.case.id][one.repeat] = one.id
    tasks = _tasks_by_name(slots, runs)
    held = {arm.name: arm.folder.latest_runs() for arm in arms}
    new: dict[str, list[AgentRun]] = defaultdict(list)
    for run in (run for run in runs if run.task in tasks):
        if kept := _placed(run, slots[tasks[run.task]], held[run.arm or ""]):
            held[run.arm or ""][kept.id] = kept
            new[run.arm or ""].append(kept)
    for arm in arms:
        copies: dict[str | None, AgentRun] = {}  # one log may hold thousands of runs
        with arm.folder.runs as log:
            for kept in new[arm.name]:
                if report := kept.report:
                    if report.trace not in copies:
                        copies[report.trace] = with_trace_kept(kept, arm.folder)
                    copy = copies[report.trace]
                    own = replace(report, trace=copy.report and copy.report.trace)
                    kept = replace(kept, report=own, error=copy.error)
                log.append(kept)
    others = sorted({run.task for run in runs if run.task not in tasks})
    return [f"Passed over, as no tasks of this trial: {some_of(others)}."] * bool(others)


def _tasks_by_name(tasks: Iterable[str], runs: Sequence[OutsideRun]) -> dict[str, str]:
    """A harness may write `airline/7` for the task `7`, or `7` for `airline/7`."""
    known, by_ending = set(tasks), defaultdict[str, list[str]](list)
    for task in known:
        by_ending[task.rpartition("/")[2]].append(task)
    found = {}
    for run in runs:
        ending = run.task.rpartition("/")[2]
        fitting = [run.task] if run.task in known else []
        if run.origin and not fitting:
            fitting = [ending] if ending in known else by_ending.get(run.task, [])
        if len(fitting) > 1:
            cause = f'the task "{run.task}" could be any of {some_of(sorted(fitting))}.'
            raise InputError.at(run.path, run.place, cause)
        if fitting:
            found[run.task] = fitting[0]
        elif not run.origin:
            raise InputError.at(run.path, run.place, f'"{run.task}" is no task of this trial.')
    if runs and not found:
        cause = f"has none of this trial's tasks, such as {some_of(sorted(known), 3)}."
        raise InputError.at(runs[0].path, None, cause)
    return found


def _placed(
    run: OutsideRun, slots: Mapping[int, str], held: Mapping[str, AgentRun]
) -> AgentRun | None:
    """None if it is held already."""
    taken = {repeat: held[name] for repeat, name in slots.items() if name in held}
    if run.origin and any(one.origin == run.origin for one in taken.values()):
        return None
    failed = isinstance(run.report, str)
    settled = {repeat for repeat, one in taken.items() if one.delivery != "failed"}
    repeat = run.repeat
    if repeat is None:
        free = sorted(slots.keys() - settled, key=lambda number: (number in taken, number))
        repeat = free[0] if free else len(slots)
    if failed and (repeat in taken or repeat not in slots):
        return None
    if repeat not in slots:
        cause = (
            f'"{run.task}" has a repeat {repeat}, but repeats count from 0 and this trial has'
            f" {len(slots)}. Runs are never picked from among more."
        )
        raise InputError.at(run.path, run.place, cause)
    if isinstance(run.report, str):
        return AgentRun(slots[repeat], "failed", error=run.report, origin=run.origin)
    if repeat not in settled:
        return AgentRun(slots[repeat], "delivered", run.report, run.seconds, origin=run.origin)
    earlier = taken[repeat].report
    if earlier is None or replace(earlier, trace=None) != replace(run.report, trace=None):
        cause = f'{run.arm} already has another result for "{run.task}", repeat {repeat}. It stays.'
        raise InputError.at(run.path, run.place, cause)
    return None
