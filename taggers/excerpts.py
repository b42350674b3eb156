"""The parts of a text that the CRF reads. Its features reach only a few words, so it can skip the rest."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from clintag.corpus.tokens import Sentence
from clintag.features.embeddings import Embedded
from clintag.features.handcrafted import Excerpt, Handcrafted
from clintag.taggers.sieve import Sieve
from clintag.taggers.spans import Span

_ENOUGH_MENTIONS = 2000
# The sieve's log-odds from which a token is read, with so many tokens before and after it.
_THRESHOLD = -1.5
_BEFORE, _AFTER = 4, 5


def fit_sieve(
    sentences: Sequence[Sentence], gold: Sequence[Collection[Span]], features: Handcrafted, seed: int
) -> Sieve | None:
    """None where there is too little to learn from, or too little to skip."""
    if not features.clusters or sum(map(len, gold)) < _ENOUGH_MENTIONS or 2 * sum(map(bool, gold)) > len(gold):
        return None
    return Sieve.fit(*_embedded(sentences, features), gold, seed)


def worth_reading(sentences: Sequence[Sentence], features: Handcrafted, sieve: Sieve | None) -> Iterator[Excerpt]:
    if not (sieve and sentences):
        yield from map(Excerpt.whole, sentences)
        return
    embedded, lengths = _embedded(sentences, features)
    flags = np.split(sieve.odds(embedded, lengths) >= _THRESHOLD, np.cumsum(lengths)[:-1])
    lexicon = features.dictionary and features.dictionary.lexicon
    for sentence, flagged in zip(sentences, flags, strict=True):
        # The sieve knows only the corpus, so the lexicon's terms are read too.
        for term in lexicon.matches([features.language.stem(token.word) for token in sentence]) if lexicon else ():
            flagged[term.start : term.end] = True
        bounds: list[list[int]] = []
        for at in np.flatnonzero(flagged).tolist():
            if not bounds or at - _BEFORE > bounds[-1][1]:
                bounds.append([max(at - _BEFORE, 0), at])
            bounds[-1][1] = at + 1 + _AFTER
        yield from (Excerpt(sentence[start:end], start, len(sentence)) for start, end in bounds)


def _embedded(sentences: Sequence[Sentence], features: Handcrafted) -> tuple[Embedded, list[int]]:
    assert features.clusters
    words = [token.word for sentence in sentences for token in sentence]
    return Embedded.by_word([features.clusters.vectors], words), list(map(len, sentences))
