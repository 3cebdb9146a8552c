"""Parquet files, streamed as the records that JSON would give."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from witnesslab.records.errors import InputError
from witnesslab.records.tables.columns import Column, Layout, locate
from witnesslab.records.tables.rows import Row

_ROWS_AT_ONCE = 2_000


def read_parquet(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    layout = None
    for number, record in enumerate(parquet_records(path), 1):
        if layout is None:
            layout = Layout(path, "row", list(record), locate(path, "row 1", list(record), columns))
        cells = msgspec.to_builtins(list(record.values()))
        if any(cell.strip() if isinstance(cell, str) else cell is not None for cell in cells):
            yield Row(layout, number, cells)


def parquet_records(path: Path) -> Iterator[dict[str, Any]]:
    """Each row by column name. NaN, which pandas writes for an empty cell, is None."""
    try:
        rows = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        # Widened directly, a 32-bit 0.1 would be 0.10000000149.
        rows = rows.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64))
        for batch in rows.collect_batches(chunk_size=_ROWS_AT_ONCE):
            for record in batch.iter_rows(named=True):
                yield {name: _as_written(value) for name, value in record.items()}
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError.at(path, None, f"can't be read as Parquet: {cause}.") from None


def _as_written(value: Any) -> Any:
    """Parquet gives each nested object the fields of all the others, as nulls."""
    if isinstance(value, dict):
        return {name: _as_written(one) for name, one in value.items() if one is not None}
    if isinstance(value, list):
        return [_as_written(one) for one in value]
    if isinstance(value, float):
        # pandas turns a column of whole numbers into floats as soon as one cell is empty.
        return int(value) if value.is_integer() else None if math.isnan(value) else value
    return value
