"""Sizes past which a table is refused. Each is far above real use."""

MAX_FILE_BYTES = 2**30
MAX_CELL_CHARACTERS = 2**24
MAX_WORKBOOK_CELLS = 50_000_000
HEADER_WITHIN_ROWS = 50
