"""The abbreviations and codes that a corpus uses unlike the tumour vocabulary, which would otherwise overrule them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from clintag.corpus.codes import Morphology
from clintag.corpus.document import Document
from clintag.corpus.terms.vocabulary import LocalUsage, Vocabulary, tumour_names
from clintag.corpus.text.tokens import tokenize

_ABBREVIATION = re.compile(r"(?=.*[A-Z].*[A-Z])[A-Za-z]{2,6}")
# In situ and metastatic. A mention often has these from the words around it, and not from its name.
_FROM_CONTEXT = "26"


def local_usage(documents: Sequence[Document], vocabulary: Vocabulary, language: str) -> LocalUsage:
    """The vocabulary's local usage, with that of these documents added."""
    abbreviations, names = dict(vocabulary.local.abbreviations), dict(vocabulary.local.names)
    long_forms = {term.codes[0]: term.text for term in reversed(tumour_names(language))}
    for text, code in _usual_codes(documents).items():
        tokens = tokenize(text)
        named = [name.codes for name in vocabulary.find(text, tokens) if name.end - name.start == len(tokens)]
        if (code.code,) in named:
            continue
        if _ABBREVIATION.fullmatch(text) and (not named or vocabulary.long_form(text) != text):
            if code.code in long_forms and _is_usually_annotated(text, documents):
                abbreviations[text] = long_forms[code.code]
        elif named and code.behaviour not in _FROM_CONTEXT:
            names[text] = code.code
    return LocalUsage(abbreviations, names)


def _usual_codes(documents: Sequence[Document]) -> dict[str, Morphology]:
    """For each mention's text, the morphology that it has more often than not."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for mention in (mention for document in documents for mention in document.mentions):
        uses[" ".join(mention.text.split())].update(mention.codes)
    usual = ((text, code) for text, its in uses.items() for code in its if 2 * its[code] > its.total())
    return {text: parsed for text, code in usual if (parsed := Morphology.parse(code))}


def _is_usually_annotated(word: str, documents: Sequence[Document]) -> bool:
    pattern = re.compile(rf"\b{word}\b")
    annotated = [
        any(mention.start <= found.start() < mention.end for mention in document.mentions)
        for document in documents
        for found in pattern.finditer(document.text)
    ]
    return 2 * sum(annotated) > len(annotated)
