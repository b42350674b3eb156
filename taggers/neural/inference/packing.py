"""A batch of sentences without padding, read in the order of torch's `PackedSequence`."""

from itertools import pairwise

import numpy as np

from clintag.taggers.neural.data.inputs import RowNumbers

# Onward and backward, as a column.
DIRECTIONS = np.array([[0], [1]])

# With more, the arrays of one step no longer fit the processor's cache.
_LANES = 192


class Packing:
    """Time-major order: every sentence's first token, then every second one, and so on, the longest sentence first.

    So each step of a recursion is one slice, and its sentences are a prefix of those of the step before.
    """

    def __init__(self, lengths: RowNumbers) -> None:
        """The sentences lie one after the other, and a token's place is its number among all their tokens."""
        ends, longest_first = lengths.cumsum(), np.argsort(-lengths)
        orders, done = [], 0
        # The steps of each group of sentences that is read at once.
        self.runs: list[list[slice]] = []
        for first in range(0, len(lengths), _LANES):
            group = longest_first[first : first + _LANES]
            time, lane = np.nonzero(np.arange(lengths[group[0]])[:, None] < lengths[group])
            end, length = ends[group[lane]], lengths[group[lane]]
            orders.append([end - length + time, end - 1 - time])
            bounds = [done, *(done + np.bincount(time).cumsum()).tolist()]
            self.runs.append([slice(*each) for each in pairwise(bounds)])
            done = bounds[-1]
        # The places [2, N] in the order in which they are read, onward and backward.
        self.order = np.concatenate(orders, axis=1)
        # The inverse: when each place is read.
        self.turn = np.empty_like(self.order)
        self.turn[DIRECTIONS, self.order] = np.arange(done)
