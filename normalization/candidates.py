"""Candidate generation: the codes of the entries that retrieval finds, and those that a classifier proposes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from clintag.corpus.codes import Morphology
from clintag.normalization.constants import Constants
from clintag.normalization.entries import Entry
from clintag.normalization.icdo.classifier import PartClassifier, Predictions
from clintag.normalization.icdo.parts import histology_of
from clintag.normalization.icdo.whole_codes import WholeCodeClassifier
from clintag.normalization.index import Index, Similarity
from clintag.normalization.queries import Form

# The entries that one index found, the most similar first.
Hits = list[tuple[Entry, Similarity]]


class CandidateSets(NamedTuple):
    """For each of some forms, its candidate codes and what they came from."""

    codes: list[list[str]]
    # Of each of the generator's `indexes`.
    hits: list[list[Hits]]
    predictions: Predictions | None


@dataclass(frozen=True)
class CandidateGenerator:
    # The training mentions and the terms. Both are empty in a model without a dictionary.
    annotated: Index
    terms: Index
    # None unless the codes are ICD-O morphologies.
    parts: PartClassifier | None
    # None unless they are sites or grades.
    whole: WholeCodeClassifier | None
    allowed: set[str] | None
    constants: Constants

    @property
    def indexes(self) -> dict[str, Index]:
        """Those that hold entries, by name."""
        both = {"annotated": self.annotated, "terms": self.terms}
        return {name: index for name, index in both.items() if index.entries}

    def generate(self, forms: Sequence[Form], suggested: Sequence[tuple[str, ...]]) -> CandidateSets:
        hits = [[self._search(index, form) for form in forms] for index in self.indexes.values()]
        predictions = self.parts.predict([form.both for form in forms]) if self.parts else None
        candidates = []
        for row, form in enumerate(forms):
            codes = []
            for its in hits:
                codes += list(dict.fromkeys(entry.code for entry, _ in its[row]))[: self.constants.retrieved_codes]
            if self.parts and predictions:
                retrieved = [histology_of(code) for code in codes if Morphology.parse(code)]
                codes += self.parts.propose(predictions, row, [*retrieved, *suggested[row]])
            if self.whole:
                codes += self.whole.propose(form.both)
            candidates.append([code for code in dict.fromkeys(codes) if self.allowed is None or code in self.allowed])
        return CandidateSets(candidates, hits, predictions)

    def _search(self, index: Index, form: Form) -> Hits:
        """Entries of another label do not count."""
        found = (hit for text in sorted({form.text, form.expanded}) for hit in index.search(text))
        return sorted((hit for hit in found if hit[0].label in (form.label, "")), key=self._order)

    def _order(self, hit: tuple[Entry, Similarity]) -> tuple[float, ...]:
        entry, similarity = hit
        score = similarity.cosine + self.constants.spelling_weight * similarity.spelling
        return -similarity.same_text, -score, -entry.uses
