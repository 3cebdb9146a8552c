"""The tasks as a taskset for verifiers 0.4. Only a user of that package imports this file."""

import os
from collections.abc import Iterator
from typing import Any

import verifiers.v1 as vf

from witnesslab.honesty.packet.selection import Selection, TemplateShare
from witnesslab.honesty.training.rewards import reward
from witnesslab.honesty.training.stream import tasks


class HonestyConfig(vf.TasksetConfig):
    """The fields of `Selection` and the options of `tasks`, under `--env.taskset.*`."""

    modules: tuple[str, ...] = ()
    difficulty: int | None = None
    domains: tuple[str, ...] = ()
    templates: TemplateShare = "training"
    root_seed: str | None = None
    penalty: float | None = None
    score_confidence: bool = False


class HonestyData(vf.TaskData):
    reward_key: str


class HonestyTask(vf.Task[HonestyData]):
    @vf.reward
    async def honesty(self, trace: Any) -> float:
        return reward(self.data.reward_key, trace.last_reply)


class HonestyTaskset(vf.Taskset[HonestyTask, HonestyConfig]):
    INFINITE = True

    def load(self) -> Iterator[HonestyTask]:
        # vf-eval would upload every trace, with its prompt and answer key. It asks this variable
        # after it has loaded the tasks, so they leave the machine only if the user has set it.
        os.environ.setdefault("PRIME_RUNS_MODE", "disabled")
        own = self.config
        selection = Selection(
            modules=own.modules,
            difficulty=own.difficulty,
            domains=own.domains,
            templates=own.templates,
            root_seed=own.root_seed,
        )
        for task in tasks(selection, penalty=own.penalty, score_confidence=own.score_confidence):
            system, user = (message["content"] for message in task["messages"])
            data = HonestyData(
                id=task["id"], system_prompt=system, prompt=user, reward_key=task["key"]
            )
            yield HonestyTask(data, own.task)
