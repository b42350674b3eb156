"""A cheap first look, at three word vectors at a time, which passes over sentences that plainly hold no mention."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np

from clintag.taggers.neural.inputs import RowNumbers, TokenTable

_WINDOW = (-1, 0, 1)
_UNITS = 32
# Tokens outside mentions that are shown for each one inside.
_NEGATIVES = 4
# The log-odds, under that sampling, from which a token makes its sentence worth reading.
_THRESHOLD = -0.5


@dataclass(frozen=True)
class Sieve:
    arrays: dict[str, Any]

    @classmethod
    def fit(cls, table: TokenTable, inside: RowNumbers, seed: int) -> Self:
        from sklearn.neural_network import MLPClassifier

        outside = np.random.default_rng(seed).permutation(np.setdiff1d(np.arange(1, len(table.tokens)), inside))
        rows = np.append(inside, outside[: _NEGATIVES * len(inside)])
        inputs = table.vectors[_windows(table)[:, rows].T].reshape(len(rows), -1).astype(np.float32)
        with warnings.catch_warnings(action="ignore"):
            net = MLPClassifier((_UNITS,), alpha=0.01, max_iter=max(8, 200_000 // len(rows)), random_state=seed)
            net.fit(inputs, np.arange(len(rows)) < len(inside))
        hidden = net.coefs_[0].reshape(len(_WINDOW), -1, _UNITS)
        return cls({"hidden": hidden, "bias": net.intercepts_[0], "out": net.coefs_[1], "base": net.intercepts_[1]})

    def passing(self, table: TokenTable) -> Sequence[RowNumbers]:
        projected = table.vectors.astype(np.float32) @ self.arrays["hidden"]
        hidden = sum(each.take(numbers, axis=0) for each, numbers in zip(projected, _windows(table), strict=True))
        odds = ((hidden + self.arrays["bias"]).clip(min=0) @ self.arrays["out"] + self.arrays["base"]).ravel()
        best = np.maximum.reduceat(odds, [sentence[0] for sentence in table.sentences])
        return list(compress(table.sentences, best >= _THRESHOLD))


def _windows(table: TokenTable) -> RowNumbers:
    """The vectors [window, rows] around each row, with padding beyond its sentence."""
    sentence_of = np.repeat(np.arange(len(table.sentences) + 1), [1, *map(len, table.sentences)])
    return np.stack([np.roll(table.vector_numbers, -by) * (np.roll(sentence_of, -by) == sentence_of) for by in _WINDOW])
