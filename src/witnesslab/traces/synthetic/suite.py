"""The synthetic conformance suite, as files to try the trace commands on."""

from pathlib import Path

import msgspec

from witnesslab.records.digests import digest_of
from witnesslab.records.files import require_empty_folder
from witnesslab.records.seeds import Draws
from witnesslab.records.tables import write_csv
from witnesslab.traces.synthetic import PlantedLeak, desk_sessions, with_leaks, write_fixtures


class Suite(msgspec.Struct, frozen=True):
    traces: str
    leaky_split: str
    sessions: int
    planted: tuple[PlantedLeak, ...]


def write_suite(output: Path | str, *, seed: int = 0) -> Suite:
    """Write `traces.jsonl`, and `leaky-split.csv`: a split by task that every planted leak crosses.

    `planted-leaks.csv` lists them. The sessions are marked as synthetic, and support no claim.
    """
    folder = Path(output)
    require_empty_folder(folder)
    clean = desk_sessions(seed)
    fixtures, planted = with_leaks(clean, seed)
    draws, sources = Draws(digest_of(["leaky split", seed])), {leak.source for leak in planted}
    by_task = {fixture.session.task: draws.chance(0.2) for fixture in clean}
    by_task |= {fixture.session.task: False for fixture in clean if fixture.session.id in sources}
    rows = [(one.session.id, "test" if by_task[one.session.task] else "train") for one in clean]
    rows += [(leak.session, "test") for leak in planted]
    traces, split = folder / "traces.jsonl", folder / "leaky-split.csv"
    write_fixtures(traces, fixtures)
    write_csv(split, ["session", "split"], rows)
    leaks = map(msgspec.structs.astuple, planted)
    write_csv(folder / "planted-leaks.csv", PlantedLeak.__struct_fields__, leaks)
    return Suite(str(traces), str(split), len(fixtures), tuple(planted))
