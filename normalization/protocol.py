"""What every normalizer does: rank each mention's candidate codes, and accept the best if it is likely enough."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterator, Sequence
from typing import ClassVar

from clintag.corpus.document import Candidate, Document, Mention
from clintag.corpus.formats.reading import batched_by_size
from clintag.normalization.document_codes import ranked_codes

MAX_CANDIDATES = 5
# For each mention of a document its candidates, the likeliest first.
Rankings = list[list[Candidate]]

_BATCH_CHARACTERS = 400_000


class Normalizer(ABC):
    """Gives mentions their codes. Each kind is trained by its class method `fit`, and saved by `storage`."""

    kind: ClassVar[str]
    # A mention whose best candidate is less likely than this gets no code, and is marked for review.
    threshold: float

    @abstractmethod
    def rank(self, documents: Sequence[Document], settled: Container[str] = ()) -> list[Rankings]:
        """The candidates of each document's mentions. One whose text is `settled` needs none, and is only context."""

    @property
    @abstractmethod
    def allowed(self) -> Container[str] | None:
        """The only codes that it gives, if it was trained to keep to some."""

    @abstractmethod
    def morphology_label(self, labels: Sequence[str]) -> str:
        """The one among a tagger's labels whose mentions it gives ICD-O morphology codes, if any."""

    def for_label(self, label: str) -> "Normalizer | None":
        """The normalizer that codes the mentions of a label, if any does."""
        return self

    def rankings(self, documents: Sequence[Document], settled: Container[str] = ()) -> Iterator[Rankings]:
        """As `rank`, in batches that bound the memory used."""
        for batch in batched_by_size(documents, lambda document: len(document.text), _BATCH_CHARACTERS):
            yield from self.rank(batch, settled)

    def normalize(self, documents: Sequence[Document], allowed: Container[str] | None = None) -> list[Document]:
        """The documents with their mentions coded and their codes ranked. No code outside `allowed` comes out."""
        coded = []
        for document, rankings in zip(documents, self.rankings(documents), strict=True):
            mentions = [self.accepted(*each, allowed) for each in zip(document.mentions, rankings, strict=True)]
            coded.append(document.with_mentions(mentions).changed(ranked_codes=ranked_codes(mentions)))
        return coded

    def accepted(self, mention: Mention, ranking: Sequence[Candidate], allowed: Container[str] | None) -> Mention:
        """The mention with its candidates, and with the best as its code if that is likely enough."""
        if not (own := self.for_label(mention.label)):
            return mention.changed(codes=(), candidates=())
        candidates = tuple(c for c in ranking if allowed is None or c.code in allowed)[:MAX_CANDIDATES]
        if candidates and candidates[0].confidence >= own.threshold:
            return mention.changed(codes=(candidates[0].code,), candidates=candidates)
        reason = "No code is likely enough." if candidates else "No code of the terminology fits."
        return mention.changed(codes=(), candidates=candidates).for_review(reason)
