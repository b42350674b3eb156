"""Training the classifiers: one-vs-rest linear SVMs on the TF-IDF vectors of entries and of their variations."""

import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.codes import Morphology
from clintag.corpus.text.languages import Language
from clintag.normalization.constants import Constants
from clintag.normalization.entries import Entry
from clintag.normalization.icdo.classifier import PartClassifier
from clintag.normalization.icdo.linear import LinearModel, SparseWeights
from clintag.normalization.icdo.parts import HEADS, head_values, without_graded_repeats
from clintag.normalization.icdo.text_features import TextFeatures
from clintag.normalization.icdo.variations import variations
from clintag.normalization.icdo.whole_codes import WholeCodeClassifier, category_of

# Smaller weights are dropped, which keeps the model small.
_SMALLEST_WEIGHT = 0.015
_HARD_NEGATIVE_MARGIN = -0.95
# Sample weights, relative to 1 for a mention annotated once. A terminology words grades unlike a note.
_SYNTHETIC_WEIGHT = 0.4
_TERM_GRADE_WEIGHT = 0.1

# A head's classes, with a sparse row of weights and a bias for each.
_Head = tuple[list[Any], Any, NDArray[Any]]


def fit_part_classifier(entries: Sequence[Entry], language: Language, constants: Constants) -> PartClassifier:
    real = [(entry, code) for entry in entries if (code := Morphology.parse(entry.code))]
    made_up = [(entry, code) for entry in variations(entries) if (code := Morphology.parse(entry.code))]
    examples = real + made_up
    features = TextFeatures(language, constants)
    hashes, idf, matrix = _tf_idf([entry.text for entry, _ in examples], features)

    uses = np.array([entry.uses for entry, _ in examples])
    is_made_up = np.arange(len(examples)) >= len(real)
    essential = set(without_graded_repeats(entries))
    is_repeat = np.array([entry not in essential for entry, _ in examples]) & ~is_made_up
    by_head = zip(*(head_values(code, constants) for _, code in examples), strict=True)
    targets = dict(zip(HEADS, map(np.array, by_head), strict=True))
    heads = []
    for head in HEADS:
        used, weight = _used_by(head, uses, is_made_up, is_repeat), _sample_weights(head, uses, is_made_up)
        data = matrix[used], targets[head][used], weight[used]
        heads.append(_fit_by_lineage(*data, targets["lineage"][used]) if head == "histology" else _fit_head(*data))

    model = LinearModel(features, joined(heads, hashes, idf))
    pairs: Counter[str] = Counter()
    for entry, code in real:
        pairs[f"{code.histology}/{code.behaviour}"] += entry.uses
    return PartClassifier(model, [values for values, _, _ in heads], dict(pairs), constants)


def fit_whole_code_classifier(
    entries: Sequence[Entry], language: Language, constants: Constants
) -> WholeCodeClassifier:
    features = TextFeatures(language, constants)
    hashes, idf, matrix = _tf_idf([entry.text for entry in entries], features)
    codes, weight = [entry.code for entry in entries], 1 + np.log([max(entry.uses, 1) for entry in entries])
    heads = [_fit_head(matrix, np.array(targets), weight) for targets in (codes, list(map(category_of, codes)))]
    model = LinearModel(features, joined(heads, hashes, idf))
    return WholeCodeClassifier(model, [values for values, _, _ in heads], constants)


def joined(heads: Sequence[_Head], hashes: NDArray[np.uint32], idf: NDArray[np.float16]) -> SparseWeights:
    from scipy import sparse

    _, rows, biases = zip(*heads, strict=True)
    table, bias = sparse.vstack(rows).T.tocsr(), np.concatenate(biases).astype(np.float32)
    return SparseWeights(hashes, idf, table.indptr, table.indices.astype(np.int16), table.data.astype(np.float16), bias)


def _tf_idf(texts: Sequence[str], features: TextFeatures) -> tuple[NDArray[np.uint32], NDArray[np.float16], Any]:
    """The sorted hashes of all features, their IDF, and a sparse row for each text."""
    rows = hashed(texts, features)
    hashes, counts = np.unique(np.fromiter(chain.from_iterable(rows), np.uint32), return_counts=True)
    idf = np.log1p(len(texts) / counts).astype(np.float16)
    return hashes, idf, tf_idf_rows(rows, hashes, idf)


def hashed(texts: Sequence[str], features: TextFeatures) -> list[list[int]]:
    return [[each for feature in features.of(text) for each in features.hashes(feature)] for text in texts]


def tf_idf_rows(rows: Sequence[Sequence[int]], hashes: NDArray[np.uint32], idf: NDArray[np.float16]) -> Any:
    from scipy import sparse

    columns = hashes.searchsorted(np.fromiter(chain.from_iterable(rows), np.uint32))
    ends, data = np.cumsum([0, *map(len, rows)]), idf[columns].astype(float)
    data /= np.repeat(np.sqrt(np.add.reduceat(data**2, ends[:-1])), np.diff(ends))
    matrix = sparse.csr_matrix((data, columns, ends))
    matrix.sum_duplicates()
    return matrix


def _used_by(head: str, uses: NDArray[Any], is_made_up: NDArray[Any], is_repeat: NDArray[Any]) -> NDArray[Any]:
    """Which examples a head learns from."""
    if head == "grade" or (head == "finer" and not uses.any()):
        return np.ones(len(uses), bool)
    if head == "finer":
        # A terminology knows nothing of "/H".
        return (uses > 0) | is_made_up
    return ~is_repeat


def _sample_weights(head: str, uses: NDArray[Any], is_made_up: NDArray[Any]) -> NDArray[Any]:
    weight = np.where(uses > 0, 1 + np.log(np.maximum(uses, 1)), _TERM_GRADE_WEIGHT if head == "grade" else 1.0)
    weight[is_made_up] = _SYNTHETIC_WEIGHT
    return weight


def _fit_by_lineage(matrix: Any, targets: NDArray[Any], weight: NDArray[Any], lineages: NDArray[Any]) -> _Head:
    """Train each histology against its own lineage, and against only the hard negatives and a tenth of the rest."""
    from scipy import sparse

    known, weights, bias = _fit_head(matrix, lineages, weight)
    margins = (matrix @ weights.T).toarray() + bias
    sampled = np.arange(len(targets)) % 10 == 0
    values, rows, biases = [], [], []
    for lineage, margin in zip(known, margins.T, strict=True):
        own = lineages == lineage
        used = own | sampled | (margin > _HARD_NEGATIVE_MARGIN)
        its, weights, bias = _fit_head(matrix[used], np.where(own, targets, "")[used], weight[used])
        first = int(its[0] == "")
        values += its[first:]
        rows.append(weights[first:])
        biases.append(bias[first:])
    return values, sparse.vstack(rows), np.concatenate(biases)


def _fit_head(matrix: Any, targets: NDArray[Any], weight: NDArray[Any]) -> _Head:
    from scipy import sparse
    from sklearn.svm import LinearSVC

    values = np.unique(targets).tolist()
    if len(values) == 1:
        return values, sparse.csr_matrix((1, matrix.shape[1])), np.ones(1)
    merging = _merging(matrix)
    with warnings.catch_warnings(action="ignore"):
        svm = LinearSVC(C=1.0, dual=True, tol=0.1, random_state=0).fit(matrix @ merging, targets, sample_weight=weight)
    weights, bias = sparse.csr_matrix(svm.coef_) @ merging.T, svm.intercept_
    if len(values) == 2:
        weights, bias = sparse.vstack([-weights, weights], "csr"), np.concatenate([-bias, bias])
    weights.data[np.abs(weights.data) < _SMALLEST_WEIGHT] = 0
    weights.eliminate_zeros()
    return values, weights, bias


def _merging(matrix: Any) -> Any:
    """A projection that merges equal columns, such as a rare word's n-grams, and keeps the dot products of rows.

    The SVM therefore comes out the same, in half the time.
    """
    from scipy import sparse

    fingerprints = np.random.default_rng(0).random(matrix.shape[0]) @ matrix
    used = np.flatnonzero(fingerprints)
    _, merged, sizes = np.unique(fingerprints[used], return_inverse=True, return_counts=True)
    return sparse.csr_matrix((sizes[merged] ** -0.5, (used, merged)), (matrix.shape[1], len(sizes)))
