"""Tables as people save or type them: CSV, TSV, xlsx, Parquet, JSON Lines and JSON lists."""

from witnesslab.records.tables.columns import Column
from witnesslab.records.tables.delimited import write_csv
from witnesslab.records.tables.reading import read_table
from witnesslab.records.tables.rows import Row

__all__ = ["Column", "Row", "read_table", "write_csv"]
