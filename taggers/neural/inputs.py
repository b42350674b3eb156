"""Documents as arrays, and arrays as batches."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from clintag.corpus.tokens import Sentence, Token
from clintag.features.handcrafted import Rows

# A sentence is the numbers of its rows in a TokenTable.
RowNumbers = NDArray[np.intp]

PADDING = 0
MARK, NUMBER, CAPITALS, LOWER, TITLE, MIXED = range(1, 7)
CASES = 7
SPELLING_LENGTH = 20

_UNKNOWN_LETTER = 1
_GLUED = "glued"


class Reading(NamedTuple):
    """All that is known of one document's tokens before the network sees them."""

    sentences: list[Sentence]
    marks: Rows
    vectors: NDArray[np.float16]


@dataclass(frozen=True)
class Vocabulary:
    letters: dict[str, int]
    marks: dict[str, int]

    @classmethod
    def learn(cls, readings: Sequence[Reading]) -> Self:
        words = Counter(token.word for r in readings for sentence in r.sentences for token in sentence)
        letters = Counter(letter for word, count in words.items() for letter in word * min(count, 3))
        marks = Counter(mark for reading in readings for row in reading.marks for mark in row)
        return cls(_numbered(letters, first=_UNKNOWN_LETTER + 1), _numbered(marks + Counter({_GLUED: 3}), first=1))


class Batch(NamedTuple):
    """Axes: B sentences, T tokens, V distinct words."""

    mask: Tensor  # [B, T]
    vectors: Tensor  # [B, T, width]
    cases: Tensor  # [B, T]
    marks: Tensor  # [B, T, most marks]
    words: Tensor  # [B, T], into spellings
    spellings: Tensor  # [V, SPELLING_LENGTH]
    sentences: list[Sentence]


class TokenTable:
    """A row for every token of some documents. Row 0 is padding."""

    def __init__(self, readings: Sequence[Reading], vocabulary: Vocabulary) -> None:
        sentences = [sentence for reading in readings for sentence in reading.sentences]
        self.tokens = [Token(0, 0, "", ""), *(token for sentence in sentences for token in sentence)]
        starts = np.cumsum([1, *map(len, sentences)])
        self.sentences = [np.arange(start, end) for start, end in pairwise(starts)]
        padding = np.zeros((1, readings[0].vectors.shape[1]), np.float16)
        self._vectors = np.concatenate([padding, *(reading.vectors for reading in readings)])
        self._cases = np.array([PADDING, *(_case(token.form) for token in self.tokens[1:])])
        numbers: dict[str, int] = {}
        self._words = np.array([numbers.setdefault(token.word, len(numbers)) for token in self.tokens])
        self._spellings = np.array([_spelling(word, vocabulary) for word in numbers])
        marks = [[], *(row for reading in readings for row in reading.marks)]
        self._marks = np.zeros((len(marks), 1 + max(map(len, marks))), np.int32)
        for index, row in enumerate(marks):
            if row:
                self._marks[index, 1 : 1 + len(row)] = [vocabulary.marks.get(mark, PADDING) for mark in row]
        # Only letters glued to digits count, as in "T3N0": spacing around marks varies with the typist.
        glued = [
            before.end == token.start and before.word.isalnum() and token.word.isalnum()
            for before, token in pairwise(self.tokens)
        ]
        self._marks[1:, 0] = np.array(glued) * vocabulary.marks[_GLUED]
        self._marks[starts[:-1], 0] = PADDING

    def batch(
        self, sentences: Sequence[RowNumbers], device: torch.device, capitals: NDArray[np.bool_] | None = None
    ) -> Batch:
        rows = padded(sentences)
        cases = self._cases[rows]
        if capitals is not None:
            cases[capitals] = np.minimum(cases[capitals], CAPITALS)
        distinct, words = np.unique(self._words[rows], return_inverse=True)
        arrays = (rows > 0, self._vectors[rows], cases, self._marks[rows], words.reshape(rows.shape))
        mask, vectors, case, marks, word, spellings = (
            torch.from_numpy(array).to(device, non_blocking=True) for array in (*arrays, self._spellings[distinct])
        )
        tokens = [list(map(self.tokens.__getitem__, sentence.tolist())) for sentence in sentences]
        return Batch(mask, vectors, case, marks, word, spellings, tokens)


def padded(sequences: Sequence[Sequence[int] | RowNumbers]) -> RowNumbers:
    matrix = np.zeros((len(sequences), max(map(len, sequences))), np.intp)
    for row, sequence in zip(matrix, sequences, strict=True):
        row[: len(sequence)] = sequence
    return matrix


def by_length(lengths: Sequence[int], order: Iterable[int], tokens: int) -> Iterator[list[int]]:
    """Batches of like length with at most so many tokens, padding included. `order` breaks ties."""
    batch: list[int] = []
    for index in sorted(order, key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _numbered(counts: Counter[str], first: int) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(n for n in counts if counts[n] >= 3), first)}


def _case(form: str) -> int:
    if not form[0].isalpha():
        return NUMBER if form[0].isdigit() else MARK
    return LOWER if form.islower() else CAPITALS if form.isupper() else TITLE if form.istitle() else MIXED


def _spelling(word: str, vocabulary: Vocabulary) -> list[int]:
    room = SPELLING_LENGTH - 2
    kept = word if len(word) <= room else word[: room // 2] + word[-room // 2 :]
    letters = [PADDING, *(vocabulary.letters.get(letter, _UNKNOWN_LETTER) for letter in kept)]
    return letters + [PADDING] * (SPELLING_LENGTH - len(letters))
