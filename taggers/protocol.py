"""What every tagger does."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import ClassVar, NamedTuple

from clintag.corpus.document import Document, Mention
from clintag.corpus.files import write_json
from clintag.corpus.formats.reading import batched_by_size
from clintag.corpus.text.sentences import Splitter
from clintag.taggers.discontinuous import joined, mention_labels
from clintag.taggers.selection import Selection, select

# A longer text is tagged piece by piece, so that memory does not grow with it.
_PIECE = 200_000
# In tokens: the context that a piece has on either side.
_MARGIN = 40


class Tagger(ABC):
    """A tagger proposes spans with probabilities. They are selected and joined here, and long texts are cut up."""

    # Its name in a model folder.
    kind: ClassVar[str]
    # The labels of its spans, those of continuations included.
    labels: list[str]
    selection: Selection

    @property
    def mention_labels(self) -> list[str]:
        return mention_labels(self.labels)

    @abstractmethod
    def propose(self, documents: Sequence[Document]) -> list[Document]:
        """Every plausible mention with its probability, rival readings included."""

    @property
    @abstractmethod
    def splitters(self) -> list[Splitter]:
        """What divides a text into sentences for it."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write all that tagging needs. `storage.load_tagger` reads it."""

    def _describe(self, folder: Path, **own: object) -> None:
        described = {"kind": self.kind, "labels": self.labels, "selection": asdict(self.selection), **own}
        write_json(folder / "tagger.json", described)

    def tag(self, documents: Sequence[Document]) -> list[Document]:
        found: list[list[Mention]] = [[] for _ in documents]
        pieces = ((index, piece) for index, document in enumerate(documents) for piece in self._pieces(document))
        for batch in batched_by_size(pieces, lambda item: len(item[1].document.text), 2 * _PIECE):
            proposals = self.propose([piece.document for _, piece in batch])
            for (index, piece), proposed in zip(batch, proposals, strict=True):
                selected = joined(select(proposed, self.selection), self.splitters[0])
                shifted = (_shifted(mention, piece.offset) for mention in selected.mentions)
                found[index] += [mention for mention in shifted if piece.answers_for(mention.start)]
        return [document.with_mentions(mentions) for document, mentions in zip(documents, found, strict=True)]

    def _pieces(self, document: Document) -> Iterator["_Piece"]:
        """The document, or overlapping pieces of it, so that every mention lies well inside one and on no cut."""
        view = document.viewed()
        tokens, size = view.tokens, len(document.text)
        # Cut at and around each forced sentence split, so that every piece is short enough not to be split again.
        cuts = {
            cut + side * (splitter.longest // 2)
            for splitter in self.splitters
            if len(tokens) > splitter.longest
            for cut in splitter.forced_cuts(tokens, view.openings)
            for side in (-1, 0, 1)
        }
        if not cuts and size <= _PIECE:
            yield _Piece(document.changed(view=view), 0, 0, size)
            return
        cuts.update(bisect_left(tokens.starts, offset) for offset in range(_PIECE, size, _PIECE))
        for start, end in pairwise([0, *sorted(cut for cut in cuts if 0 < cut < len(tokens)), len(tokens)]):
            first, last = tokens.starts[max(start - _MARGIN, 0)], tokens.ends[min(end + _MARGIN, len(tokens)) - 1]
            piece = Document(document.id, document.text[first:last])
            yield _Piece(piece, first, tokens.starts[start], tokens.ends[end - 1])


class _Piece(NamedTuple):
    document: Document
    # Where it starts in the whole text, and the stretch of that in which its own mentions start.
    offset: int
    start: int
    end: int

    def answers_for(self, offset: int) -> bool:
        return self.start <= offset < self.end


def _shifted(mention: Mention, by: int) -> Mention:
    return (
        mention.changed(fragments=tuple((start + by, end + by) for start, end in mention.fragments)) if by else mention
    )
