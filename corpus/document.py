"""The data model. Every stage takes documents and returns documents."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from clintag.corpus.text.view import View

Fragments = tuple[tuple[int, int], ...]


class Candidate(NamedTuple):
    """A code that a mention may have, with its probability."""

    code: str
    confidence: float


class TnmStage(NamedTuple):
    """The values of a TNM stage in lower case, such as "1c", "1-2" and "x"; empty where the stage does not say."""

    t: str = ""
    n: str = ""
    m: str = ""
    # Text that looks like a stage and breaks its grammar has no values.
    is_valid: bool = True


class Staging(NamedTuple):
    """A stretch of a note that gives the patient's TNM stage, or says whether lymph nodes hold tumour."""

    start: int
    end: int
    # Such as "yp".
    prefix: str = ""
    stage: TnmStage = TnmStage()
    # "positive" or "negative", if it says.
    nodes: str = ""


class _Immutable:
    def changed(self, **fields: Any) -> Self:
        """A copy with other values in these fields: `dataclasses.replace`, in a tenth of the time."""
        copy = object.__new__(type(self))
        object.__setattr__(copy, "__dict__", self.__dict__ | fields)
        return copy


class _Reviewable(_Immutable):
    """A dataclass that says why a person should look at it, if they should."""

    review_reason: str

    @property
    def needs_review(self) -> bool:
        return bool(self.review_reason)

    def for_review(self, reason: str) -> Self:
        """With one more reason for a person to look at it, unless the reason is empty."""
        return self.changed(review_reason=f"{self.review_reason} {reason}".strip()) if reason else self


@dataclass(frozen=True)
class Mention(_Reviewable):
    """A labelled stretch of a document's untouched text, in one or more fragments.

    Each group of fields is set by one stage of the pipeline. Any stage may add to `review_reason`.
    """

    # Tag: the class of the mention, the (start, end) characters of each fragment, their text, and its probability.
    label: str
    fragments: Fragments
    text: str
    confidence: float | None = None
    # Code: the accepted codes, and the likeliest ones, best first.
    codes: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    # Assert: affirmed, negated or uncertain; the patient's or the family's; past or not; and the words that say so.
    assertion: str = "unknown"
    subject: str = "unknown"
    historical: bool | None = None
    positive_nodes: bool = False
    cue: str = ""
    # The stage that the mention's own words hold, or the pTis or pTa that follows it.
    stage: TnmStage | None = None
    review_reason: str = ""

    @classmethod
    def within(cls, text: str, label: str, fragments: Fragments, confidence: float | None = None) -> Self:
        return cls(label, fragments, " ".join([text[start:end] for start, end in fragments]), confidence)

    @property
    def start(self) -> int:
        return self.fragments[0][0]

    @property
    def end(self) -> int:
        return self.fragments[-1][1]

    @property
    def status(self) -> dict[str, Any]:
        """Those of `assertion`, `subject` and `historical` that are known, by name."""
        fields = {"assertion": self.assertion, "subject": self.subject, "historical": self.historical}
        return {name: value for name, value in fields.items() if value not in (None, "unknown")}

    @property
    def best_codes(self) -> tuple[str, ...]:
        """What a benchmark is given: the best candidate, however unsure."""
        return (self.candidates[0].code,) if self.candidates else self.codes


class Evidence(NamedTuple):
    """The words of a note that a field of a tumour rests on."""

    field: str
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Tumour(_Reviewable):
    """One primary tumour, as a cancer registry records it. A field that the text does not give is empty."""

    # ICD-O-3 codes, such as "C50.4" and "8500/3".
    topography: str = ""
    morphology: str = ""
    # "left", "right" or "bilateral".
    laterality: str = ""
    # "1" to "4".
    grade: str = ""
    # Such as "yp", "T1c", "N0" and "M0".
    stage_prefix: str = ""
    t: str = ""
    n: str = ""
    m: str = ""
    # "positive" or "negative".
    nodes: str = ""
    # "yes", "no" or "check".
    reportable: str = ""
    review_reason: str = ""
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class Document(_Immutable):
    """A note: its id, its untouched text, and its mentions in the order of the text."""

    id: str
    text: str
    mentions: tuple[Mention, ...] = ()
    # Annotations that do not match the text: never learned from, but still scored as gold.
    misaligned: tuple[Mention, ...] = ()
    # The codes of the document as a whole, the likeliest first.
    ranked_codes: tuple[str, ...] = ()
    # Documents that share a source (a patient, a leaflet) are never split between folds.
    source: str = ""
    # The part of its corpus, such as MEDLINE or EMEA; scores are given for each.
    part: str = ""
    # One tag a token, where parts of speech have been computed.
    pos: tuple[str, ...] | None = None
    # Why the note cannot be tagged, and why the whole of it needs review, if it does.
    error: str = ""
    review_reason: str = ""
    # Assert: the stages and the findings in nodes, for the Register stage. Their offsets are into the clean text.
    staging: tuple[Staging, ...] = field(default=(), compare=False, repr=False)
    # Register: the patient's primary tumours, the reportable ones first and the main one at the top.
    tumours: tuple[Tumour, ...] = ()
    # Whether the note tells of a tumour that a registry records: "yes", "no" or "check"; empty if the model cannot say.
    reportable: str = ""
    # What the Read stage made of the text, for the stages after it.
    view: View | None = field(default=None, compare=False, repr=False)

    def viewed(self) -> View:
        """The Read stage's view or, outside the pipeline, a plain one."""
        return self.view or View.of(self.text)

    @property
    def group(self) -> str:
        return self.source or self.id

    def with_mentions(self, mentions: Iterable[Mention]) -> Self:
        ordered = list(mentions)
        if len(ordered) > 1:
            ordered.sort(key=lambda m: (m.start, -m.end, m.fragments, m.label))
        return self.changed(mentions=tuple(ordered), misaligned=(), ranked_codes=())


def digest(values: Iterable[object]) -> str:
    """A fingerprint of plain values, the same in every process."""
    sha = hashlib.sha256()
    for value in values:
        sha.update(ascii(value).encode() + b"\n")
    return sha.hexdigest()


def corpus_digest(documents: Iterable[Document]) -> str:
    """Equal for the same documents with the same annotations, in any order."""
    return digest(
        (d.id, d.text, [(m.label, m.fragments, m.codes) for m in d.mentions + d.misaligned])
        for d in sorted(documents, key=lambda d: d.id)
    )
