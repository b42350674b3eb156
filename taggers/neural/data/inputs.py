"""Documents as arrays: a row for each token."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from operator import eq
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.cache import cached
from clintag.corpus.text.sentences import Bounds
from clintag.corpus.text.tokens import Sentence, Tokens
from clintag.features.embeddings.stack import Embedded
from clintag.features.handcrafted.groups import Rows

# A sentence is the numbers of its rows in a TokenTable.
RowNumbers = NDArray[np.intp]

PADDING = 0
PUNCTUATION, NUMBER, CAPITALS, LOWER, TITLE, MIXED = range(1, 7)
CASES = 7

_UNKNOWN_LETTER = 1
_GLUED = "glued"


class Featurized(NamedTuple):
    """One document's tokens, the bounds of its sentences, and each token's features if the model has any."""

    tokens: Tokens
    bounds: Bounds
    features: Rows

    def sentences(self) -> list[Sentence]:
        return [self.tokens[start:end] for start, end in self.bounds]


@dataclass(frozen=True)
class InputVocabulary:
    """The row of each letter and each sparse feature in the network's embedding tables."""

    letters: dict[str, int]
    features: dict[str, int]
    # The character CNN's input length, padding included. A longer word loses its middle.
    spelling_length: int = 20

    @classmethod
    def learn(cls, featurized: Sequence[Featurized]) -> Self:
        words = Counter(word for each in featurized for word in each.tokens.words)
        letters = Counter(letter for word, uses in words.items() for letter in word * min(uses, 3))
        features = Counter(feature for each in featurized for row in each.features for feature in row)
        return cls(_numbered(letters, first=_UNKNOWN_LETTER + 1), _numbered(features + Counter({_GLUED: 3}), first=1))


class TokenTable:
    """A row for every token of some documents. Row 0 is padding."""

    def __init__(self, featurized: Sequence[Featurized], embedded: Embedded, vocabulary: InputVocabulary) -> None:
        self.tokens = tokens = Tokens.joined([Tokens([0], [0], [""], [""]), *(each.tokens for each in featurized)])
        starts = np.cumsum([1, *(end - start for each in featurized for start, end in each.bounds)])
        rows = np.arange(len(tokens))
        self.sentences = [rows[start:end] for start, end in pairwise(starts.tolist())]
        # The document that each row belongs to.
        self.owners = np.repeat(np.arange(-1, len(featurized)), [1, *(len(each.tokens) for each in featurized)])
        self.vectors, self.vector_numbers = embedded.vectors, np.append(PADDING, embedded.numbers)

        self._vocabulary = vocabulary
        examples = dict(zip(tokens.forms, tokens.words, strict=True))
        self._words = list(examples.values())
        self.forms = _array(map(dict(zip(examples, count())).__getitem__, tokens.forms))
        self.cases = _array(map(_case, examples))[self.forms]

        features = [row for each in featurized for row in each.features]
        self.features = np.zeros((len(self.tokens), 1 + max(map(len, features), default=0)), np.int32)
        for index, row in enumerate(features, 1):
            if row:
                self.features[index, 1 : 1 + len(row)] = [vocabulary.features.get(feature, PADDING) for feature in row]
        # Only letters glued to digits count, as in "T3N0": spacing around punctuation varies with the typist.
        plain = _array(map(str.isalnum, self._words))[self.forms]
        touching = _array(map(eq, tokens.ends, tokens.starts[1:]))
        self.features[1:, 0] = (touching & plain[:-1] & plain[1:]) * vocabulary.features[_GLUED]
        self.features[starts[:-1], 0] = PADDING
        self._spellings = np.full((len(examples), vocabulary.spelling_length), -1)

    def spellings(self, forms: RowNumbers) -> RowNumbers:
        """The letters of these forms, worked out when first asked for."""
        if new := forms[self._spellings[forms, 0] < 0].tolist():
            self._spellings[new] = _spelled([self._words[form] for form in new], self._vocabulary)
        return self._spellings[forms]


def by_length(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Length bucketing: batches of at most `tokens` tokens, padding included."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _array(values: Iterable[int]) -> RowNumbers:
    return np.fromiter(values, np.intp)


def _numbered(counts: Counter[str], first: int) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(n for n in counts if counts[n] >= 3), first)}


@cached(200_000)
def _case(form: str) -> int:
    if not form[:1].isalpha():
        return PADDING if not form else NUMBER if form[0].isdigit() else PUNCTUATION
    return LOWER if form.islower() else CAPITALS if form.isupper() else TITLE if form.istitle() else MIXED


def _spelled(words: Sequence[str], vocabulary: InputVocabulary) -> RowNumbers:
    room = vocabulary.spelling_length - 2
    kept = [word if len(word) <= room else word[: room // 2] + word[-room // 2 :] for word in words]
    # numpy holds strings as code points, padded with zeros.
    points = np.array(kept, f"U{room}").view(np.uint32).reshape(-1, room)
    numbers = np.full(points.max() + 1, _UNKNOWN_LETTER)
    numbers[0] = PADDING
    for letter, number in vocabulary.letters.items():
        numbers[ord(letter) : ord(letter) + 1] = number
    return np.pad(numbers[points], ((0, 0), (1, 1)))
