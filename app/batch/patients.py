"""The records of reports, in any order, into a record for each patient."""

import datetime
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile

from clintag.corpus.formats.records import Record, tumour_from_record, tumour_record
from clintag.registry.patients import DatedReport, PatientTumour, merge, patient_reportable
from clintag.render.rows import review_reason

_MERGED = ("id", "patient", "date", "status", "error", "reportable", "tumours", "columns", "model")


def for_merging(record: Record) -> str:
    """What merging needs of a note's record, as one line. A record with its text keeps that and its mentions."""
    names = (*_MERGED, "text", "mentions") if "text" in record else _MERGED
    return json.dumps({**{name: record[name] for name in names}, "review_reason": review_reason(record)})


def patient_records(
    lines: Iterable[tuple[str, str]], descriptions: Mapping[str, str], scratch: Path | None = None
) -> Iterator[Record]:
    """From each report's patient and its line, the patients in the order in which they first appear.

    The lines wait in the private folder `scratch`, and only their places are in memory. Without one, all is.
    """
    places: defaultdict[str | int, list[int]] = defaultdict(list)
    with TemporaryFile(dir=scratch) if scratch else BytesIO() as waiting:
        end = 0
        for patient, line in lines:
            # A report of nobody stands alone.
            places[patient or end].append(end)
            end += waiting.write(line.encode() + b"\n")

        def read(place: int) -> Record:
            waiting.seek(place)
            return json.loads(waiting.readline())

        for its in places.values():
            yield _patient_record([read(place) for place in its], descriptions)


def merged(records: Iterable[Record], descriptions: Mapping[str, str], scratch: Path | None = None) -> Iterator[Record]:
    """As `patient_records`, from the notes' own records."""
    return patient_records(((record["patient"], for_merging(record)) for record in records), descriptions, scratch)


def _patient_record(records: list[Record], descriptions: Mapping[str, str]) -> Record:
    records.sort(key=lambda record: (not record["date"], record["date"], record["id"]))
    reports = list(map(_report, records))
    errors = [f"note {record['id']}: {record['error']}" for record in records if record["error"]]
    # No tumour would lead a coder to these reports.
    unresolved = [report.id for report in reports if report.reportable == "check" and not report.tumours]
    doubts = [f"Note {name} needs checking, and may tell of a tumour." for name in unresolved]
    if not records[0]["patient"]:
        doubts.append("The report names no patient, so it is merged with no other.")
    statuses = {record["status"] for record in records}
    return {
        "patient": records[0]["patient"],
        "first_date": records[0]["date"] or None,
        "notes": [record["id"] for record in records],
        "status": next(status for status in ("failed", "tagged", "no mentions", "empty") if status in statuses),
        "error": " ".join(errors) or None,
        "reportable": "check" if errors else patient_reportable(reports),
        "tumours": [_tumour_record(each, records, doubts, descriptions) for each in merge(reports)],
        "review_reason": _joined([*(record["review_reason"] for record in records), *doubts, _undated(records)]),
        "model": records[0]["model"],
        "columns": _kept(records),
        **({"reports": records} if "text" in records[0] else {}),
    }


def _report(record: Record) -> DatedReport:
    date = datetime.date.fromisoformat(record["date"]) if record["date"] else None
    return DatedReport(record["id"], date, tuple(map(tumour_from_record, record["tumours"])), record["reportable"])


def _tumour_record(
    found: PatientTumour, records: Sequence[Record], doubts: Sequence[str], descriptions: Mapping[str, str]
) -> Record:
    notes = set(found.notes)
    own = [record for record in records if record["id"] in notes]
    reason = _joined([found.tumour.review_reason, *doubts, _undated(own)])
    record = tumour_record(replace(found.tumour, review_reason=reason), descriptions)
    return {
        **record,
        "evidence": [{**each, "note": n} for each, n in zip(record["evidence"], found.evidence_notes, strict=True)],
        "first_date": found.first_date and found.first_date.isoformat(),
        "notes": found.notes,
        "columns": _kept(own),
    }


def _undated(records: Sequence[Record]) -> str:
    names = [record["id"] for record in records if record["date"] == ""]
    return f"The date is empty or unreadable in {', '.join(names)}, so the first date may be wrong." if names else ""


def _kept(records: Sequence[Record]) -> dict[str, str]:
    return {name: _joined((record["columns"][name] for record in records), "; ") for name in records[0]["columns"]}


def _joined(texts: Iterable[str], separator: str = " ") -> str:
    return separator.join(dict.fromkeys(filter(None, texts)))
