"""A tagged note as a plain record. Every output format starts from these."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from clintag.assertion.summary import summarize
from clintag.corpus.document import Document
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.notes import Note
from clintag.corpus.formats.records import Record, from_record, to_record, tumour_record
from clintag.corpus.reader import TOO_LONG
from clintag.pipeline import Model


def tag_notes(model: Model, notes: Sequence[Note], with_text: bool = False) -> list[Record]:
    """One record a note, in order. A note that cannot be tagged fails alone."""
    documents = [Document(note.id, "" if note.error else note.text, error=note.error) for note in notes]
    # A note that was not read may hold a cancer.
    unread = {"reportable": "check" if _tells_tumours(model) else ""}
    return [
        {
            **as_record(tagged, model.descriptions),
            **(unread if tagged.error else {}),
            **(note.filing._asdict() if note.filing else {}),
            "model": model.name,
            "columns": note.columns,
            "origin": note.origin,
            **({"text": "" if note.error or tagged.error == TOO_LONG else note.text} if with_text else {}),
        }
        for note, tagged in zip(notes, model.annotate(documents), strict=True)
    ]


def require_tumours(model: Model) -> None:
    if not _tells_tumours(model):
        raise ClintagError(
            f"The model {model.name} cannot tell tumours: that takes a Spanish model with ICD-O morphology codes. "
            "Use the shipped model, or drop the options for tumours and patients."
        )


def _tells_tumours(model: Model) -> bool:
    return bool(model.tag("").reportable)


def as_record(document: Document, descriptions: Mapping[str, str] = {}) -> Record:
    nothing = "no mentions" if document.text.strip() else "empty"
    return {
        "id": document.id,
        "status": "failed" if document.error else "tagged" if document.mentions else nothing,
        "error": document.error or None,
        "reportable": document.reportable,
        "tumours": [tumour_record(tumour, descriptions) for tumour in document.tumours],
        "mentions": [to_record(mention, descriptions) for mention in document.mentions],
        "summary": asdict(summarize(document)),
        "ranked_codes": document.ranked_codes,
    }


def as_document(record: Record) -> Document:
    mentions = tuple(map(from_record, record["mentions"]))
    return Document(record["id"], record["text"], mentions, ranked_codes=tuple(record["ranked_codes"]))
