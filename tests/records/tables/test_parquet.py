import datetime

import polars as pl
import pytest

from witnesslab.records.errors import InputError
from witnesslab.records.tables import Column, read_table


def test_parquet_cells_read_as_those_of_any_other_table(tmp_path):
    columns = {
        "Session ID": [7.0, float("nan"), 8.0],
        "score": pl.Series([0.1, None, 2], dtype=pl.Float32),
        "Valid until": [datetime.datetime(2025, 4, 3), None, None],
        "aliases": [["a", "b"], None, []],
        "ok": [True, None, False],
    }
    pl.DataFrame(columns).write_parquet(tmp_path / "a[1].parquet")
    wanted = [Column("session", ("session id",)), "score", "valid_until", "aliases", "ok"]
    first, last = read_table(tmp_path / "a[1].parquet", wanted)
    assert (first.key("session"), first.number("score"), first.yes_no("ok")) == ("7", 0.1, True)
    assert (first.date("valid_until").isoformat(), first.items("aliases")) == (
        "2025-04-03",
        ["a", "b"],
    )
    assert (last.place, last.whole("score"), last.has("valid_until")) == ("row 3", 2, False)


def test_a_missing_column_and_a_damaged_file_are_named(tmp_path):
    pl.DataFrame({"a": [1]}).write_parquet(file := tmp_path / "a.parquet")
    with pytest.raises(InputError, match='no column is "b"'):
        list(read_table(file, ["b"]))
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"a\.parquet: can't be read as Parquet"):
        list(read_table(file, ["a"]))
