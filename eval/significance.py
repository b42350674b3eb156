"""A bootstrap interval for one F1, and a paired test for two. Both resample whole source documents.

The paired test takes the difference in F1 on random halves of the sources. For a sum over sources that is the
permutation test which swaps the two systems' results, and the percentiles of the halves are that test's own interval
(random subsampling, Hartigan 1969). So the interval excludes zero exactly when p < 0.05. A bootstrap of the difference
is too narrow where a few long sources hold most of the mentions.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A row for each source: true positives, false positives, false negatives.
CountRows = NDArray[np.float64]

FEWEST_SOURCES = 10
LEVEL = 0.05
_RESAMPLES = 5000
_CELLS_AT_ONCE = 2_000_000


class Difference(NamedTuple):
    f1: float
    low: float
    high: float
    p_value: float


def f1(counts: CountRows) -> NDArray[np.float64]:
    return 2 * counts[..., 0] / np.maximum(counts[..., 0] + counts.sum(-1), 1)


def enough_sources(counts: CountRows) -> bool:
    return int((counts[:, 0] + counts[:, 2] > 0).sum()) >= FEWEST_SOURCES


def interval(counts: CountRows, seed: int = 0) -> tuple[float, float]:
    """The 95% bootstrap interval of one system's F1."""
    resampled = np.concatenate([f1(drawn @ counts) for drawn in _bootstrap(len(counts), seed)])
    low, high = np.quantile(resampled, [LEVEL / 2, 1 - LEVEL / 2]).tolist()
    return low, high


def difference(first: CountRows, second: CountRows, seed: int = 0, resamples: int = _RESAMPLES) -> Difference:
    """The second's F1 minus the first's, with its 95% interval and two-sided p-value."""
    halves = np.sort(np.concatenate([f1(h @ second) - f1(h @ first) for h in _halves(len(first), seed, resamples)]))
    dissenting = min(int((halves <= 0).sum()), int((halves >= 0).sum()))
    # The most halves that may dissent while p stays under the level.
    allowed = math.ceil(LEVEL / 2 * (resamples + 1)) - 2
    return Difference(
        float(f1(second.sum(0)) - f1(first.sum(0))),
        float(halves[allowed]),
        float(halves[-1 - allowed]),
        min(2 * (dissenting + 1) / (resamples + 1), 1.0),
    )


def _bootstrap(sources: int, seed: int) -> Iterator[NDArray[np.float64]]:
    """How often each source is drawn, a row for each resample."""
    random = np.random.default_rng(seed)
    for size in _chunks(sources, _RESAMPLES):
        drawn = random.integers(sources, size=(size, sources)) + sources * np.arange(size)[:, None]
        yield np.bincount(drawn.ravel(), minlength=size * sources).reshape(size, sources).astype(float)


def _halves(sources: int, seed: int, resamples: int) -> Iterator[NDArray[np.float64]]:
    """Whether each source is kept, by the toss of a coin, a row for each resample."""
    random = np.random.default_rng(seed)
    for size in _chunks(sources, resamples):
        yield random.integers(2, size=(size, sources), dtype=bool).astype(float)


def _chunks(sources: int, resamples: int) -> list[int]:
    step = max(_CELLS_AT_ONCE // sources, 1)
    return [min(step, resamples - done) for done in range(0, resamples, step)]
