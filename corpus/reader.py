"""The Read stage: a clean view of each note for the stages after it, and the way back to the note as saved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from clintag.corpus.document import Document, Evidence, Mention, Tumour
from clintag.corpus.text.cues import CueList
from clintag.corpus.text.identification import foreign_language
from clintag.corpus.text.languages import Language
from clintag.corpus.text.markup import clean, unreadable
from clintag.corpus.text.view import View

MAX_NOTE = 20_000_000
TOO_LONG = f"the note is longer than {MAX_NOTE:,} characters. Split it into separate notes."


@dataclass(frozen=True)
class NoteReader:
    language: Language
    cues: CueList | None = None
    any_language: bool = False

    def read(self, documents: Sequence[Document]) -> list[Document]:
        """As `clean`, but a note that cannot be tagged gets an `error`, and goes on without its text."""
        return [self._checked(document) for document in documents]

    def clean(self, documents: Sequence[Document]) -> list[Document]:
        """Each document with its clean text, its mentions moved there, and its view."""
        return [self._cleaned(document) for document in documents]

    def _cleaned(self, document: Document) -> Document:
        view = View(document.text, clean(document.text), frozenset(self.language.abbreviations), self.cues)
        if not view.clean.steps:
            return document.changed(view=view)
        mentions = _moved(document.mentions, view.clean.text, view.clean.rewritten_span)
        return document.changed(text=view.clean.text, mentions=mentions, pos=None, view=view)

    def _checked(self, saved: Document) -> Document:
        if saved.error or len(saved.text) > MAX_NOTE:
            return _refused(saved, saved.error or TOO_LONG)
        if cause := unreadable(saved.text):
            return _refused(saved, cause)
        document = self._cleaned(saved)
        words = document.viewed().tokens.words
        if self.any_language or not (foreign := foreign_language(document.text, words, self.language)):
            return document
        mismatch = f"{foreign.language}, and the model reads {self.language.name.title()}."
        if not foreign.is_certain:
            return document.changed(review_reason=f"The note may be in {mismatch}")
        return _refused(
            saved,
            f"the note is in {mismatch} Train a model for it (French: make train-neural CORPUS=fracco) "
            "and give it with --model, or insist with --any-language.",
        )


def as_saved(documents: Sequence[Document]) -> list[Document]:
    """Each document with the text that it came with, and the offsets of its mentions and evidence into that."""
    return [_restored(document, document.viewed()) for document in documents]


def _restored(document: Document, view: View) -> Document:
    mentions = _moved(document.mentions, view.saved, view.clean.saved_span) if view.clean.steps else document.mentions
    if document.review_reason:
        mentions = tuple(mention.for_review(document.review_reason) for mention in mentions)
    tumours = tuple(_quoting_saved(each, view) for each in document.tumours) if view.clean.steps else document.tumours
    return document.changed(text=view.saved, mentions=mentions, tumours=tumours, staging=(), view=None)


def _quoting_saved(tumour: Tumour, view: View) -> Tumour:
    spans = ((each.field, *view.clean.saved_span(each.start, each.end)) for each in tumour.evidence)
    return replace(tumour, evidence=tuple(Evidence(name, a, b, view.saved[a:b]) for name, a, b in spans))


def _refused(document: Document, error: str) -> Document:
    return Document(document.id, "", error=error, view=replace(View.of(""), saved=document.text))


def _moved(mentions: Sequence[Mention], text: str, move: Callable[[int, int], tuple[int, int]]) -> tuple[Mention, ...]:
    placed = (Mention.within(text, m.label, tuple(move(*fragment) for fragment in m.fragments)) for m in mentions)
    return tuple(m.changed(fragments=new.fragments, text=new.text) for m, new in zip(mentions, placed, strict=True))
