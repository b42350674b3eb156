"""A model at work. A note passes through Read, Tag, Assert, Code and Register; each alone sets its fields."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from clintag import arguments
from clintag.assertion.asserter import Asserter
from clintag.corpus import extras
from clintag.corpus.codes import describe
from clintag.corpus.document import Document, Mention
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.reading import batched_by_size
from clintag.corpus.reader import NoteReader, as_saved
from clintag.corpus.terms.terminologies import Term, ValidCodes, descriptions
from clintag.corpus.terms.vocabulary import NO_USAGE, LocalUsage, Vocabulary
from clintag.corpus.text.languages import Language
from clintag.corpus.threads import one_blas_thread
from clintag.normalization.coder import Coder
from clintag.normalization.protocol import Normalizer
from clintag.registry.register import Registrar
from clintag.registry.reportability import Reportability
from clintag.taggers.coordination import Joiner
from clintag.taggers.finder import MentionFinder
from clintag.taggers.gazetteer import Gazetteer
from clintag.taggers.protocol import Tagger

BATCH_CHARACTERS = 300_000
# A shorter note counts as this long. The objects of many notes at once would outlive the garbage collector's quick
# passes, and set off its full ones.
_LEAST_CHARACTERS = 2000

T = TypeVar("T")
Stage = Callable[[Sequence[Document]], list[Document]]


@dataclass(frozen=True, repr=False)
class Model:
    """A trained model, as `clintag.load` and `clintag.train` give it."""

    language: Language
    tagger: Tagger
    joiner: Joiner | None
    normalizer: Normalizer | None
    asserter: Asserter
    descriptions: Mapping[str, str] = field(default_factory=dict)
    local_usage: LocalUsage = NO_USAGE
    # The terminologies given at load time. Their names are found, and no other code of their systems comes out.
    terminology: Sequence[Term] = ()
    # The settings of its training, for people to read. Tagging never reads them.
    trained_with: Mapping[str, Any] = field(default_factory=dict)
    # Its folder's name and a fingerprint of its files, once saved.
    name: str = "unsaved"
    any_language: bool = False
    # Which tumours count, if a registry has given its own rules.
    reportability: Reportability | None = None
    # How another process loads this model, which is all that a pickle of it holds.
    reload: Callable[[], "Model"] | None = None

    def tag(self, text: str) -> Document:
        """Find the mentions in one note, with their codes and their assertion.

        Args:
            text: The note. The mentions' offsets count its characters.
        """
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str]) -> Iterator[Document]:
        """As `tag`, for many texts: lazily, in order, and faster. Ids count from 1.

        A text that cannot be tagged raises `ClintagError` in its turn, after those before it have come out.

        Args:
            texts: The notes, as a list, a generator or a column of a DataFrame.
        """
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            raise ClintagError(f"pipe takes many texts, not one {type(texts).__name__}. Use tag for one text.")
        # Iterating over a dictionary or a DataFrame gives its keys, which would be tagged in silence.
        if isinstance(texts, Mapping) or hasattr(texts, "columns"):
            raise ClintagError(
                f"pipe takes texts, not a {type(texts).__name__}. Give its values, or its column of notes."
            )
        return self._piped(texts)

    def describe(self, code: str) -> str:
        """The terminology's description of a code, or nothing.

        Args:
            code: A code such as 8140/3 or C0025202.
        """
        arguments.require("code", code, str, "a code such as 8140/3")
        return describe(code, self.descriptions)

    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        """What `tag` gives. A note that cannot be tagged gets an `error` and no mentions."""
        stages = [self._reader.read, self._finder.find, self.asserter.assess, *self._coding, *self._registering]
        return _run(stages, documents)

    def annotate_given(self, documents: Sequence[Document]) -> list[Document]:
        """As `annotate`, for mentions that the documents already have."""
        return _run([self._reader.clean, self.asserter.assess, *self._coding], documents)

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        """What the model alone has learned from its corpus: no vocabulary, no assertion, and no correction."""
        return _run([self._reader.clean, MentionFinder(self.tagger, self.joiner).find, self._normalize], documents)

    def corrected(self, predicted: Sequence[Document]) -> list[Document]:
        """The mentions that `annotate` gives, from those that `predict` gave, so that the tagger runs only once."""
        found = [
            d.with_mentions(Mention(m.label, m.fragments, m.text, m.confidence) for m in d.mentions) for d in predicted
        ]
        return _run([self._reader.read, self._finder.correct, self.asserter.assess, *self._coding], found)

    def code(self, documents: Sequence[Document]) -> list[Document]:
        """As `predict`, for mentions that the documents already have."""
        return _run([self._reader.clean, self._normalize], documents)

    def __repr__(self) -> str:
        return f"<clintag.Model {self.name}: {self.tagger.kind} tagger for {self.language.name.title()}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if not self.reload:
            raise ClintagError("Only a saved model can be pickled. Load it with clintag.load first.")
        return self.reload, ()

    def _piped(self, texts: Iterable[object]) -> Iterator[Document]:
        documents = (_as_document(str(number), text) for number, text in enumerate(texts, 1))
        for batch in batched(documents, lambda document: document.text):
            for document in self.annotate(batch):
                if document.error:
                    raise ClintagError(f"Text {document.id}: {document.error}")
                yield document

    def _normalize(self, documents: Sequence[Document]) -> list[Document]:
        return self.normalizer.normalize(documents, self._allowed) if self.normalizer else list(documents)

    @cached_property
    def _reader(self) -> NoteReader:
        return NoteReader(self.language, self.asserter.cues, self.any_language)

    @cached_property
    def _finder(self) -> MentionFinder:
        gazetteer = Gazetteer(self.vocabulary, self._tumour_label) if self.vocabulary else None
        return MentionFinder(self.tagger, self.joiner, gazetteer, self.asserter.cues)

    @cached_property
    def _coding(self) -> list[Stage]:
        if not self.normalizer:
            return []
        terms = self.asserter.cues and self.asserter.cues.terms
        return [Coder(self.normalizer, self._allowed, terms, self.vocabulary, self._tumour_label).code]

    @cached_property
    def _registering(self) -> list[Stage]:
        if not self._tumour_label:
            return []
        registrar = Registrar.for_language(self.language.code, self.reportability, self.vocabulary, self._tumour_label)
        return [registrar.register] if registrar else []

    @cached_property
    def _allowed(self) -> ValidCodes | None:
        return ValidCodes(descriptions(self.terminology)) if self.terminology else None

    @cached_property
    def _tumour_label(self) -> str:
        """The label whose mentions get ICD-O morphology codes, if there is one."""
        return self.normalizer.morphology_label(self.tagger.mention_labels) if self.normalizer else ""

    @cached_property
    def vocabulary(self) -> Vocabulary | None:
        if not self._tumour_label:
            return None
        given = descriptions(self.terminology)
        own = [Term(text, "", (code,)) for code, text in self.descriptions.items() if code not in given]
        return Vocabulary.for_language(self.language.code, [*self.terminology, *own], self.local_usage)


def batched(notes: Iterable[T], text_of: Callable[[T], str]) -> Iterator[list[T]]:
    """As many at a time as `Model.annotate` is quickest on."""
    return batched_by_size(notes, lambda note: max(len(text_of(note)), _LEAST_CHARACTERS), BATCH_CHARACTERS)


def _run(stages: Sequence[Stage], documents: Sequence[Document]) -> list[Document]:
    with extras.explained(), one_blas_thread():
        for stage in stages:
            documents = stage(documents)
        return as_saved(documents)


def _as_document(name: str, text: object) -> Document:
    if isinstance(text, str):
        return Document(name, text)
    return Document(name, "", error=f"it is {type(text).__name__}, not text. Give a string.")
