"""A mention as a query: its surface form, its abbreviations expanded, and its document context.

A note names its tumour again and again, often more fully, so the histologies of its other mentions are the context.
"""

from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from typing import NamedTuple

from clintag.corpus.document import Document
from clintag.normalization.abbreviations import definitions, expand
from clintag.normalization.constants import Constants
from clintag.normalization.entries import surface_form
from clintag.normalization.icdo.classifier import Histology, PartClassifier

# Histologies up to "carcinoma, not otherwise specified" tell nothing about another mention.
_LAST_VAGUE_HISTOLOGY = "8010"

# The histologies of a note's other mentions, each with the part classifier's margin.
Context = tuple[tuple[str, float], ...]


class Form(NamedTuple):
    """A mention's surface form and label: a query without its document context."""

    text: str
    # With the note's abbreviations written out.
    expanded: str
    label: str

    @property
    def both(self) -> str:
        """What the part classifier reads."""
        return self.text if self.expanded == self.text else f"{self.text} {self.expanded}"


class Query(NamedTuple):
    """Equal queries get equal candidates."""

    form: Form
    context: Context = ()
    # The histologies of that context, if the mention names none clearly itself.
    suggested: tuple[str, ...] = ()


def make_queries(
    documents: Sequence[Document], parts: PartClassifier | None, constants: Constants
) -> list[list[Query]]:
    """A query for each mention of each document. Only morphology codes have a document context."""
    forms = [_forms(document, constants) for document in documents]
    if not parts:
        return [list(map(Query, its)) for its in forms]
    histologies = parts.histologies(form.both for its in forms if len(its) > 1 for form in its)
    return [_in_context(its, histologies, constants) if len(its) > 1 else list(map(Query, its)) for its in forms]


def _forms(document: Document, constants: Constants) -> list[Form]:
    defined, forms = definitions(document, constants), []
    for mention in document.mentions:
        text = surface_form(mention.text)[: constants.longest_query]
        forms.append(Form(text, expand(text, defined), mention.label))
    return forms


def _in_context(forms: Sequence[Form], histologies: Mapping[str, Histology], constants: Constants) -> list[Query]:
    """Each form of a note, with the histologies that the others most clearly name."""
    specific = [
        (margin, histology, text)
        for text, (histology, margin) in {form.expanded: histologies[form.both] for form in forms}.items()
        if histology > _LAST_VAGUE_HISTOLOGY and margin > constants.context_margin
    ]
    # In rising order, so that a histology keeps its highest margin.
    clearest = nlargest(constants.context_size, specific)[::-1]
    # A form is no context of its own. Those that are not among the clearest all share one.
    shared = _context(clearest)
    own = {text: _context(each for each in clearest if each[2] != text) for _, _, text in clearest}
    queries = []
    for form in forms:
        context, is_unsure = own.get(form.expanded, shared), histologies[form.both].margin < constants.unsure_margin
        suggested = sorted(dict(context))[: constants.context_histologies] if is_unsure else ()
        queries.append(Query(form, context, tuple(suggested)))
    return queries


def _context(named: Iterable[tuple[float, str, str]]) -> Context:
    return tuple({histology: margin for margin, histology, _ in named}.items())
