"""Abbreviation expansion from a note's own definitions, as in "carcinoma ductal infiltrante (CDI)".

For brackets this is a variant of Schwartz and Hearst (2003, Pacific Symposium on Biocomputing): the long form is the
shortest run of words before the bracket that has the abbreviation's letters in order. Here, initials are tried first.
"""

import re
from collections.abc import Iterable

from clintag.corpus.document import Document
from clintag.corpus.text.tokens import words
from clintag.normalization.constants import Constants

_IN_BRACKETS = re.compile(r"\(\s*([A-Z][A-Za-z]?[A-Z][A-Za-z]{0,4})\s*[),]")
_CAPITALS = re.compile(r"\b[A-Z]{2,5}\b")


def bracketed_definitions(text: str, window: int = Constants.abbreviation_window) -> dict[str, str]:
    """The long form of each abbreviation in brackets, from the `window` characters before it. All in lower case."""
    found: dict[str, str] = {}
    for match in _IN_BRACKETS.finditer(text):
        short = match[1].lower()
        before = words(text[max(match.start() - window, 0) : match.start()])[-2 * len(short) - 1 :]
        if long := _long_form(short, before):
            found.setdefault(short, long)
    return found


def definitions(document: Document, constants: Constants) -> dict[str, str]:
    """The definitions in brackets, and the abbreviations that are the initials of another mention in the note."""
    found = bracketed_definitions(document.text, constants.abbreviation_window)
    texts = list(dict.fromkeys(mention.text for mention in document.mentions))[: constants.abbreviation_sources]
    undefined = set(map(str.lower, _CAPITALS.findall(" ".join(texts)))) - found.keys()
    phrases = [phrase for phrase in map(words, texts) if 2 <= len(phrase) <= 6] if undefined else []
    for short in sorted(undefined):
        if long := next((" ".join(phrase) for phrase in phrases if _abbreviates(short, phrase)), ""):
            found[short] = long
    return found


def expand(surface_form: str, defined: dict[str, str]) -> str:
    return " ".join(defined.get(word, word) for word in surface_form.split()) if defined else surface_form


def _long_form(short: str, before: list[str]) -> str:
    """The last words whose initials spell the abbreviation or, failing that, whose letters hold it in order."""
    tails = [before[start:] for start in reversed(range(len(before))) if before[start][0] == short[0]]
    tails = [tail for tail in tails if all(word.isalnum() or word == "-" for word in tail)]
    for spell in (lambda tail: [word[0] for word in tail], "".join):
        for tail in tails:
            if _in_order(short, spell(tail)) and tail != [short]:
                return " ".join(tail)
    return ""


def _abbreviates(short: str, phrase: list[str]) -> bool:
    initials = [word[0] for word in phrase if len(word) > 3]
    covered = len(initials) > 1 and _in_order(initials, short) and _in_order(short, "".join(phrase))
    return covered and short not in phrase and short[0] == phrase[0][0]


def _in_order(letters: Iterable[str], among: Iterable[str]) -> bool:
    remaining = iter(among)
    return all(letter in remaining for letter in letters)
