"""The systems of a sweep: configs, which may cross models and prompts, and stored runs."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from witnesslab.honesty.packet.folder import Packet, open_packet
from witnesslab.models.config import ModelConfig, ModelFunction, config_from, model_config
from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.records.settings import read_settings

Given = Path | str | ModelConfig | ModelFunction


class CalledSystem(NamedTuple):
    """A system that the sweep calls."""

    config: ModelConfig
    title: str

    def folder_in(self, systems: Path) -> Path:
        """Found by its configuration, so that a changed one never inherits replies."""
        digest = digest_of(self.config)[:8]
        title = re.sub(r"[^A-Za-z0-9]+", "-", self.title).strip("-")[:60] or "system"
        return next(iter(sorted(systems.glob(f"*-{digest}"))), systems / f"{title}-{digest}")


def read_systems(given: Iterable[Given]) -> list[CalledSystem | Packet]:
    """The first is the baseline. A folder is a stored run, which is read and never called."""
    systems = [system for each in given for system in _systems_in(each)]
    if len(systems) < 2:
        raise InputError("Name a baseline, and at least one system to compare with it.")
    entrants = [each for each in systems if isinstance(each, CalledSystem)]
    for place, (config, title) in enumerate(entrants):
        if same := [each.title for each in entrants[:place] if each.config == config]:
            raise InputError(
                f"{same[0]} and {title} are the same configuration. To run one system twice, give"
                " the second another checkpoint name."
            )
    return systems


def _systems_in(given: Given) -> Iterator[CalledSystem | Packet]:
    if not isinstance(given, Path | str):
        config = model_config(given)
        yield CalledSystem(config, config.name or config.model)
    elif (path := Path(given)).is_dir():
        yield open_packet(path)
    else:
        yield from _crossed(read_settings(path), path)


def _crossed(fields: dict[str, Any], path: Path) -> Iterator[CalledSystem]:
    models, prompts = fields.get("model"), fields.get("system_prompt")
    if [] in (models, prompts):
        raise InputError.at(path, None, "has an empty list of models or of system prompts.")
    by_model: list[tuple[dict[str, Any], str]] = [({}, path.stem)]
    if isinstance(models, list):
        names = [str(model).partition("/")[2] or str(model) for model in models]
        checkpoints = fields.get("checkpoint", names)
        if not isinstance(checkpoints, list) or len(checkpoints) != len(models):
            cause = "give a list with one for each model, or leave it out to use their names."
            raise InputError.at(path, "checkpoint", cause)
        by_model = [
            ({"model": model, "checkpoint": checkpoint}, name.rpartition("/")[2])
            for model, checkpoint, name in zip(models, checkpoints, names, strict=True)
        ]
    by_prompt: list[tuple[dict[str, Any], str]] = [({}, "")]
    if isinstance(prompts, list):
        by_prompt = [({"system_prompt": file}, Path(str(file)).stem) for file in prompts]
    for (model, title), (prompt, suffix) in product(by_model, by_prompt):
        yield CalledSystem(config_from(fields | model | prompt, path), f"{title} {suffix}".strip())
