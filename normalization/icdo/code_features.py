"""The ranker's features for a morphology code: the part classifier's scores for it, and how common such a code is."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.cache import Cache
from clintag.corpus.codes import Morphology
from clintag.normalization.icdo.classifier import PROPOSING_VIEWS, VIEWS, PartClassifier, Predictions
from clintag.normalization.icdo.parts import HEADS, head_values, histology_of

# Neoplasm, carcinoma and adenocarcinoma, to which coders fall back.
_GENERIC_HISTOLOGIES = ("8000", "8010", "8140")
_COMMON_BEHAVIOURS = ("1", "3", "6")

COLUMNS = (
    "parts.log_probability",
    *(f"parts.probability.{head}" for head in HEADS),
    *(
        f"parts.{score}.{head}"
        for score in ("log_probability", *(f"{view}_margin" for view in VIEWS))
        for head in HEADS
    ),
    *(f"parts.best_in_{view}" for view in PROPOSING_VIEWS),
    "parts.same_first_digits",
    "parts.best_margin",
    "code.histology_number",
    "code.known_pair",
    "code.behaviour_share",
    "code.log_histology_uses",
    "code.inverse_behaviours",
    *(f"code.histology_{histology}" for histology in _GENERIC_HISTOLOGIES),
    *(f"code.behaviour_{behaviour}" for behaviour in _COMMON_BEHAVIOURS),
    "code.graded",
    "code.finer",
)


class CodeFeatures:
    def __init__(self, classifier: PartClassifier) -> None:
        self._classifier = classifier
        values = [(head, value) for head, its in enumerate(classifier.values) for value in its]
        self._columns = {pair: column for column, pair in enumerate(values)}
        self._first_digits = np.array([int(histology[:3]) for histology in classifier.values[0]])
        self._uses: Counter[str] = Counter()
        for pair, uses in classifier.pairs.items():
            self._uses[histology_of(pair)] += uses
        self._described = Cache(self._describe, 20_000)

    def rows(self, predictions: Predictions, owners: NDArray[np.intp], codes: Sequence[str]) -> NDArray[np.float32]:
        """A row of COLUMNS for each code. Its owner is the row of the predictions that it is a candidate for."""
        packed = b"".join(map(self._described.__getitem__, codes))
        described, heads = np.frombuffer(packed, np.float32).reshape(len(codes), -1), len(HEADS)
        columns, first_digits, priors = described[:, :heads], described[:, heads, None], described[:, heads + 1 :]
        by_kind, best = predictions.scores.swapaxes(0, 1), predictions.best_columns[owners, :, 0]
        scores = by_kind[:, owners[:, None], columns.astype(np.intp)]  # [kind of score, code, head]
        blocks = [
            # Only the code's own four parts: the histology already implies the group and the lineage.
            scores[0, :, :4].sum(1, keepdims=True),
            np.exp(scores[0]),
            *scores,
            columns[:, :1] == best,
            first_digits == self._first_digits[best[:, :1]],
            by_kind[1, owners[:, None], best[:, :1]],
            priors,
        ]
        return np.concatenate(blocks, axis=1, dtype=np.float32)

    def _describe(self, code: str) -> bytes:
        """The classifier's column for each head, the first three digits, and the "code." features.

        They are packed as bytes, which join far quicker than arrays.
        """
        parsed = Morphology.parse(code) or Morphology("0000", "", "", False)
        histology, behaviour, grade, finer = parsed
        pair_uses, uses = self._classifier.pairs.get(f"{histology}/{behaviour}"), self._uses[histology]
        numbers = [
            *(self._columns.get(pair, -1) for pair in enumerate(head_values(parsed, self._classifier.constants))),
            int(histology[:3]),
            int(histology) / 1000 - 8,
            pair_uses is not None,
            ((pair_uses or 0) + 0.5) / (uses + 1),
            math.log1p(uses),
            1 / max(len(self._classifier.behaviours.get(histology, ())), 1),
            *(histology == generic for generic in _GENERIC_HISTOLOGIES),
            *(behaviour == common for common in _COMMON_BEHAVIOURS),
            bool(grade),
            finer,
        ]
        return array("f", numbers).tobytes()
