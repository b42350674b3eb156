"""Tables on the terminal, where a user's text stays text."""

import re
import sys
from collections.abc import Sequence
from itertools import repeat

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from clintag.eval.tables import Table

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def output_console() -> Console:
    """Into a pipe or a file, lines are not wrapped."""
    return Console(width=None if sys.stdout.isatty() else 400, highlight=False, emoji=False)


def inert(text: str) -> str:
    return _CONTROL.sub(" ", text)


def print_table(table: Table, console: Console, styles: Sequence[str] = ()) -> None:
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, name in enumerate(table.header):
        # Short cells, such as codes, are never broken; long ones wrap.
        short = all(len(row[number]) <= 11 for row in table.rows) and len(name) <= 11
        shown.add_column(
            Text(inert(name)), justify="left" if number < table.names else "right", overflow="fold", no_wrap=short
        )
    for row, style in zip(table.rows, styles or repeat(""), strict=False):
        shown.add_row(*(Text(inert(cell)) for cell in row), style=style)
    console.print(Text("\n" + inert(table.title), "bold"))
    console.print(shown)
