"""Against forgetting, without the first corpus: a trained network is averaged with the one that it started from.

The method is WiSE-FT (Wortsman et al. 2022). The more the first tagger gets wrong, the less it weighs in the average.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

from clintag.corpus.document import Document, Fragments
from clintag.taggers.discontinuous import as_spans, known_suffixes
from clintag.taggers.neural.tagger import NeuralTagger
from clintag.taggers.neural.training.ensemble import train_side_by_side
from clintag.taggers.neural.training.epochs import Epochs
from clintag.taggers.neural.training.trainer import Trainer
from clintag.taggers.neural.training.warm_start import freeze_known, interpolate

# Times the schedule's rate. So few weights can take longer steps, and have far to go.
_NEW_LABEL_RATE = 10

log = logging.getLogger(__name__)


def share_kept(first: NeuralTagger, annotated: Sequence[Document], retention: int) -> float:
    """The first tagger's weight in the average. It is a half at `retention` missed and extra spans."""
    if not retention:
        return 0.0
    suffixes = known_suffixes(first.labels)
    found = (as_spans(document, suffixes) for document in first.tag(annotated))
    mistakes = sum(len(_spans(gold) ^ _spans(its)) for gold, its in zip(annotated, found, strict=True))
    return retention / (retention + mistakes)


def retain(trainers: Sequence[Trainer], first: NeuralTagger, share: float) -> float:
    """Average each trained network with the first tagger's, in place. The result is as `train_side_by_side`'s."""
    log.info("Against forgetting, the result is averaged with the first model, which counts for %.0f%%", 100 * share)
    for trainer, start in zip(trainers, first.networks, strict=True):
        interpolate(trainer.network, start, share)
    if not share or trainers[0].network.sizes.labels == len(first.labels):
        return 0.0
    # A new label's weights fit the network as it was before the average, and would find nothing now.
    log.info("Fitting the new labels again")
    for trainer, start in zip(trainers, first.networks, strict=True):
        freeze_known(trainer.network, start)
    return train_side_by_side([_for_new_labels(trainer) for trainer in trainers])


def _for_new_labels(done: Trainer) -> Trainer:
    schedule = replace(done.schedule, learning_rate=_NEW_LABEL_RATE * done.schedule.learning_rate, weight_decay=0.0)
    epochs = Epochs(done.epochs.examples, done.epochs.taught, schedule)
    checkpoint = done.checkpoint.with_stem(f"{done.checkpoint.stem}-new-labels")
    return Trainer(done.network, epochs, done.validation, done.seed, checkpoint)


def _spans(document: Document) -> set[tuple[str, Fragments]]:
    return {(mention.label, mention.fragments) for mention in document.mentions}
