"""The store's tables, and the way between records and columns.

Records cross as JSON Lines, since msgspec and polars both handle that in compiled code.
"""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import polars as pl

T = TypeVar("T")

_TIME = pl.Datetime("us", "UTC")
_TEXTS = pl.List(pl.String)


def _strings(*names: str) -> dict[str, Any]:
    return dict.fromkeys(names, pl.String)


SCHEMAS: dict[str, dict[str, Any]] = {
    "traces/sessions": {
        **_strings("id", "input", "run", "task", "workflow", "repository", "harness", "version"),
        **_strings("model", "parent", "source_id"),
        "corrections": _TEXTS,
        "entities": pl.List(pl.Struct(_strings("kind", "value"))),
        "not_applicable": _TEXTS,
        "started": _TIME,
        "ended": _TIME,
        "input_tokens": pl.Int64,
        "output_tokens": pl.Int64,
        "cost": pl.Float64,
        "synthetic": pl.Boolean,
        "step_count": pl.Int32,
        "content_digest": pl.String,
        "source": pl.Int32,
        "place": pl.String,
    },
    "traces/steps": {
        "session": pl.String,
        "index": pl.Int32,
        **_strings("role", "text", "speaker", "reasoning"),
        "calls": pl.List(pl.Struct(_strings("name", "arguments", "id"))),
        "tool": pl.String,
        "call_step": pl.Int32,
        "call_index": pl.Int32,
        "is_error": pl.Boolean,
        "time": _TIME,
        "observation": pl.String,
    },
    "keys/keys": _strings("session", "key", "record_digest"),
    "labels/imported": {
        **_strings("session", "target", "labelled_by", "origin", "problem"),
        "steps": pl.List(pl.Int32),
    },
    "tests/events": {**_strings("session", "name", "status", "source"), "reward": pl.Float64},
}
SCHEMAS["labels/reviewed"] = SCHEMAS["labels/imported"]

# Records leave out their defaults, which keeps the JSON short.
_DEFAULTS: dict[str, object] = {
    **dict.fromkeys(["input", "text", "reasoning"], ""),
    **{name: [] for name in ["corrections", "entities", "not_applicable", "calls"]},
    "synthetic": False,
}


def to_frame(table: str, records: Iterable[object]) -> pl.DataFrame:
    schema = SCHEMAS[table]
    lines = msgspec.json.Encoder().encode_lines(records)
    if not lines:
        return pl.DataFrame(schema=schema)
    times = [name for name, kind in schema.items() if kind == _TIME]
    return pl.read_ndjson(lines, schema=schema | _strings(*times)).with_columns(
        *(pl.col(name).str.to_datetime("%+", time_unit="us", time_zone="UTC") for name in times),
        *(
            pl.col(name).fill_null(pl.lit(default, schema[name]))
            for name, default in _DEFAULTS.items()
            if name in schema
        ),
    )


def to_records(frame: pl.DataFrame, kind: type[T]) -> list[T]:
    lines = io.BytesIO()
    frame.write_ndjson(lines)
    return msgspec.json.Decoder(kind).decode_lines(lines.getbuffer())


def scan_files(paths: Sequence[Path]) -> pl.LazyFrame:
    try:
        names = [str(path.absolute()).encode().decode() for path in paths]
    except UnicodeEncodeError:  # polars opens only paths that are UTF-8
        return pl.scan_parquet([path.read_bytes() for path in paths])
    return pl.scan_parquet(names, glob=False)


def to_parquet(frame: pl.DataFrame) -> bytes:
    content = io.BytesIO()
    frame.write_parquet(content, compression="zstd", compression_level=1)
    return content.getvalue()


def session_column(table: str) -> str:
    return "id" if table == "traces/sessions" else "session"
