import sys

import pytest

from clintag.eval.reports.tables import ResultTable
from clintag.render.terminal import print_lines, print_table

ROWS = [["8500/3", "carcinoma ductal infiltrante", "7"], ["8000/6", "meta\u0301stasis\x1b", "12"]]
TABLE = ResultTable("Title", ["Code", "Mention", "N"], ROWS, names=2)


@pytest.fixture
def narrow_terminal(monkeypatch, capsys):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True, raising=False)
    monkeypatch.setenv("COLUMNS", "30")
    monkeypatch.setenv("TERM", "xterm")


def test_a_pipe_gets_aligned_plain_lines(capsys):
    print_table(TABLE, dimmed={1})
    assert capsys.readouterr().out.splitlines() == [
        "",
        "Title",
        "Code    Mention                        N",
        "─" * 40,
        "8500/3  carcinoma ductal infiltrante   7",
        "8000/6  meta\u0301stasis                    12",
    ]


def test_a_terminal_gets_styles_and_lines_that_fit(narrow_terminal, capsys):
    print_table(TABLE, dimmed={1})
    print_lines(["To review: the note names no site."])
    assert capsys.readouterr().out.splitlines()[1:] == [
        "\x1b[1mTitle\x1b[0m",
        "\x1b[1mCode    Mention              N\x1b[0m",
        "─" * 30,
        "8500/3  carcinoma ductal     7",
        "        infiltrante",
        "\x1b[2m8000/6  meta\u0301stasis          12\x1b[0m",
        "To review: the note names no",
        "site.",
    ]
