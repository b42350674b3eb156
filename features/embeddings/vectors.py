"""fastText word vectors: trained on medical text, or read from spaCy or a user's file."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from clintag.corpus.cache import BatchCache
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import read_json, write_json
from clintag.corpus.text.tokens import Token, fold, words
from clintag.features.spacy_models import load_spacy

if TYPE_CHECKING:
    from clintag.features.embeddings.settings import VectorSettings

Floats = NDArray[np.float32]

_NGRAM_SIZES = (3, 4, 5, 6)
_MOST_WORDS = 300_000
_URL = re.compile(r"(?:https?://|www\.)\S+")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WordVectors:
    """A row for each word, then one for each bucket of character n-grams, quantized to int8 with a scale per row."""

    kind: ClassVar[str] = "vectors"
    # Words that share a row stand together, with spaces between.
    words: list[str]
    rows: NDArray[np.int8]
    scales: Floats
    ngram_sizes: Sequence[int] = _NGRAM_SIZES

    @classmethod
    def train(cls, passages: Sequence[list[str]], settings: "VectorSettings") -> Self:
        from clintag.features.embeddings.skipgram import train_skipgram, vocabulary

        total = sum(map(len, passages))
        log.info("Training word vectors on %s words", f"{total:,}")
        # In a tiny corpus, few words reach the usual count, and perhaps none.
        known = vocabulary(passages, settings.min_count if total > 10_000 else 1) or vocabulary(passages, 1)
        if not known:
            raise ClintagError("There is no text to learn embeddings from, beside URLs. Give files that hold some.")
        vectors = train_skipgram(passages, known, ngram_hashes(known, _NGRAM_SIZES), settings)
        return cls.quantized(known, vectors - vectors[: len(known)].mean(axis=0))

    @classmethod
    def read(cls, path: Path) -> Self:
        """The most frequent words of a fastText `.bin` or `.vec` file. Only a `.bin` has vectors for n-grams."""
        from gensim.models.fasttext import KeyedVectors, load_facebook_vectors

        try:
            if path.suffix == ".bin":
                found = load_facebook_vectors(str(path))
            else:
                found = KeyedVectors.load_word2vec_format(str(path), limit=_MOST_WORDS)
        except Exception as error:
            raise ClintagError(f"{path}: not readable as fastText vectors. Give a .bin or .vec file.") from error
        whole = cls.folded(zip(found.index_to_key, range(_MOST_WORDS), strict=False), found.vectors)
        if path.suffix != ".bin" or not found.bucket or found.max_n < found.min_n:
            return whole
        ngrams = cls.quantized([], found.vectors_ngrams)
        rows, scales = np.vstack([whole.rows, ngrams.rows]), np.append(whole.scales, ngrams.scales)
        return cls(whole.words, rows, scales, tuple(range(found.min_n, found.max_n + 1)))

    @classmethod
    def from_spacy(cls, name: str) -> Self:
        if not name:
            raise ClintagError("This language has no spaCy model set. Give the general embedding a source.")
        vocabulary = load_spacy(name).vocab
        # Many rare words share each of spaCy's rows; the first ones are those seen in real text.
        keys = islice(vocabulary.vectors.key2row.items(), _MOST_WORDS)
        return cls.folded(((vocabulary.strings[key], row) for key, row in keys), vocabulary.vectors.data)

    @classmethod
    def folded(cls, forms: Iterable[tuple[str, int]], vectors: Any) -> Self:
        """From forms and their rows, in order of frequency: the commonest spelling of a word gives its vector."""
        row_of: dict[str, int] = {}
        for form, row in forms:
            row_of.setdefault(fold(form), row)
        sharing: dict[int, list[str]] = defaultdict(list)
        for word, row in row_of.items():
            if " " not in word:
                sharing[row].append(word)
        return cls.quantized([" ".join(words) for words in sharing.values()], vectors[list(sharing)])

    @classmethod
    def quantized(cls, words: list[str], vectors: Floats) -> Self:
        scales = np.maximum(np.abs(vectors).max(axis=1), 1e-8) / 127
        return cls(words, np.round(vectors / scales[:, None]).astype(np.int8), scales.astype(np.float32))

    @property
    def width(self) -> int:
        return self.rows.shape[1]

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {word: row for row, sharing in enumerate(self.words) for word in sharing.split(" ")}

    @cached_property
    def _of_unknown(self) -> BatchCache[str, Floats]:
        return BatchCache(20_000)

    def embed(self, tokens: Sequence[Token]) -> Floats:
        distinct, places = np.unique([token.word for token in tokens], return_inverse=True)
        return self.of_words(distinct.tolist())[places]

    def of_words(self, words: Sequence[str]) -> Floats:
        rows = np.fromiter(map(self._row_of.get, words, repeat(-1)), np.intp)
        vectors = self.rows[rows].astype(np.float32)
        if unknown := np.flatnonzero(rows < 0).tolist():
            wanted = [words[index] for index in unknown]
            vectors[unknown] = list(map(self._of_unknown.many(wanted, self._from_ngrams).__getitem__, wanted))
        return standardized(vectors)

    def _from_ngrams(self, words: Sequence[str]) -> Floats:
        vectors = np.zeros((len(words), self.width), np.float32)
        if buckets := len(self.rows) - len(self.words):
            hashes, bounds = ngram_hashes(words, self.ngram_sizes)
            rows = len(self.words) + hashes % buckets
            for vector, (start, end) in zip(vectors, pairwise(bounds), strict=True):
                vector[:] = self.scales[rows[start:end]] @ self.rows.take(rows[start:end], axis=0)
        return vectors

    @property
    def constants(self) -> dict[str, Any]:
        return {"ngram_sizes": self.ngram_sizes}

    def save(self, folder: Path) -> None:
        write_json(folder / "words.json", self.words)
        save_file({"rows": self.rows, "scales": self.scales}, folder / "vectors.safetensors")

    @classmethod
    def load(cls, folder: Path, **constants: Any) -> Self:
        arrays: dict[str, Any] = load_file(folder / "vectors.safetensors")
        return cls(read_json(folder / "words.json"), arrays["rows"], arrays["scales"], **constants)


def passages(texts: Iterable[str]) -> list[list[str]]:
    """Each line's words without URLs."""
    return list(filter(None, (words(_URL.sub(" ", line)) for text in texts for line in text.splitlines())))


def standardized(vectors: Floats) -> Floats:
    """RMS normalization of each row, so that all embeddings have the same scale."""
    return vectors / (np.sqrt(np.mean(vectors * vectors, axis=1, keepdims=True)) + 1e-6)


def ngram_hashes(words: Sequence[str], ngram_sizes: Sequence[int]) -> tuple[NDArray[np.intp], list[int]]:
    """fastText's hash (FNV-1a, with signed bytes) of each n-gram, and the bounds of each word's hashes.

    It is computed here so that neither training nor tagging needs gensim.
    """
    data = np.frombuffer("".join(f"<{word}>" for word in words).encode(), np.int8)
    # Where each character starts: as int8, UTF-8's continuation bytes are below -64.
    firsts = np.flatnonzero(data >= -64)
    sizes = np.diff(firsts, append=len(data))
    ends = np.cumsum([len(word) + 2 for word in words])
    letters, hashes = np.arange(len(firsts)), [np.full(len(firsts), 2166136261, np.uint32)]
    for ahead in range(max(ngram_sizes)):
        at, code = np.minimum(letters + ahead, letters[-1]), hashes[-1]
        for byte in range(sizes.max()):
            mixed = (code ^ data.take(firsts[at] + byte, mode="clip").astype(np.uint32)) * np.uint32(16777619)
            code = np.where(byte < sizes[at], mixed, code)
        hashes.append(code)
    fits = letters[:, None] + np.array(ngram_sizes) <= np.repeat(ends, np.diff(ends, prepend=0))[:, None]
    by_size = np.stack([hashes[size] for size in ngram_sizes], 1)
    return by_size[fits].astype(np.intp), [0, *np.cumsum(fits.sum(1))[ends - 1].tolist()]
