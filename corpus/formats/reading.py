"""Documents from files, folders and standard input."""

import logging
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from clintag.corpus.codes import with_slashes
from clintag.corpus.document import Document, Mention
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import decode, read_text
from clintag.corpus.formats.brat import read_annotations
from clintag.corpus.formats.conll import read_conll
from clintag.corpus.formats.jsonl import JSON_SUFFIXES, read_jsonl
from clintag.corpus.formats.listing import visible_files
from clintag.corpus.formats.offsets import report_misaligned
from clintag.corpus.formats.schema import DEFAULT_SCHEMA, Schema

STDIN = Path("-")
_ITEM_OVERHEAD = 100

T = TypeVar("T")
log = logging.getLogger(__name__)


class Part(NamedTuple):
    """A file or folder of annotated documents."""

    path: Path
    schema: Schema = DEFAULT_SCHEMA


def find_notes(inputs: Sequence[Path], suffixes: Collection[str] = (".txt",)) -> dict[str, Path]:
    """The given files and those under the given folders, by id: the file name, with folders if it repeats."""
    paths: dict[Path, Path] = {}
    for given in inputs:
        if given.is_dir():
            found = [path for path in visible_files(given) if path.suffix.lower() in suffixes]
            if not found:
                raise ClintagError(f"{given}: no {' or '.join(suffixes)} file in this folder. Check the path.")
        elif given == STDIN or given.exists():
            found = [given]
        else:
            raise ClintagError(f"{given}: no such file or folder. Check the path.")
        folders = {folder: folder.resolve() for folder in {path.parent for path in found}}
        paths.update((folders[path.parent] / path.name, path) for path in found)
    return dict(zip(_distinct_ids(list(paths)), paths.values(), strict=True))


def read_notes(notes: dict[str, Path]) -> Iterator[Document]:
    for name, path in notes.items():
        text = decode(sys.stdin.buffer.read(), "standard input") if path == STDIN else read_text(path)
        yield Document(name, text)


def read_corpus(inputs: Sequence[Path], schema: Schema = DEFAULT_SCHEMA) -> list[Document]:
    return read_parts({str(path): Part(path, schema) for path in inputs})


def read_parts(parts: Mapping[str, Part], notes: Sequence[Document] = ()) -> list[Document]:
    """Annotated documents from BRAT folders, CoNLL files and JSON files, each knowing its part.

    `notes` are the texts that were tagged, for the output of `clintag tag`, which has none.
    """
    documents = [replace(each, part=name) for name, part in parts.items() for each in _read_part(part, notes)]
    if not notes:
        _check_labels(parts.values(), documents)
    documents = _with_official_codes(documents)
    uses = Counter(document.id.casefold() for document in documents)
    return [replace(d, id=f"{d.part}/{d.id}") if uses[d.id.casefold()] > 1 else d for d in documents]


def _check_labels(parts: Collection[Part], documents: Sequence[Document]) -> None:
    where = ", ".join(str(part.path) for part in parts)
    found = {mention.label for document in documents for mention in document.mentions}
    if absent := sorted({label for part in parts for label in part.schema.labels} - found):
        message = f"{where}: no mention is labelled {' or '.join(absent)}. Check the spelling; capitals count."
        if not found:
            raise ClintagError(message)
        log.warning("%s", message)
    if not found:
        raise ClintagError(f"{where}: no mention is annotated. A corpus needs annotated mentions.")


def _with_official_codes(documents: list[Document]) -> list[Document]:
    """As in a terminology, 85003 is 8500/3."""
    official = with_slashes({code for document in documents for m in document.mentions for code in m.codes})

    def recoded(mention: Mention) -> Mention:
        return replace(mention, codes=tuple(official.get(code, code) for code in mention.codes))

    return [replace(d, mentions=tuple(map(recoded, d.mentions))) for d in documents] if official else documents


def part_files(parts: Mapping[str, Part]) -> list[Path]:
    """Every file that `read_parts` reads."""
    files = []
    for path, _ in parts.values():
        if path.is_dir():
            files += [file for file in visible_files(path) if file.suffix.lower() in (".txt", ".ann")]
        elif _is_brat(path):
            files += [path, path.with_suffix(".txt"), path.with_suffix(".ann")]
        else:
            files.append(path)
    return files


def _read_part(part: Part, notes: Sequence[Document]) -> list[Document]:
    path, schema = part
    if _is_brat(path):
        return _read_brat(path.with_suffix(".txt") if path.suffix.lower() == ".ann" else path, schema)
    documents = read_jsonl(path, notes) if path.suffix.lower() in JSON_SUFFIXES else read_conll(path)
    return [schema.select(document) for document in documents]


def _is_brat(path: Path) -> bool:
    return path.is_dir() or (path.suffix.lower() not in JSON_SUFFIXES and path.with_suffix(".ann").exists())


def _read_brat(given: Path, schema: Schema) -> list[Document]:
    """Each `.txt` with the mentions of the `.ann` beside it."""
    notes = find_notes([given])
    beside = visible_files(given) if given.is_dir() else [given.with_suffix(".ann")]
    annotations = {path.with_suffix(""): path for path in beside if path.suffix.lower() == ".ann"}
    if not annotations:
        raise ClintagError(f"{given}: no .ann file. A corpus is a BRAT folder, with a .ann beside each .txt.")
    stems = {path.with_suffix(""): path for path in notes.values()}
    if alone := sorted(stems.keys() - annotations.keys()):
        raise ClintagError(
            f"{stems[alone[0]]}: no .ann file beside it ({len(alone)} such). "
            "Add one, empty if the text has no mentions, or move the text away."
        )
    if alone := sorted(annotations.keys() - stems.keys()):
        raise ClintagError(f"{annotations[alone[0]]}: no .txt file beside it. Add the text, or move it away.")
    pairs = [(document, annotations[notes[document.id].with_suffix("")]) for document in read_notes(notes)]
    return annotate(pairs, schema)


def annotate(pairs: Sequence[tuple[Document, Path]], schema: Schema) -> list[Document]:
    """Give each document the mentions of its `.ann` file."""
    documents, misaligned = [], []
    uncoded: list[str] = []
    for document, path in pairs:
        annotated, lines = read_annotations(path, document, uncoded, schema)
        documents.append(annotated)
        misaligned += [f"{path}:{line}" for line in lines]
    fitting = sum(len(document.mentions) for document in documents)
    report_misaligned(misaligned, fitting, "Restore the .txt files that were annotated.")
    if uncoded:
        message = "%s: this note gives no code (%d such). Codes are read from notes of kind %s that begin with one."
        log.warning(message, uncoded[0], len(uncoded), " or ".join(schema.code_notes))
    return documents


def batched_by_size(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    batch: list[T] = []
    filled = 0
    for item in items:
        batch.append(item)
        filled += size(item) + _ITEM_OVERHEAD
        if filled >= limit:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def _distinct_ids(paths: list[Path]) -> list[str]:
    ids = ["stdin" if path.name == STDIN.name else path.stem for path in paths]
    for depth in range(1, max(len(path.parts) for path in paths) + 1):
        # Case does not count, since ids become file names on any file system.
        counts = Counter(name.casefold() for name in ids)
        if len(counts) == len(ids):
            return ids
        ids = [
            "/".join([*path.parts[1:-1][-depth:], path.stem]) if counts[name.casefold()] > 1 else name
            for name, path in zip(ids, paths, strict=True)
        ]
    twin = next(path for name, path in zip(ids, paths, strict=True) if counts[name.casefold()] > 1)
    raise ClintagError(f"{twin}: another input in this folder has the same name. Rename one of them.")
