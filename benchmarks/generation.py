"""Cases generated for each CPU second, on fresh seeds: python -m benchmarks.generation"""

import time

from witnesslab.honesty.module import Settings, load_module
from witnesslab.records.seeds import Draws, derive_seed, new_root_seed

FAMILIES_BY_LEVEL = {1: 360, 3: 720, 5: 72, 7: 36, 10: 36}


def cases_per_second(module, level, families):
    seed = new_root_seed()
    source, started = load_module(module).source(Settings(level), seed), time.process_time()
    cases = sum(len(source.family(Draws(derive_seed(seed, n)), n)) for n in range(families))
    return cases / (time.process_time() - started)


if __name__ == "__main__":
    for module in ("bounded", "relational", "revision"):
        rates = (
            f"level {n}: {cases_per_second(module, n, size):,.0f}"
            for n, size in FAMILIES_BY_LEVEL.items()
        )
        print(f"{module}: {', '.join(rates)}", flush=True)
