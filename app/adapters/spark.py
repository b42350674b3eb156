"""A Spark DataFrame of notes in, a Spark DataFrame of mentions or tumours out."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import clintag.arguments as arguments
from clintag.adapters.frames import numbered_rows, report_records, require_columns
from clintag.batch.patients import for_merging, patient_records
from clintag.corpus import extras
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.filing import is_month_first
from clintag.corpus.formats.records import Record
from clintag.corpus.formats.tables.writers import arrow_schema
from clintag.pipeline import Model
from clintag.registry.reportability import Reportability
from clintag.render.records import require_tumours
from clintag.render.rows import OF_TUMOURS, Layout, Per, choose_layout, column_types, kept_name, table_rows
from clintag.store import SHIPPED, load_model, model_folder, model_name

with extras.explained():
    import pyarrow
    from pyspark import SparkFiles
    from pyspark.sql import Column, DataFrame, functions, types
    from pyspark.sql.classic.dataframe import DataFrame as ClassicDataFrame

_TYPES = {str: types.StringType(), int: types.LongType(), float: types.DoubleType(), bool: types.BooleanType()}
_BATCH_ROWS = 5000


def tag_spark(
    notes: DataFrame,
    model: str | os.PathLike[str] = SHIPPED,
    text_column: str = "text",
    id_column: str = "id",
    keep: Sequence[str] = (),
    per: Per | None = None,
    *,
    patient_column: str | None = None,
    date_column: str | None = None,
    reportable: str | os.PathLike[str] | None = None,
) -> DataFrame:
    """Tag a column of notes, and return the rows that `clintag tag` writes. The executors need clintag installed.

    Args:
        notes: A note a row.
        model: A model's folder, which is sent to the executors. The default is the shipped model.
        text_column: The column with the notes.
        id_column: The column that names each note.
        keep: Other columns to copy to each row.
        per: What a row is: "mention", "document" or "tumour". The default is a mention; with patients, a tumour.
        patient_column: The column by which reports merge into each patient's tumours.
        date_column: The column that dates those reports.
        reportable: A TOML file that says which tumours your registry records.
    """
    if not isinstance(notes, ClassicDataFrame):
        raise ClintagError("notes is not a DataFrame of a classic Spark session. For pandas, use tag_frame.")
    if not isinstance(model, str | os.PathLike):
        raise ClintagError(f"model is of type {type(model).__name__}. Give its folder, which the executors load.")
    layout = choose_layout(per, patient_column is not None, date_column is not None)
    require_columns(notes.columns, text_column, id_column, [patient_column, date_column], keep, layout)
    rules = Reportability.read(arguments.path("reportable", reportable)) if reportable else None
    folder = model_folder(model)
    if layout in OF_TUMOURS:
        require_tumours(load_model(folder))
    load = partial(_with_rules, _ship(notes, folder), model_name(folder), rules)
    text = _column(text_column).cast("string").alias("text")
    if patient_column is None:
        carried = {"id": id_column, **{kept_name(name, layout): name for name in keep}}
        return _note_rows(notes.select(*(_column(c).alias(alias) for alias, c in carried.items()), text), load, layout)
    # Spark writes a timestamp in the session's time zone, whose day is the one that the user sees.
    date = (functions.lit(None) if date_column is None else _column(date_column)).cast("string")
    days = notes.select(functions.split(functions.trim(date), "[ T,]")[0].alias("day")).dropna().distinct()
    month_first = date_column is not None and is_month_first(day for (day,) in days.toLocalIterator())
    kept = list(dict.fromkeys(keep))
    cells = [text, _column(id_column), _column(patient_column), date, *map(_column, kept)]
    reports = notes.select(*(cell.alias(str(place)) for place, cell in enumerate(cells)))
    return _patient_rows(reports, load, kept, date_column is not None, month_first)


def _note_rows(notes: DataFrame, load: Callable[[], Model], layout: Layout) -> DataFrame:
    """The last column holds the text. The others are carried to each row as they are."""
    carried = notes.schema.fields[:-1]
    own = {column: kind for column, kind in column_types(layout, ()).items() if column != "id"}

    def tag_batches(batches: Iterator[Any]) -> Iterator[Any]:
        model = load()
        for batch in batches:
            found = list(numbered_rows(model, batch.column(len(carried)).to_pylist(), layout))
            places = pyarrow.array([place for place, _ in found], pyarrow.int64())
            tagged = pyarrow.RecordBatch.from_pylist([row for _, row in found], arrow_schema(own))
            columns = [*batch.take(places).columns[:-1], *tagged.columns]
            yield pyarrow.RecordBatch.from_arrays(columns, names=[*(field.name for field in carried), *own])

    return notes.mapInArrow(tag_batches, types.StructType([*carried, *_schema(own)]))


def _patient_rows(
    reports: DataFrame, load: Callable[[], Model], keep: Sequence[str], dated: bool, month_first: bool
) -> DataFrame:
    """Reports are tagged where they lie, and only what was found in them is shuffled."""
    found, own = {"patient": str, "line": str}, column_types("patient", keep)

    def tag_reports(batches: Iterator[Any]) -> Iterator[Any]:
        records = report_records(load(), _cells(batches), keep, dated, month_first)
        return _batches(({"patient": record["patient"], "line": for_merging(record)} for record in records), found)

    def merge_reports(batches: Iterator[Any]) -> Iterator[Any]:
        descriptions, groups = load().descriptions, groupby(_cells(batches), itemgetter(0))
        patients = (record for _, lines in groups for record in patient_records(lines, descriptions))
        return _batches((row for record in patients for row in table_rows(record, "patient")), own)

    tagged = reports.mapInArrow(tag_reports, _schema(found))
    return tagged.repartition("patient").sortWithinPartitions("patient").mapInArrow(merge_reports, _schema(own))


def _column(name: str) -> Column:
    return functions.col(f"`{name}`")


def _schema(columns: Mapping[str, type]) -> types.StructType:
    return types.StructType([types.StructField(name, _TYPES[kind]) for name, kind in columns.items()])


def _cells(batches: Iterable[Any]) -> Iterator[Any]:
    for batch in batches:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _batches(rows: Iterator[Record], columns: Mapping[str, type]) -> Iterator[Any]:
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield pyarrow.RecordBatch.from_pylist(batch, arrow_schema(columns))


def _ship(notes: DataFrame, folder: Path) -> str:
    """Send the folder to the executors under its fingerprint, so that two models never collide."""
    name = f"clintag-{model_name(folder).rpartition('@')[2]}.zip"
    archive = Path(SparkFiles.getRootDirectory(), "clintag-models", name)
    if not archive.exists():
        shutil.make_archive(str(archive.with_suffix("")), "zip", folder)
        notes.sparkSession.sparkContext.addArchive(str(archive))
    return name


def _with_rules(shipped: str, name: str, rules: Reportability | None) -> Model:
    return replace(_loaded(shipped, name), reportability=rules) if rules else _loaded(shipped, name)


@cache
def _loaded(shipped: str, name: str) -> Model:
    """Once in each Python worker."""
    return replace(load_model(Path(SparkFiles.get(shipped))), name=name)
