"""The published CRF's features, in named groups."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self

from clintag.corpus.document import Document
from clintag.corpus.languages import Language
from clintag.corpus.tokens import Sentence
from clintag.features.dictionary import Dictionary
from clintag.features.pos import add_pos
from clintag.features.resources import Resources

Group = Literal["lexical", "affix", "shape", "pos", "position", "dictionary"]
# One list of feature names for each token.
Rows = list[list[str]]

_WINDOW = 3
_DICTIONARY_FILE = "dictionary.json"


@dataclass(frozen=True)
class Handcrafted:
    groups: tuple[Group, ...]
    language: Language
    dictionary: Dictionary | None

    @classmethod
    def learn(cls, groups: tuple[Group, ...], documents: Sequence[Document], resources: Resources) -> Self:
        language, lexicon = resources.language, resources.lexicon
        return cls(groups, language, Dictionary.learn(documents, language, lexicon) if "dictionary" in groups else None)

    def rows(self, document: Document, sentences: Sequence[Sentence], training: bool = False) -> Iterator[Rows]:
        """The features of each of the document's sentences."""
        tags = iter(add_pos([document], self.language)[0].pos or ()) if "pos" in self.groups else None
        for sentence in sentences:
            rows: Rows = [[] for _ in sentence]
            if "lexical" in self.groups:
                _add(rows, [[f"word={token.word}"] for token in sentence])
                stems = [self.language.stem(token.word) for token in sentence]
                _add_ngrams(rows, "stem", stems, longest=3)
            if "affix" in self.groups:
                _add(rows, [_affixes(token.word) for token in sentence])
            if "shape" in self.groups:
                _add(rows, [_shape_flags(token.form) for token in sentence])
                _add_ngrams(rows, "shape", [shape(token.form) for token in sentence], longest=1, window=1)
            if tags is not None:
                _add_ngrams(rows, "pos", [next(tags) for _ in sentence], longest=2)
            if "position" in self.groups:
                _add(rows, [[_position(index, len(sentence))] for index in range(len(sentence))])
            if self.dictionary:
                _add(rows, self.dictionary.marks(sentence, without=document.group if training else None))
            yield rows

    def save(self, folder: Path) -> None:
        if self.dictionary:
            self.dictionary.save(folder / _DICTIONARY_FILE)

    @classmethod
    def load(cls, folder: Path, groups: tuple[Group, ...], language: Language) -> Self:
        stored = Dictionary.load(folder / _DICTIONARY_FILE, language) if "dictionary" in groups else None
        return cls(groups, language, stored)


def _add(rows: Rows, more: Sequence[Sequence[str]]) -> None:
    for row, features in zip(rows, more, strict=True):
        row += features


def _add_ngrams(rows: Rows, name: str, values: list[str], longest: int, window: int = _WINDOW) -> None:
    """Every single value in the window, and the longer n-grams that hold or touch the token."""
    padded = ["<"] * window + values + [">"] * window
    grams = padded
    for size in range(1, longest + 1):
        if size > 1:
            grams = [f"{gram} {value}" for gram, value in zip(grams, padded[size - 1 :], strict=False)]
        offsets = range(-window, window + 1) if size == 1 else range(-2, 4 - size)
        for offset in offsets:
            prefix = f"{name}{size}[{offset}]="
            for row, gram in zip(rows, grams[window + offset :], strict=False):
                row.append(prefix + gram)


@lru_cache(maxsize=100_000)
def _affixes(word: str) -> list[str]:
    sizes = [size for size in (2, 4, 5) if size < len(word)]
    return [f"{side}={affix}" for n in (3, *sizes) for side, affix in (("prefix", word[:n]), ("suffix", word[-n:]))]


@lru_cache(maxsize=100_000)
def shape(form: str) -> str:
    classes = "".join("0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in form)
    return re.sub(r"(.)\1+", r"\1\1", classes)


def _shape_flags(form: str) -> list[str]:
    flags = {"capitalised": form[0].isupper(), "capitals": form.isupper(), "digits": form.isdigit()}
    return [name for name, holds in flags.items() if holds]


def _position(index: int, length: int) -> str:
    return "LEFT" if index < length / 4 else "RIGHT" if index >= 3 * length / 4 else "CENTER"
