"""Sentences in clinical text, where a line break may end one or merely wrap it."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from clintag.corpus.tokens import Sentence, Token, fold, plain, tokenize

MAX_SENTENCE = 250
BULLETS = frozenset("-•*·▪●○◦■►»>")

_LINE_BREAK = re.compile(r"\r\n?|[\n\x0b\x0c\x85\u2028\u2029]")
# With the marks whose plain form is a stop, such as the full-width ones.
_STOP = re.compile("[.!?\r\n\x0b\x0c\x85\u2028\u2029\u2024\ufe15\ufe16\ufe52\ufe56\ufe57\uff01\uff0e\uff1f]")
_ITEM = re.compile(r"(\d{1,2}|[a-z])(\)|\.-?)\s")
_ENOUGH_FOR_PUNKT = 1_500_000
_WRAP_WIDTHS = range(40, 133)


@dataclass(frozen=True)
class Splitter:
    abbreviations: frozenset[str] = frozenset()

    @classmethod
    def learn(cls, texts: Iterable[str]) -> Self:
        from nltk.tokenize.punkt import PunktTrainer

        trainer = PunktTrainer()
        trainer.train(plain("\n\n".join(texts)[:_ENOUGH_FOR_PUNKT]), finalize=False)
        found = (fold(word).rpartition(".")[2] for word in trainer.get_params().abbrev_types)
        return cls(frozenset(word for word in found if word.isalpha()))

    def split(self, text: str) -> list[Sentence]:
        tokens = tokenize(text)
        wrapped = _wrapped_line_ends(text)
        # Only the token after a stop or a line break can start a sentence.
        places = {bisect_left(tokens, (stop.end(),)) for stop in _STOP.finditer(text)} - {0, len(tokens)}
        starts = [index for index in sorted(places) if self._starts_sentence(text, tokens, index, wrapped)]
        bounds = pairwise([0, *starts, len(tokens)] if tokens else [])
        return [sentence for start, end in bounds for sentence in _bounded(tokens[start:end])]

    def _starts_sentence(self, text: str, tokens: list[Token], index: int, wrapped: set[int]) -> bool:
        previous, token = tokens[index - 1], tokens[index]
        breaks = line_breaks(text, previous, token)
        if breaks > 1:
            return True
        if breaks and previous.end not in wrapped:
            is_item = token.form in BULLETS or _ITEM.match(text, token.start)
            return bool(is_item) or previous.form == "." or not (token.form.islower() or previous.form == ",")
        if breaks and token.form in BULLETS:
            return True
        if previous.form not in (".", "!", "?") or token.form in ".,;:)]!?" or token.form[0].islower():
            return False
        before = tokens[max(index - 2, 0)]
        if previous.end == token.start:
            # "metástasis.Se inicia" lacks its space; "12.5" and "E.Coli" do not.
            return len(before.form) > 3 and before.form.isalpha() and token.form.isalpha()
        return previous.form != "." or before.word not in self.abbreviations


def line_breaks(text: str, previous: Token, token: Token) -> int:
    """How many line breaks lie between two neighbouring tokens."""
    return len(_LINE_BREAK.findall(text, previous.end, token.start))


def _wrapped_line_ends(text: str) -> set[int]:
    """Where a hard-wrapped text broke a line only because the next word did not fit."""
    lines = [line.rstrip() for line in _LINE_BREAK.split(text)]
    if len(plain(max(lines, key=len)[: 2 * _WRAP_WIDTHS.stop])) >= _WRAP_WIDTHS.stop:
        return set()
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


def _bounded(sentence: Sentence) -> Iterator[Sentence]:
    """Cut an endless sentence, at a comma where there is one, so that memory stays bounded."""
    first = 0
    while len(sentence) - first > MAX_SENTENCE:
        limit = first + MAX_SENTENCE
        pauses = (i for i in range(limit, limit - MAX_SENTENCE // 2, -1) if sentence[i - 1].form in ",;.")
        cut = next(pauses, limit)
        yield sentence[first:cut]
        first = cut
    yield sentence[first:]
