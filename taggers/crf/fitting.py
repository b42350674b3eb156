"""From annotated documents to a CRF tagger. Most sentences without a mention are left out (negative sampling)."""

import logging
import random
from collections.abc import Iterator, Sequence
from itertools import chain, compress

from clintag.corpus.document import Document
from clintag.corpus.text.sentences import Splitter
from clintag.corpus.text.tokens import Sentence
from clintag.features.handcrafted.groups import FeatureExtractor, Rows
from clintag.features.resources import Resources, Workspace
from clintag.taggers import spans
from clintag.taggers.crf.crfsuite import Layer, train_layer
from clintag.taggers.crf.hard_negatives import hard_negatives
from clintag.taggers.crf.settings import CrfSettings
from clintag.taggers.crf.tagger import LAYER_FILES, CrfTagger
from clintag.taggers.selection import Selection

# Where no prefilter picks hard negatives: the share of sentences without a mention or a match that are kept.
_EASY_NEGATIVES = 0.35

log = logging.getLogger(__name__)


def fit_crf(
    documents: Sequence[Document], settings: CrfSettings, resources: Resources, workspace: Workspace
) -> CrfTagger:
    labels = spans.labels_of(documents)
    splitter = Splitter.learn(document.text for document in documents)
    extractor = FeatureExtractor.learn(settings.features, documents, resources, workspace)
    sentences = [splitter.split(document.text) for document in documents]
    gold = [spans.gold_spans(d, split, labels) for d, split in zip(documents, sentences, strict=True)]
    spans.require_some(gold)
    every_sentence, every_gold = list(chain.from_iterable(sentences)), list(chain.from_iterable(gold))
    clusters = extractor.clusters
    hard = hard_negatives(every_sentence, every_gold, clusters.vectors, resources.seed) if clusters else None
    generator, is_hard = random.Random(resources.seed), iter(hard or ())

    def instructive(document: Document, its_sentences: list[Sentence], held: list[bool]) -> list[bool]:
        """The sentences that hold a mention, and the others that are worth learning from."""
        if hard:
            return [next(is_hard) or holds for holds in held]
        return [
            holds
            or bool(extractor.dictionary and extractor.dictionary.matches(sentence, without=document.group))
            or generator.random() < _EASY_NEGATIVES
            for sentence, holds in zip(its_sentences, held, strict=True)
        ]

    def examples(innermost: bool) -> Iterator[tuple[Rows, list[str]]]:
        names = spans.tag_names(labels)
        for document, its_sentences, its_gold in zip(documents, sentences, gold, strict=True):
            held = list(map(bool, its_gold))
            # The innermost model is only asked about text that holds a mention.
            wanted = held if innermost else instructive(document, its_sentences, held)
            its_rows = extractor.rows(document, list(compress(its_sentences, wanted)), training=True)
            for rows, found in zip(its_rows, compress(its_gold, wanted), strict=True):
                yield rows, [names[tag] for tag in spans.encode(found, len(rows), innermost)]

    paths = [workspace.folder / name for name in (LAYER_FILES if spans.often_overlap(every_gold) else LAYER_FILES[:1])]
    for innermost, path in enumerate(paths):
        if not path.exists():
            log.info("Fitting the CRF for %s mentions", path.stem)
            train_layer(examples(bool(innermost)), path, settings, tokens=sum(map(len, every_sentence)))
    layers = [Layer(path.read_bytes(), labels) for path in paths]
    return CrfTagger(labels, Selection(settings.threshold), splitter, extractor, layers, settings.backoff)
