"""What the part classifiers make of a mention: the codes they propose, and their evidence on any code."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.codes import Morphology
from clintag.normalization.morphology import HEADS, PartClassifiers, answers_for

_HISTOLOGIES = 5
_ENDINGS = 4
_JUDGED_WORDS = 10
# For each head; it turns margins into something like log-odds.
_SHARPNESS = (5.0, 3.0, 3.0, 2.0, 4.0, 3.0)
_IMPOSSIBLE = -12.0
_NO_MARGIN = -1.5


class Guess(NamedTuple):
    # [view, column]: log-chances; then margins of the whole, and the best of any opening, piece and stretch.
    scores: NDArray[np.float32]
    # The columns of the best histologies by the whole, by openings and by pieces.
    leaders: NDArray[np.intp]
    histology: str
    sureness: float

    @property
    def is_specific(self) -> bool:
        return self.histology > "8010" and self.sureness > -0.3


class Guesser:
    def __init__(self, parts: PartClassifiers) -> None:
        self.parts = parts
        self._values = [value for values in parts.values for value in values]
        sizes = list(map(len, parts.values))
        self._head_of = np.repeat(np.arange(len(HEADS)), sizes)
        self._sharpness = np.repeat(_SHARPNESS, sizes).astype(np.float32)
        self._columns = {pair: at for at, pair in enumerate(zip(self._head_of.tolist(), self._values, strict=True))}
        self._endings = [Morphology("", *ending).code[1:] for ending in product(*parts.values[1:4])]
        self._about = lru_cache(maxsize=20_000)(self._describe)

    def guess(self, text: str) -> Guess:
        # In a long mention, the few words that name a part drown; so its openings and pieces are judged too.
        words = text.split()
        long = [word for word in words if len(word) > 2][:_JUDGED_WORDS] or [text]
        openings = [" ".join(long[:size]) for size in range(1, len(long) + 1)]
        pairs = dict.fromkeys(f"{first} {word}" for at, word in enumerate(long[1:]) for first in (long[0], long[at]))
        stretches = [" ".join(words[at : at + 4]) for at in range(0, max(len(words) - 2, 1), 2)]
        groups = [[text], openings, [*long, *pairs], stretches]
        each = self.parts.margins([piece for group in groups for piece in group])
        margins = [each[start:end].max(0) for start, end in pairwise(accumulate(map(len, groups), initial=0))]
        odds = margins[0] * self._sharpness
        totals = np.log(np.add.reduceat(np.exp(odds), [head.start for head in self.parts.heads]))
        # The last column is for a value that no classifier knows.
        scores = np.empty((1 + len(groups), len(odds) + 1), np.float32)
        scores[0, :-1], scores[0, -1] = np.maximum(odds - totals[self._head_of], _IMPOSSIBLE), _IMPOSSIBLE
        scores[1:, :-1], scores[1:, -1] = margins, _NO_MARGIN
        leaders = (-scores[1:4, self.parts.heads[0]]).argsort(axis=1)[:, :_HISTOLOGIES]
        return Guess(scores, leaders, self._values[leaders[0, 0]], float(scores[1, leaders[0, 0]]))

    def codes(self, guess: Guess, suggested: Sequence[str]) -> list[str]:
        leaders = [*guess.leaders[0].tolist(), *guess.leaders[1:, :3].ravel().tolist()]
        behaviours, grades, finer = (guess.scores[0, head] for head in self.parts.heads[1:4])
        totals = (behaviours[:, None, None] + grades[:, None] + finer).ravel()
        endings = [self._endings[at] for at in (-totals).argsort(kind="stable")[:_ENDINGS].tolist()]
        codes = []
        for histology in dict.fromkeys([*(self._values[at] for at in leaders), *suggested]):
            usual = [behaviour + endings[0][1:] for behaviour in self.parts.behaviours.get(histology, ())]
            codes += [f"{histology}/{ending}" for ending in endings + usual]
        return codes

    def evidence(self, guess: Guess, codes: Sequence[str]) -> NDArray[np.float32]:
        """A row for each code. The first column is the logarithm of its chance."""
        about = np.array(list(map(self._about, codes)))
        columns, facts = about[:, : len(HEADS)].astype(np.intp), about[:, len(HEADS) :]
        scores = guess.scores[:, columns]  # [view, code, head]
        leads = columns[:, :1] == guess.leaders[:, 0]
        kin = facts[:, :1] == int(guess.histology[:3])
        total, sureness = scores[0, :, :4].sum(1, keepdims=True), np.full((len(codes), 1), guess.sureness)
        return np.hstack([total, np.exp(scores[0]), *scores, leads, kin, sureness, facts[:, 1:]], dtype=np.float32)

    def _describe(self, code: str) -> NDArray[np.float32]:
        parsed = Morphology.parse(code) or Morphology("0000", "", "", False)
        pair = self.parts.pairs.get(f"{parsed.histology}/{parsed.behaviour}")
        behaviours = self.parts.behaviours.get(parsed.histology, [])
        uses = sum(self.parts.pairs[f"{parsed.histology}/{behaviour}"] for behaviour in behaviours)
        facts = [
            *(self._columns.get(answer, -1) for answer in enumerate(answers_for(parsed))),
            int(parsed.histology[:3]),
            int(parsed.histology) / 1000 - 8,
            pair is not None,
            ((pair or 0) + 0.5) / (uses + 1),
            math.log1p(uses),
            1 / max(len(behaviours), 1),
            *(parsed.histology == vague for vague in ("8000", "8010", "8140")),
            *(parsed.behaviour == behaviour for behaviour in "136"),
            bool(parsed.grade),
            parsed.finer,
        ]
        return np.array(facts, np.float32)
