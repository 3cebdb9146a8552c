"""`run.json`, which ties an exchange to one model configuration and remembers its cost cap."""

import msgspec

from witnesslab.models.config import ModelConfig
from witnesslab.models.exchange import Exchange
from witnesslab.models.functions import is_unidentified, unidentified
from witnesslab.records.documents import Sealed, read_document, write_document
from witnesslab.records.errors import InputError
from witnesslab.records.settings import flattened


class Binding(Sealed, frozen=True, kw_only=True, tag="run/v1"):
    config: ModelConfig  # as it was sent, with any default output limit filled in
    destination: str
    max_cost: float | None


def binding_of(exchange: Exchange) -> Binding | None:
    path = exchange.folder / "run.json"
    return read_document(path, Binding) if path.exists() else None


def bind(exchange: Exchange, wanted: Binding, *, started: bool) -> None:
    """Store the binding. Once a model has been paid or has replied, only the cap may change."""
    config, folder = wanted.config, exchange.folder.resolve()
    if config.system_prompt:
        first = next(exchange.requests(), None)
        if first and not first.messages[0].content.startswith(config.system_prompt):
            raise InputError(
                f"The config of {config.model} has a system_prompt, which only the honesty cases"
                " use. Leave it out here."
            )
    if started and (held := binding_of(exchange)):
        before, after = (_settings(binding) for binding in (held, wanted))
        changes = [
            f"{name} was {before.get(name)!r} and is now {after.get(name)!r}"
            for name in sorted(before.keys() | after.keys())
            if before.get(name) != after.get(name)
        ]
        if changes:
            cause = f"its replies came from another configuration: {'; '.join(changes)}."
            raise InputError.at(exchange.folder, None, f"{cause} Use a new folder for this one.")
        if is_unidentified(config) and folder not in config.unstored.folders:
            raise InputError.at(exchange.folder, None, unidentified(config))
    config.unstored.folders.add(folder)
    write_document(exchange.folder / "run.json", wanted)


def _settings(binding: Binding) -> dict[str, object]:
    fields = msgspec.json.decode(msgspec.json.encode(binding.config))
    return flattened(fields) | {"the destination": binding.destination}
