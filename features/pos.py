"""Parts of speech from spaCy, on clintag's own tokens."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from clintag.corpus.document import Document
from clintag.corpus.errors import ClintagError
from clintag.corpus.languages import Language
from clintag.corpus.sentences import Splitter


def add_pos(documents: Sequence[Document], language: Language) -> list[Document]:
    """Nothing here is learned from the corpus, so the tags can be computed once for all folds."""
    return [d if d.pos is not None else replace(d, pos=_tags(d.text, language)) for d in documents]


def _tags(text: str, language: Language) -> tuple[str, ...]:
    if not language.spacy:
        raise ClintagError(f"No spaCy model is set for {language.name.title()}. Train with --without pos.")
    nlp = load_spacy(language.spacy)
    from spacy.tokens import Doc

    sentences = (Doc(nlp.vocab, [token.form for token in sentence]) for sentence in Splitter().split(text))
    return tuple(token.pos_ for sentence in nlp.pipe(sentences, batch_size=64) for token in sentence)


@cache
def load_spacy(name: str) -> Any:
    import spacy

    if not spacy.util.is_package(name):
        raise ClintagError(f"The spaCy model {name} is not installed. Run: python -m spacy download {name}")
    return spacy.load(name, exclude=["parser", "senter", "ner", "lemmatizer", "attribute_ruler"])
