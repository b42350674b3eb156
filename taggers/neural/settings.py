"""The settings of the BiLSTM-CRF. Only training reads them, and the defaults are the `fast` preset."""

from dataclasses import field
from typing import Literal

from clintag.corpus.errors import ClintagError
from clintag.corpus.settings import Amount, Count, PositiveAmount, PositiveCount, Share, settings
from clintag.features.embeddings.settings import EmbeddingSettings
from clintag.features.handcrafted.template import Group, check_groups


@settings
class NetworkSettings:
    units: PositiveCount = 160
    layers: PositiveCount = 1
    character_filters: Count = 64
    span_units: Count = 64
    tanh_layer: bool = False
    scheme: Literal["bioes", "bio"] = "bioes"
    dropout: Share = 0.25


@settings
class Schedule:
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: PositiveAmount = 0.004
    weight_decay: Amount = 0.2
    epochs: PositiveCount = 16
    # Training stops when the held-out score has been clearly below its best for so many epochs.
    patience: PositiveCount = 6
    batch_tokens: PositiveCount = 800
    held_out: Share = 0.05
    # An epoch skips most sentences that hold no mention and caused no recent mistake.
    skip_easy_sentences: bool = True
    # Upper-casing, mention replacement, cropping, the terminology's names and templates of report lines.
    augmentation: bool = True
    # The size of the FGM perturbation for adversarial training; 0 is none.
    adversarial: Amount = 0.0
    # The weight of the auxiliary task: the kind of code that each token's mention has.
    kind_weight: Amount = 0.5


@settings
class NeuralSettings:
    embeddings: tuple[EmbeddingSettings, ...] = field(default_factory=lambda: (EmbeddingSettings(),))
    features: tuple[Group, ...] = ("dictionary", "echoes")
    # From 2, a stacked CRF's out-of-fold marginals are an input too.
    stacking_folds: Count = 0
    # The size of the ensemble, whose probabilities are averaged.
    networks: PositiveCount = 2
    # At 0, training derives it from the held-out F1.
    threshold: Share = 0.0
    # For continued training: so many mistakes on the corpus move the first model's weights half way to the new ones.
    retention: Count = 100
    network: NetworkSettings = field(default_factory=NetworkSettings)
    schedule: Schedule = field(default_factory=Schedule)

    def __post_init__(self) -> None:
        check_groups(self.features)
        fine_tuned = sum(embedding.fine_tune for embedding in self.embeddings)
        if fine_tuned > 1:
            raise ClintagError("Only one encoder can be fine-tuned. Set fine_tune = false on the others.")
        if fine_tuned and self.networks > 1:
            raise ClintagError("Several networks cannot share a fine-tuned encoder. Set networks = 1.")
