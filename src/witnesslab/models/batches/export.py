"""Writing an exchange's open requests as batch files, for people who submit them themselves."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from witnesslab.models.batches.formats import FORMATS, BatchFile, FormatName, custom_id
from witnesslab.models.batches.submissions import require_no_pending_batch
from witnesslab.models.config import ModelConfig
from witnesslab.models.exchange import Exchange
from witnesslab.models.options import RunOptions
from witnesslab.models.providers import is_callable
from witnesslab.models.providers.anthropic import message_body
from witnesslab.models.providers.claude import with_thinking
from witnesslab.models.providers.compatible import OPENAI, OPENAI_RESPONSES
from witnesslab.models.terms import terms_of
from witnesslab.records.errors import InputError
from witnesslab.records.files import require_empty_folder, write_atomic


class ExportedFile(msgspec.Struct, frozen=True):
    path: str
    requests: int
    size: int  # bytes


def export_batches(
    exchange: Exchange, config: ModelConfig, wanted: FormatName | None, output: Path
) -> list[ExportedFile]:
    """Write as many files as the provider's limits need. `import_replies` reads their results."""
    own = config.provider.removesuffix("-responses")
    name = wanted or own
    if name not in FORMATS:
        raise InputError(f"For {config.model}, choose --format openai or --format anthropic.")
    if own in FORMATS and own != name:
        raise InputError(f"{config.model} takes batches in the {own} format only.")
    require_empty_folder(output)
    require_no_pending_batch(exchange)
    config = terms_of(exchange, config, RunOptions()).config
    if not is_callable(config):  # A lab's own label is the whole name that its server knows.
        config = replace(config, model=f"/{config.model}")
        if name == "anthropic":
            config = replace(config, sampling=with_thinking(config))
    exported = []
    for number, file in enumerate(_filled(exchange, config, name), 1):
        path, content = output / f"{name}-batch-{number}{FORMATS[name].suffix}", file.finish()
        write_atomic(path, content)
        exported.append(ExportedFile(str(path), file.requests, len(content)))
    return exported


def _filled(exchange: Exchange, config: ModelConfig, name: str) -> Iterator[BatchFile]:
    openai = OPENAI_RESPONSES if config.provider == "openai-responses" else OPENAI
    body = message_body(config) if name == "anthropic" else openai.wire_for(config).body(config)
    file = BatchFile(FORMATS[name])
    for request in exchange.open_requests():
        while not file.add(custom_id(request.id), body(request)):
            yield file
            file = BatchFile(FORMATS[name])
    if file.requests:
        yield file
