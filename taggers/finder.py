"""The Tag stage. Whatever adds, drops, splits or joins a mention happens here."""

from collections.abc import Sequence
from dataclasses import dataclass

from clintag.corpus.document import Document
from clintag.corpus.text.cues import CueList
from clintag.taggers.coordination import Joiner
from clintag.taggers.corrections import corrected
from clintag.taggers.gazetteer import Gazetteer
from clintag.taggers.protocol import Tagger
from clintag.taggers.unnamed import UnnamedTumours


@dataclass(frozen=True)
class MentionFinder:
    tagger: Tagger
    joiner: Joiner | None = None
    gazetteer: Gazetteer | None = None
    cues: CueList | None = None

    def find(self, documents: Sequence[Document]) -> list[Document]:
        tagged = self.tagger.tag(documents)
        return self.correct(list(map(self.joiner.join, tagged)) if self.joiner else tagged)

    def correct(self, documents: Sequence[Document]) -> list[Document]:
        """What the vocabulary and the cues change in the mentions that the model found."""
        return list(map(self._corrected, documents))

    def _corrected(self, document: Document) -> Document:
        if self.gazetteer:
            document = self.gazetteer.add_missed(document)
        if self.cues:
            document = corrected(document, self.cues)
        if self.gazetteer:
            unnamed = UnnamedTumours(self.gazetteer.vocabulary, self.gazetteer.label)
            document = unnamed.with_sign(unnamed.with_adjectives_checked(document))
        return document
