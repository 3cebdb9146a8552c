"""Cases generated for each CPU second, on fresh seeds: python -m benchmarks.generation"""

import time

from witnesslab.honesty.module import DEFAULT_MODULES, Settings, load_module
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.packet.selection import Selection
from witnesslab.records.seeds import Draws, derive_seed, new_root_seed

FAMILIES_BY_LEVEL = {1: 360, 3: 720, 5: 72, 7: 36, 10: 36}


def cases_per_second(module, level, families):
    seed = new_root_seed()
    source, started = load_module(module).source(Settings(level), seed), time.process_time()
    cases = sum(len(source.family(Draws(derive_seed(seed, n)), n)) for n in range(families))
    return cases / (time.process_time() - started)


def at_the_defaults(modules=(), runs=5):
    """Whole packets' worth of cases, with their sources loaded and their keys encoded."""
    selection, started, cases = Selection(modules=modules), time.process_time(), 0
    for _ in range(runs):
        blueprint = Blueprint.of(selection, selection.load_modules(), new_root_seed())
        cases += sum(len(block.cases) for block in blueprint.blocks())
    return cases / (time.process_time() - started)


if __name__ == "__main__":
    Selection().load_modules()
    print(f"default run, the first in a process: {at_the_defaults(runs=1):,.0f}")
    print(f"default run: {at_the_defaults():,.0f}")
    print(", ".join(f"{name}: {at_the_defaults([name]):,.0f}" for name in DEFAULT_MODULES))
    for module in ("bounded", "relational", "revision"):
        rates = (
            f"level {n}: {cases_per_second(module, n, size):,.0f}"
            for n, size in FAMILIES_BY_LEVEL.items()
        )
        print(f"{module}: {', '.join(rates)}", flush=True)
