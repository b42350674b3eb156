"""Parts of speech from spaCy, on clintag's own tokens."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from clintag.corpus.document import Document
from clintag.corpus.errors import ClintagError
from clintag.corpus.languages import Language
from clintag.corpus.sentences import Splitter
from clintag.corpus.tokens import Token, Tokens, tokenize


def add_pos(documents: Sequence[Document], language: Language) -> list[Document]:
    """Nothing here is learned from the corpus, so the tags can be computed once for all folds."""
    return [replace(d, pos=tuple(pos_of(d, tokenize(d.text), language))) for d in documents]


def pos_of(document: Document, wanted: Iterable[Token], language: Language) -> list[str]:
    """The tags of some of the document's tokens. Only their sentences are read."""
    tokens = tokenize(document.text)
    places = [bisect_left(tokens.starts, token.start) for token in wanted]
    tags = _tags(document.text, tokens, set(places), language) if document.pos is None else document.pos
    return [tags[place] for place in places]


def _tags(text: str, tokens: Tokens, places: set[int], language: Language) -> dict[int, str]:
    if not language.spacy:
        raise ClintagError(f"No spaCy model is set for {language.name.title()}. Train with --without pos.")
    nlp = load_spacy(language.spacy)
    from spacy.tokens import Doc

    bounds = [each for each in Splitter().bounds(text, tokens) if not places.isdisjoint(range(*each))]
    sentences = nlp.pipe((Doc(nlp.vocab, tokens.forms[start:end]) for start, end in bounds), batch_size=64)
    return {start + token.i: token.pos_ for (start, _), each in zip(bounds, sentences, strict=True) for token in each}


@cache
def load_spacy(name: str) -> Any:
    import spacy

    if not spacy.util.is_package(name):
        raise ClintagError(f"The spaCy model {name} is not installed. Run: python -m spacy download {name}")
    return spacy.load(name, exclude=["parser", "senter", "ner", "lemmatizer", "attribute_ruler"])
