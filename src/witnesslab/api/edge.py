"""Running the pilots of `--difficulty auto`, under one cost cap with the measurement."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from witnesslab.api.preparation import Order
from witnesslab.api.running import run_packet
from witnesslab.honesty.edge import climb, pilot_selection
from witnesslab.honesty.outcomes import Outcome, packet_outcomes
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.folder import is_packet, open_packet
from witnesslab.models.budget import Budget, reservations_in
from witnesslab.models.exchange import Exchange
from witnesslab.models.runner import Progress, RunOptions
from witnesslab.models.tally import Tally
from witnesslab.records.digests import file_digest
from witnesslab.records.documents import Sealed, read_document, write_document
from witnesslab.records.errors import InputError
from witnesslab.records.files import make_private_folder, require_empty_folder
from witnesslab.records.seeds import checked_root_seed, new_root_seed

_STATE = f"{files.PILOT}/search.json"


class Search(Sealed, frozen=True, kw_only=True, tag="edge-search/v1"):
    """What a resumed search has to keep."""

    root_seed: str
    max_cost: float | None


def at_the_edge(
    folder: Path, order: Order, options: RunOptions, progress: Progress | None
) -> tuple[Order, RunOptions]:
    """Run pilots up to the edge. Returns the order and options for measuring there."""
    order.selection.load_modules(order.simulation)  # a bad option is refused before any is written
    search, bound = _start_search(folder, order.selection.root_seed, options.max_cost), {}

    def pilot_at(level: int) -> Iterator[Outcome]:
        pilot = folder / files.PILOT / f"level-{level}"
        chosen = pilot_selection(order.selection, order.simulation, search.root_seed, level)
        small = Order(order.config, order.simulation, chosen)
        (small.require_filled if is_packet(pilot) else small.fill)(pilot)
        capped = _within_cap(options, search, folder, pilot)
        run_packet(pilot, order.config, options=capped, progress=progress).require_complete()
        packet = open_packet(pilot)
        own = [pilot / name for name in (files.MANIFEST, *packet.manifest.files)]
        for path in (*own, *packet.exchange.paths()):
            bound[path.relative_to(folder).as_posix()] = file_digest(path)
        return packet_outcomes(packet)

    edge = climb(pilot_at)
    selection = replace(order.selection, difficulty=edge.difficulty, root_seed=search.root_seed)
    origin = msgspec.structs.replace(order.origin, edge=edge, files=bound)
    return replace(order, selection=selection, origin=origin), _within_cap(
        options, search, folder, folder
    )


def _start_search(folder: Path, root_seed: str | None, max_cost: float | None) -> Search:
    """Begin or resume. A new cap replaces the stored one."""
    seed = None if root_seed is None else checked_root_seed(root_seed)
    if (folder / _STATE).is_file():
        held = read_document(folder / _STATE, Search)
        if seed not in (None, held.root_seed):
            raise InputError.at(folder, None, "holds a search with another root seed.")
        seed, max_cost = held.root_seed, held.max_cost if max_cost is None else max_cost
    else:
        require_empty_folder(folder)
        make_private_folder(folder / files.PILOT)
    search = Search(root_seed=seed or new_root_seed(), max_cost=max_cost)
    return write_document(folder / _STATE, search, private=True)


def _within_cap(options: RunOptions, search: Search, folder: Path, running: Path) -> RunOptions:
    """The options for one packet, whose cap is what the other pilots have left."""
    if search.max_cost is None:
        return options
    spent = sum(
        Budget(search.max_cost, Tally(Exchange(pilot)).paid, reservations_in(pilot)).committed
        for pilot in (folder / files.PILOT).glob("level-*")
        if pilot != running
    )
    return msgspec.structs.replace(options, max_cost=max(0.0, search.max_cost - spent))
