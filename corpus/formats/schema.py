"""A corpus's annotation schema: which of its annotations are read."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from clintag.corpus.document import Document

# The one kind of note that brat's editor writes.
ANNOTATOR_NOTES = "AnnotatorNotes"


@dataclass(frozen=True)
class Schema:
    # The labels to learn and to score. Without any, all are.
    labels: tuple[str, ...] = ()
    # The kinds of BRAT note that hold the codes. Other notes are remarks.
    code_notes: tuple[str, ...] = (ANNOTATOR_NOTES,)

    @classmethod
    def of(cls, labels: Iterable[str] | None, code_notes: Iterable[str] | None) -> Self:
        """From options that may not have been given."""
        return cls(tuple(labels or ()), tuple(code_notes or cls.code_notes))

    def keeps(self, label: str) -> bool:
        return not self.labels or label in self.labels

    def select(self, document: Document) -> Document:
        """The document without the mentions of other labels."""
        return replace(
            document,
            mentions=tuple(mention for mention in document.mentions if self.keeps(mention.label)),
            misaligned=tuple(mention for mention in document.misaligned if self.keeps(mention.label)),
        )


DEFAULT_SCHEMA = Schema()
