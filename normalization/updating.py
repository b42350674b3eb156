"""Continued training of a normalizer: its dictionary grows, and its classifiers are updated.

The ranker stays. It weighs kinds of evidence and knows no word or code, so it holds for new ones.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from clintag.corpus.codes import Morphology
from clintag.corpus.document import Document
from clintag.corpus.terms.terminologies import Term
from clintag.corpus.text.languages import Language
from clintag.normalization.entries import Entry, annotated_entries, term_entries, usable_codes
from clintag.normalization.icdo.parts import without_graded_repeats
from clintag.normalization.icdo.updating import update_part_classifier, update_whole_code_classifier
from clintag.normalization.index import Index
from clintag.normalization.learned import LearnedNormalizer
from clintag.normalization.levenshtein import LevenshteinNormalizer
from clintag.normalization.protocol import Normalizer

log = logging.getLogger(__name__)


def update_normalizer(
    first: Normalizer,
    documents: Sequence[Document],
    terminology: Sequence[Term],
    lexicon: Sequence[Term],
    language: Language,
) -> Normalizer:
    """A normalizer of one code system that knows these mentions and terms too."""
    annotated = annotated_entries(documents, usable_codes(documents, terminology))
    described = term_entries(terminology or lexicon)
    if isinstance(first, LevenshteinNormalizer):
        return LevenshteinNormalizer(_merged(first.entries, annotated, described), first.threshold, first.constants)
    assert isinstance(first, LearnedNormalizer)
    old, described = first.generator, without_graded_repeats(described)
    if old.parts and not old.indexes and (others := {e.code for e in annotated if not Morphology.parse(e.code)}):
        log.warning("This model gives only ICD-O morphologies, so %d other codes are not learned.", len(others))

    def grown(index: Index, entries: list[Entry]) -> Index:
        """A classifier's ranker has not learned to weigh an index that was empty."""
        is_read = index.entries or not (old.parts or old.whole)
        return Index.build(_merged(index.entries, entries), language, old.constants) if is_read and entries else index

    codes = [*(entry.code for entry in annotated + described), *(code for term in terminology for code in term.codes)]
    generator = replace(
        old,
        annotated=grown(old.annotated, annotated),
        terms=grown(old.terms, described),
        parts=old.parts and update_part_classifier(old.parts, annotated),
        whole=old.whole and update_whole_code_classifier(old.whole, annotated + described),
        allowed=old.allowed and old.allowed.union(codes),
    )
    return LearnedNormalizer(generator, first.ranker, first.threshold)


def _merged(*lists: Iterable[Entry]) -> list[Entry]:
    uses: Counter[Entry] = Counter()
    for entry in (entry for entries in lists for entry in entries):
        uses[entry._replace(uses=0)] += entry.uses
    return [entry._replace(uses=count) for entry, count in uses.items()]
