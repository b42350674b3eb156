"""Updating the classifiers with new entries, without those that they were trained on.

Each SVM is fitted again with its penalty on the distance from the weights that it has, not from zero (an adaptive SVM,
Yang, Yan and Hauptmann 2007). So an entry that it already gets right changes nothing.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.codes import Morphology
from clintag.normalization.entries import Entry
from clintag.normalization.icdo.classifier import PartClassifier
from clintag.normalization.icdo.linear import LinearModel
from clintag.normalization.icdo.parts import head_values
from clintag.normalization.icdo.training import hashed, joined, tf_idf_rows
from clintag.normalization.icdo.whole_codes import WholeCodeClassifier, category_of

_EPOCHS = 10
# The SVM's C. It is lower than in the first fit, since the entries that would object to a change are not here.
_COST = 0.2


def update_part_classifier(first: PartClassifier, entries: Sequence[Entry]) -> PartClassifier:
    coded = {entry: code for entry in entries if (code := Morphology.parse(entry.code))}
    targets = {entry: head_values(code, first.constants) for entry, code in coded.items()}
    pairs = Counter(first.pairs)
    for entry, code in coded.items():
        pairs[f"{code.histology}/{code.behaviour}"] += entry.uses
    return PartClassifier(*_updated(first.model, first.values, targets), dict(pairs), first.constants)


def update_whole_code_classifier(first: WholeCodeClassifier, entries: Sequence[Entry]) -> WholeCodeClassifier:
    targets = {entry: (entry.code, category_of(entry.code)) for entry in entries}
    return WholeCodeClassifier(*_updated(first.model, first.values, targets), first.constants)


def _updated(
    model: LinearModel, known: list[list[Any]], targets: dict[Entry, tuple[Any, ...]]
) -> tuple[LinearModel, list[list[Any]]]:
    """The model and each head's classes, with the new features and classes added. `targets` has a value a head."""
    from scipy import sparse

    if not targets:
        return model, known
    values = [[*dict.fromkeys([*its, *(each[head] for each in targets.values())])] for head, its in enumerate(known)]
    classes = [(head, value) for head, its in enumerate(values) for value in its]
    old_columns = np.flatnonzero([value in known[head] for head, value in classes])

    old, rows = model.weights, hashed([entry.text for entry in targets], model.features)
    hashes = np.union1d(old.hashes, np.concatenate(rows).astype(np.uint32))
    old_rows = hashes.searchsorted(old.hashes)
    # A feature that is new is as rare as any.
    idf = np.full(len(hashes), old.idf.max())
    idf[old_rows] = old.idf
    weights, bias = np.zeros((len(hashes), len(classes)), np.float32), np.full(len(classes), -1, np.float32)
    weights[np.repeat(old_rows, np.diff(old.starts)), old_columns[old.columns]] = old.weights
    bias[old_columns] = old.bias

    signs = np.array([[1 if its[head] == value else -1 for head, value in classes] for its in targets.values()], "f")
    costs = 1 + np.log([max(entry.uses, 1) for entry in targets])
    _descend(weights, bias, tf_idf_rows(rows, hashes, idf), signs, _COST * costs)
    return LinearModel(model.features, joined([(values, sparse.csr_matrix(weights.T), bias)], hashes, idf)), values


def _descend(weights: NDArray[Any], bias: NDArray[Any], matrix: Any, signs: NDArray[Any], costs: NDArray[Any]) -> None:
    """Dual coordinate descent on the squared hinge loss (Hsieh et al. 2008), for all classes at once, in place."""
    duals, random, rows = np.zeros_like(signs), np.random.default_rng(0), list(matrix)
    for _ in range(_EPOCHS):
        for at in random.permutation(len(rows)):
            row, slack = rows[at], 1 / (2 * costs[at])
            shortfall = 1 - signs[at] * (row.data @ weights[row.indices] + bias) - slack * duals[at]
            step = np.maximum(shortfall / (row.data @ row.data + slack), -duals[at])
            duals[at] += step
            weights[row.indices] += np.outer(row.data, step * signs[at])
