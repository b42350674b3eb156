"""The published baseline: a mention gets the code of the dictionary entry that is nearest by Levenshtein distance.

From López-Úbeda, Díaz-Galiano, Martín-Valdivia and Ureña-López 2020, "Extracting Neoplasms Morphology Mentions in
Spanish Clinical Cases through Word Embeddings", IberLEF. The dictionary holds the terms and the training mentions.
"""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from clintag.corpus.codes import Morphology
from clintag.corpus.document import Candidate, Document, Mention
from clintag.corpus.terms.terminologies import Term
from clintag.corpus.text.languages import Language
from clintag.normalization.entries import (
    Entry,
    annotated_entries,
    morphology_label,
    surface_form,
    term_entries,
    usable_codes,
)
from clintag.normalization.protocol import Normalizer, Rankings

if TYPE_CHECKING:
    from clintag.normalization.settings import NormalizerSettings


@dataclass(frozen=True)
class LevenshteinConstants:
    """The constants that its results depend on, which a model stores."""

    # A longer mention is cut to this many characters.
    longest_query: int = 300
    # Even an entry with no letter in common is an answer.
    least_similarity: float = 0.01


class LevenshteinNormalizer(Normalizer):
    """It always answers, as published. Its confidence is a similarity, not a probability."""

    kind = "levenshtein"

    def __init__(self, entries: list[Entry], threshold: float, constants: LevenshteinConstants) -> None:
        self.entries, self.threshold, self.constants = entries, threshold, constants
        self._texts = [entry.text for entry in entries]
        self._labels = np.array([entry.label for entry in entries])
        self._frequency: Counter[str] = Counter()
        for entry in entries:
            self._frequency[entry.code] += entry.uses

    @classmethod
    def fit(
        cls,
        documents: Sequence[Document],
        terminology: Sequence[Term],
        lexicon: Sequence[Term],
        language: Language,
        settings: "NormalizerSettings",
    ) -> Self:
        usable = usable_codes(documents, terminology)
        entries = annotated_entries(documents, usable) + term_entries(terminology or lexicon)
        return cls(entries, threshold=0.0, constants=LevenshteinConstants())

    def rank(self, documents: Sequence[Document], settled: Container[str] = ()) -> list[Rankings]:
        return [[[] if m.text in settled else self._nearest(m) for m in d.mentions] for d in documents]

    @property
    def allowed(self) -> Container[str]:
        return self._frequency

    def morphology_label(self, labels: Sequence[str]) -> str:
        return morphology_label(self.entries, labels) if any(map(Morphology.parse, self._frequency)) else ""

    def _nearest(self, mention: Mention) -> list[Candidate]:
        from rapidfuzz.distance import Levenshtein
        from rapidfuzz.process import cdist

        text = surface_form(mention.text)[: self.constants.longest_query]
        fitting = np.flatnonzero((self._labels == mention.label) | (self._labels == ""))
        if not len(fitting):
            return []
        distances = cdist([text], self._texts, scorer=Levenshtein.distance)[0][fitting]
        nearest = [self.entries[index] for index in fitting[distances == distances.min()]]
        best = min(nearest, key=lambda entry: (-entry.uses, -self._frequency[entry.code], entry.code))
        similarity = Levenshtein.normalized_similarity(text, best.text)
        return [Candidate(best.code, max(similarity, self.constants.least_similarity))]
