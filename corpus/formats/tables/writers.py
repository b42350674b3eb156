"""Rows into CSV, TSV, xlsx and Parquet, without holding them all."""

import csv
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.records import Record

# How a formula starts. A negative number is none.
FORMULA = re.compile(r"(?!-\d+(?:[.,]\d+)?$)(?:\s*[=+\-@]|[\t\r])")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SHEET_ROWS = 1_048_575
_SHEET_CELL = 32_767
_PARQUET_GROUP = 5000


def write_delimited(rows: Iterable[Record], types: Mapping[str, type], file: TextIO, separator: str) -> None:
    writer = csv.writer(file, delimiter=separator)
    writer.writerow(map(_as_inert_text, types))
    writer.writerows([_as_inert_text(row[name]) for name in types] for row in rows)


def _as_inert_text(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def write_workbook(rows: Iterable[Record], types: Mapping[str, type], path: Path, scratch: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(value: object) -> Any:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        if len(value) > _SHEET_CELL:
            raise ClintagError(f"A cell is longer than the {_SHEET_CELL:,} characters of xlsx. Write .csv or .parquet.")
        typed = WriteOnlyCell(sheet, _CONTROL.sub(lambda control: f"_x{ord(control[0]):04X}_", value))
        # Stated as text, so that it is neither run as a formula nor turned into a date when edited.
        typed.data_type, typed.number_format = "s", "@"
        return typed

    with _temporary_files_in(scratch):
        book = Workbook(write_only=True)
        # A sheet left open by an error would print a traceback at exit.
        with ExitStack() as sheets:
            for number, row in enumerate(rows):
                if number % _SHEET_ROWS == 0:
                    sheet = sheets.enter_context(closing(book.create_sheet(f"clintag {number // _SHEET_ROWS + 1}")))
                    sheet.freeze_panes = "A2"
                    sheet.append([cell(name) for name in types])
                sheet.append([cell(row[name]) for name in types])
        book.save(path)


@contextmanager
def _temporary_files_in(folder: Path) -> Iterator[None]:
    """openpyxl spools its rows, which hold patient text, through a temporary file."""
    usual, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = usual


def write_parquet(rows: Iterable[Record], types: Mapping[str, type], path: Path) -> None:
    import pyarrow
    from pyarrow import parquet

    schema, remaining = arrow_schema(types), iter(rows)
    with parquet.ParquetWriter(path, schema) as writer:
        while group := list(islice(remaining, _PARQUET_GROUP)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))


def arrow_schema(types: Mapping[str, type]) -> Any:
    import pyarrow

    kinds = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    return pyarrow.schema([(name, kinds[kind]) for name, kind in types.items()])
