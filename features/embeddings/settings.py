"""The settings of one embedding in the stack. Only training reads them."""

from dataclasses import field
from typing import Literal

from clintag.corpus.errors import ClintagError
from clintag.corpus.settings import Count, PositiveAmount, PositiveCount, settings


@settings
class VectorSettings:
    dimensions: PositiveCount = 100
    epochs: PositiveCount = 8
    learning_rate: PositiveAmount = 0.05
    min_count: Count = 3
    buckets: PositiveCount = 40_000


@settings
class LanguageModelSettings:
    units: PositiveCount = 256
    # How much text each direction reads, going round again if there is less.
    characters: PositiveCount = 12_000_000


@settings
class EmbeddingSettings:
    # "words" is "medical" unless there is little text to learn it from and spaCy has "general".
    kind: Literal["words", "general", "medical", "contextual", "transformer"] = "words"
    # A file, a folder, or a model's name. Medical and contextual embeddings without one are trained.
    source: str = ""
    vectors: VectorSettings = field(default_factory=VectorSettings)
    language_models: LanguageModelSettings = field(default_factory=LanguageModelSettings)
    # A transformer's layers to use, counted from 1; the last if none is given.
    layers: tuple[PositiveCount, ...] = ()
    fine_tune: bool = False

    def __post_init__(self) -> None:
        if self.kind == "transformer" and not self.source:
            raise ClintagError("A transformer embedding needs a source. Give a model's name or folder.")
        if self.kind != "transformer" and self.fine_tune:
            raise ClintagError(f"A {self.kind} embedding cannot be fine-tuned. Remove fine_tune from it.")
