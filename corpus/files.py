"""Reading text, and writing files and folders whole or not at all."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from charset_normalizer import CharsetMatch, from_bytes

from clintag.corpus.errors import ClintagError

_NOT_TEXT = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a Word, Excel or zip file",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
    b"{\\rtf": "a Word (RTF) file",
}
_STRETCH = 1 << 20
_BINARY = re.compile(r"[\x00-\x06]")


def decode(data: bytes, name: str) -> str:
    """The text as saved, line ends included, without its byte-order mark."""
    return str(_recognized(data, name))


def encoding_of(path: Path) -> str:
    """For a file too large to read at once: judged by its first stretch that is not plain ASCII."""
    with path.open("rb") as file:
        stretches = iter(lambda: file.read(_STRETCH) + file.readline(_STRETCH), b"")
        sample = next((stretch for stretch in stretches if not stretch.isascii() or b"\0" in stretch), b"")
    # The last byte goes if it is half of a UTF-16 line end.
    encoding = _recognized(sample.removesuffix(b"\n") if len(sample) % 2 else sample, str(path)).encoding
    return "utf_8_sig" if encoding == "utf_8" else encoding


def _recognized(data: bytes, name: str) -> CharsetMatch:
    for signature, kind in _NOT_TEXT.items():
        if data.startswith(signature):
            raise ClintagError(f"{name}: this is {kind}, not plain text. Save it as plain text first.")
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None or _BINARY.search(str(match)):
        raise ClintagError(f"{name}: this is binary, or not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 text.")
    return match


def read_text(path: Path) -> str:
    if not path.exists():
        raise ClintagError(f"{path}: no such file. Check the path.")
    return decode(path.read_bytes(), str(path))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that hold something, numbered as an editor shows them."""
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if line.strip():
            yield number, line


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: object, indent: int | None = None) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=indent) + "\n")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(text.encode())


@contextmanager
def staging(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a hidden path, in `scratch` or else beside `path`, to build at. What is left there is removed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (scratch or path.parent) / f".{path.name}.partial-{os.getpid()}"
    try:
        yield partial
    finally:
        _remove(partial)


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """As `staging`, and what was built becomes `path` on success."""
    path = path.resolve()
    with staging(path, scratch) as partial:
        yield partial
        outdated = partial.with_name(partial.name + "-old")
        if partial.is_dir() and path.is_dir():
            path.rename(outdated)
        partial.replace(path)
        _remove(outdated)


def remove_leftovers(scratch: Path) -> None:
    """What a killed run had staged in this folder."""
    for partial in scratch.glob(".*.partial-*[0-9]"):
        _remove(partial)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
