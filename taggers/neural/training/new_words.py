"""What continued training adds to a tagger's inputs. The rest stays, since the networks rely on it as it is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from clintag.corpus.document import Document
from clintag.corpus.text.tokens import fold, words
from clintag.features.embeddings.stack import Embedding, StackedEmbeddings
from clintag.features.embeddings.vectors import WordVectors
from clintag.features.resources import Resources
from clintag.taggers.neural.data.featurizer import Featurizer

_SHORTENED = re.compile(r"([^\W\d_]+)\. ")
# Vectors know no capitals, so the commonest words keep their own: "LA" may be a leukaemia, but "la" is not.
_COMMON_WORDS = 2000


def with_new_words(first: Featurizer, documents: Sequence[Document], resources: Resources) -> Featurizer:
    """With these documents' mentions in its dictionary, and with their abbreviations."""
    dictionary = first.extractor.dictionary
    return replace(
        first,
        splitter=replace(first.splitter, abbreviations=first.splitter.abbreviations | _shortened(documents)),
        extractor=replace(first.extractor, dictionary=dictionary and dictionary.extended(documents, resources.lexicon)),
        stack=StackedEmbeddings([_with_abbreviations(each, resources.long_forms) for each in first.stack.embeddings]),
    )


def _shortened(documents: Sequence[Document]) -> set[str]:
    """The words that have a stop inside a mention, and never stand without one.

    A sentence that ended inside "ca. ductal inf. G2" would hide that mention from the networks.
    """
    inside = {fold(word) for d in documents for m in d.mentions for word in _SHORTENED.findall(m.text)}
    return inside - {word for d in documents for word, following in pairwise(words(d.text)) if following != "."}


def _with_abbreviations(embedding: Embedding, long_forms: Mapping[str, str]) -> Embedding:
    """Each shares the vector of its long form's first word, so a network reads "MTX de" as "metástasis de" at once."""
    if not isinstance(embedding, WordVectors):
        return embedding
    rows = [sharing.split(" ") for sharing in embedding.words]
    row_of = {word: row for row in rows for word in row}
    # The first of a row is its own word, and not an abbreviation from an earlier run.
    common = {row[0] for row in rows[:_COMMON_WORDS]}
    for short, long in long_forms.items():
        word = fold(short)
        if word not in common and (row := row_of.get(words(long)[0])) is not None:
            if word in row_of:
                row_of[word].remove(word)
            row.append(word)
            row_of[word] = row
    return replace(embedding, words=list(map(" ".join, rows)))
