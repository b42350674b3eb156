"""From annotated documents to a neural tagger."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress
from statistics import fmean
from typing import NamedTuple

import torch

from clintag.corpus.codes import Morphology
from clintag.corpus.datasets.folds import hold_out
from clintag.corpus.document import Document
from clintag.corpus.terms.terminologies import Term
from clintag.corpus.text.sentences import Splitter
from clintag.features.devices import memory_guard, resolve_device
from clintag.features.embeddings.sources import stack_embeddings
from clintag.features.embeddings.stack import StackedEmbeddings
from clintag.features.handcrafted.groups import FeatureExtractor
from clintag.features.resources import Resources, Workspace
from clintag.taggers import spans
from clintag.taggers.neural.data import report_style, terminology
from clintag.taggers.neural.data.featurizer import Featurizer
from clintag.taggers.neural.data.inputs import Featurized, InputVocabulary, TokenTable
from clintag.taggers.neural.network.bilstm_crf import BiLstmCrf, Sizes
from clintag.taggers.neural.settings import NeuralSettings, Schedule
from clintag.taggers.neural.tagger import NeuralTagger
from clintag.taggers.neural.training.ensemble import train_side_by_side
from clintag.taggers.neural.training.epochs import Epochs
from clintag.taggers.neural.training.examples import Example, Examples, kind_of
from clintag.taggers.neural.training.new_words import with_new_words
from clintag.taggers.neural.training.retention import retain, share_kept
from clintag.taggers.neural.training.stacking import fit_stacked_crf
from clintag.taggers.neural.training.trainer import Epoch, Trainer
from clintag.taggers.neural.training.validation import Validation
from clintag.taggers.neural.training.warm_start import at_least, warm_started
from clintag.taggers.selection import Selection

# In tokens. With fewer, a network that lacks some of the inputs is too weak to help.
_ENOUGH_TO_SPARE_INPUTS = 150_000
# In documents.
_ENOUGH_TO_HOLD_OUT = 10
_SPAN_WIDTHS = range(8, 33)
_EVEN_ODDS = 0.5
# The width to which contextual embeddings are projected.
_PROJECTED = 300
# How many of the terminology's names are added for each annotated mention.
_SYNTHETIC_NAMES = 0.15


class NeuralFit(NamedTuple):
    tagger: NeuralTagger
    # For each network, the figures of each epoch.
    curves: list[list[Epoch]]
    # The time of those epochs that came from the checkpoints of an interrupted run.
    resumed_seconds: float


@memory_guard()
def fit_neural(
    annotated: Sequence[Document],
    settings: NeuralSettings,
    resources: Resources,
    workspace: Workspace,
    first: NeuralTagger | None = None,
) -> NeuralFit:
    """With `first`, training goes on from that tagger: its inputs and networks stand in for those of the settings."""
    device, schedule = resolve_device(workspace.device), settings.schedule
    labels = list(dict.fromkeys([*(first.labels if first else ()), *spans.labels_of(annotated)]))
    featurizer, featurized = _fit_featurizer(annotated, settings, resources, workspace, first)
    extra = [*(_synthetic(annotated, labels, resources) if schedule.augmentation else ()), *resources.model_labelled]
    documents, featurized = [*annotated, *extra], featurized + featurizer.featurize(extra)
    stack, vocabulary = featurizer.stack, InputVocabulary.learn(featurized)
    vocabulary = first.vocabulary.extended(vocabulary) if first else vocabulary
    table = TokenTable(featurized, stack.embed_frozen([f.tokens for f in featurized], workspace.cache), vocabulary)

    gold = [g for d, f in zip(documents, featurized, strict=True) for g in spans.gold_spans(d, f.sentences(), labels)]
    spans.require_some([gold])
    kinds = ["", *sorted({kind_of(mention) for found in gold for mention in found.values()})]
    by_teacher = table.owners >= len(documents) - len(resources.model_labelled)
    sentences = [
        Example(rows, {span: kinds.index(kind_of(mention)) for span, mention in found.items()}, by_teacher[rows[0]])
        for rows, found in zip(table.sentences, gold, strict=True)
    ]
    sizes = _sizes(gold, stack.width, vocabulary, len(labels), len(kinds))
    sizes = at_least(sizes, first.networks[0]) if first else sizes
    examples = Examples(table, sentences, sizes, device)
    owners = torch.as_tensor(table.owners[[rows[0] for rows in table.sentences]], device=device)

    # Before training, which changes a fine-tuned encoder in place.
    kept = share_kept(replace(first, featurizer=featurizer), annotated, settings.retention) if first else 0.0

    trainers = []
    for number in range(len(first.networks) if first else settings.networks):
        seed = 1000 * resources.seed + number
        # Each network holds out other documents, so together they learn from all.
        held_out = torch.isin(owners, owners.new_tensor(_held_out(annotated, schedule.held_out, seed)))
        spans.require_some([compress(gold, (~held_out).tolist())])
        epochs = Epochs(examples, ~held_out, schedule)
        validation = Validation(examples, held_out, settings.threshold or _EVEN_ODDS, epochs.batch_tokens)
        torch.manual_seed(seed)
        if first:
            network = warm_started(first.networks[number], sizes, settings.network.dropout, stack.tuned)
        else:
            variant = number if len(table.tokens) >= _ENOUGH_TO_SPARE_INPUTS else 0
            network = _network(variant, settings, sizes, stack, table)
        trainers.append(Trainer(network, epochs, validation, seed, workspace.folder / f"network-{number + 1}.pt"))
    resumed_seconds = train_side_by_side(trainers)
    resumed_seconds += retain(trainers, first, kept) if first else 0.0

    # Weights are stored in half precision, and what is scored must be what is stored.
    networks = [trainer.network.half().float().eval().predictor() for trainer in trainers]
    found = first.selection if first else Selection(_threshold_for([each.kept_f1 for each in trainers], schedule))
    selection = replace(found, threshold=settings.threshold or found.threshold)
    tagger = NeuralTagger(labels, selection, featurizer, vocabulary, networks, workspace.cache)
    return NeuralFit(tagger, [trainer.history for trainer in trainers], resumed_seconds)


def _fit_featurizer(
    documents: Sequence[Document],
    settings: NeuralSettings,
    resources: Resources,
    workspace: Workspace,
    first: NeuralTagger | None,
) -> tuple[Featurizer, list[Featurized]]:
    """The featurizer, and the training documents as it would give them had it never seen them."""
    if first:
        featurizer = with_new_words(first.featurizer, documents, resources)
        proposed = featurizer.stacked_crf.propose(documents) if featurizer.stacked_crf else documents
    else:
        stacked_crf, proposed = None, documents
        if settings.stacking_folds:
            stacked_crf, proposed = fit_stacked_crf(documents, settings.stacking_folds, resources, workspace)
        texts = [document.text for document in documents]
        extractor = FeatureExtractor.learn(settings.features, documents, resources, workspace)
        stack = stack_embeddings(settings.embeddings, texts, resources, workspace)
        featurizer = Featurizer(Splitter.learn(texts), extractor, stack, stacked_crf)
    return featurizer, [featurizer.featurize_proposed(document, training=True) for document in proposed]


def _sizes(
    gold: Sequence[Collection[spans.Span]], vectors: int, vocabulary: InputVocabulary, labels: int, kinds: int
) -> Sizes:
    widest = max(span.end - span.start for found in gold for span in found)
    return Sizes(
        vectors=vectors,
        letters=len(vocabulary.letters) + 2,
        features=len(vocabulary.features) + 1,
        labels=labels,
        nesting=2 if any(map(spans.overlap, gold)) else 1,
        widths=min(max(widest, _SPAN_WIDTHS[0]), _SPAN_WIDTHS[-1]),
        kinds=kinds,
    )


def _network(
    number: int, settings: NeuralSettings, sizes: Sizes, stack: StackedEmbeddings, table: TokenTable
) -> BiLstmCrf:
    """Networks that see different inputs make different mistakes, which an ensemble averages out.

    Every second one does without the sparse features, and every second pair reads only the first embedding.
    """
    vectors = stack.embeddings[0].width if number % 4 >= 2 else stack.width
    contextual = max(vectors - stack.word_vectors, 0)
    sizes = replace(sizes, vectors=vectors, contextual=contextual, projected=min(contextual, _PROJECTED))
    network = BiLstmCrf(settings.network, sizes, number % 2 == 0, stack.tuned)
    if network.narrow:
        network.narrow.initialize(torch.from_numpy(table.vectors[1:, stack.word_vectors : vectors]))
    return network


def _synthetic(documents: Sequence[Document], labels: Sequence[str], resources: Resources) -> list[Document]:
    """What the corpus lacks: the terminology's names alone and, for tumours, in the lines of a hospital report."""
    mentions = [mention for document in documents for mention in document.mentions]
    most = int(_SYNTHETIC_NAMES * len(mentions))
    names = terminology.names_document(resources.terminology, documents, labels, most)
    made = [names]
    coded = Counter(m.label for m in mentions if any(map(Morphology.parse, m.codes)))
    for label, _ in coded.most_common(1):
        # Rare names and the corpus's own in equal numbers, since reports mostly hold the common ones.
        own = [m for m in mentions if m.label == label and m.codes and m.codes[0][:4] > "8001"]
        rare = [m for m in names.mentions if m.label == label]
        tumours = [Term(m.text, label, m.codes) for m in [*own[:: len(own) // len(rare) + 1 if rare else 1], *rare]]
        others = [m for m in mentions if m.label != label]
        made.append(report_style.lines_document(resources.language.code, tumours, label, most, others))
    return [document for document in made if document.mentions]


def _held_out(documents: Sequence[Document], share: float, seed: int) -> list[int]:
    if not share or len(documents) < _ENOUGH_TO_HOLD_OUT:
        return []
    groups = {document.group for document in hold_out(documents, share, seed)[1]}
    return [number for number, document in enumerate(documents) if document.group in groups]


def _threshold_for(scores: Sequence[float | None], schedule: Schedule) -> float:
    """For calibrated probabilities, the F1-optimal threshold is half the best F1 (Lipton et al. 2014).

    Networks are a little overconfident, unless they were trained adversarially.
    """
    if not (known := [f1 for f1 in scores if f1 is not None]):
        return _EVEN_ODDS
    return min(round((0.5 if schedule.adversarial else 0.6) * max(fmean(known), 0.5), 2), _EVEN_ODDS)
