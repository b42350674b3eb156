"""The default normalizer: candidate generation, then learning to rank.

TF-IDF retrieval and, for ICD-O, a classifier propose codes. The ranker learns to choose among them from
out-of-fold candidates, so that it sees them as they are for a mention that is new.
"""

import logging
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from clintag.corpus.cache import in_batches
from clintag.corpus.datasets.folds import k_folds
from clintag.corpus.document import Candidate, Document
from clintag.corpus.errors import ClintagError
from clintag.corpus.terms.terminologies import Term
from clintag.corpus.text.languages import Language
from clintag.normalization.candidates import CandidateGenerator
from clintag.normalization.constants import Constants
from clintag.normalization.entries import (
    annotated_entries,
    are_morphologies,
    are_sites_or_grades,
    morphology_label,
    term_entries,
    usable_codes,
)
from clintag.normalization.features import RankerFeatures
from clintag.normalization.icdo.parts import without_graded_repeats
from clintag.normalization.icdo.training import fit_part_classifier, fit_whole_code_classifier
from clintag.normalization.index import Index
from clintag.normalization.protocol import Normalizer, Rankings
from clintag.normalization.queries import Query, make_queries
from clintag.normalization.ranker import Ranker, TrainingExample

if TYPE_CHECKING:
    from clintag.normalization.settings import NormalizerSettings

_FOLDS = 3

log = logging.getLogger(__name__)


class LearnedNormalizer(Normalizer):
    """Its confidences are calibrated probabilities."""

    kind = "learned"

    def __init__(self, generator: CandidateGenerator, ranker: Ranker, threshold: float) -> None:
        self.generator, self.ranker, self.threshold = generator, ranker, threshold
        self.constants = generator.constants
        self._features = RankerFeatures(generator)
        if unknown := [name for name in ranker.columns if name not in self._features.columns]:
            raise ClintagError(
                f"The model's normalizer reads the feature {unknown[0]!r}, which this clintag does not compute. "
                "Upgrade clintag, or retrain the model."
            )
        self._places = np.array(list(map(self._features.columns.index, ranker.columns)))

    @classmethod
    def fit(
        cls,
        documents: Sequence[Document],
        terminology: Sequence[Term],
        lexicon: Sequence[Term],
        language: Language,
        settings: "NormalizerSettings",
    ) -> Self:
        """Learn from the documents' coded mentions, and from the terminology or, without one, the lexicon."""
        log.info("Fitting the normalizer")
        constants = Constants()
        usable = usable_codes(documents, terminology)
        described = term_entries(terminology or lexicon)
        codes = usable | {entry.code for entry in described}
        has_parts, are_few = are_morphologies(codes), are_sites_or_grades(codes)
        terms = Index.build(without_graded_repeats(described) if settings.dictionary else (), language, constants)
        listed = {code for term in terminology for code in term.codes}
        allowed = listed | usable if listed and settings.dictionary else None

        def fit_generator(training: Sequence[Document]) -> CandidateGenerator:
            annotated = annotated_entries(training, usable)
            index = Index.build(annotated if settings.dictionary else (), language, constants)
            parts = fit_part_classifier(annotated + described, language, constants) if has_parts else None
            whole = fit_whole_code_classifier(annotated + described, language, constants) if are_few else None
            return CandidateGenerator(index, terms, parts, whole, allowed, constants)

        coded = [document for document in documents if any(usable.intersection(m.codes) for m in document.mentions)]
        folds = min(_FOLDS, len({document.group for document in coded}))
        splits = k_folds(coded, folds, seed=0) if folds > 1 else []
        examples = [example for rest, fold in splits for example in _training_examples(fit_generator(rest), fold)]
        generator = fit_generator(documents)
        return cls(generator, Ranker.fit(examples, RankerFeatures(generator).columns, constants), settings.threshold)

    def rank(self, documents: Sequence[Document], settled: Container[str] = ()) -> list[Rankings]:
        queries = make_queries(documents, self.generator.parts, self.constants)
        wanted = dict.fromkeys(
            query
            for document, its in zip(documents, queries, strict=True)
            for mention, query in zip(document.mentions, its, strict=True)
            if mention.text not in settled
        )
        rankings = in_batches(self._rank_queries, list(wanted))
        return [[rankings.get(query, []) for query in its] for its in queries]

    @property
    def allowed(self) -> Container[str] | None:
        return self.generator.allowed

    def morphology_label(self, labels: Sequence[str]) -> str:
        return morphology_label(self.generator.annotated.entries, labels) if self.generator.parts else ""

    def _rank_queries(self, queries: Sequence[Query]) -> Iterator[list[Candidate]]:
        candidates, rows = self._features.matrices(queries)
        ranked = self.ranker.probabilities(rows.take(self._places, axis=1), list(map(len, candidates)))
        for codes, probabilities in zip(candidates, ranked, strict=True):
            least = min(self.constants.least_probability, max(probabilities, default=0))
            likely = [Candidate(code, p) for code, p in zip(codes, probabilities, strict=True) if p >= least]
            yield sorted(likely, key=lambda candidate: (-candidate.confidence, candidate.code))


def _training_examples(generator: CandidateGenerator, held_out: Sequence[Document]) -> Iterator[TrainingExample]:
    features = RankerFeatures(generator)
    uses = Counter((mention.text, mention.codes) for document in held_out for mention in document.mentions)
    for document in held_out:
        (queries,) = make_queries([document], generator.parts, generator.constants)
        for mention, query in zip(document.mentions, queries, strict=True):
            # A surface form is one example, weighted by the square root of its count, so that rare ones matter.
            if mention.codes and (count := uses.pop((mention.text, mention.codes), 0)):
                (codes,), rows = features.matrices([query])
                if codes:
                    yield TrainingExample(rows, np.array([code in mention.codes for code in codes]), count**0.5)
