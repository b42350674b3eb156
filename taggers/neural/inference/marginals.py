"""The CRF layer at tagging time: the forward-backward algorithm gives the marginal of each tag and each span.

Axes: L layers of tags, K tags, N tokens, S spans. O stands before and after every sentence.
"""

import numpy as np
from numpy.typing import NDArray

from clintag.taggers.neural.inference.packing import Packing
from clintag.taggers.spans import BEGIN, END, INSIDE, OUTSIDE, SINGLE, tag_of

Doubles = NDArray[np.float64]

SCORE_RANGE = 100.0


def allowed_transitions(labels: int) -> NDArray[np.bool_]:
    closed = [OUTSIDE, *(tag_of(place, label) for label in range(labels) for place in (END, SINGLE))]
    opening = [OUTSIDE, *(tag_of(place, label) for label in range(labels) for place in (BEGIN, SINGLE))]
    allowed = np.zeros((4 * labels + 1, 4 * labels + 1), bool)
    allowed[np.ix_(closed, opening)] = True
    for label in range(labels):
        begin, inside, end = (tag_of(place, label) for place in (BEGIN, INSIDE, END))
        allowed[np.ix_([begin, inside], [inside, end])] = True
    return allowed


def tied_tags(labels: int, bio: bool) -> list[int]:
    """The tag whose scores each tag uses. BIO is BIOES in which S shares them with B, and E with I."""
    places = (BEGIN, INSIDE, INSIDE, BEGIN) if bio else (BEGIN, INSIDE, END, SINGLE)
    return [OUTSIDE, *(tag_of(place, label) for label in range(labels) for place in places)]


class Chain:
    """The transitions [L, K, K] of each layer of tags, as the weights that a path multiplies."""

    def __init__(self, transitions: NDArray[np.float32], bio: bool) -> None:
        self.labels = transitions.shape[1] // 4
        self._tied = tied_tags(self.labels, bio)
        scores = transitions[:, self._tied][:, :, self._tied].astype(np.float64)
        self._transitions = np.exp(scores) * allowed_transitions(self.labels)
        self._both_ways = np.array([self._transitions.mT, self._transitions])

    def marginals(self, emissions: NDArray[np.float32], packing: Packing) -> tuple[Doubles, Doubles]:
        """For emissions [L, K, N], each tag's marginal, and its backward variable with its own emission."""
        scores = emissions[:, self._tied].astype(np.float64)
        weights = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -SCORE_RANGE))
        # The forward variables (alpha) and the backward ones (beta) are one recursion, rescaled at each step.
        packed = np.array([weights.take(order, axis=2) for order in packing.order])
        ones = np.ones((1, len(self._tied)))
        for steps in packing.runs:
            reaching = self._both_ways[..., OUTSIDE, None]
            for step in steps:
                current = packed[..., step]
                current *= reaching[..., : step.stop - step.start]
                # A matrix product sums short columns quicker than `sum` does.
                current /= ones @ current
                reaching = self._both_ways @ current
        before, onward = (each.take(turn, axis=2) for each, turn in zip(packed, packing.turn, strict=True))
        tags = before / weights * onward
        return tags / (ones @ tags), onward

    def spans(self, tags: Doubles, onward: Doubles, widest: int, floor: float) -> tuple[NDArray[np.intp], Doubles]:
        """The start, end and label [3, S] of the spans that reach `floor` in a layer, and their marginals [L, S]."""
        singles, begins = tags[:, SINGLE::4], tags[:, BEGIN::4]
        labels, starts = np.nonzero(np.maximum(singles, begins).max(0) >= floor)
        own, ahead = 4 * labels[:, None], np.arange(1, widest)
        # No mention is open after a sentence's last token, so what lies beyond it gets no probability.
        places = np.minimum(starts[:, None] + ahead, tags.shape[2] - 1)
        previous = own + np.where(ahead == 1, BEGIN, INSIDE)
        ending, going_on = (
            self._transitions[:, previous, own + place] * onward[:, own + place, places] for place in (END, INSIDE)
        )
        total = ending + going_on
        # By width: the probability that a mention is open before a token, times that of its ending there.
        still_open = np.concatenate([begins[:, labels, starts, None], going_on / total], axis=2).cumprod(2)
        marginals = np.concatenate([singles[:, labels, starts, None], still_open[..., :-1] * ending / total], axis=2)
        marginals[marginals < floor] = 0
        at, widths = np.nonzero(marginals.any(0))
        return np.array([starts[at], starts[at] + widths + 1, labels[at]]), marginals[:, at, widths]
