"""The feature matrix that the ranker reads: a row for each of a mention's candidates, and a named column per feature.

A stored ranker finds its columns by name. So a column can be added or moved freely, but one whose formula changes
needs a new name.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.cache import BatchCache
from clintag.corpus.codes import cui_serial
from clintag.normalization.candidates import CandidateGenerator, CandidateSets
from clintag.normalization.icdo import code_features, whole_codes
from clintag.normalization.icdo.parts import histology_of
from clintag.normalization.queries import Form, Query
from clintag.normalization.retrieval_features import CODE_COLUMNS, HISTOLOGY_COLUMNS, RetrievalFeatures

# A hand-made sum of the retrieval score and the classifier's log-probability, which alone is a fair ranking.
BASELINE = "baseline_score"

_MENTION_COLUMNS = ("mention.inverse_words", "mention.log_words", "mention.short_first_word", "mention.expanded")
_CUI_COLUMNS = ("cui.log_serial", "cui.serial_rank")
_CONTEXT_COLUMNS = ("context.same_histology", "context.margin", "context.one_histology")

# A form, and the histologies that its context suggests.
_Key = tuple[Form, tuple[str, ...]]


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
        self._without_context = BatchCache[_Key, FeatureMatrix](5000)

    def matrices(self, queries: Sequence[Query]) -> tuple[list[list[str]], NDArray[np.float32]]:
        """Each query's candidates, and the rows of them all."""
        keys = [(query.form, query.suggested) for query in queries]
        known = list(map(self._without_context.many(keys, self._extract).__getitem__, keys))
        rows, first = np.concatenate([matrix.rows for matrix in known]), 0
        same_histology, margins, one_histology = rows[:, -len(_CONTEXT_COLUMNS) :].T
        for query, (codes, _) in zip(queries, known, strict=True):
            if context := dict(query.context):
                one_histology[first : first + len(codes)] = len(context) == 1
                for row, histology in enumerate(map(histology_of, codes), first):
                    if histology in context:
                        same_histology[row], margins[row] = 1, context[histology]
            first += len(codes)
        return [matrix.codes for matrix in known], rows

    def _extract(self, keys: Sequence[_Key]) -> Iterator[FeatureMatrix]:
        """The context's columns are left at zero."""
        forms, suggested = zip(*keys, strict=True)
        candidates = self._generator.generate(forms, suggested)
        sizes = list(map(len, candidates.codes))
        rows = np.zeros((sum(sizes), len(self.columns)), np.float32)
        if len(rows):
            self._fill(rows, forms, candidates, np.arange(len(sizes)).repeat(sizes))
        for codes, (start, end) in zip(candidates.codes, pairwise(accumulate(sizes, initial=0)), strict=True):
            yield FeatureMatrix(codes, rows[start:end])

    def _fill(
        self, rows: NDArray[np.float32], forms: Sequence[Form], candidates: CandidateSets, owners: NDArray[np.intp]
    ) -> None:
        generator, baseline = self._generator, rows[:, 0]
        owned = [(owner, code) for owner, codes in enumerate(candidates.codes) for code in codes]
        blocks = [np.array(list(map(_mention_features, forms)), np.float32)[owners]]
        for hits in candidates.hits:
            retrieval = [RetrievalFeatures(its, generator.constants.contained_share) for its in hits]
            baseline[:] = np.maximum(baseline, [retrieval[owner].score(code) for owner, code in owned])
            blocks.append(np.array([retrieval[owner].of_code(code) for owner, code in owned], np.float32))
            if generator.parts:
                blocks.append(np.array([retrieval[owner].of_histology(code) for owner, code in owned], np.float32))
        coded = [(form, codes) for form, codes in zip(forms, candidates.codes, strict=True) if codes]
        if self._code_features and candidates.predictions:
            blocks.append(self._code_features.rows(candidates.predictions, owners, [code for _, code in owned]))
        elif generator.whole:
            blocks.append(np.concatenate([generator.whole.rows(form.both, codes) for form, codes in coded]))
        else:
            blocks.append(np.concatenate([_cui_features(codes) for _, codes in coded]))
        if generator.parts or generator.whole:
            log_probabilities = blocks[-1][:, 0]
            baseline += generator.constants.baseline_classifier_weight * log_probabilities
        np.concatenate(blocks, axis=1, out=rows[:, 1 : -len(_CONTEXT_COLUMNS)])


def _mention_features(form: Form) -> list[float]:
    size, first_word = form.text.count(" ") + 1, form.text.partition(" ")[0]
    # A short first word is often an abbreviation.
    return [1 / size, math.log(size), len(first_word) <= 5, form.expanded != form.text]


def _cui_features(codes: Sequence[str]) -> NDArray[np.float32]:
    """CUIs are numbered as they are made, so the low ones are the basic concepts, which coders prefer."""
    serials = np.array([cui_serial(code) for code in codes])
    return np.column_stack([np.log1p(serials) / 10, (serials[:, None] > serials).mean(1)]).astype(np.float32)
