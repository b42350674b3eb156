"""What the pandas and Spark adapters share: from the cells of a DataFrame to records and rows."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.filing import Filing
from clintag.corpus.formats.notes import Note
from clintag.corpus.formats.records import Record
from clintag.corpus.formats.tables.table import as_text
from clintag.pipeline import Model, batched
from clintag.render.records import tag_notes
from clintag.render.rows import Layout, kept_name, table_rows


def numbered_rows(model: Model, texts: Iterable[Any], layout: Layout) -> Iterator[tuple[int, Record]]:
    """Each output row, after the place of its text."""
    for place, record in enumerate(_tagged(model, (_note("", text) for text in texts))):
        yield from ((place, row) for row in table_rows(record, layout))


def report_records(
    model: Model, rows: Iterable[Sequence[Any]], keep: Sequence[str], dated: bool, month_first: bool
) -> Iterator[Record]:
    """The records to merge. A row holds a report's text, its id, patient and date, and then the kept cells."""

    def report(text: object, *cells: object) -> Note:
        name, patient, date, *kept = (cell.hex() if isinstance(cell, bytes) else as_text(cell) for cell in cells)
        filing = Filing.read(patient, date if dated else None, month_first)
        return replace(_note(name, text), filing=filing, columns=dict(zip(keep, kept, strict=True)))

    return _tagged(model, (report(*row) for row in rows))


def require_columns(
    columns: Sequence[object],
    text: str,
    id: str | None,
    filed_by: Sequence[str | None],
    keep: Sequence[str],
    layout: Layout,
) -> None:
    """`filed_by` are the patient's and the date's columns. One that is None is not asked for."""
    if isinstance(keep, str) or not isinstance(keep, Collection):
        raise ClintagError('keep is not a list of column names. Write it as keep=["patient"].')
    for name in (text, *(name for name in (id, *filed_by) if name is not None), *keep):
        if not isinstance(name, Hashable):
            raise ClintagError(f"A column is given as a {type(name).__name__}. Give the name of one column.")
        # The columns are not listed: where a file had no header, their names are a patient's row.
        if name not in columns:
            raise ClintagError(f"No column is named {name!r}. Give one of the DataFrame's columns.")
        if columns.count(name) > 1:
            raise ClintagError(f"{columns.count(name)} columns are named {name!r}. Rename or drop all but one.")
    if len({kept_name(str(name), layout) for name in keep}) < len(set(keep)):
        raise ClintagError("Two of the kept columns would have one name in the output. Rename one of them.")
    if layout == "patient" and filed_by[0] in (text, id):
        raise ClintagError("The patient's column cannot be the notes' id or text too. Give each a column of its own.")


def _note(name: str, text: object) -> Note:
    return Note(name, text or "") if isinstance(text, str | None) else Note(name, error="the cell is not text.")


def _tagged(model: Model, notes: Iterable[Note]) -> Iterator[Record]:
    for batch in batched(notes, lambda note: note.text):
        yield from tag_notes(model, batch)
