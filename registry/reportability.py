"""Which tumours a registry records. `reportable.toml` holds the default, and explains how to write another."""

import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from clintag.corpus.cache import Cache
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import read_text
from clintag.registry.ranges import Ranges

_DEFAULT = Path(__file__).with_name("reportable.toml")
_EXAMPLES = {"topography": "C44 C70-C72", "morphology": "8090-8110 8077/2 /3"}
_HOW = 'Write tables such as [[include]] or [[exclude]], each with topography = "C44" or morphology = "/2 /3".'


class Criterion(NamedTuple):
    topography: Ranges = Ranges()
    morphology: Ranges = Ranges()

    def fits(self, topography: str, morphology: str) -> bool:
        return all(code in ranges for code, ranges in zip((topography, morphology), self, strict=True) if ranges)


@dataclass(frozen=True)
class Reportability:
    include: tuple[Criterion, ...]
    exclude: tuple[Criterion, ...]

    @classmethod
    def read(cls, path: Path | None = None) -> Self:
        # Guessing an encoding takes a while, and the default's is known.
        path, text = (path, read_text(path)) if path else (_DEFAULT, _DEFAULT.read_text("utf-8"))
        try:
            table = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise ClintagError(f"{path}: {error}. {_HOW}") from error
        include, exclude = (_criteria(path, name, table.pop(name, [])) for name in ("include", "exclude"))
        if table:
            raise ClintagError(f"{path}: unknown name {next(iter(table))!r}. {_HOW}")
        if not include:
            raise ClintagError(f"{path}: it has no [[include]], so no tumour would count. {_HOW}")
        return cls(include, exclude)

    def counts(self, topography: str, morphology: str) -> bool:
        return self._counted[topography, morphology]

    @cached_property
    def _counted(self) -> Cache[tuple[str, str], bool]:
        return Cache(self._counts)

    def _counts(self, codes: tuple[str, str]) -> bool:
        return any(each.fits(*codes) for each in self.include) and not any(each.fits(*codes) for each in self.exclude)


def _criteria(path: Path, name: str, tables: Any) -> tuple[Criterion, ...]:
    if not (isinstance(tables, list) and all(isinstance(table, dict) and table for table in tables)):
        raise ClintagError(f"{path}: {name} is empty or not a list of tables. {_HOW}")
    return tuple(Criterion(**{axis: _ranges(path, axis, codes) for axis, codes in each.items()}) for each in tables)


def _ranges(path: Path, axis: str, codes: object) -> Ranges:
    if axis not in _EXAMPLES:
        raise ClintagError(f"{path}: unknown name {axis!r}. {_HOW}")
    try:
        ranges = Ranges.parse(codes if isinstance(codes, str) else "")
    except ValueError:
        ranges = Ranges()
    if not ranges or any(first.startswith("C") != (axis == "topography") for first, _, _ in ranges.spans):
        raise ClintagError(f'{path}: {axis} cannot be {codes!r}. Write it as {axis} = "{_EXAMPLES[axis]}".')
    return ranges
