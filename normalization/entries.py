"""Dictionary entries: surface forms with their codes, from annotations and from term tables."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Sequence
from typing import NamedTuple

from clintag.corpus.cache import cached
from clintag.corpus.codes import CodeSystem, Morphology, prevailing_system, sound_codes
from clintag.corpus.document import Document
from clintag.corpus.terms.terminologies import Term, ValidCodes
from clintag.corpus.text.tokens import words


class Entry(NamedTuple):
    """A surface form with one of its codes. An entry without a label fits mentions of any label."""

    text: str
    label: str
    code: str
    # How often it was annotated; 0 for a term of a table.
    uses: int


@cached(10_000)
def surface_form(text: str) -> str:
    """The text as it is compared: its tokens in lower case without accents, with one space between them."""
    return " ".join(words(text))


def usable_codes(documents: Sequence[Document], terminology: Sequence[Term]) -> set[str]:
    """The annotated codes that may be given: the terminology's and, where it does not cover them, the sound ones."""
    uses = [code for document in documents for mention in document.mentions for code in mention.codes]
    listed = {code for term in terminology for code in term.codes}
    valid = ValidCodes(listed)
    return listed.intersection(uses) | {code for code in sound_codes(uses) if code in valid}


def annotated_entries(documents: Iterable[Document], usable: Container[str]) -> list[Entry]:
    counts = Counter(
        (surface_form(mention.text), mention.label, code)
        for document in documents
        for mention in document.mentions
        for code in mention.codes
        if code in usable
    )
    return [Entry(*key, count) for key, count in sorted(counts.items())]


def are_morphologies(codes: Collection[str]) -> bool:
    return 2 * sum(Morphology.parse(code) is not None for code in codes) > len(codes)


def are_sites_or_grades(codes: Collection[str]) -> bool:
    return prevailing_system(list(codes)) in (CodeSystem.TOPOGRAPHY, CodeSystem.GRADE)


def morphology_label(annotated: Iterable[Entry], labels: Sequence[str]) -> str:
    """The label that most often had an ICD-O morphology code or, if no annotation is kept, a tagger's only one."""
    uses = Counter(entry.label for entry in annotated if entry.uses and Morphology.parse(entry.code))
    return max(sorted(uses), key=uses.__getitem__, default=labels[0] if len(labels) == 1 else "")


def term_entries(terms: Iterable[Term]) -> list[Entry]:
    entries = {Entry(surface_form(term.text), term.label, code, 0) for term in terms for code in term.codes}
    return sorted(entry for entry in entries if entry.text)
