"""A spaCy component: `nlp.add_pipe("clintag")` puts mentions and tumours in `doc.spans`."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup
from spacy.util import minibatch, raise_error

from clintag.arguments import paths
from clintag.corpus.document import Document
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import replacing
from clintag.corpus.formats.reading import batched_by_size
from clintag.corpus.formats.records import to_record, tumour_record
from clintag.pipeline import Model
from clintag.store import MANIFEST, load_model, model_folder, read_manifest

ErrorHandler = Callable[[str, Any, list[Doc], Exception], Any]

_REPORTABLE = "reportable.toml"
# Counted in tokens, since spaCy builds `doc.text` anew each time.
_BATCH_TOKENS = 60_000


@dataclass(frozen=True)
class _Files:
    """What the component's model is loaded from."""

    model: Path
    terminologies: tuple[Path, ...]
    cues: tuple[Path, ...]
    reportable: Path | None

    def copy(self, folder: Path) -> None:
        copies = {
            self.model / name: folder / "model" / name for name in (MANIFEST, *read_manifest(self.model)["files"])
        }
        for number, path in enumerate(self.terminologies):
            # Its extension says how it is read.
            copies[path] = folder / "terminology" / f"{number:03}-{path.name}"
        if self.reportable:
            copies[self.reportable] = folder / _REPORTABLE
        for source, target in [*copies.items(), *((cue, _cue_file(folder, n)) for n, cue in enumerate(self.cues))]:
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target)
            elif source.is_file():
                shutil.copyfile(source, target)
            else:
                raise ClintagError(f"{source}: no such file, so the pipeline cannot be saved. Put it back.")

    def saved_in(self, folder: Path) -> Self:
        """Each of the files that `copy` put in the folder takes the place of its original."""
        cues = [_cue_file(folder, number) for number, _ in enumerate(folder.glob("cues/[0-9]*.toml"))]
        return replace(
            self,
            model=folder / "model",
            terminologies=tuple(sorted(folder.glob("terminology/[!.]*"))) or self.terminologies,
            cues=tuple(cues) or self.cues,
            reportable=next(folder.glob(_REPORTABLE), self.reportable),
        )


def _cue_file(folder: Path, number: int) -> Path:
    return folder / "cues" / f"{number}.toml"


class Component:
    """A span's `kb_id_` is its code. The group's `attrs["mentions"]` has each span's full record, in order.

    Its `attrs["tumours"]` and `attrs["reportable"]` are those of the note's JSONL line.

    The options are those of `clintag.load`, and `spans_key` is the group's name in `doc.spans`.
    """

    def __init__(
        self,
        model: str | None = None,
        spans_key: str = "clintag",
        *,
        terminology: str | Sequence[str] | None = None,
        cues: Sequence[str] = (),
        any_language: bool = False,
        reportable: str | None = None,
        name: str = "clintag",
    ) -> None:
        self.name = name
        self.spans_key = spans_key
        self.any_language = any_language
        self.error_handler: ErrorHandler = raise_error
        self._files = _Files(
            model_folder(model).absolute(),
            tuple(path.absolute() for path in paths("terminology", terminology or ())),
            tuple(Path(path).absolute() for path in cues),
            Path(reportable).absolute() if reportable else None,
        )

    @cached_property
    def loaded(self) -> Model:
        """Loaded when first used: `spacy.load` builds the component from its old paths before it calls `from_disk`.

        It is not named `model`, since spaCy looks that name up on every component as it is added.
        """
        files = self._files
        return load_model(
            files.model, files.terminologies, files.cues, any_language=self.any_language, reportable=files.reportable
        )

    def __getstate__(self) -> dict[str, Any]:
        """Each process loads the model for itself."""
        return {name: value for name, value in vars(self).items() if name != "loaded"}

    def __call__(self, doc: Doc) -> Doc:
        """spaCy itself gives an error here to the handler."""
        (tagged,) = self._tag([doc])
        return self._with_spans(doc, tagged)

    def pipe(self, docs: Iterable[Doc], batch_size: int = 64) -> Iterator[Doc]:
        """A doc that cannot be tagged goes to the error handler alone, and is left out if the handler returns."""
        # A model that does not load is no note's fault, and must not be ignored as one.
        _ = self.loaded
        for given in minibatch(docs, batch_size):
            for batch in batched_by_size(given, len, _BATCH_TOKENS):
                yield from self._pipe_batch(batch)

    def _pipe_batch(self, docs: list[Doc]) -> Iterator[Doc]:
        try:
            tagged = self._tag(docs)
        except Exception as error:
            if len(docs) == 1:
                self.error_handler(self.name, self, docs, error)
                return
        else:
            yield from map(self._with_spans, docs, tagged)
            return
        for doc in docs:
            yield from self._pipe_batch([doc])

    def _tag(self, docs: Sequence[Doc]) -> list[Document]:
        return list(self.loaded.pipe(doc.text for doc in docs))

    def _with_spans(self, doc: Doc, tagged: Document) -> Doc:
        # spaCy's tokens are coarser than clintag's; the records keep the exact offsets.
        spans: list[Any] = [
            doc.char_span(m.start, m.end, m.label, " ".join(m.codes), alignment_mode="expand") for m in tagged.mentions
        ]
        attrs = {
            "mentions": [to_record(mention, self.loaded.descriptions) for mention in tagged.mentions],
            "tumours": [tumour_record(tumour, self.loaded.descriptions) for tumour in tagged.tumours],
            "reportable": tagged.reportable,
        }
        doc.spans[self.spans_key] = SpanGroup(doc, name=self.spans_key, spans=spans, attrs=attrs)
        return doc

    def set_error_handler(self, error_handler: ErrorHandler) -> None:
        self.error_handler = error_handler

    def get_error_handler(self) -> ErrorHandler:
        return self.error_handler

    def to_disk(self, path: str | PathLike[str], *, exclude: Iterable[str] = ()) -> None:
        """Copy the model and the files read with it, so that the saved pipeline needs nothing outside its folder."""
        # What does not load is refused now, while the originals are at hand.
        _ = self.loaded
        folder = Path(path)
        is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
        if not (is_free or (folder / "model" / MANIFEST).is_file()):
            raise ClintagError(f"{folder}: this exists and is not a saved component. Save to another folder.")
        with replacing(folder) as partial:
            self._files.copy(partial)

    def from_disk(self, path: str | PathLike[str], *, exclude: Iterable[str] = ()) -> Self:
        """A pipeline that was saved without this folder uses the paths in its config."""
        if Path(path).exists():
            self._files = self._files.saved_in(Path(path).absolute())
        vars(self).pop("loaded", None)
        _ = self.loaded
        return self


@Language.factory(
    "clintag",
    default_config={
        "model": None,
        "spans_key": "clintag",
        "terminology": None,
        "cues": [],
        "any_language": False,
        "reportable": None,
    },
    assigns=["doc.spans"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    spans_key: str,
    terminology: str | list[str] | None,
    cues: list[str],
    any_language: bool,
    reportable: str | None,
) -> Component:
    component = Component(
        model,
        spans_key,
        terminology=terminology,
        cues=cues,
        any_language=any_language,
        reportable=reportable,
        name=name,
    )
    # spaCy gives its handler only to the components that are there when it is set.
    component.set_error_handler(nlp.default_error_handler)
    return component
