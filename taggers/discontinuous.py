"""Discontinuous mentions, learned as spans by any tagger.

A mention's first fragment, its head, keeps the label. Each later one is a continuation, with a label of its own, and
is joined after tagging to the nearest head before it in the sentence:

    [carcinome|morphologie] pulmonaire [non à petites cellules|morphologie, continued]

Some corpora also annotate the head alone, and let several mentions share it, as in "[douleur] aiguë ou [chronique]".
Their continuations get another label, which says that the head stays.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from clintag.corpus.document import Document, Mention
from clintag.corpus.text.sentences import Splitter

# What follows the head's label in a continuation's. Stored models hold these.
_CONTINUED = ", continued"
_BRANCHED = ", branched"
# From fewer discontinuous mentions of a label, a tagger learns nothing.
_FEWEST = 10


def mention_labels(span_labels: Iterable[str]) -> list[str]:
    """A tagger's labels, less those of continuations."""
    return [label for label in span_labels if _head_label(label) == label]


def continuation_suffixes(documents: Iterable[Document]) -> dict[str, str]:
    """For each label whose discontinuous mentions can be learned, the kind of continuation that most of them have."""
    mentions, shared = Counter[str](), Counter[str]()
    for document in documents:
        for mention in (each for each in document.mentions if len(each.fragments) > 1):
            others = (other for other in document.mentions if other.label == mention.label and other is not mention)
            mentions[mention.label] += 1
            shared[mention.label] += any(other.start == mention.start for other in others)
    learnable = {label: count for label, count in mentions.items() if count >= _FEWEST}
    return {label: _BRANCHED if 2 * shared[label] > count else _CONTINUED for label, count in learnable.items()}


def known_suffixes(span_labels: Iterable[str]) -> dict[str, str]:
    """What `continuation_suffixes` gave for a tagger that has these labels."""
    return {head: label.removeprefix(head) for label in span_labels if (head := _head_label(label)) != label}


def as_spans(document: Document, suffixes: Mapping[str, str]) -> Document:
    """The document as a tagger learns it: each discontinuous mention as a head and its continuations."""
    if not suffixes:
        return document
    spans = (span for mention in document.mentions for span in _spans(document.text, mention, suffixes))
    return document.with_mentions({(span.label, span.fragments): span for span in spans}.values())


def _spans(text: str, mention: Mention, suffixes: Mapping[str, str]) -> Iterator[Mention]:
    head, *later = mention.fragments
    if not later or not (suffix := suffixes.get(mention.label)):
        yield mention
        return
    if suffix == _CONTINUED:
        yield replace(Mention.within(text, mention.label, (head,)), codes=mention.codes)
    yield from (Mention.within(text, mention.label + suffix, (fragment,)) for fragment in later)


def joined(document: Document, splitter: Splitter) -> Document:
    """The inverse of `as_spans`. A continuation without a head is dropped."""
    if all(_head_label(span.label) == span.label for span in document.mentions):
        return document
    view = document.viewed()
    openings = [view.tokens.starts[start] for start, _ in splitter.bounds(view.tokens, view.openings)]
    mentions: list[Mention] = []
    branches: list[Mention] = []
    for span in document.mentions:
        if _head_label(span.label) == span.label:
            mentions.append(span)
        elif (at := _head_of(span, mentions, openings[bisect_right(openings, span.start) - 1])) is not None:
            head = mentions[at]
            confidence = min(head.confidence or 0, span.confidence or 0)
            whole = Mention.within(document.text, head.label, head.fragments + span.fragments, confidence)
            if span.label.endswith(_BRANCHED):
                branches.append(whole)
            else:
                mentions[at] = whole
    return document.with_mentions(mentions + branches)


def _head_of(continuation: Mention, earlier: Sequence[Mention], sentence_start: int) -> int | None:
    """The place of the nearest mention of its label that leaves a gap before it; of nested ones, the innermost."""
    label = _head_label(continuation.label)
    for at in reversed(range(len(earlier))):
        if earlier[at].start < sentence_start:
            break
        if earlier[at].label == label and earlier[at].end < continuation.start:
            return at
    return None


def _head_label(label: str) -> str:
    return label.removesuffix(_CONTINUED).removesuffix(_BRANCHED)
