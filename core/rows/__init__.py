"""Files of rows: CSV, Excel, JSON or Parquet, as people, spreadsheets and data sets save them."""

from core.rows.cells import SUFFIXES, TRUE, Folder, Row, column_name, to_csv
from core.rows.reading import HEADER_LINES, SEPARATORS, read_rows, read_text, rows_from

__all__ = [
    "HEADER_LINES",
    "SEPARATORS",
    "SUFFIXES",
    "TRUE",
    "Folder",
    "Row",
    "column_name",
    "read_rows",
    "read_text",
    "rows_from",
    "to_csv",
]
