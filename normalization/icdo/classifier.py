"""The part classifier: it scores every histology, behaviour and grade for a text, and proposes codes made of the best.

In a long mention, the few words that name a part are outweighed by the rest. So the classifier also scores three
views of it, and keeps each view's highest margin (max pooling): its openings (the first word, the first two, and so
on), its pieces (words and pairs of words), and its sliding windows.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, pairwise, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.cache import BatchCache
from clintag.corpus.codes import Morphology
from clintag.normalization.constants import Constants
from clintag.normalization.icdo.linear import LinearModel
from clintag.normalization.icdo.parts import HEADS

VIEWS = ("whole", "openings", "pieces", "windows")
# The views whose best histologies become candidates.
PROPOSING_VIEWS = VIEWS[:3]


class Histology(NamedTuple):
    """The best one for a whole text."""

    code: str
    margin: float


class Predictions(NamedTuple):
    """Each field has a row for each of some texts."""

    # The log-probabilities, then the margins in each of VIEWS. It has a column for each class of each head.
    scores: NDArray[np.float32]
    # For each of PROPOSING_VIEWS, the columns of its best histologies.
    best_columns: NDArray[np.intp]
    # The likeliest endings of the code. An ending is what follows the first slash.
    endings: list[list[str]]


class PartClassifier:
    """`values` lists the classes of each of HEADS, in the order of the model's columns.

    `pairs` says how often each histology was annotated with each behaviour, as in {"8500/3": 12}. It is 0 for a pair
    that only the terminology has.
    """

    def __init__(
        self, model: LinearModel, values: list[list[Any]], pairs: dict[str, int], constants: Constants
    ) -> None:
        self.model, self.values, self.pairs, self.constants = model, values, pairs, constants
        self.behaviours: dict[str, list[str]] = {}
        for histology, behaviour in (pair.split("/") for pair in sorted(pairs)):
            self.behaviours.setdefault(histology, []).append(behaviour)
        sizes = list(map(len, values))
        self._heads = [slice(*bounds) for bounds in pairwise(accumulate(sizes, initial=0))]
        self._head_of = np.repeat(np.arange(len(HEADS)), sizes)
        self._inverse_temperatures = np.repeat(constants.inverse_temperatures, sizes).astype(np.float32)
        self._endings = [Morphology("", *ending).code[1:] for ending in product(*values[1:4])]
        # Most mentions repeat an earlier surface form, and the others share pieces.
        self._histologies = BatchCache[str, Histology](20_000)
        self._margins = BatchCache[str, NDArray[np.float32]](10_000)

    def histologies(self, texts: Iterable[str]) -> dict[str, Histology]:
        return self._histologies.many(texts, self._best_histologies)

    def predict(self, texts: Sequence[str]) -> Predictions:
        scores = self._scores(texts)
        behaviours, grades, finer = (scores[:, 0, head] for head in self._heads[1:4])
        joint = behaviours[:, :, None, None] + grades[:, None, :, None] + finer[:, None, None]
        endings = _top_k(joint.reshape(len(texts), -1), self.constants.endings).tolist()
        columns = _top_k(scores[:, 1 : 1 + len(PROPOSING_VIEWS), self._heads[0]], self.constants.histologies)
        return Predictions(scores, columns, [[self._endings[at] for at in its] for its in endings])

    def propose(self, predictions: Predictions, row: int, suggested: Sequence[str]) -> list[str]:
        """Codes that join the best histologies, and the suggested ones, to the likeliest and the usual endings."""
        (columns, *others), endings = predictions.best_columns[row].tolist(), predictions.endings[row]
        for its in others:
            columns += its[: self.constants.histologies_per_view]
        codes, grade = [], endings[0][1:]
        for place, histology in enumerate(dict.fromkeys([*map(self.values[0].__getitem__, columns), *suggested])):
            # A code whose histology and ending are both unlikely is hardly ever the answer.
            for ending in endings[: max(self.constants.endings - place, 1)]:
                codes.append(f"{histology}/{ending}")
            for behaviour in self.behaviours.get(histology, ()):
                codes.append(f"{histology}/{behaviour}{grade}")
        return codes

    def _best_histologies(self, texts: Sequence[str]) -> Iterator[Histology]:
        for margins in self._margins.many(texts, self.model.margins).values():
            best = margins[self._heads[0]].argmax()
            yield Histology(self.values[0][best], float(margins[best]))

    def _scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Each text's `Predictions.scores`. The last column is for any value that no head knows."""
        views = list(map(self._views, texts))
        margins = self._margins.many([piece for its in views for view in its for piece in view], self.model.margins)
        floor = self.constants.unknown_log_probability
        scores = np.empty((len(texts), 1 + len(VIEWS), len(self._head_of) + 1), np.float32)
        scores[:, 0, -1], scores[:, 1:, -1] = floor, self.constants.unknown_margin
        scores[:, 1:, :-1] = [[reduce(np.maximum, map(margins.__getitem__, view)) for view in its] for its in views]
        logits = scores[:, 1, :-1] * self._inverse_temperatures
        totals = np.log(np.add.reduceat(np.exp(logits), [head.start for head in self._heads], axis=1))
        scores[:, 0, :-1] = np.maximum(logits - totals[:, self._head_of], floor)
        return scores

    def _views(self, text: str) -> list[list[str]]:
        """The texts in each of VIEWS."""
        words, width = text.split(), self.constants.window_words
        long = [word for word in words if len(word) > 2][: self.constants.viewed_words] or [text]
        openings = [" ".join(long[:size]) for size in range(1, len(long) + 1)]
        pairs = dict.fromkeys(f"{first} {word}" for at, word in enumerate(long[1:]) for first in (long[0], long[at]))
        windows = [" ".join(words[at : at + width]) for at in range(0, max(len(words) - 2, 1), 2)]
        return [[text], openings, [*long, *pairs], windows]


def _top_k(scores: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """The places of the highest scores along the last axis, the best first. Far quicker than sorting them all."""
    rest = scores.copy().reshape(-1, scores.shape[-1])
    rows, places = np.arange(len(rest)), np.empty((len(rest), min(count, rest.shape[1])), np.intp)
    for best in places.T:
        best[:] = rest.argmax(1)
        rest[rows, best] = -np.inf
    return places.reshape(*scores.shape[:-1], -1)
