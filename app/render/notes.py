"""A tagged note, or a patient, for people: on the terminal and in a notebook."""

import re
from dataclasses import dataclass
from typing import Any

from clintag.corpus.document import Document, Mention
from clintag.corpus.formats.records import Record
from clintag.eval.reports.tables import ResultTable
from clintag.render.records import as_document, as_record
from clintag.render.terminal import print_lines, print_table
from clintag.render.tumours import evidence_table, filled_table, tumour_lines, tumour_table

_APART = {"uncertain": "Uncertain", "negated": "Negated", "family": "Relatives", "unknown": "Assertion unknown"}
_NOTHING = {"empty": "The note is empty, so it has no mentions.", "no mentions": "No mentions."}


def print_note(record: Record) -> None:
    if record["error"]:
        return
    if not record["mentions"] and record["reportable"] in ("", "no"):
        print_lines([f"{record['id']}: {line}" for line in summary_lines(record)])
        return
    mentions = mention_table(record)
    if record["reportable"]:
        _print_tumours(record, record["id"])
    else:
        mentions = mentions._replace(title=record["id"])
    if mentions.rows:
        print_table(mentions, {row for row, mention in enumerate(record["mentions"]) if _is_set_apart(mention)})
    print_lines(summary_lines(record))


def print_patient(record: Record) -> None:
    _print_tumours(record, patient_title(record))
    print_lines(_patient_lines(record))


def _print_tumours(record: Record, title: str) -> None:
    print_table(tumour_table(record)._replace(title=title))
    print_lines(tumour_lines(record))


@dataclass(frozen=True)
class Highlighted:
    document: Document

    def _repr_html_(self) -> str:
        from clintag.eval.reports.page import templates

        note = _note_view({**as_record(self.document), "text": self.document.text})
        return templates().get_template("note.html").render(note=note)


def mention_table(record: Record) -> ResultTable:
    mentions = record["mentions"]
    columns = {
        "At": [f"{m['start']}-{m['end']}" for m in mentions],
        "Mention": [re.sub(r"\s+", " ", m["text"]) for m in mentions],
        "Label": [m["label"] for m in mentions],
        "Code": [_code(m) for m in mentions],
        "Description": [m["description"] or "" for m in mentions],
        "Status": [_status(m["assertion"], m["subject"], m["historical"]) for m in mentions],
        "Cue": [m["cue"] for m in mentions],
    }
    # Where every mention is a tumour morphology, the label says nothing and takes room.
    if all(m["label"] == "MORFOLOGIA_NEOPLASIA" for m in mentions):
        del columns["Label"]
    return filled_table("Mentions", columns)


def summary_lines(record: Record) -> list[str]:
    summary = record["summary"]
    if record["status"] != "tagged":
        nothing = f"Not tagged: {record['error']}" if record["error"] else _NOTHING[record["status"]]
        return [f"{nothing} {summary['review_reason']}".strip()]
    lines = []
    if not summary["unknown"]:
        affirmed = [f"{code} (past)" if code in summary["historical"] else code for code in summary["affirmed"]]
        lines.append(f"Patient, affirmed: {', '.join(affirmed) or 'no code'}")
    if summary["positive_nodes"]:
        lines.append("Regional nodes are positive.")
    lines += [f"{title}: {', '.join(summary[name])}" for name, title in _APART.items() if summary[name]]
    return lines + [_review_line(mention) for mention in record["mentions"] if mention["needs_review"]]


def _review_line(mention: Record) -> str:
    likeliest = f", likeliest code {mention['candidates'][0]['code']}" if mention["candidates"] else ""
    return f"To review, at {mention['start']}-{mention['end']}{likeliest}: {mention['review_reason']}"


def _note_view(record: Record) -> dict[str, Any]:
    from clintag.eval.reports.pieces import pieces

    document = as_document(record)
    return {
        "title": record["id"],
        "verdict": tumour_lines(record),
        "tumours": [tumour_table(record), evidence_table(record)],
        "summary": summary_lines(record),
        "pieces": pieces(document.text, document.mentions, 0, len(document.text)),
        "caption": _caption,
        "table": mention_table(record),
    }


def patient_title(record: Record) -> str:
    return f"Patient {record['patient']}" if record["patient"] else f"No patient, note {record['notes'][0]}"


def _patient_lines(record: Record) -> list[str]:
    # Where there are tumours, each gives its own reasons.
    reason = "" if record["tumours"] else record["review_reason"]
    return [f"Notes: {', '.join(record['notes'])}", *([f"To review: {reason}"] if reason else [])]


def _caption(mention: Mention) -> str:
    name = " ".join([*mention.codes, "review"] if mention.needs_review else mention.codes) or mention.label
    status = _status(mention.assertion, mention.subject, mention.historical)
    return name if status in ("affirmed", "unknown") else f"{name} {status}"


def _code(mention: Record) -> str:
    best = mention["candidates"][0] if mention["candidates"] else None
    if mention["needs_review"] and mention["codes"]:
        return f"REVIEW ({' '.join(mention['codes'])})"
    if mention["needs_review"]:
        return f"REVIEW ({best['code']}? {best['confidence']:.0%})" if best else "REVIEW"
    return " ".join(mention["codes"])


def _status(assertion: str, subject: str, historical: bool | None) -> str:
    words = [assertion if assertion in ("affirmed", "unknown") else assertion.upper()]
    if subject == "family":
        words.append("FAMILY")
    if historical:
        words.append("past")
    return ", ".join(words)


def _is_set_apart(mention: Record) -> bool:
    return mention["assertion"] == "negated" or mention["subject"] == "family"
