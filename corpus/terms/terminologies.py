"""Lexicons and terminologies: term tables, code lists and UMLS META folders."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from clintag.corpus.codes import CodeSystem, looks_like_code, split_codes, with_slashes
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.tables import Table, open_table
from clintag.corpus.formats.tables.names import column_names

_COLUMNS = column_names("terms")
_TITLE_ROWS = 4
_ODD_SPACE = re.compile(r"[\x00-\x1f\xa0][\x00-\x20\xa0]*")


class Term(NamedTuple):
    """Either side may be empty: a lexicon need not have codes, and a code need not have a description."""

    text: str
    label: str = ""
    codes: tuple[str, ...] = ()


class ValidCodes:
    """What a terminology lets through: its own codes, and any code of a system that it does not cover."""

    def __init__(self, codes: Iterable[str]) -> None:
        self._listed = frozenset(codes)

    @cached_property
    def _systems(self) -> set[CodeSystem]:
        return set(map(CodeSystem.of, self._listed))

    def covers(self, code: str) -> bool:
        return code in self._listed or CodeSystem.of(code) in self._systems

    def __contains__(self, code: object) -> bool:
        return code in self._listed or not self.covers(str(code))


def read_terminologies(paths: Iterable[Path], umls_languages: Collection[str] = ()) -> list[Term]:
    """The terms of all the files. Each must have codes, of one system or of several."""
    terms: list[Term] = []
    for path in paths:
        its = read_terms(path, umls_languages)
        if not any(term.codes for term in its):
            raise ClintagError(f"{path}: no codes in it. Give a table with a 'codes' column.")
        terms += its
    return list(dict.fromkeys(terms))


def read_terms(path: Path, umls_languages: Collection[str] = ()) -> list[Term]:
    """A table, or a UMLS META folder's terms in the given languages (in any, if none is given)."""
    terms = list(_read_umls(path, umls_languages) if path.is_dir() else _read_table(path))
    if not terms:
        raise ClintagError(f"{path}: no terms in it for this language. Check that it is the right file.")
    return list(dict.fromkeys(terms))


def descriptions(terms: Iterable[Term]) -> dict[str, str]:
    """Each code with its first term, or with nothing."""
    described: dict[str, str] = {}
    for term in terms:
        for code in term.codes:
            described[code] = described.get(code) or term.text
    return described


def overlaid(described: Mapping[str, str], terminology: Sequence[Term]) -> dict[str, str]:
    """The terminology's descriptions and, for the systems that it does not cover, the given ones."""
    own = descriptions(terminology)
    valid = ValidCodes(own)
    return own | {code: text for code, text in described.items() if not valid.covers(code)}


def _read_table(path: Path) -> list[Term]:
    table = open_table(path, chain(*_COLUMNS.values()))
    terms = list(_read_columns(table) if "term" in table.places_of(_COLUMNS) else _read_code_list(table))
    if official := with_slashes({code for term in terms for code in term.codes}):
        return [term._replace(codes=tuple(official.get(code, code) for code in term.codes)) for term in terms]
    return terms


def _read_columns(table: Table) -> Iterator[Term]:
    for _, record in table.records(_COLUMNS):
        term = Term(_one_line(record["term"]), record.get("label", ""), split_codes(record.get("codes", "")))
        if term.text or term.codes:
            yield term


def _read_code_list(table: Table) -> Iterator[Term]:
    """Without a header: a code, then any descriptions of it."""
    rows = list(table.all_rows())
    if not rows:
        raise ClintagError(f"{table.path}: the file is empty. Give a table with at least one row.")
    first = next((at for at, row in enumerate(rows[: _TITLE_ROWS + 1]) if looks_like_code(row.cell(0).strip())), 0)
    for row in rows[first:]:
        if row.fault or row.unreadable:
            table.require_sound(row, range(len(row.cells)))
        code = row.cell(0).strip()
        if not looks_like_code(code):
            raise ClintagError(
                f"{table.path}:{row.number}: no header has a 'term' column, and this row does not start with a code. "
                "Name the columns term, group and codes."
            )
        codes = split_codes(code)
        for text in [_one_line(cell) for cell in row.cells[1:] if cell.strip()] or [""]:
            yield Term(text, "", codes)


def _one_line(cell: str) -> str:
    return _ODD_SPACE.sub(" ", cell).strip()


def _read_umls(folder: Path, languages: Collection[str]) -> Iterator[Term]:
    if (folder / "META").is_dir():
        folder = folder / "META"
    types = tomllib.loads(files(__package__).joinpath("semantic_groups.toml").read_text("utf-8"))
    group_of_type = {f"T{number:03}": group for group, numbers in types.items() for number in numbers}
    texts: dict[str, dict[str, None]] = defaultdict(dict)
    for row in _rrf_rows(folder / "MRCONSO.RRF", width=17):
        concept, language, text, suppressed = row[0], row[1], row[14], row[16] in ("O", "E", "Y")
        if not suppressed and (language in languages or not languages):
            texts[concept][text] = None
    for concept, semantic_type, *_ in _rrf_rows(folder / "MRSTY.RRF", width=2):
        for text in texts.get(concept, ()):
            yield Term(text, group_of_type.get(semantic_type, ""), (concept,))


def _rrf_rows(path: Path, width: int) -> Iterator[list[str]]:
    if not path.is_file():
        raise ClintagError(f"{path}: no such file. A UMLS folder holds MRCONSO.RRF and MRSTY.RRF.")
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            row = line.split("|")
            if len(row) >= width:
                yield row
            elif line.strip():
                raise ClintagError(f"{path}:{number}: too few fields. Export the UMLS subset again.")
