"""The traces that an agent writes: a copy of each in its arm's folder, and a store of them all."""

import shutil
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from witnesslab.records.digests import file_digest
from witnesslab.records.errors import InputError
from witnesslab.traces.store import open_store
from witnesslab.traces.trial.agent.contract import AgentRun
from witnesslab.traces.trial.formats import ArmFolder, Trial

_LARGEST = 1 << 30
# A report links to the copies, so none may be a page that a browser would run.
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".gz", ".eval", ".traj", ".parquet")


def with_trace_kept(run: AgentRun, folder: ArmFolder) -> AgentRun:
    """The agent may write the same path again for another arm. A lost trace costs no result."""
    if not (run.report and run.report.trace):
        return run
    try:
        kept, error = keep_trace(Path(run.report.trace), folder), None
    except (OSError, ValueError) as cause:
        kept, error = None, f"Its trace was not kept: {cause}"
    return replace(run, report=replace(run.report, trace=kept), error=error)


def keep_trace(source: Path, folder: ArmFolder) -> str:
    if not source.is_file() or source.stat().st_size > _LARGEST:
        raise OSError(f"{source} is not a file of at most 1 GiB.")
    suffix = source.suffix.lower() if source.suffix.lower() in _SUFFIXES else ".txt"
    place = f"traces/{file_digest(source)[:20]}{suffix}"
    (folder.path / "traces").mkdir(exist_ok=True)
    shutil.copyfile(source, folder.path / place)
    return place


def store_traces(trial: Trial) -> list[str]:
    """Import the kept traces, and say what couldn't be. Ids gain the prefix `ARM/REPEAT/`."""
    from witnesslab.traces.readers.jobs import import_traces

    repeat_of = {one.id: one.repeat for one in trial.schedule.cases}
    files: dict[str, set[Path]] = defaultdict(set)
    for arm in trial.plan.setup.arms:
        folder = trial.arm(arm)
        for run in folder.runs.entries():
            if run.report and run.report.trace:
                # A harness's log holds many runs, under ids of its own.
                prefix = f"{arm}/" if run.origin else f"{arm}/{repeat_of[run.id]}/"
                # An open trial's journal isn't bound, so it mustn't name a file outside the folder.
                files[prefix].add(folder.path / "traces" / Path(run.report.trace).name)
    causes = []
    for prefix, paths in files.items():
        try:
            done = import_traces(sorted(paths), trial.trace_store, prefix=prefix, skip_bad=True)
        except InputError as error:
            causes.append(str(error))
            continue
        read = {Path(one.path).name for one in open_store(done.store).manifest.inputs}
        causes += [f"{one.file}: {one.cause}" for one in done.rejected]
        causes += [f"{path} is in no known format." for path in paths if path.name not in read]
    return [f"Some traces are kept as files, but are not in the store. {c}" for c in causes[:1]]
