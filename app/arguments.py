"""Checks on the arguments of the Python API, so that a wrong one is named in a `ClintagError`."""

from collections.abc import Collection, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from clintag.corpus.document import Document
from clintag.corpus.errors import ClintagError


def path(name: str, value: object) -> Path:
    if not isinstance(value, str | PathLike) or value == "":
        raise _wrong(name, value, "a path")
    return Path(value)


def paths(name: str, value: object) -> list[Path]:
    """One path stands for a list of one, rather than for its letters."""
    if isinstance(value, str | PathLike):
        return [path(name, value)]
    if not isinstance(value, Iterable):
        raise _wrong(name, value, "a list of paths")
    return [path(name, each) for each in value]


def names(name: str, value: object) -> list[str]:
    """As in `paths`, one stands for a list of one."""
    given: list[Any] = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not all(isinstance(each, str) for each in given):
        raise _wrong(name, value, "a list of names")
    return given


def document(name: str, value: object) -> Document:
    if not isinstance(value, Document):
        raise _wrong(name, value, "a Document, as model.tag and clintag.read give")
    return value


def documents(name: str, value: object) -> list[Document]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise _wrong(name, value, "a list of documents")
    return [document(f"An item of {name}", each) for each in value]


def one_of(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ClintagError(f"{name} must be one of {', '.join(choices)}.")


def require(name: str, value: object, kind: type, wanted: str) -> None:
    if not isinstance(value, kind):
        raise _wrong(name, value, wanted)


def _wrong(name: str, value: object, wanted: str) -> ClintagError:
    # The value itself may be a patient's note.
    return ClintagError(f"{name} cannot be this {type(value).__name__}. Give {wanted}.")
