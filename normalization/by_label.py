"""A code system for each label: one normalizer for each system, which sees only its own labels and terms.

In "carcinome du sein", the morphology gets 8010/3 from one normalizer, and the site gets C50.9 from another.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Sequence
from dataclasses import replace
from typing import NamedTuple

from clintag.corpus.codes import CodeSystem, prevailing_system, sound_codes
from clintag.corpus.document import Document
from clintag.corpus.terms.terminologies import Term
from clintag.normalization.protocol import Normalizer, Rankings


class LabelGroup(NamedTuple):
    """The labels that share a code system, and what their normalizer learns from."""

    labels: tuple[str, ...]
    documents: Sequence[Document]
    terminology: Sequence[Term]
    lexicon: Sequence[Term]


class NormalizerByLabel(Normalizer):
    """A label that has no code system gets no codes."""

    kind = "by_label"

    def __init__(self, members: dict[tuple[str, ...], Normalizer]) -> None:
        self.members = members
        self._by_label = {label: member for labels, member in members.items() for label in labels}

    def for_label(self, label: str) -> Normalizer | None:
        return self._by_label.get(label)

    def rank(self, documents: Sequence[Document], settled: Container[str] = ()) -> list[Rankings]:
        ranked = {}
        for labels, member in self.members.items():
            rankings = (ranking for its in member.rank(with_only(labels, documents), settled) for ranking in its)
            ranked.update(dict.fromkeys(labels, rankings))
        return [[next(ranked[m.label]) if m.label in ranked else [] for m in d.mentions] for d in documents]

    @property
    def allowed(self) -> Container[str] | None:
        """Each member keeps to its own codes."""
        return None

    def morphology_label(self, labels: Sequence[str]) -> str:
        return next(filter(None, (member.morphology_label(its) for its, member in self.members.items())), "")


def members_of(normalizer: Normalizer | None, labels: Sequence[str]) -> dict[tuple[str, ...], Normalizer]:
    """The normalizer of each code system, by the labels of a tagger that it codes."""
    if isinstance(normalizer, NormalizerByLabel):
        return normalizer.members
    return {tuple(sorted(labels)): normalizer} if normalizer else {}


def label_groups(
    documents: Sequence[Document], terminology: Sequence[Term], lexicon: Sequence[Term]
) -> list[LabelGroup]:
    """A label's system is that of its gold codes or, without any, that of the terms that are listed under it."""
    gold: dict[str, list[str]] = defaultdict(list)
    listed: dict[str, list[str]] = defaultdict(list)
    for mention in (mention for document in documents for mention in document.mentions):
        gold[mention.label] += mention.codes
    for term in (*terminology, *lexicon):
        listed[term.label] += term.codes
    codes = {label: its for label in sorted(gold) if (its := gold[label] or listed[label])}
    if not codes:
        return [LabelGroup(tuple(sorted(gold)), documents, terminology, lexicon)] if terminology or lexicon else []
    systems = {label: prevailing_system(its) for label, its in codes.items()}
    # A system of ICD-O is for one kind of mention. Any other may be for every kind, so uncoded labels share it.
    general = next((system for system in (CodeSystem.CUI, CodeSystem.OTHER) if system in systems.values()), None)
    groups = []
    for system in dict.fromkeys(systems.values()):
        labels = tuple(label for label in sorted(gold) if systems.get(label, general) == system)
        kept = {system, *map(CodeSystem.of, sound_codes([code for label in labels for code in codes.get(label, ())]))}
        groups.append(LabelGroup(labels, with_only(labels, documents), _of(kept, terminology), _of(kept, lexicon)))
    return groups


def with_only(labels: Collection[str], documents: Sequence[Document]) -> list[Document]:
    return [replace(d, mentions=tuple(m for m in d.mentions if m.label in labels)) for d in documents]


def _of(systems: Collection[CodeSystem], terms: Sequence[Term]) -> list[Term]:
    own = ((term, tuple(code for code in term.codes if CodeSystem.of(code) in systems)) for term in terms)
    return [term if codes == term.codes else term._replace(codes=codes) for term, codes in own if codes]
