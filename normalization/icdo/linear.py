"""Applying the part classifier's linear SVMs to the length-normalized TF-IDF vector of a text."""

from collections.abc import Sequence
from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.cache import BatchCache
from clintag.normalization.icdo.text_features import Feature, TextFeatures


class SparseWeights(NamedTuple):
    """A matrix in compressed sparse row form, with a row for each hash and a column for each value of each head."""

    # Sorted.
    hashes: NDArray[np.uint32]
    idf: NDArray[np.float16]
    starts: NDArray[np.int32]
    columns: NDArray[np.int16]
    weights: NDArray[np.float16]
    bias: NDArray[np.float32]


class LinearModel:
    def __init__(self, features: TextFeatures, weights: SparseWeights) -> None:
        self.features, self.weights = features, weights
        self._cache: BatchCache[Feature, NDArray[np.float32]] = BatchCache(10_000)

    def margins(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row for each text. The model is linear, so a row is the sum of its features' cached contributions."""
        features = list(map(self.features.of, texts))
        contributions = self._cache.many(chain.from_iterable(features), self._contributions)
        sums = np.array([reduce(np.add, map(contributions.__getitem__, its)) for its in features])
        return sums[:, :-1] / (np.sqrt(sums[:, -1:]) + 1e-9) + self.weights.bias

    def _contributions(self, features: Sequence[Feature]) -> NDArray[np.float32]:
        """What each feature adds to each margin and, in the last column, to the squared norm of its text's vector."""
        table, hashes = self.weights, list(map(self.features.hashes, features))
        wanted = np.fromiter(chain.from_iterable(hashes), np.uint32)
        rows = table.hashes[:-1].searchsorted(wanted)
        known = table.hashes[rows] == wanted
        rows, owners = rows[known], np.repeat(np.arange(len(features)), list(map(len, hashes)))[known]
        idf, sizes = table.idf[rows].astype(float), table.starts[rows + 1] - table.starts[rows]
        # A sparse matrix product by hand, so that tagging need not import scipy.
        cells = np.arange(sizes.sum()) + np.repeat(table.starts[rows + 1] - np.cumsum(sizes), sizes)
        width = len(table.bias) + 1
        places = np.repeat(owners * width, sizes) + table.columns[cells]
        products = np.repeat(idf, sizes) * table.weights[cells]
        sums = np.bincount(places, products, len(features) * width).astype(np.float32)
        sums[width - 1 :: width] = np.bincount(owners, idf**2, len(features))
        return sums.reshape(len(features), width)
