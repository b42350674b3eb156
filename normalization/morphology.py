"""Linear classifiers for the parts of an ICD-O code, so that a combination never seen can come out."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from clintag.corpus.codes import Morphology
from clintag.corpus.files import read_json, write_json
from clintag.corpus.languages import Language
from clintag.normalization.entries import Entry
from clintag.normalization.variations import variations

PARTS = Morphology._fields
# For each part, a score for each of its values.
Scores = list[dict[Any, float]]

# "grado III", "G3", "GIII" and "grade histologique 3" are one feature, counted as much as a long word.
_GRADE = re.compile(r"\b(?:grad[oe] (?:[a-z]+ ){0,2}?|gh? ?)(iv|i{1,3}|[1-4])\b")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_SMALLEST_WEIGHT = 0.015
# Turns margins into something like log-odds.
_SHARPNESS = (5.0, 3.0, 3.0, 2.0)


@dataclass(frozen=True)
class PartClassifiers:
    language: Language
    values: list[list[Any]]
    # How often each histology was annotated with each behaviour; 0 if only the terminology describes it.
    pairs: dict[str, int]
    # Sorted hashes of the features, their rarity, and a sparse row of weights for each.
    features: NDArray[np.uint32]
    rarity: NDArray[np.float16]
    starts: NDArray[np.int32]
    columns: NDArray[np.int16]
    weights: NDArray[np.float16]
    bias: NDArray[np.float32]

    @classmethod
    def fit(cls, entries: Sequence[Entry], language: Language) -> Self:
        from scipy import sparse

        made_up = list(variations(entries))
        coded = [(entry, code) for entry in (*entries, *made_up) if (code := Morphology.parse(entry.code))]
        is_made_up = np.arange(len(coded)) >= len(coded) - len(made_up)
        hashed = [_hashed(entry.text, language) for entry, _ in coded]
        features, columns, counts = np.unique(np.concatenate(hashed), return_inverse=True, return_counts=True)
        rarity = np.log1p(len(coded) / counts).astype(np.float16)
        ends = np.cumsum([0, *map(len, hashed)])
        data = np.concatenate([_unit(rarity[columns[start:end]]) for start, end in pairwise(ends)])
        matrix = sparse.csr_matrix((data, columns, ends), dtype=np.float64)
        uses = np.array([entry.uses for entry, _ in coded])
        essential = set(without_graded_repeats(entries))
        repeats = np.array([entry not in essential for entry, _ in coded]) & ~is_made_up
        fitted = []
        for part, answers in zip(PARTS, zip(*(code for _, code in coded), strict=True), strict=True):
            # A terminology knows nothing of "/H".
            rows = {"grade": uses >= 0, "finer": (uses > 0) | is_made_up | (not uses.any())}.get(part, ~repeats)
            weight = np.where(uses > 0, 1 + np.log(np.maximum(uses, 1)), 0.1 if part == "grade" else 1.0)
            weight[is_made_up] = 0.4
            fitted.append(_fit_part(matrix[rows], np.array(answers)[rows], weight[rows]))
        values, weights, biases = zip(*fitted, strict=True)
        table = sparse.vstack(weights).T.tocsr()
        pairs: Counter[str] = Counter()
        for entry, code in coded[: len(coded) - len(made_up)]:
            pairs[f"{code.histology}/{code.behaviour}"] += entry.uses
        arrays = table.indptr, table.indices.astype(np.int16), table.data.astype(np.float16)
        return cls(language, list(values), dict(pairs), features, rarity, *arrays, np.concatenate(biases).astype("f"))

    def margins(self, text: str) -> Scores:
        margins = iter(self._margins(text).tolist())
        return [dict(zip(values, margins, strict=False)) for values in self.values]

    def best_histology_margins(self, texts: Iterable[str]) -> dict[str, float]:
        best = np.max([self._margins(text) for text in texts], axis=0)
        return dict(zip(self.values[0], best.tolist(), strict=False))

    def _margins(self, text: str) -> NDArray[np.floating]:
        hashes = _hashed(text, self.language)
        places = np.minimum(self.features.searchsorted(hashes), len(self.features) - 1)
        rows = places[self.features[places] == hashes]
        counts = self.starts[rows + 1] - self.starts[rows]
        cells = np.repeat(self.starts[rows] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        products = self.weights[cells] * np.repeat(_unit(self.rarity[rows]), counts)
        return self.bias + np.bincount(self.columns[cells], products, len(self.bias))

    @cached_property
    def behaviours(self) -> dict[str, list[str]]:
        """The behaviours that each histology is known with."""
        known: dict[str, list[str]] = {}
        for histology, behaviour in (pair.split("/") for pair in sorted(self.pairs)):
            known.setdefault(histology, []).append(behaviour)
        return known

    def save(self, folder: Path) -> None:
        write_json(folder / "parts.json", {"values": self.values, "pairs": self.pairs})
        save_file({k: v for k, v in vars(self).items() if isinstance(v, np.ndarray)}, folder / "parts.safetensors")

    @classmethod
    def load(cls, folder: Path, language: Language) -> Self:
        arrays: dict[str, Any] = load_file(folder / "parts.safetensors")
        return cls(language, **read_json(folder / "parts.json"), **arrays)


def without_graded_repeats(entries: Sequence[Entry]) -> list[Entry]:
    """A terminology repeats each description for every grade, which says nothing new of the histology."""
    described = {entry.code for entry in entries if not entry.uses}
    return [
        e for e in entries if e.uses or not (Morphology.parse(e.code) and len(e.code) > 6 and e.code[:6] in described)
    ]


def log_chances(margins: Scores) -> Scores:
    chances = []
    for part, sharpness in zip(margins, _SHARPNESS, strict=True):
        scores = sharpness * np.fromiter(part.values(), float)
        chances.append(dict(zip(part, (scores - np.logaddexp.reduce(scores)).tolist(), strict=True)))
    return chances


def _fit_part(matrix: Any, answers: NDArray[Any], weight: NDArray[Any]) -> tuple[list[Any], Any, NDArray[Any]]:
    from scipy import sparse
    from sklearn.svm import LinearSVC

    values = np.unique(answers).tolist()
    if len(values) == 1:
        return values, sparse.csr_matrix((1, matrix.shape[1])), np.ones(1)
    with warnings.catch_warnings(action="ignore"):
        svm = LinearSVC(C=1.0, dual=True, tol=0.1, random_state=0).fit(matrix, answers, sample_weight=weight)
    weights, bias = svm.coef_, svm.intercept_
    if len(values) == 2:
        weights, bias = np.vstack([-weights, weights]), np.concatenate([-bias, bias])
    weights[np.abs(weights) < _SMALLEST_WEIGHT] = 0
    return values, sparse.csr_matrix(weights), bias


def _unit(values: NDArray[np.float16]) -> NDArray[np.float32]:
    wide = values.astype(np.float32)
    return wide / (np.linalg.norm(wide) + 1e-9)


def _hashed(text: str, language: Language) -> NDArray[np.uint32]:
    words = [word for word in text.split() if word.isalnum()] or ["?"]
    stems = [language.stem(word) for word in words]
    content = [stem for stem, word in zip(stems, words, strict=True) if word not in language.common or word == "no"]
    names = [f"first {stems[0]}", *(f"pair {a} {b}" for a, b in pairwise(["<", *content, ">"]))]
    names += [f"stem{copy} {stem}" for stem in stems for copy in range(3)]
    names += [f"grade{copy} {_ROMAN.get(n, n)}" for n in _GRADE.findall(" ".join(words)) for copy in range(12)]
    names += [
        f"start{copy} {word[:size]}" for word in words for size in (4, 6) if len(word) > size for copy in range(2)
    ]
    names += [f"length{copy} {min(len(content), 6)}" for copy in range(3)]
    hashes = [crc32(name.encode()) for name in names]
    return np.unique(np.array(hashes + [code for word in words for code in _letter_grams(word)], np.uint32))


@lru_cache(maxsize=50_000)
def _letter_grams(word: str) -> list[int]:
    marked = f"<{word}>"
    return [crc32(marked[at : at + size].encode()) for size in (4, 5) for at in range(len(marked) - size + 1)]
