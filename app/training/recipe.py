"""The recipe of a training run: its tagger, files, settings and seed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from clintag.corpus.datasets.catalog import Layout, layout_of, locate
from clintag.corpus.datasets.folds import link_sources, read_groups
from clintag.corpus.document import Document
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.reading import read_parts
from clintag.corpus.formats.schema import DEFAULT_SCHEMA, Schema
from clintag.store import model_folder
from clintag.training.settings import Settings, read_settings


@dataclass(frozen=True)
class Recipe:
    """All that decides a run. A report keeps it, so that the run can be repeated with another tagger."""

    tagger: Literal["crf", "neural"]
    corpora: tuple[str, ...]
    dev: tuple[str, ...] = ()
    data: str = "data"
    language: str = ""
    lexicons: tuple[str, ...] = ()
    glossary: str = ""
    terminologies: tuple[str, ...] = ()
    unlabelled: tuple[str, ...] = ()
    groups: str = ""
    seed: int = 0
    settings: Settings = field(default_factory=Settings)
    schema: Schema = DEFAULT_SCHEMA
    # For continued training: the first model's folder, or "shipped".
    from_model: str = ""

    @property
    def layout(self) -> Layout | None:
        return layout_of(self.corpora[0])

    @property
    def first_folder(self) -> Path:
        return model_folder(self.from_model)

    @cached_property
    def teacher(self) -> Self | None:
        """For distillation: the recipe of the model that tags the unlabelled text. Read once, for all folds."""
        if self.tagger != "neural" or self.from_model or not self.settings.teacher:
            return None
        if (settings := read_settings(self.settings.teacher)).teacher:
            raise ClintagError(f"{self.settings.teacher}: a teacher cannot have a teacher. Choose another.")
        return replace(self, settings=settings)

    def with_corpus_defaults(self) -> Self:
        """A corpus known by name brings its language, terminology, unlabelled text and reported split."""
        if not (layout := self.layout):
            return self
        root = Path(self.data) / layout.folder
        return replace(
            self,
            dev=self.dev or (() if ":" in self.corpora[0] else (layout.name,)),
            language=self.language or layout.language,
            terminologies=self.terminologies or ((str(root / layout.terminology),) if layout.terminology else ()),
            unlabelled=tuple(dict.fromkeys([*(str(root / path) for path in layout.unlabelled), *self.unlabelled])),
        )

    def read(self, split: Literal["fit", "dev"]) -> list[Document]:
        corpora = self.corpora if split == "fit" else self.dev
        documents = read_parts(locate(corpora, Path(self.data), split, self.schema))
        return link_sources(documents, self.groups_of(documents))

    def groups_of(self, documents: Sequence[Document]) -> dict[str, str]:
        return read_groups(Path(self.groups), documents) if self.groups else {}
