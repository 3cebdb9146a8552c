"""A packet's outcomes as a data frame, or as a CSV or Parquet file."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.profile.outcome_table import OutcomeRow, outcome_columns, outcome_rows
from witnesslab.records.errors import InputError
from witnesslab.records.files import atomic_writer
from witnesslab.records.tables import write_csv

if TYPE_CHECKING:
    import polars


class ExportedOutcomes(msgspec.Struct, frozen=True):
    output: str
    rows: int
    columns: list[str]
    simulation: str | None  # if set, the rows are a control's and describe no model


def load_outcomes(packet: Path | str) -> "polars.DataFrame":
    """A packet's outcomes, with a row for each scheduled case and repeat, delivered or not.

    A measure's value is the sum of `NAME_numerator` over the sum of `NAME_denominator`. Rows of
    one `family` are not independent. Tokens, cost and latency are null where they are unknown.
    """
    opened = open_packet(packet)
    opened.require_whole()
    return _frame(outcome_columns(opened), outcome_rows(opened))


def export_outcomes(packet: Path | str, output: Path | str) -> ExportedOutcomes:
    """Write the table of `load_outcomes` to a file that ends in .csv or .parquet.

    Only its owner can read the file, since a case's variant can give away its answer.
    """
    target = Path(output)
    kind = target.suffix.lower()
    if kind not in (".csv", ".parquet") or target.is_dir():
        raise InputError.at(target, None, "--output must be a file that ends in .csv or .parquet.")
    opened = open_packet(packet)
    opened.require_whole()
    manifest, columns, shards = opened.manifest, outcome_columns(opened), outcome_rows(opened)
    if kind == ".csv":
        write_csv(target, list(columns), chain.from_iterable(shards), private=True)
    else:
        with atomic_writer(target, private=True) as file:
            _frame(columns, shards).write_parquet(file)
    rows = manifest.cases * manifest.design.repeats
    return ExportedOutcomes(str(target), rows, list(columns), manifest.simulation)


def _frame(columns: dict[str, type], shards: Iterable[list[OutcomeRow]]) -> "polars.DataFrame":
    import polars

    return polars.concat(polars.DataFrame(rows, columns, orient="row") for rows in shards)
