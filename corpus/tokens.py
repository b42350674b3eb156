"""Tokens: runs of letters, runs of digits, and single marks, with offsets into the untouched text."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

MAX_FORM = 48

_ACCENTS = "\u0300-\u036f"
_INVISIBLE = "\x00-\x1f\x7f-\x9f\u00ad\u200b-\u200f\u2060\ufeff\ud800-\udfff"
# Possessive repeats keep the matcher's memory flat on a giant word.
_TOKEN = re.compile(rf"[^\W\d_](?:[^\W\d_]++|[{_ACCENTS}\u00ad]++)*+|\d++|[^\s{_INVISIBLE}][{_ACCENTS}]*+")
_TYPOGRAPHY = str.maketrans("‘’´`ʼ“”«»‐‑–—−", "'''''\"\"\"\"-----", "\u00ad")
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae"})
_ACCENT = re.compile(f"[{_ACCENTS}]")


class Token(NamedTuple):
    start: int
    end: int
    # The same however the text was typed: composed accents, straight quotes, plain hyphens.
    form: str
    # The form in lower case without accents.
    word: str


Sentence = list[Token]


def tokenize(text: str) -> list[Token]:
    return [Token(*match.span(), *_forms(match[0][: 4 * MAX_FORM])) for match in _TOKEN.finditer(text)]


def words(text: str) -> list[str]:
    return [_forms(raw[: 4 * MAX_FORM])[1] for raw in _TOKEN.findall(text)]


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))


def fold(text: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", plain(text).casefold())).translate(_LIGATURES)


@lru_cache(maxsize=200_000)
def _forms(raw: str) -> tuple[str, str]:
    form = plain(raw)[:MAX_FORM].strip() or "?"
    return form, fold(form) or "?"
