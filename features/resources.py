"""What a model may learn from beside its annotated documents, and where its training may write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from clintag.corpus.document import Document
from clintag.corpus.terms.terminologies import Term
from clintag.corpus.text.languages import Language
from clintag.features.lexicon import Lexicon


@dataclass(frozen=True)
class Resources:
    """The same in every fold."""

    language: Language
    lexicon: Lexicon | None = None
    # The terms of the lexicon that have codes, which a normalizer can use.
    coded_lexicon: Sequence[Term] = ()
    terminology: Sequence[Term] = ()
    unlabelled: Sequence[str] = ()
    # For distillation: the unlabelled text with a teacher's mentions.
    model_labelled: Sequence[Document] = ()
    seed: int = 0
    # For continued training: the corpus's own abbreviations.
    long_forms: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Workspace:
    # Checkpoints of one fit: what lies here is resumed.
    folder: Path
    # Embeddings, keyed by their content, so that runs and folds can share them.
    cache: Path
    device: str = "auto"

    def __truediv__(self, name: str) -> Self:
        return replace(self, folder=self.folder / name)
