"""`packet run` and `packet export`"""

from pathlib import Path

from witnesslab.cli.flags import with_flags
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.cli.run_options import DryRunFlag, RunFlags, status_of
from witnesslab.honesty.packet import answers as running
from witnesslab.models.batches.formats import FormatName
from witnesslab.models.config import read_config
from witnesslab.records.errors import InputError
from witnesslab.render.progress import progress_bar
from witnesslab.render.runs import batch_files_view


@with_flags
def run(
    folder: Path,
    /,
    *,
    trust: bool = False,
    model: str | None = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
    config: Path | None = None,
    calls: RunFlags,
    dry_run: DryRunFlag = False,
    json: JsonFlag = False,
) -> int:
    """Call the packet's model. Run it again to resume: no reply is requested twice.

    Parameters
    ----------
    folder
        The packet.
    trust
        Accept the address, key variable and code that a packet from elsewhere names.
    model
        Accept just its model or function, by naming it.
    base_url
        Accept just its address, by naming it.
    api_key_env
        Accept just its key variable, by naming it.
    config
        Accept it if this model config is the same as its own.
    """
    named = [value for value in (model, base_url, api_key_env) if value]
    if trust + bool(config) + bool(named) > 1:
        raise InputError(
            "Accept the packet in one way: by --trust, by --config, or by naming its model, address"
            " and key variable. None of them changes what the packet calls."
        )
    if dry_run:
        estimate = running.estimate_packet(folder, options=calls)
        print_result(estimate, json)
        return 0
    with progress_bar() as progress:
        summary = running.run_packet(
            folder,
            read_config(config) if config else None,
            trust=trust or named,
            options=calls,
            progress=progress,
        )
    print_result(summary, json)
    return status_of(summary)


def export(
    folder: Path,
    /,
    *,
    output: Path,
    format: FormatName | None = None,  # noqa: A002
    json: JsonFlag = False,
) -> None:
    """Write the open requests as batch files. `packet import` reads their results.

    Parameters
    ----------
    folder
        The packet.
    output
        An empty or new folder for the files.
    format
        Needed only if the packet's model is from neither.
    """
    files = running.export_packet(folder, output, batch_format=format)
    print_result({"files": files}, json, view=batch_files_view(files))
