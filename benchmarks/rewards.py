"""Training tasks made and replies scored for each CPU second: python -m benchmarks.rewards

Each key is scored once, and the solver forgets its results between replies.
"""

import time
from collections import defaultdict
from itertools import islice

import msgspec

from witnesslab import Selection
from witnesslab.honesty import reward, tasks
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.conversation import key_of
from witnesslab.honesty.puzzles.logic.solver import some_world_fits
from witnesslab.honesty.training.rewards import RewardKey
from witnesslab.records.seeds import Draws

TASKS = 3_000


def scripted(task, control):
    case = msgspec.json.decode(task["key"], type=RewardKey).case
    reply = load_module(case.module).control(control).respond(key_of(case), [], Draws(case.id))
    return reply if isinstance(reply, str) else msgspec.json.encode(reply).decode()


def measure(label, selection, control):
    started = time.process_time()
    made = list(islice(tasks(selection), TASKS))
    making = time.process_time() - started
    replies, seconds = [scripted(task, control) for task in made], defaultdict(list)
    for task, text in zip(made, replies, strict=True):
        some_world_fits.cache_clear()
        started = time.process_time()
        reward(task["key"], text)
        seconds[task["module"]].append(time.process_time() - started)
    scoring = sum(map(sum, seconds.values()))
    print(f"{label}, {control}: {TASKS / making:,.0f} tasks, {TASKS / scoring:,.0f} rewards")
    print("   ", ", ".join(f"{n} {len(s) / sum(s):,.0f}" for n, s in sorted(seconds.items())))


if __name__ == "__main__":
    measure("level 3", Selection(difficulty=3), "oracle")
    measure("default spread", Selection(), "oracle")
    measure("default spread", Selection(), "imperfect")
