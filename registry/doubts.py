"""The reasons to review a tumour's site and its side. Any other reason doubts the diagnosis.

A record keeps its reasons as sentences, and a patient's later report may settle those of one field.
"""

import re
from enum import StrEnum

from clintag.corpus.document import Tumour


class SiteDoubt(StrEnum):
    UNNAMED = "The note names no site."
    UNNAMED_PRIMARY = "The tumour is a metastasis, and the note names no primary site."
    INFERRED_PRIMARY = "The tumour is a metastasis, and its primary site is only inferred from the rest of the note."
    USUAL = "The note names no primary site: this is the histology's usual one."
    VAGUE = "The note does not say exactly which organ the tumour arises in."
    RIVAL = "The note also points to {} as the primary site."
    UNLIKELY = "A tumour of morphology {} is unlikely to arise in {}."


class SideDoubt(StrEnum):
    BOTH = "The note names both sides."
    TWO_PRIMARIES = "Each side may have a primary of its own."


_FIELDS = {
    field: re.compile("|".join(".+".join(map(re.escape, doubt.split("{}"))) for doubt in doubts))
    for field, doubts in (("topography", SiteDoubt), ("laterality", SideDoubt))
}


def doubts_of(tumour: Tumour, field: str) -> list[str]:
    sentences = re.split(r"(?<=\.) (?=[A-Z])", tumour.review_reason)
    return [sentence for sentence in sentences if sentence and _field(sentence) == field]


def _field(doubt: str) -> str:
    return next((field for field, doubts in _FIELDS.items() if doubts.fullmatch(doubt)), "morphology")
