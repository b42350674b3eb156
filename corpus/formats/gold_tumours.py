"""Reports with the tumours that a coder recorded: JSONL with a line a report, or a table with a row a tumour."""

import datetime
import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from clintag.corpus.document import Tumour
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.notes import Columns, Note, find_inputs, stream_notes
from clintag.corpus.formats.tables import SUFFIXES, Table, column_key, open_table

_FIELDS = ("topography", "morphology", "laterality", "grade", "t", "n", "m", "nodes")
# The review page adds two columns: what a coder did with the row, if anything, and which of the page's rows it is.
REVIEWED, REVIEW_KEY = "reviewed", "review_key"
_COLUMNS = (
    *("id", "reportable", "tumours", *_FIELDS, "also_accepted", "tnm", "patient_id", "date", "patient_tumours"),
    *("status", "needs_review", REVIEWED, REVIEW_KEY),
)
_MENTION_COLUMNS = {"mentions", "entities", "spans", "start"}
_TEXT_NAMES = ("text", "texto", "informe", "texte")
_VERDICTS = dict.fromkeys(("yes", "true", "si", "oui", "1"), True) | dict.fromkeys(("no", "false", "non", "0"), False)
_T, _N = r"[0-4](?:mic?|[a-e]\d?)?", r"[0-3](?:mic?|[a-c])?"
_STAGE = {
    "t": rf"T?(is|a|x|{_T}(?:[-/]{_T})?)",
    "n": rf"N?(x|\+|{_N}(?:[-/]{_N})?)",
    "m": r"M?(x|\+|[01][a-d]?(?:[-/]1)?)",
}
CHOICES = {"laterality": ("left", "right", "bilateral"), "grade": tuple("1234"), "nodes": ("positive", "negative")}
# By field: the ways to write it, its official form, and an example. The review page checks what is typed by these too.
FORMS = {
    "topography": (r"C(\d\d)\.?(\d?)", r"C\1.\2", "C50.4"),
    "morphology": (
        r"(?:M-?)?([89]\d{3})/?([0-3])\d?",
        r"\1/\2",
        "8500/3 (the primary's, never /6 or /9), in a column formatted as text",
    ),
    **{
        name: (rf"(?:G(?=\d))?({'|'.join(values)})(?:[.,]0)?", r"\1", f"{', '.join(values[:-1])} or {values[-1]}")
        for name, values in CHOICES.items()
    },
    **{
        name: (rf"[cpyr]*{form}\s*(?:\(.*\))?", rf"{name.upper()}\1", f"{name.upper()}1")
        for name, form in _STAGE.items()
    },
}

log = logging.getLogger(__name__)


class GoldTumour(NamedTuple):
    tumour: Tumour
    # Other morphologies that are right too.
    also_accepted: tuple[str, ...] = ()


class GoldReport(NamedTuple):
    id: str
    text: str
    # Its reportable tumours. One that the gold does not describe is there with empty fields.
    tumours: tuple[GoldTumour, ...]
    patient: str = ""
    date: datetime.date | None = None
    # How many reportable primaries the patient has, over all reports.
    patient_tumours: int | None = None


def is_tumour_gold(path: Path) -> bool:
    """Whether the file's columns are those of tumours. With mentions beside them, it is the gold of mentions."""
    if path.suffix.lower() not in SUFFIXES:
        return False
    try:
        names = set(map(column_key, open_table(path, _COLUMNS).names))
    except ClintagError:
        # The reader of mentions tells what is wrong with the file.
        return False
    return bool(names & {"tumours", "topography", "morphology", "reportable"}) and not names & _MENTION_COLUMNS


def read_gold_tumours(path: Path, notes: Path | None, columns: Columns) -> list[GoldReport]:
    """The texts are those of `notes`, found by `columns`, or else the gold's own."""
    table = open_table(path, _COLUMNS)
    own_text = (columns.text,) if columns.text and not notes else _TEXT_NAMES
    roles = {"text": own_text, **{name: (name,) for name in _COLUMNS}}
    _require_columns(table, set(table.places_of(roles)), notes)
    given = _notes_by_id(notes, columns) if notes else None
    reports: dict[str, GoldReport] = {}
    counts: dict[str, int] = {}
    unreviewed = _unreviewed(table, roles)
    for number, row in table.records(roles):
        if row["id"] in unreviewed:
            continue
        with _at(path, number):
            earlier = reports.get(row["id"])
            report = _report(row, given, earlier)
            count = report.patient_tumours
            if report.patient and count is not None and counts.setdefault(report.patient, count) != count:
                raise ClintagError("patient_tumours differs from this patient's earlier row. Give them one number.")
            reports[report.id] = report
    if unreviewed and not reports:
        raise ClintagError(f"{path}: no report in it is reviewed. Accept or correct a report's rows, and save again.")
    if not reports:
        raise ClintagError(f"{path}: no rows in it. Give a header and a tumour a row.")
    if unreviewed:
        log.warning("%s: %d reports are not reviewed, or only in part, and are not scored.", path, len(unreviewed))
    if given and (unscored := len(given) - len(reports) - len(unreviewed)) > 0:
        log.warning("%s: %d notes have no row in the gold, and are not scored.", notes, unscored)
    return [report._replace(patient_tumours=counts.get(report.patient)) for report in reports.values()]


def _require_columns(table: Table, found: set[str], notes: Path | None) -> None:
    if "id" not in found:
        raise ClintagError(
            f"{table.path}: no column is named id. Give each row its report's id, "
            "as `clintag tag --per tumour` does without a patient column."
        )
    if not found & {"tumours", "topography", "morphology", "reportable"}:
        raise ClintagError(f"{table.path}: no tumours in it. Add the columns topography, morphology and reportable.")
    if "text" not in found and not notes:
        raise ClintagError(f"{table.path}: no column is named text. Give the reports that were tagged with --notes.")


def _unreviewed(table: Table, roles: Mapping[str, Sequence[str]]) -> set[str]:
    """In a table of the review page, the reports that nobody looked at, and those with a row that still waits.

    Their rows are the model's own, and as gold they would flatter it.
    """
    if not {REVIEWED, REVIEW_KEY} <= set(table.places_of(roles)):
        return set()
    rows = [row for _, row in table.records(roles)]
    undecided = [row for row in rows if not row[REVIEWED]]
    waiting = {row["id"] for row in undecided if _VERDICTS.get(column_key(row.get("needs_review", "")))}
    return waiting | ({row["id"] for row in undecided} - {row["id"] for row in rows if row[REVIEWED]})


def _notes_by_id(notes: Path, columns: Columns) -> dict[str, Note]:
    found: dict[str, Note] = {}
    for note in stream_notes(find_inputs([notes]), columns):
        if found.setdefault(note.id, note) is not note:
            raise ClintagError(f"{note.origin}: an earlier note has the same id. Give each note its own.")
    return found


@contextmanager
def _at(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except ClintagError as error:
        raise ClintagError(f"{path}:{number}: {error}") from error


def _report(row: dict[str, str], notes: Mapping[str, Note] | None, earlier: GoldReport | None) -> GoldReport:
    """The report as far as this row, which may be one of several."""
    if not row["id"]:
        raise ClintagError("the id is empty. Give the id of the report.")
    text = row.get("text", "") if notes is None else _text(row, notes)
    if not earlier:
        if notes is None and not text:
            raise ClintagError("the text is empty. Add it, or give the reports with --notes.")
        return GoldReport(row["id"], text, _tumours(row), row.get("patient_id", ""), _date(row), _count(row))
    if "tumours" in row or text not in ("", earlier.text):
        raise ClintagError("an earlier report has the same id. Give each report its own.")
    return earlier._replace(tumours=earlier.tumours + _tumours(row))


def _text(row: Mapping[str, str], notes: Mapping[str, Note]) -> str:
    # An id that starts like a formula was written after an apostrophe.
    if not (note := notes.get(row["id"]) or notes.get(row["id"].removeprefix("'"))):
        raise ClintagError("no note has this row's id. Check that a spreadsheet has not changed it, as 007 to 7.")
    # A note that failed when it was tagged has been coded from elsewhere. Without its text it counts as check.
    if note.error and row.get("status") != "failed":
        raise ClintagError(f"its note, {note.origin}, cannot be read: {note.error}")
    return note.text


def _tumours(row: dict[str, str]) -> tuple[GoldTumour, ...]:
    if (verdict := _verdict(row)) is False:
        return ()
    listed = _listed(row["tumours"]) if "tumours" in row else [row]
    tumours = [_tumour(cells) for cells in listed if _verdict(cells) is not False]
    described = tuple(each for each in tumours if each.tumour != Tumour())
    return described or (GoldTumour(Tumour()),) * bool(verdict)


def _listed(cell: str) -> list[dict[str, str]]:
    with suppress(ValueError):
        if isinstance(listed := json.loads(cell or "[]"), list) and all(isinstance(each, dict) for each in listed):
            return [{name: _cell(value) for name, value in each.items()} for each in listed]
    raise ClintagError('tumours is not a list of objects. Write it as [{"topography": "C50.4"}].')


def _cell(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value).strip()


def _verdict(cells: Mapping[str, str]) -> bool | None:
    if (cell := column_key(cells.get("reportable", ""))) and cell not in _VERDICTS:
        raise ClintagError("reportable is neither yes nor no. Decide it, since the gold cannot say check.")
    return _VERDICTS.get(cell)


def _tumour(cells: Mapping[str, str]) -> GoldTumour:
    written = _split_stage(cells.get("tnm", "")) | {name: cells[name] for name in _FIELDS if cells.get(name)}
    values: dict[str, Any] = {name: _official(name, cell) for name, cell in written.items()}
    others = re.findall(r"[\w/-]+", cells.get("also_accepted", ""))
    return GoldTumour(Tumour(**values), tuple(_official("morphology", code) for code in others))


def _split_stage(tnm: str) -> dict[str, str]:
    """From "pT1c pN0", its T and its N."""
    matches = {name: re.search(form.replace("?", "", 1), tnm, re.IGNORECASE) for name, form in _STAGE.items()}
    if tnm and not any(matches.values()):
        raise ClintagError("tnm holds no T, N or M. Write it as pT1c pN0, or leave it empty.")
    return {name: match[0] for name, match in matches.items() if match}


def _official(field: str, cell: str) -> str:
    form, official, example = FORMS[field]
    if not (match := re.fullmatch(form, cell.lower(), re.IGNORECASE)):
        raise ClintagError(f"the value of {field} cannot be read. Write it as {example}, or leave it empty.")
    return match.expand(official).removesuffix(".")


def _date(row: Mapping[str, str]) -> datetime.date | None:
    """Dates only order a patient's reports, so one that is not in ISO form is done without."""
    with suppress(ValueError):
        return datetime.date.fromisoformat(row.get("date", "")[:10])
    return None


def _count(row: Mapping[str, str]) -> int | None:
    if (cell := row.get("patient_tumours", "")) and not re.fullmatch(r"\d{1,3}", cell):
        raise ClintagError("patient_tumours is not a whole number. Give one, or leave it empty.")
    return int(cell) if cell else None
