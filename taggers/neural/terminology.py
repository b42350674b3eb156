"""A terminology's names as one more annotated document, so that a network meets what its corpus lacks."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from clintag.corpus.document import Document, Mention
from clintag.corpus.terms import Term

# What follows a comma, a bracket or a dash only qualifies the name, as in "Linfoma folicular, SAI".
_QUALIFIER = re.compile(r"[,;(\[]|- ")


def as_document(terms: Sequence[Term], labels: Sequence[str], most: int) -> Document:
    """A name to a paragraph. Terms without a label are used only if the corpus has just one."""
    preferred = {term.codes: term for term in reversed(terms) if term.text}
    names: dict[str, Term] = {}
    for term in reversed(preferred.values()):
        if term.label in labels or (not term.label and len(labels) == 1):
            names.setdefault(_QUALIFIER.split(term.text)[0].strip(), term)
    chosen = random.Random(0).sample(sorted(filter(None, names)), min(most, len(names) - ("" in names)))
    paragraphs, mentions, start = [], [], 0
    for number, name in enumerate(chosen):
        # Every description starts with a capital, which must not become the sign of a mention.
        paragraphs.append(name[0].lower() + name[1:] if number % 4 and name[1:2].islower() else name)
        mention = Mention(names[name].label or labels[0], ((start, start + len(name)),), paragraphs[-1])
        mentions.append(replace(mention, codes=names[name].codes))
        start += len(name) + 2
    return Document("terminology", "\n\n".join(paragraphs)).with_mentions(mentions)
