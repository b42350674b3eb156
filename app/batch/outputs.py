"""Records into each output format. What is written appears whole or not at all."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TextIO, cast, get_args

from clintag.corpus.errors import ClintagError
from clintag.corpus.files import protect_inputs, replacing
from clintag.corpus.formats.folders import refuse_overwrite, write_folder
from clintag.corpus.formats.notes import is_table
from clintag.corpus.formats.records import Record
from clintag.corpus.formats.tables import writers as sheets
from clintag.corpus.work import work_folder
from clintag.render.notes import print_note, print_patient
from clintag.render.records import as_document
from clintag.render.rows import Layout, Per, column_types, table_rows
from clintag.render.terminal import standard_output

if TYPE_CHECKING:
    from clintag.render.review.sheet import PageLayout

Format = Literal["table", "jsonl", "csv", "tsv", "xlsx", "parquet", "html", "brat", "cantemist"]

_FOLDERS = ("brat", "cantemist")
_FOLDER_FILES = ("*.txt", "*.ann", "*.conf", "model.json", "coding.tsv")


def folder_files(folder: Path) -> list[Path]:
    """The files already in a folder that writing annotations there could replace."""
    return [path for pattern in _FOLDER_FILES for path in folder.glob(pattern)]


@dataclass(frozen=True)
class Output:
    format: Format
    path: Path | None = None
    layout: Layout = "mention"
    keep: tuple[str, ...] = ()
    force: bool = False
    # What was asked for, if anything. A table's rows are then mentions, but the page's are tumours.
    per: Per | None = None

    @classmethod
    def choose(
        cls,
        format: Format | None,
        path: Path | None,
        layout: Layout,
        keep: tuple[str, ...],
        force: bool,
        per: Per | None,
    ) -> Self:
        extension = path.suffix.lower()[1:] if path else "table"
        if not format and extension not in (*get_args(Format), ""):
            raise ClintagError(
                f"{path}: unknown extension. Use .csv, .tsv, .xlsx, .parquet, .jsonl or .html, or --format."
            )
        chosen = format or cast(Format, extension or "brat")
        if not path and chosen in (*_FOLDERS, "xlsx", "parquet"):
            raise ClintagError(f"The {chosen} format cannot go to the terminal. Say where with --out.")
        if path and chosen == "table":
            raise ClintagError("The table format is for the terminal. Drop --out, or write .csv or .html.")
        if layout == "patient" and chosen in _FOLDERS:
            raise ClintagError(f"The {chosen} format holds no patients. Drop --patient-column, or write a table.")
        return cls(chosen, path, layout, keep, force, per)

    @property
    def needs_text(self) -> bool:
        return self.format in (*_FOLDERS, "html")

    @property
    def _page_layout(self) -> "PageLayout":
        return "patient" if self.layout == "patient" else "mention" if self.per == "mention" else "tumour"

    def check(self, inputs: dict[str, Path], also_read: Sequence[Path] = ()) -> None:
        """Refuse before the work what would be refused after it. `inputs` are the notes, tables or corpora."""
        if not self.path:
            return
        protect_inputs([work_folder(self.path)], [*inputs.values(), *also_read])
        if not self.path.exists():
            return
        if self.path.is_dir() != (self.format in _FOLDERS):
            kind = "folder" if self.format in _FOLDERS else "file"
            raise ClintagError(f"{self.path}: this exists and is not a {kind}. Choose another --out.")
        if self.path.is_dir():
            self._check_folder(self.path, inputs, also_read)
        else:
            protect_inputs([self.path], [*inputs.values(), *also_read])
            refuse_overwrite(self.path, self.force)

    def _check_folder(self, folder: Path, inputs: dict[str, Path], also_read: Sequence[Path]) -> None:
        for name, path in inputs.items():
            beside = path.with_suffix(".ann")
            if beside.exists() and beside.resolve() == (folder / f"{name}.ann").resolve():
                raise ClintagError(
                    f"{beside}: these annotations of an input may be someone's work. Choose another --out."
                )
        # A note may be written onto itself, which leaves it as it is. But a row of a table could have its id.
        from_tables = any(map(is_table, inputs.values()))
        texts = {folder / f"{name}.txt": path for name, path in inputs.items()}
        own = {target for target, path in texts.items() if not from_tables and target.resolve() == path.resolve()}
        protect_inputs(sorted({*folder_files(folder), *texts} - own), [*inputs.values(), *also_read])
        for name in inputs:
            refuse_overwrite(folder / f"{name}.ann", self.force)

    def write(
        self,
        records: Iterable[Record],
        model: str,
        scratch: Path | None = None,
        labels: Sequence[str] = (),
        descriptions: Mapping[str, str] = {},
    ) -> None:
        write_text = partial(self._write_text, records, model, labels, descriptions)
        if not (self.path and scratch):
            write_text(standard_output())
        elif self.format in _FOLDERS:
            tagged = (as_document(record) for record in records if not record["error"])
            write_folder(tagged, self.path, self.force, model, self.format == "cantemist", scratch, labels=labels)
        else:
            with replacing(self.path, scratch) as unfinished:
                types = column_types(self.layout, self.keep)
                if self.format == "xlsx":
                    sheets.write_workbook(self._rows(records), types, unfinished, scratch)
                elif self.format == "parquet":
                    sheets.write_parquet(self._rows(records), types, unfinished)
                else:
                    # Without a byte-order mark, Excel reads a CSV file's accents wrongly.
                    with unfinished.open(
                        "w", encoding="utf-8-sig" if self.format == "csv" else "utf-8", newline=""
                    ) as file:
                        write_text(file)

    def _write_text(
        self,
        records: Iterable[Record],
        model: str,
        labels: Sequence[str],
        descriptions: Mapping[str, str],
        file: TextIO,
    ) -> None:
        if self.format == "table":
            show = print_patient if self.layout == "patient" else print_note
            for record in records:
                show(record)
        elif self.format == "jsonl":
            for record in records:
                file.write(json.dumps({k: v for k, v in record.items() if k != "origin"}, ensure_ascii=False) + "\n")
        elif self.format == "html":
            from clintag.render.review.page import review_page

            file.writelines(review_page(records, self._page_layout, self.keep, model, labels, descriptions))
        else:
            separator = "," if self.format == "csv" else "\t"
            sheets.write_delimited(self._rows(records), column_types(self.layout, self.keep), file, separator)

    def _rows(self, records: Iterable[Record]) -> Iterable[Record]:
        return (row for record in records for row in table_rows(record, self.layout))
