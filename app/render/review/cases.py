"""A note or a patient as the review page's data: its texts, and its rows with what a coder needs to judge them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from clintag.corpus.codes import METASTASIS, Morphology, describe
from clintag.corpus.document import digest
from clintag.corpus.formats.records import Record
from clintag.render.notes import patient_title
from clintag.render.review.sheet import PageLayout
from clintag.render.rows import table_rows

# As many as there are digits to choose them with.
_MOST_CANDIDATES = 9


def case_of(record: Record, layout: PageLayout, descriptions: Mapping[str, str]) -> Record:
    notes = record.get("reports", [record])
    found = record["mentions" if layout == "mention" else "tumours"]
    rows = [_row(cells, each, notes, descriptions) for cells, each in zip_longest(table_rows(record, layout), found)]
    return {
        # By this a saved row finds its place again. The letter keeps a spreadsheet from taking it for a number.
        "key": "r" + digest([*(note["text"] for note in notes), *(row["cells"] for row in rows)])[:12],
        "name": patient_title(record) if layout == "patient" else record["id"],
        "kept": {name: cell for name, cell in record["columns"].items() if cell},
        "error": record["error"],
        "notes": [_note(note, with_mentions=layout != "mention") for note in notes],
        "rows": rows,
    }


def _note(note: Record, with_mentions: bool) -> Record:
    """Where the rows are the mentions, the page marks those."""
    mentions = [_mention(each) for each in note["mentions"] if with_mentions]
    return {"id": note["id"], "date": note.get("date"), "text": note["text"], "mentions": mentions}


def _mention(mention: Record) -> Record:
    status = [mention["assertion"], mention["subject"], *(["past"] if mention["historical"] else [])]
    return {
        "fragments": mention["fragments"],
        "code": " ".join(mention["codes"]),
        "status": status,
        "about": ". ".join(filter(None, [mention["description"], mention["review_reason"]])),
    }


def _row(cells: Record, found: Record | None, notes: Sequence[Record], descriptions: Mapping[str, str]) -> Record:
    """`found` is the tumour or mention, and None in the row that only stands for its note."""
    evidence = _evidence(found, notes) if found and "evidence" in found else []
    candidates = found["candidates"] if found and "candidates" in found else _morphologies(evidence, notes)
    doubt = "It may be reportable, which is for a person to decide." if cells["needs_review"] else ""
    return {
        "cells": {name: str(cell) for name, cell in cells.items() if cell not in (None, "")},
        "isBlank": not found,
        # The page opens on the rows that have one.
        "reason": f"Not tagged: {cells['error']}" if cells["error"] else cells["review_reason"] or doubt,
        "evidence": evidence,
        "candidates": [
            {**each, "description": describe(each["code"], descriptions)} for each in candidates[:_MOST_CANDIDATES]
        ],
    }


def _evidence(tumour: Record, notes: Sequence[Record]) -> list[Record]:
    """Each with its note's place. Ids may repeat, so the words must be there too."""

    def is_in(note: Record, each: Record) -> bool:
        return note["id"] == each.get("note", note["id"]) and note["text"][each["start"] : each["end"]] == each["text"]

    return [
        {**each, "note": next((place for place, note in enumerate(notes) if is_in(note, each)), 0)}
        for each in tumour["evidence"]
    ]


def _morphologies(evidence: Sequence[Record], notes: Sequence[Record]) -> list[Record]:
    """The candidates of the mention that a tumour rests on, and then the notes' other codes with their words."""
    ranked: Counter[str] = Counter()
    for each in [each for each in evidence if each["field"] == "morphology"][:1]:
        mentions = [m for m in notes[each["note"]]["mentions"] if m["start"] < each["end"] and each["start"] < m["end"]]
        for candidate in mentions[0]["candidates"] if mentions else ():
            ranked[_as_primary(candidate["code"])] += candidate["confidence"]
    candidates: dict[str, Record] = {code: {"confidence": round(total, 3)} for code, total in ranked.most_common()}
    for mention in (mention for note in notes for mention in note["mentions"]):
        if mention["assertion"] != "negated" and mention["subject"] != "family":
            for code in set(mention["codes"][:1] or [c["code"] for c in mention["candidates"][:1]]) - {METASTASIS}:
                candidates.setdefault(_as_primary(code), {"confidence": None, "words": mention["text"]})
    return [{"code": code, **about} for code, about in candidates.items() if code]


def _as_primary(code: str) -> str:
    """A registry records no grade in a morphology, and records a metastasis under its primary's."""
    parts = Morphology.parse(code)
    return f"{parts.histology}/{min(parts.behaviour, '3')}" if parts else ""
