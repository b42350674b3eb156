"""Rule-based sentence splitting with Punkt's abbreviations. A line break may end a sentence or merely wrap it."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

from clintag.corpus.text.tokens import Sentence, Tokens, fold, plain, tokenize

# The tokens at which each sentence starts and ends.
Bounds = list[tuple[int, int]]
# Each token that starts a sentence, and any word that would undo that by being an abbreviation.
Openings = list[tuple[int, str]]

MAX_SENTENCE = 250
BULLETS = frozenset("-•*·▪●○◦■►»>")

_LINE_BREAK = re.compile(r"\r\n?|[\n\x0b\x0c\x85\u2028\u2029]")
# It includes the characters that NFKC turns into these, such as the full-width ones.
_STOP = re.compile("[.!?\r\n\x0b\x0c\x85\u2028\u2029\u2024\ufe15\ufe16\ufe52\ufe56\ufe57\uff01\uff0e\uff1f]")
_ITEM = re.compile(r"(\d{1,2}|[a-z])(\)|\.-?)\s")
_NUMBERING = re.compile(r"(\d{1,2}|[A-Za-z])\.[ \t]")
_JOTTING = re.compile(r"[\r\n][ \t]*+(?:(?=[a-zà-ü])|(?P<field>)(?=[A-ZÀ-Ü][^\r\n:,.]{1,32}:))|\. +(?=[a-zà-ü])")
_ENOUGH_FOR_PUNKT = 1_500_000
_WRAP_WIDTHS = range(40, 133)


@dataclass(frozen=True)
class Splitter:
    abbreviations: frozenset[str] = frozenset()
    # In tokens. A longer sentence is cut.
    longest: int = MAX_SENTENCE

    @classmethod
    def learn(cls, texts: Iterable[str]) -> Self:
        from nltk.tokenize.punkt import PunktTrainer

        trainer = PunktTrainer()
        trainer.train(plain("\n\n".join(texts)[:_ENOUGH_FOR_PUNKT]), finalize=False)
        found = (fold(word).rpartition(".")[2] for word in trainer.get_params().abbrev_types)
        return cls(frozenset(word for word in found if word.isalpha()))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(frozenset(stored["abbreviations"]), stored["longest"])

    def as_json(self) -> dict[str, Any]:
        return {"abbreviations": sorted(self.abbreviations), "longest": self.longest}

    def split(self, text: str) -> list[Sentence]:
        tokens = tokenize(text)
        return [tokens[start:end] for start, end in self.bounds(tokens, sentence_openings(text, tokens))]

    def bounds(self, tokens: Tokens, openings: Openings) -> Bounds:
        return _sentences_from(tokens, self._starts(openings), self.longest)

    def forced_cuts(self, tokens: Tokens, openings: Openings) -> list[int]:
        """The tokens at which `bounds` starts a sentence only because the one before it grew too long."""
        return list(_forced_cuts(tokens.forms, self._starts(openings), self.longest))

    def _starts(self, openings: Openings) -> list[int]:
        return [index for index, unless in openings if unless not in self.abbreviations]


def sentence_openings(text: str, tokens: Tokens) -> Openings:
    wrapped, openings = wrapped_line_ends(text), []
    # Only the token after a stop or a line break can start a sentence.
    places = {bisect_left(tokens.starts, stop.end()) for stop in _STOP.finditer(text)} - {0, len(tokens)}
    for index in sorted(places):
        previous, form, before = tokens.forms[index - 1], tokens.forms[index], max(index - 2, 0)
        end, start = tokens.ends[index - 1], tokens.starts[index]
        breaks, unless = line_breaks(text, end, start), ""
        if breaks > 1 or (breaks and form in BULLETS):
            opens = True
        elif breaks and end not in wrapped:
            opens = bool(_ITEM.match(text, start)) or previous == "." or not (form.islower() or previous == ",")
        elif previous not in (".", "!", "?") or form in ".,;:)]!?" or form[0].islower():
            opens = False
        elif end == start:
            # "metástasis.Se inicia" lacks its space; "12.5" and "E.Coli" do not.
            opens = len(tokens.forms[before]) > 3 and tokens.forms[before].isalpha() and form.isalpha()
        else:
            opens, unless = True, tokens.words[before] if previous == "." else ""
        if opens:
            openings.append((index, unless))
    return openings


def layout_sentences(text: str, tokens: Tokens, openings: Openings, abbreviations: frozenset[str]) -> Bounds:
    """As a splitter's sentences, but a form's field, or a short line that starts in lower case, is one too."""
    starts = {index for index, unless in openings if unless not in abbreviations}
    wrapped, line_start = wrapped_line_ends(text), 0
    for found in _JOTTING.finditer(text):
        index = bisect_left(tokens.starts, found.end())
        if not 0 < index < len(tokens):
            continue
        end, before = tokens.ends[index - 1], tokens.words[max(index - 2, 0)]
        if not line_breaks(text, end, tokens.starts[index]):
            opens = len(before) > 3 and before.isalpha() and before not in abbreviations
        elif found["field"] is not None or tokens.forms[index - 1] == ":":
            opens = True
        else:
            # After a line that is long or starts with a capital, a lower-case line is only its continuation.
            line_start = max(text.rfind("\n", line_start, end), text.rfind("\r", line_start, end), line_start - 1) + 1
            is_jotting = end - line_start < _WRAP_WIDTHS.start and not text[line_start].isupper()
            opens = is_jotting and end not in wrapped and tokens.forms[index - 1] != ","
        if opens:
            starts.add(index)
    # The "1." that numbers an item is no sentence.
    short = (start - 2 for start in starts if start == 2 or start - 2 in starts)
    starts -= {start + 2 for start in short if _NUMBERING.match(text, tokens.starts[start])}
    return _sentences_from(tokens, sorted(starts), MAX_SENTENCE)


def line_breaks(text: str, start: int, end: int) -> int:
    return len(_LINE_BREAK.findall(text, start, end))


def wrapped_line_ends(text: str) -> set[int]:
    """Where a hard-wrapped text broke a line only because the next word did not fit."""
    lines = text.splitlines()
    if len(lines) < 3 or len(plain(max(lines, key=len)[: 2 * _WRAP_WIDTHS.stop]).rstrip()) >= _WRAP_WIDTHS.stop:
        return set()
    lines = [line.rstrip() for line in _LINE_BREAK.split(text)]
    widths = [len(plain(line)) for line in lines]
    width = max(widths)
    if width not in _WRAP_WIDTHS:
        return set()
    starts = [0, *(match.end() for match in _LINE_BREAK.finditer(text))]
    full = [
        index
        for index, following in enumerate(lines[1:])
        if following and widths[index] + 1 + len(plain(following).split()[0]) > width
    ]
    # A list's longest lines look full too, but what follows them starts with a capital.
    run_on = sum(not lines[index + 1].split()[0].istitle() for index in full)
    if run_on < 2 or 2 * run_on < len(full):
        return set()
    return {starts[index] + len(lines[index]) for index in full}


def _sentences_from(tokens: Tokens, starts: list[int], longest: int) -> Bounds:
    size = len(tokens.forms)
    if size > longest:
        starts = sorted([*starts, *_forced_cuts(tokens.forms, starts, longest)])
    return list(pairwise([0, *starts, size])) if size else []


def _forced_cuts(forms: list[str], starts: list[int], longest: int) -> Iterator[int]:
    """An endless sentence is cut, at a comma if it has one, so that memory is bounded."""
    for first, end in pairwise([0, *starts, len(forms)]):
        while end - first > longest:
            limit = first + longest
            first = next((at for at in range(limit, limit - longest // 2, -1) if forms[at - 1] in ",;."), limit)
            yield first
