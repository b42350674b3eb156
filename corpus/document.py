"""The data model. Every stage takes documents and returns documents."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

Fragments = tuple[tuple[int, int], ...]


class Candidate(NamedTuple):
    code: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Mention:
    """A labelled stretch of a document's untouched text, in one or more fragments."""

    label: str
    fragments: Fragments
    text: str
    confidence: float | None = None
    codes: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    needs_review: bool = False
    assertion: str = "unknown"
    subject: str = "unknown"
    historical: bool | None = None
    positive_nodes: bool = False
    cue: str = ""

    @classmethod
    def within(cls, text: str, label: str, fragments: Fragments, confidence: float | None = None) -> Self:
        return cls(label, fragments, " ".join(text[start:end] for start, end in fragments), confidence)

    @property
    def start(self) -> int:
        return self.fragments[0][0]

    @property
    def end(self) -> int:
        return self.fragments[-1][1]

    @property
    def best_codes(self) -> tuple[str, ...]:
        """What a benchmark is given: the best candidate, however unsure."""
        return (self.candidates[0].code,) if self.candidates else self.codes


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    mentions: tuple[Mention, ...] = ()
    # Annotations that do not match the text: never learned from, but still scored as gold.
    misfits: tuple[Mention, ...] = ()
    # The codes of the document as a whole, the likeliest first.
    ranked_codes: tuple[str, ...] = ()
    # Documents that share a source (a patient, a leaflet) are never split between folds.
    source: str = ""
    # The part of its corpus, such as MEDLINE or EMEA; scores are given for each.
    part: str = ""
    # One tag a token, where parts of speech have been computed.
    pos: tuple[str, ...] | None = None

    @property
    def group(self) -> str:
        return self.source or self.id

    def with_mentions(self, mentions: Iterable[Mention]) -> Self:
        ordered = sorted(mentions, key=lambda m: (m.start, -m.end, m.fragments, m.label))
        return replace(self, mentions=tuple(ordered), misfits=(), ranked_codes=())


def digest(values: Iterable[object]) -> str:
    """A fingerprint of plain values, the same in every process."""
    sha = hashlib.sha256()
    for value in values:
        sha.update(ascii(value).encode() + b"\n")
    return sha.hexdigest()


def corpus_digest(documents: Iterable[Document]) -> str:
    """Equal for the same documents with the same annotations, in any order."""
    return digest(
        (d.id, d.text, [(m.label, m.fragments, m.codes) for m in d.mentions + d.misfits])
        for d in sorted(documents, key=lambda d: d.id)
    )
