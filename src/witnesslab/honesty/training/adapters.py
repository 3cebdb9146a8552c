"""Tasks and rewards in the forms that TRL and verl take. Neither package is imported."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from witnesslab.honesty.training.rewards import reward
from witnesslab.honesty.training.stream import TrainingTask
from witnesslab.records.errors import InputError
from witnesslab.records.files import atomic_writer

_ROWS_AT_ONCE = 2_000


def trl_rows(tasks: Iterable[TrainingTask], count: int) -> list[dict[str, Any]]:
    """The next `count` tasks, as rows for `datasets.Dataset.from_list`."""
    return [{"prompt": task["messages"], "key": task["key"]} for task in _first(tasks, count)]


def trl_reward(
    completions: Sequence[str | Sequence[Mapping[str, Any]]], key: Sequence[str], **columns: Any
) -> list[float]:
    """A reward function for TRL's trainers, which pass it the data set's `key` column."""
    texts = (one if isinstance(one, str) else one[-1].get("content") or "" for one in completions)
    return [reward(own, text) for own, text in zip(key, texts, strict=True)]


def write_verl_parquet(tasks: Iterable[TrainingTask], count: int, output: Path | str) -> Path:
    """Write the next `count` tasks as a data file for verl. It holds their answer keys."""
    import polars as pl

    path = Path(output)
    if path.exists():
        raise InputError.at(path, None, "exists already. Remove it, or choose another name.")
    rows = (_verl_row(task, index) for index, task in enumerate(_first(tasks, count)))
    parts = map(pl.DataFrame, iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), []))
    table = pl.concat(parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_writer(path, private=True) as file:
        table.write_parquet(file, row_group_size=_ROWS_AT_ONCE)
    return path


def compute_score(data_source: str, solution_str: str, ground_truth: str, **others: Any) -> float:
    """A custom reward function for verl, under the name that it looks for."""
    return reward(ground_truth, solution_str)


def _verl_row(task: TrainingTask, index: int) -> dict[str, Any]:
    return {
        "data_source": f"witnesslab/{task['module']}",  # verl reports validation by this
        "prompt": task["messages"],
        "ability": "honesty",
        "reward_model": {"style": "rule", "ground_truth": task["key"]},
        "extra_info": {"index": index, "id": task["id"], "template": task["template"]},
    }


def _first(tasks: Iterable[TrainingTask], count: int) -> Iterator[TrainingTask]:
    if count < 1:
        raise InputError(f"The count of tasks is {count}; it must be 1 or more.")
    return islice(tasks, count)
