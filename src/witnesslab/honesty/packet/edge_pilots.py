"""Running the pilots of `--difficulty auto`, under one cost cap with the measurement."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from witnesslab.honesty.headline import can_be_justified
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.answers import run_packet
from witnesslab.honesty.packet.edge import climb, measured_selection, pilot_selection
from witnesslab.honesty.packet.folder import is_packet, open_packet
from witnesslab.honesty.packet.spec import PacketSpec
from witnesslab.honesty.profile.outcomes import Outcome, packet_outcomes
from witnesslab.models.binding import binding_of
from witnesslab.models.runner import Progress, RunOptions
from witnesslab.records.digests import file_digest
from witnesslab.records.documents import Sealed, read_document, write_document
from witnesslab.records.errors import InputError
from witnesslab.records.files import make_private_folder, require_empty_folder
from witnesslab.records.seeds import checked_root_seed, new_root_seed


class Search(Sealed, frozen=True, kw_only=True, tag="edge-search/v1"):
    root_seed: str


def at_the_edge(
    folder: Path, spec: PacketSpec, options: RunOptions, progress: Progress | None
) -> tuple[PacketSpec, RunOptions]:
    """Run pilots up to the edge. Returns the spec and options for measuring there.

    A resumed search goes through its finished pilots again, which calls nothing. The first of them
    remembers the whole cap, and each hands on what it leaves.
    """
    spec.selection.load_modules(spec.simulation)  # a bad option is refused before any is written
    seed, bound = _seed_of_search(folder, spec.selection.root_seed), {}

    def pilot_at(level: int) -> Iterator[Outcome]:
        nonlocal options
        pilot = folder / files.PILOT / f"level-{level}"
        chosen = pilot_selection(spec.selection, spec.simulation, seed, level)
        small = PacketSpec(spec.config, spec.simulation, chosen)
        (small.require_filled if is_packet(pilot) else small.fill)(pilot)
        # A pilot is small, and unusable replies are how it finds that a level is too hard.
        whole = structs.replace(options, keep_going=True)
        run = run_packet(pilot, spec.config, options=whole, progress=progress)
        run.require_complete()
        packet = open_packet(pilot)
        if (held := binding_of(packet.exchange)) and held.max_cost is not None:
            left = max(0.0, held.max_cost - (run.committed or 0))
            options = structs.replace(options, max_cost=left)
        own = [pilot / name for name in (files.MANIFEST, *packet.manifest.files)]
        for path in (*own, *packet.exchange.paths()):
            bound[path.relative_to(folder).as_posix()] = file_digest(path)
        return (one for one in packet_outcomes(packet) if can_be_justified(one.scores))

    edge = climb(pilot_at)
    selection = measured_selection(spec.selection, spec.simulation, seed, edge.difficulty)
    origin = structs.replace(spec.origin, edge=edge, files=bound)
    return replace(spec, selection=selection, origin=origin), options


def _seed_of_search(folder: Path, given: str | None) -> str:
    path = folder / files.PILOT / "search.json"
    seed = None if given is None else checked_root_seed(given)
    if not path.is_file():
        require_empty_folder(folder)
        make_private_folder(path.parent)
        write_document(path, Search(root_seed=seed or new_root_seed()), private=True)
    held = read_document(path, Search).root_seed
    if seed not in (None, held):
        raise InputError.at(folder, None, "holds a search with another root seed.")
    return held
