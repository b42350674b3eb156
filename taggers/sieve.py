"""A cheap first look, at three word vectors at a time, which finds the few stretches that may hold a mention."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from clintag.features.embeddings import Embedded
from clintag.taggers.spans import Span

_FILE = "sieve.safetensors"
_WINDOW = (-1, 0, 1)
_UNITS = 32
# Tokens outside mentions that are shown for each one inside.
_NEGATIVES = 4


@dataclass(frozen=True)
class Sieve:
    """Sentences come as the vectors of all their tokens, and their lengths."""

    arrays: dict[str, Any]

    @classmethod
    def fit(cls, tokens: Embedded, lengths: Sequence[int], gold: Sequence[Collection[Span]], seed: int) -> Self:
        from sklearn.neural_network import MLPClassifier

        inside = np.zeros(len(tokens.numbers), bool)
        for first, found in zip(np.cumsum(lengths) - lengths, gold, strict=True):
            for span in found:
                inside[first + span.start : first + span.end] = True
        outside = np.random.default_rng(seed).permutation(np.flatnonzero(~inside))
        rows = np.append(np.flatnonzero(inside), outside[: _NEGATIVES * inside.sum()])
        inputs = tokens.vectors[_windows(tokens, lengths)[:, rows].T].reshape(len(rows), -1).astype(np.float32)
        with warnings.catch_warnings(action="ignore"):
            net = MLPClassifier((_UNITS,), alpha=0.01, max_iter=max(8, 200_000 // len(rows)), random_state=seed)
            net.fit(inputs, inside[rows])
        hidden = net.coefs_[0].reshape(len(_WINDOW), -1, _UNITS)
        return cls({"hidden": hidden, "bias": net.intercepts_[0], "out": net.coefs_[1], "base": net.intercepts_[1]})

    def odds(self, tokens: Embedded, lengths: Sequence[int]) -> NDArray[np.float32]:
        """The log-odds, under the sampling of `fit`, that each token lies in a mention."""
        projected = tokens.vectors.astype(np.float32) @ self.arrays["hidden"] + self.arrays["bias"] / len(_WINDOW)
        hidden, *others = (each.take(at, axis=0) for each, at in zip(projected, _windows(tokens, lengths), strict=True))
        for other in others:
            hidden += other
        return hidden.clip(0, np.inf, out=hidden) @ self.arrays["out"].ravel() + self.arrays["base"]

    def save(self, folder: Path) -> None:
        save_file(self.arrays, folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        return cls(load_file(folder / _FILE)) if (folder / _FILE).exists() else None


def stretches(flags: NDArray[np.bool_], lengths: Sequence[int], before: int, after: int) -> list[tuple[int, int, int]]:
    """The flagged tokens with so many around them, joined where they meet: each stretch's sentence, start and end."""
    at, limits = np.flatnonzero(flags), np.cumsum([0, *lengths])
    sentences = limits.searchsorted(at, "right") - 1
    starts, ends = np.maximum(at - before, limits[sentences]), np.minimum(at + 1 + after, limits[sentences + 1])
    opens = (np.diff(sentences, prepend=-1) > 0) | (starts > np.roll(ends, 1))
    return list(zip(sentences[opens].tolist(), starts[opens].tolist(), ends[np.roll(opens, -1)].tolist(), strict=True))


def _windows(tokens: Embedded, lengths: Sequence[int]) -> NDArray[np.intp]:
    """The numbers [window, tokens] of the vectors around each token, with padding beyond its sentence."""
    numbers, sentence_of = np.append(0, tokens.numbers), np.repeat(np.arange(len(lengths) + 1), [1, *lengths])
    return np.stack([np.roll(numbers, -by) * (np.roll(sentence_of, -by) == sentence_of) for by in _WINDOW])[:, 1:]
