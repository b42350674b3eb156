"""A record as rows of a table, and the columns that they have."""

from collections.abc import Iterator, Sequence
from typing import Literal, get_args

from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.records import Record

Per = Literal["mention", "document", "tumour"]
# With a patient's column, a row is a tumour of a patient, and no longer of a note.
Layout = Literal[Per, "patient"]
OF_TUMOURS = ("tumour", "patient")

MENTION: dict[str, type] = {
    **{"start": int, "end": int, "text": str, "label": str, "confidence": float},
    **{"code": str, "description": str, "histology": str, "behaviour": str, "grade": str, "finer": bool},
    **{"code_confidence": float, "needs_review": bool, "review_reason": str, "candidates": str},
    **{"assertion": str, "subject": str, "historical": bool, "positive_nodes": bool, "cue": str, "fragments": str},
}
_DOCUMENT: dict[str, type] = {
    **{"mentions": int, "affirmed": str, "historical": str, "uncertain": str, "negated": str, "family": str},
    **{"unknown": str, "review": str, "positive_nodes": bool, "needs_review": int, "review_reason": str},
}
TUMOUR: dict[str, type] = {
    **{"reportable": str, "topography": str, "topography_description": str, "laterality": str},
    **{"morphology": str, "morphology_description": str, "grade": str},
    **{"stage_prefix": str, "t": str, "n": str, "m": str, "nodes": str},
    **{"needs_review": bool, "review_reason": str, "evidence": str},
}
_OUTCOME: dict[str, type] = {"status": str, "error": str, "model": str}
# A column that is added to a layout goes last, since some readers count columns.
_COLUMNS: dict[Layout, dict[str, type]] = {
    "mention": {"id": str, **MENTION, **_OUTCOME},
    "document": {"id": str, **_DOCUMENT, **_OUTCOME, "reportable": str},
    "tumour": {"id": str, **TUMOUR, **_OUTCOME},
    "patient": {"patient": str, "first_date": str, "notes": str, **TUMOUR, **_OUTCOME},
}


def choose_layout(per: Per | None, has_patients: bool, has_dates: bool) -> Layout:
    if per not in (None, *get_args(Per)):
        raise ClintagError(f"per cannot be {per!r}. Use {' or '.join(get_args(Per))}.")
    if has_dates and not has_patients:
        raise ClintagError("A date column orders a patient's reports. Name the patient column too, or keep the column.")
    if has_patients and per not in (None, "tumour"):
        raise ClintagError(
            f"A patient column merges reports into tumours, so a row cannot be a {per}. "
            "Ask for a row a tumour, or keep the column instead."
        )
    return "patient" if has_patients else per or "mention"


def column_types(layout: Layout, keep: Sequence[str]) -> dict[str, type]:
    """The kept columns follow the first, which says whose row it is."""
    first, *others = _COLUMNS[layout].items()
    return dict([first, *((kept_name(name, layout), str) for name in keep), *others])


def kept_name(name: str, layout: Layout) -> str:
    return f"input_{name}" if name.lower() in _COLUMNS[layout] else name


def table_rows(record: Record, layout: Layout) -> Iterator[Record]:
    """A note in which nothing was found still gets a row, whose status tells it from a note that failed."""
    if layout == "mention":
        own = [_mention_cells(each) for each in record["mentions"]] or [_review_cells(record)]
    else:
        own = [_document_cells(record)] if layout == "document" else _tumour_rows(record)
    # The record's `mentions` is a list, and the column of that name is a count. Its `text` is no mention's.
    shared: Record = {**record, "mentions": None, "text": None}
    for cells in own:
        row = shared | cells
        if layout == "patient":
            row["notes"] = "; ".join(row["notes"])
        kept = {kept_name(name, layout): value for name, value in row["columns"].items()}
        yield {**{name: row.get(name) for name in _COLUMNS[layout]}, **kept}


def review_reason(record: Record) -> str:
    """Why a note or a patient needs review as a whole."""
    return record.get("summary", record)["review_reason"]


def _mention_cells(mention: Record) -> Record:
    candidates = mention["candidates"]
    return {
        **mention,
        "code": " ".join(mention["codes"]) or None,
        "code_confidence": candidates[0]["confidence"] if candidates else None,
        "candidates": "; ".join(f"{each['code']} ({each['confidence']:.2f})" for each in candidates),
        "fragments": "; ".join(f"{start} {end}" for start, end in mention["fragments"]),
    }


def _review_cells(record: Record) -> Record:
    """A note may need review though nothing was found in it."""
    reason = review_reason(record)
    return {"needs_review": True, "review_reason": reason} if reason else {}


def _document_cells(record: Record) -> Record:
    if record["error"]:
        return {}
    summary = {name: "; ".join(v) if isinstance(v, list | tuple) else v for name, v in record["summary"].items()}
    return {**summary, "mentions": len(record["mentions"])}


def _tumour_rows(record: Record) -> list[Record]:
    """A failure, or a doubt that no tumour accounts for, has a row of its own, so that no filter loses it."""
    rows = [
        {**tumour, "evidence": "; ".join(map(_quoted, tumour["evidence"])), "status": "tagged", "error": None}
        for tumour in record["tumours"]
    ]
    if record["error"] or all(row["reportable"] != record["reportable"] for row in rows):
        reason = "The note is empty." if record["status"] == "empty" else review_reason(record)
        rows.append({"needs_review": bool(reason) or record["reportable"] == "check", "review_reason": reason})
    return rows


def _quoted(evidence: Record) -> str:
    return f'{evidence["field"]}: "{" ".join(evidence["text"].split())}" ({place_of(evidence)})'


def place_of(evidence: Record) -> str:
    offsets = f"{evidence['start']}-{evidence['end']}"
    return f"{evidence['note']}, {offsets}" if "note" in evidence else offsets
