"""The feature matrix that the ranker reads: a row for each of a mention's candidates, and a named column per feature.

A stored ranker finds its columns by name. So a column can be added or moved freely, but one whose formula changes
needs a new name.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.cache import Cache
from clintag.corpus.codes import cui_serial
from clintag.normalization.candidates import CandidateGenerator, CandidateSet
from clintag.normalization.icdo import code_features, whole_codes
from clintag.normalization.icdo.parts import histology_of
from clintag.normalization.queries import Form, Query
from clintag.normalization.retrieval_features import CODE_COLUMNS, HISTOLOGY_COLUMNS, RetrievalFeatures

# A hand-made sum of the retrieval score and the classifier's log-probability, which alone is a fair ranking.
BASELINE = "baseline_score"

_MENTION_COLUMNS = ("mention.inverse_words", "mention.log_words", "mention.short_first_word", "mention.expanded")
_CUI_COLUMNS = ("cui.log_serial", "cui.serial_rank")
_CONTEXT_COLUMNS = ("context.same_histology", "context.margin", "context.one_histology")


class FeatureMatrix(NamedTuple):
    codes: list[str]
    rows: NDArray[np.float32]


class RankerFeatures:
    """Gives a query's candidates with their features. Which `columns` there are depends on the generator's sources."""

    def __init__(self, generator: CandidateGenerator) -> None:
        self._generator = generator
        self._code_features = code_features.CodeFeatures(generator.parts) if generator.parts else None
        per_index = CODE_COLUMNS + HISTOLOGY_COLUMNS if generator.parts else CODE_COLUMNS
        per_code = (
            code_features.COLUMNS if generator.parts else whole_codes.COLUMNS if generator.whole else _CUI_COLUMNS
        )
        self.columns = (
            BASELINE,
            *_MENTION_COLUMNS,
            *(f"{index}.{column}" for index in generator.indexes for column in per_index),
            *per_code,
            *_CONTEXT_COLUMNS,
        )
        # Most mentions repeat an earlier surface form, in another context.
        self._without_context = Cache(self._extract, 2000)

    def matrix(self, query: Query) -> FeatureMatrix:
        codes, known, rows_of = self._without_context[query.form, self._generator.suggested_histologies(query)]
        rows = np.zeros((len(codes), len(self.columns)), np.float32)
        rows[:, : known.shape[1]] = known
        same_histology, margins, one_histology = rows[:, -len(_CONTEXT_COLUMNS) :].T
        one_histology[:] = len(query.context) == 1
        for histology, margin in query.context:
            for row in rows_of.get(histology, ()):
                same_histology[row], margins[row] = 1, margin
        return FeatureMatrix(codes, rows)

    def _extract(
        self, key: tuple[Form, tuple[str, ...]]
    ) -> tuple[list[str], NDArray[np.float32], dict[str, list[int]]]:
        """The candidates, their features apart from the context's, and the rows that each histology has."""
        form, suggested = key
        candidates = self._generator.generate(form, suggested)
        if not candidates.codes:
            return [], np.zeros((0, 0), np.float32), {}
        rows_of: dict[str, list[int]] = {}
        for row, code in enumerate(candidates.codes):
            rows_of.setdefault(histology_of(code), []).append(row)
        return candidates.codes, self._rows(form, candidates), rows_of

    def _rows(self, form: Form, candidates: CandidateSet) -> NDArray[np.float32]:
        codes, hits, prediction = candidates
        constants = self._generator.constants
        baseline = np.zeros(len(codes), np.float32)
        blocks = [np.array([_mention_features(form)], np.float32).repeat(len(codes), axis=0)]
        for its in hits:
            retrieval = RetrievalFeatures(its, constants.contained_share)
            baseline[:] = np.maximum(baseline, list(map(retrieval.score, codes)))
            blocks.append(np.array(list(map(retrieval.of_code, codes)), np.float32))
            if prediction:
                blocks.append(np.array(list(map(retrieval.of_histology, codes)), np.float32))
        if self._code_features and prediction:
            blocks.append(self._code_features.rows(prediction, codes))
        elif whole := self._generator.whole:
            blocks.append(whole.rows(form.both, codes))
        else:
            blocks.append(_cui_features(codes))
        if prediction or self._generator.whole:
            log_probabilities = blocks[-1][:, 0]
            baseline += constants.baseline_classifier_weight * log_probabilities
        return np.hstack([baseline[:, None], *blocks])


def _mention_features(form: Form) -> list[float]:
    size, first_word = form.text.count(" ") + 1, form.text.partition(" ")[0]
    # A short first word is often an abbreviation.
    return [1 / size, math.log(size), len(first_word) <= 5, form.expanded != form.text]


def _cui_features(codes: Sequence[str]) -> NDArray[np.float32]:
    """CUIs are numbered as they are made, so the low ones are the basic concepts, which coders prefer."""
    serials = np.array([cui_serial(code) for code in codes])
    return np.column_stack([np.log1p(serials) / 10, (serials[:, None] > serials).mean(1)]).astype(np.float32)
