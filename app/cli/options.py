"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

DEFAULT_DATA = Path("data")

Corpora = Annotated[
    list[str],
    Argument(metavar="CORPUS...", help="cantemist, fracco, quaero, BRAT folders, CoNLL files or JSONL files."),
]
Labels = Annotated[list[str] | None, Option(help="Read only the mentions with this label. Repeatable.")]
CodeNotes = Annotated[
    list[str] | None, Option(help="The kind of BRAT note that holds the codes. Repeatable. [default: AnnotatorNotes]")
]
Data = Annotated[Path, Option(envvar="CLINTAG_DATA", help="Where the corpora known by name lie.")]
Force = Annotated[bool, Option("--force", help="Replace what is at the output path, unless the run reads it.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="auto takes a GPU if there is one.")]
Seed = Annotated[int, Option(min=0, max=1_000_000)]
Jobs = Annotated[int | None, Option(min=1, help="Folds to run at once. [default: one a core]")]
Lang = Annotated[str, Option(help="es, fr, or any language that Snowball stems. [default: the corpus's]")]
Lexicons = Annotated[list[str] | None, Option(help="A term table or UMLS META folder. Repeatable.")]
Glossary = Annotated[str, Option(help="Translations into English, for an English lexicon.")]
Terminologies = Annotated[list[Path] | None, Option(help="The valid codes and their descriptions. Repeatable.")]
Unlabelled = Annotated[list[str] | None, Option(help="Raw text for the word vectors: files or folders. Repeatable.")]
Groups = Annotated[str, Option(help="A table of id and group: documents that must stay together.")]
Preset = Annotated[str, Option(help="fast, stacked, accurate, paper, portable, or a TOML settings file.")]
Without = Annotated[list[str] | None, Option(help="A feature group to switch off, such as pos. Repeatable.")]
Backoff = Annotated[bool, Option("--backoff", help="The CRF's run 2: words left outside get their dictionary label.")]
Normalizer = Annotated[Literal["learned", "levenshtein", "none"] | None, Option(help="[default: learned]")]
Cache = Annotated[Path | None, Option(help="A folder in which to keep embeddings between runs.")]
Cues = Annotated[list[Path] | None, Option(help="A TOML file of further assertion cues. Repeatable.")]
ModelFolder = Annotated[Path | None, Option("--model", help="A model's folder. [default: the shipped Spanish model]")]
