"""spaCy's pretrained pipelines, for their parts of speech and word vectors."""

from functools import cache
from typing import Any

from clintag.corpus.extras import require_spacy_model


@cache
def load_spacy(name: str) -> Any:
    import spacy

    require_spacy_model(name)
    return spacy.load(name, exclude=["parser", "senter", "ner", "lemmatizer", "attribute_ruler"])
