"""The corpora known by name, and where their parts lie."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.reading import Part, part_files
from clintag.corpus.formats.schema import DEFAULT_SCHEMA, Schema


@dataclass(frozen=True)
class Download:
    url: str
    # The file's name. One of that name in the corpus's folder is taken in place of the download.
    file: str
    # Such as "md5:97bb...".
    checksum: str = ""
    # For a zip archive: the folders to take from it, less the files that match `skip`.
    unpack: Sequence[str] = ()
    skip: Sequence[str] = ()
    # If the archive has no such folders: a table of `cases.toml`, by which its BRAT files are sorted into them.
    cases: str = ""


@dataclass(frozen=True)
class Layout:
    name: str
    language: str
    folder: str
    # For "fit", "dev" and "test": each part's name and folder.
    splits: dict[str, dict[str, str]]
    downloads: Sequence[Download]
    terminology: str = ""
    unlabelled: Sequence[str] = ()
    schema: Schema = DEFAULT_SCHEMA

    def missing(self, root: Path) -> list[str]:
        """What training needs and `root` lacks."""
        needed = [*self.splits["fit"].values(), *self.splits["dev"].values(), *self.unlabelled, self.terminology]
        return [path for path in needed if not (root / path).exists()]

    def parts(self, data: Path, split: str) -> dict[str, Path]:
        if split not in self.splits:
            raise ClintagError(f"{self.name} has no split {split!r}. Use one of {', '.join(self.splits)}.")
        parts = {name: data / self.folder / path for name, path in self.splits[split].items()}
        for path in parts.values():
            if not path.is_dir():
                raise ClintagError(f"{path}: no such folder. Run: clintag download {self.name} --data {data}")
        return parts


@cache
def layouts() -> dict[str, Layout]:
    table = tomllib.loads(files(__package__).joinpath("corpora.toml").read_text("utf-8"))
    return {name: _layout(name, **entry) for name, entry in table.items()}


def _layout(name: str, downloads: list[dict[str, Any]], schema: Mapping[str, list[str]] = {}, **rest: Any) -> Layout:
    return Layout(
        name,
        downloads=[Download(**each) for each in downloads],
        schema=Schema.of(schema.get("labels"), schema.get("code_notes")),
        **rest,
    )


def layout_of(corpus: str) -> Layout | None:
    """For "cantemist" or "cantemist:test". A folder of such a name is written "./cantemist"."""
    return layouts().get(corpus.partition(":")[0].lower())


def schema_of(corpus: str, given: Schema) -> Schema:
    """A known corpus says where its codes are, and which labels to take unless the user does."""
    layout = layout_of(corpus)
    return replace(layout.schema, labels=given.labels or layout.schema.labels) if layout else given


def locate(corpora: Sequence[str], data: Path, split: str, schema: Schema = DEFAULT_SCHEMA) -> dict[str, Part]:
    """The named parts of corpora, each a path, or a known name with an optional ":split"."""
    parts: dict[str, Part] = {}
    for corpus in corpora:
        layout = layout_of(corpus)
        found = layout.parts(data, corpus.partition(":")[2] or split) if layout else {Path(corpus).name: Path(corpus)}
        parts |= {
            name if name and name not in parts else str(path): Part(path, schema_of(corpus, schema))
            for name, path in found.items()
        }
    return parts


def corpus_files(corpora: Sequence[str], data: Path, split: str) -> list[Path]:
    """The files that reading these corpora opens."""
    return part_files(locate(corpora, data, split))
