"""Documents as arrays: a row for each token."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count, pairwise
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

    def spelled(self, words: Sequence[str]) -> RowNumbers:
        """The rows of each word's letters, with padding around them."""
        room, spellings = self.spelling_length - 2, np.full((len(words), self.spelling_length), PADDING)
        for spelling, word in zip(spellings, words, strict=True):
            kept = word if len(word) <= room else word[: room // 2] + word[-room // 2 :]
            spelling[1 : 1 + len(kept)] = [self.letters.get(letter, _UNKNOWN_LETTER) for letter in kept]
        return spellings

    def extended(self, other: Self) -> Self:
        """With the other's new letters and features, numbered after its own."""
        letters = _appended(self.letters, other.letters, first=_UNKNOWN_LETTER + 1)
        return replace(self, letters=letters, features=_appended(self.features, other.features, first=1))


class TokenTable:
    """A row for every token of some documents. Row 0 is padding."""

    def __init__(self, featurized: Sequence[Featurized], embedded: Embedded, vocabulary: InputVocabulary) -> None:
        self.tokens = tokens = Tokens.joined([Tokens([0], [0], [""], [""]), *(each.tokens for each in featurized)])
        # The first row of each sentence, and the end of the last.
        self.bounds = _array(accumulate((end - start for each in featurized for start, end in each.bounds), initial=1))
        # The document that each row belongs to.
        self.owners = np.repeat(np.arange(-1, len(featurized)), [1, *(len(each.tokens) for each in featurized)])
        self.vectors, self.vector_numbers = embedded.vectors, np.append(PADDING, embedded.numbers)

        self.vocabulary = vocabulary
        examples = dict(zip(tokens.forms, tokens.words, strict=True))
        # By the number of their form.
        self.words = list(examples.values())
        self.forms = _array(map(dict(zip(examples, count())).__getitem__, tokens.forms))
        self.cases = _array(map(_case, examples))[self.forms]

        features = [row for each in featurized for row in each.features]
        self.features = np.zeros((len(self.tokens), 1 + max(map(len, features), default=0)), np.int32)
        for index, row in enumerate(features, 1):
            if row:
                self.features[index, 1 : 1 + len(row)] = [vocabulary.features.get(feature, PADDING) for feature in row]
        # Only letters glued to digits count, as in "T3N0": spacing around punctuation varies with the typist.
        plain = _array(map(str.isalnum, self.words))[self.forms]
        touching = _array(map(eq, tokens.ends, tokens.starts[1:]))
        self.features[1:, 0] = (touching & plain[:-1] & plain[1:]) * vocabulary.features[_GLUED]
        self.features[self.bounds[:-1], 0] = PADDING

    @property
    def sentences(self) -> list[RowNumbers]:
        return [np.arange(start, end) for start, end in pairwise(self.bounds.tolist())]

    def spellings(self, forms: RowNumbers) -> RowNumbers:
        """The letters of these forms."""
        return self.vocabulary.spelled([self.words[form] for form in forms])


def _array(values: Iterable[int]) -> RowNumbers:
    return np.fromiter(values, np.intp)


def _numbered(counts: Counter[str], first: int) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(n for n in counts if counts[n] >= 3), first)}


def _appended(numbered: dict[str, int], names: Iterable[str], first: int) -> dict[str, int]:
    return numbered | dict(zip((name for name in names if name not in numbered), count(first + len(numbered))))


@cached(200_000)
def _case(form: str) -> int:
    if not form[:1].isalpha():
        return PADDING if not form else NUMBER if form[0].isdigit() else PUNCTUATION
    return LOWER if form.islower() else CAPITALS if form.isupper() else TITLE if form.istitle() else MIXED
