"""`traces import`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.records.errors import InputError
from witnesslab.traces.sessions import IdKind


def import_traces(
    *files: Path,
    output: Path,
    format: str | None = None,  # noqa: A002
    mapping: Annotated[list[str] | None, Parameter(name="--map")] = None,
    entity: list[str] | None = None,
    prefix: str = "",
    run: str | None = None,
    task: str | None = None,
    workflow: str | None = None,
    repository: str | None = None,
    harness: str | None = None,
    harness_version: str | None = None,
    not_applicable: list[IdKind] | None = None,
    synthetic: bool = False,
    skip_bad: bool = False,
    json: JsonFlag = False,
) -> None:
    """Read agent traces into a store.

    Parameters
    ----------
    files
        Trace files, gzipped or not, and folders of them.
    output
        The store, new or existing.
    format
        Read every file in this format, instead of recognising each.
    mapping
        FIELD=PATH pairs that find native fields in any other format: id=run.uid steps=events.
    entity
        KIND=REGEX pairs that find entities in the text, such as order=#W[0-9]+.
    prefix
        Put this before every session id, to keep two data sets with the same ids apart.
    run
        The run of every session that records none.
    task
        The task of every session that records none.
    workflow
        The workflow of every session that records none.
    repository
        The repository of every session that records none.
    harness
        The harness of every session that records none.
    harness_version
        The harness version of every session that records none.
    not_applicable
        Kinds of id that these sessions don't have.
    synthetic
        Mark the sessions as made-up fixtures.
    skip_bad
        List bad records and import the rest, instead of stopping.
    """
    from witnesslab.traces.readers import jobs as trace_import
    from witnesslab.traces.store import Declared

    done = trace_import.import_traces(
        files,
        output,
        format=format,
        mapping=pairs_of("--map", mapping),
        declared=Declared(
            run=run,
            task=task,
            workflow=workflow,
            repository=repository,
            harness=harness,
            version=harness_version,
            not_applicable=tuple(sorted(set(not_applicable or ()))),
            synthetic=synthetic,
        ),
        entities=pairs_of("--entity", entity),
        prefix=prefix,
        skip_bad=skip_bad,
    )
    if json:
        print_json(done)
    else:
        from witnesslab.traces.readers.view import print_import

        print_import(done)


def pairs_of(option: str, given: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given or ():
        name, _, value = pair.partition("=")
        if not (name and value):
            raise InputError(f'{option} takes NAME=VALUE pairs, but got "{pair}".')
        if pairs.setdefault(name, value) != value:
            raise InputError(f'{option} gives "{name}" twice. Keep one.')
    return pairs
