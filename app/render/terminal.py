"""Tables and messages on the terminal, where a user's text stays text."""

import io
import logging
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import zip_longest
from operator import add
from typing import TYPE_CHECKING, TextIO, cast

from rich.cells import cell_len

if TYPE_CHECKING:
    from clintag.eval.reports.tables import ResultTable

# Control characters, and those that turn the direction of writing.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_BOLD, _DIM = 1, 2
# The room that a table has in a pipe or a file.
_WIDE = 400
_GAP = "  "


def inert(text: str) -> str:
    return text if text.isprintable() else _CONTROL.sub(" ", text)


class InertFormatter(logging.Formatter):
    """Messages name files, sheets and ids, any of which may hold an escape sequence."""

    def format(self, record: logging.LogRecord) -> str:
        return _inert_lines(super().format(record))


def standard_output() -> TextIO:
    """A pipe or a file gets the data as it is, and a terminal gets it without escape sequences."""
    return cast(TextIO, _InertOutput()) if sys.stdout.isatty() else sys.stdout


class _InertOutput(io.TextIOBase):
    def write(self, text: str) -> int:
        return sys.stdout.write(_inert_lines(text))


def _inert_lines(text: str) -> str:
    return _CONTROL.sub(lambda control: control[0] if control[0] in "\n\t" else " ", text.replace("\r\n", "\n"))


def print_lines(lines: Iterable[str]) -> None:
    """Into a pipe or a file, lines are not wrapped."""
    shown = list(map(inert, lines))
    if sys.stdout.isatty():
        shown = [part for line in shown for part in textwrap.wrap(line, _room())]
    _write(shown)


def print_table(table: "ResultTable", dimmed: Container[int] = ()) -> None:
    """`dimmed` numbers rows. It is laid out here because rich takes three times as long over it as tagging does."""
    lines = ["", _styled(inert(table.title), _BOLD)]
    if table.header:
        header, *rows = cells = [list(map(inert, row)) for row in (table.header, *table.rows)]
        widths = _fitted([max(map(_width, column)) for column in zip(*cells, strict=True)])
        lines += [_styled(line, _BOLD) for line in _row_lines(header, widths, table.names)]
        lines.append("─" * (sum(widths) + len(_GAP) * (len(widths) - 1)))
        for number, row in enumerate(rows):
            its = _row_lines(row, widths, table.names)
            lines += [_styled(line, _DIM) for line in its] if number in dimmed else its
    _write(lines)


def _fitted(widths: list[int]) -> list[int]:
    """The widest columns give way until the table fits, so short cells such as codes are the last to be broken."""
    room = max(_room() - len(_GAP) * (len(widths) - 1), len(widths))
    while sum(widths) > room:
        widths[widths.index(max(widths))] -= 1
    return widths


def _row_lines(cells: Sequence[str], widths: Sequence[int], names: int) -> Iterator[str]:
    """The first so many cells are names, which stand on the left. Figures stand on the right."""
    wrapped = [
        [cell] if _width(cell) <= width else textwrap.wrap(cell, width)
        for cell, width in zip(cells, widths, strict=True)
    ]
    for parts in zip_longest(*wrapped, fillvalue=""):
        gaps = [" " * (width - _width(part)) for part, width in zip(parts, widths, strict=True)]
        padded = [*map(add, parts[:names], gaps), *map(add, gaps[names:], parts[names:])]
        yield _GAP.join(padded).rstrip()


def _width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _room() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDE


def _styled(line: str, style: int) -> str:
    return f"\x1b[{style}m{line}\x1b[0m" if sys.stdout.isatty() and os.environ.get("TERM", "dumb") != "dumb" else line


def _write(lines: Sequence[str]) -> None:
    sys.stdout.write("".join(f"{line}\n" for line in lines))
