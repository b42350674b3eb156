"""Candidate generation: the codes of the entries that retrieval finds, and those that a classifier proposes."""

from dataclasses import dataclass
from typing import NamedTuple

from clintag.corpus.codes import Morphology
from clintag.normalization.constants import Constants
from clintag.normalization.entries import Entry
from clintag.normalization.icdo.classifier import PartClassifier, Prediction
from clintag.normalization.icdo.parts import histology_of
from clintag.normalization.icdo.whole_codes import WholeCodeClassifier
from clintag.normalization.index import Index, Similarity
from clintag.normalization.queries import Form, Query

# The entries that one index found, the most similar first.
Hits = list[tuple[Entry, Similarity]]


class CandidateSet(NamedTuple):
    """A mention's candidate codes, and what they came from."""

    codes: list[str]
    # For each of the generator's `indexes`.
    hits: list[Hits]
    prediction: Prediction | None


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

    def suggested_histologies(self, query: Query) -> tuple[str, ...]:
        """Histologies from the document context, for a mention that names none clearly itself."""
        if not self.parts or self.parts.predict(query.form.both).margin >= self.constants.unsure_margin:
            return ()
        return tuple(sorted(dict(query.context))[: self.constants.context_histologies])

    def generate(self, form: Form, suggested: tuple[str, ...]) -> CandidateSet:
        hits = [self._search(index, form) for index in self.indexes.values()]
        codes = []
        for its in hits:
            codes += list(dict.fromkeys(entry.code for entry, _ in its))[: self.constants.retrieved_codes]
        prediction = None
        if self.parts:
            prediction = self.parts.predict(form.both)
            retrieved = [histology_of(code) for code in codes if Morphology.parse(code)]
            codes += self.parts.propose(prediction, [*retrieved, *suggested])
        if self.whole:
            codes += self.whole.propose(form.both)
        codes = [code for code in dict.fromkeys(codes) if self.allowed is None or code in self.allowed]
        return CandidateSet(codes, hits, prediction)

    def _search(self, index: Index, form: Form) -> Hits:
        """Entries of another label do not count."""
        found = (hit for text in sorted({form.text, form.expanded}) for hit in index.search(text))
        return sorted((hit for hit in found if hit[0].label in (form.label, "")), key=self._order)

    def _order(self, hit: tuple[Entry, Similarity]) -> tuple[float, ...]:
        entry, similarity = hit
        score = similarity.cosine + self.constants.spelling_weight * similarity.spelling
        return -similarity.same_text, -score, -entry.uses
