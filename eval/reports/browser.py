"""What the error browser quotes: each failure in its sentence, and how the gold and each system read it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clintag.corpus.document import Mention
from clintag.eval.reports.failures import Error, Failure
from clintag.eval.reports.pieces import Piece, pieces

# The page stops quoting at about this many characters of text and markup.
_BUDGET = 7_000_000
_CONTEXT = 110
_SENTENCE_END = re.compile(r"[.!?]\s+(?=[^a-z])|\n")


class Reading(NamedTuple):
    pieces: list[Piece]
    # The mention that this row is about, or what was predicted in its place.
    marked: Mention | None
    # Empty if it is right.
    error: str = ""


class Quotation(NamedTuple):
    failure: Failure
    before: str
    words: Reading
    after: str
    # The same words with the mentions of the gold, and then of each system.
    readings: list[Reading]


def quote(found: Iterable[Failure]) -> tuple[list[Quotation], Counter[tuple[Error, ...]]]:
    """The failures that fit on a page, and the errors of the others, so that the filters still count them all."""
    quoted: list[Quotation] = []
    unquoted: Counter[tuple[Error, ...]] = Counter()
    spent = 0
    for failure in found:
        if spent < _BUDGET:
            quoted.append(_quotation(failure))
            spent += _size(quoted[-1])
        else:
            unquoted[failure.errors] += 1
    return quoted, unquoted


def _quotation(failure: Failure) -> Quotation:
    mention, text = failure.mention, failure.outcomes[0].gold.text
    sides = [failure.outcomes[0].gold_mentions, *(outcome.predicted_mentions for outcome in failure.outcomes)]
    near = [[m for m in side if m.start < mention.end and mention.start < m.end] for side in sides]
    involved = [mention, *(each for side in near for each in side)]
    start, end = min(m.start for m in involved), max(m.end for m in involved)
    readings = []
    for system, side in enumerate(near, -1):
        cut, same = list(pieces(text, side, start, end)), _same(mention, side)
        if mistake := failure.mistakes.get(system):
            readings.append(Reading(cut, mistake.predicted, mistake.kind))
        else:
            # The same wrong span, where this system's error is counted on a gold mention.
            readings.append(Reading(cut, same, "same span" if same and not _same(mention, near[0]) else ""))
    before, after = _context(text, start, end)
    return Quotation(failure, before, Reading(list(pieces(text, [mention], start, end)), mention), after, readings)


def _same(mention: Mention, among: Sequence[Mention]) -> Mention | None:
    return next((m for m in among if (m.label, m.fragments) == (mention.label, mention.fragments)), None)


def _context(text: str, start: int, end: int) -> tuple[str, str]:
    """The rest of the sentence on either side, shortened at a word if it is long."""
    before = _SENTENCE_END.split(text[max(start - _CONTEXT, 0) : start + 1])[-1][:-1]
    after = text[end : end + _CONTEXT]
    if stop := _SENTENCE_END.search(after):
        after = after[: stop.start() + 1]
    return (
        "… " + before.partition(" ")[2] if len(before) == _CONTEXT else before,
        after.rpartition(" ")[0] + " …" if len(after) == _CONTEXT else after,
    )


def _size(quotation: Quotation) -> int:
    readings = [quotation.words, *quotation.readings]
    words = sum(100 + sum(len(piece.text) + 50 for piece in reading.pieces) for reading in readings)
    return 200 + len(quotation.before) + len(quotation.after) + words
