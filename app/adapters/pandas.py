"""A DataFrame of notes in, a DataFrame of mentions or tumours out."""

from collections.abc import Sequence
from typing import Any

from clintag.adapters.frames import numbered_rows, report_records, require_columns
from clintag.batch.patients import merged
from clintag.corpus import extras
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.filing import is_month_first
from clintag.corpus.formats.records import Record
from clintag.pipeline import Model
from clintag.render.records import require_tumours
from clintag.render.rows import OF_TUMOURS, Per, choose_layout, column_types, kept_name, table_rows

with extras.explained():
    import pandas

_DTYPES = {str: "string", int: "Int64", float: "Float64", bool: "boolean"}


def tag_frame(
    model: Model,
    frame: pandas.DataFrame,
    text_column: str = "text",
    id_column: str | None = None,
    keep: Sequence[str] = (),
    per: Per | None = None,
    *,
    patient_column: str | None = None,
    date_column: str | None = None,
) -> pandas.DataFrame:
    """Tag a column of notes, and return the rows that `clintag tag` writes.

    Args:
        model: A model from `clintag.load`.
        frame: A note a row.
        text_column: The column with the notes.
        id_column: The column that names each note. Without it, the index does.
        keep: Other columns to copy to each row. They and the id keep their types, unless patients are merged.
        per: What a row is: "mention", "document" or "tumour". The default is a mention; with patients, a tumour.
        patient_column: The column by which reports merge into each patient's tumours.
        date_column: The column that dates those reports.
    """
    if not isinstance(model, Model):
        raise ClintagError(f"model is of type {type(model).__name__}, not a loaded model. Give clintag.load(folder).")
    if not isinstance(frame, pandas.DataFrame):
        raise ClintagError(f"frame is of type {type(frame).__name__}. Give a pandas DataFrame with a note a row.")
    layout = choose_layout(per, patient_column is not None, date_column is not None)
    require_columns(list(frame.columns), text_column, id_column, [patient_column, date_column], keep, layout)
    if layout in OF_TUMOURS:
        require_tumours(model)
    texts, ids = _cells(frame[text_column]), frame.index.to_series() if id_column is None else frame[id_column]
    kept = {str(name): frame[name] for name in keep}
    if layout == "patient":
        dates = [None] * len(frame) if date_column is None else _cells(frame[date_column])
        cells = zip(texts, _cells(ids), _cells(frame[patient_column]), dates, *map(_cells, kept.values()), strict=True)
        reports = report_records(model, cells, list(kept), date_column is not None, is_month_first(map(str, dates)))
        rows = [row for patient in merged(reports, model.descriptions) for row in table_rows(patient, layout)]
        return _typed(rows, column_types(layout, list(kept)))
    found = list(numbered_rows(model, texts, layout))
    places, tagged = [place for place, _ in found], _typed([row for _, row in found], column_types(layout, ()))
    tagged["id"] = ids.iloc[places].array
    for position, (name, column) in enumerate(kept.items(), 1):
        tagged.insert(position, kept_name(name, layout), column.iloc[places].array)
    return tagged


def _cells(column: "pandas.Series[Any]") -> list[Any]:
    return [None if is_missing else cell for cell, is_missing in zip(column, column.isna(), strict=True)]


def _typed(rows: list[Record], types: dict[str, type]) -> pandas.DataFrame:
    return pandas.DataFrame(rows, columns=list(types)).astype({name: _DTYPES[kind] for name, kind in types.items()})
