"""How a report is laid out: its sentences, its sections and its lettered specimens. All places are token numbers."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import compress, count

from clintag.corpus.text.cues import Matcher
from clintag.corpus.text.sections import Heading, last_of_diagnosis
from clintag.corpus.text.sentences import line_breaks
from clintag.corpus.text.view import View

_AFTER_LABEL = frozenset(").:-")
_BEFORE_LABEL = frozenset(".:;")
_NUMERALS = frozenset(("ii", "iii", "iv"))
# A specimen is listed, described and diagnosed.
_MOST_LISTINGS = 4


class SpecimenLayout:
    def __init__(self, view: View, matcher: Matcher) -> None:
        self._text, self._tokens, self._size = view.clean.text, view.tokens, len(view.tokens.words)
        self._labels = labels = self._find_labels(matcher)
        self._starts = [start for start, _ in view.sentences]
        if labels:
            # A specimen's letter opens a sentence, and is never one itself.
            self._starts = sorted({0, *labels, *(start for start in self._starts if start - 2 not in labels)})
        self._label_starts = [*labels, self._size]
        self.sentences = list(map(range, self._starts, [*self._starts[1:], self._size]))
        headings = view.headings
        self.sections = list(self._find_sections(headings)) if headings else [""] * len(self._starts)
        self.last_diagnosis = last_of_diagnosis(headings)
        self._listings: dict[str, list[range]] = {}
        for start, label in labels.items():
            self._listings.setdefault(label, []).append(self.sentence(start))

    def tokens_under(self, start: int, end: int) -> range:
        """The tokens of these characters."""
        first = bisect_right(self._tokens.ends, start, 0, self._size - 1)
        return range(first, bisect_left(self._tokens.starts, end, first + 1))

    def number(self, token: int) -> int:
        """Of the token's sentence."""
        return bisect_right(self._starts, token) - 1

    def sentence(self, token: int) -> range:
        return self.sentences[bisect_right(self._starts, token) - 1]

    def before(self, token: int, most: int) -> range:
        """As many tokens before this one, within its sentence."""
        first = self._starts[bisect_right(self._starts, token) - 1]
        return range(first if first > token - most else token - most, token)

    def section(self, token: int) -> str:
        return self.sections[bisect_right(self._starts, token) - 1]

    def specimen(self, token: int) -> str:
        """The last letter or number that labels a specimen before this token, if any."""
        if token < self._label_starts[0]:
            return ""
        return self._labels[self._label_starts[bisect_right(self._label_starts, token) - 1]]

    def listings(self, token: int) -> list[range]:
        """The sentences that open with the label of this token's specimen, up to its own and the nearest first."""
        if not (listings := self._listings.get(self.specimen(token))):
            return []
        end = bisect_right(listings, token, key=lambda sentence: sentence.start)
        return listings[max(end - _MOST_LISTINGS, 0) : end][::-1]

    def following(self, token: int, most: int) -> range:
        """From this token over as many more sentences, within its specimen."""
        after, stop = (
            bisect_right(self._starts, token) + most,
            self._label_starts[bisect_right(self._label_starts, token)],
        )
        return range(token, self._starts[after] if after < len(self._starts) and self._starts[after] < stop else stop)

    def _breaks_before(self, token: int) -> int:
        return line_breaks(self._text, self._tokens.ends[token - 1], self._tokens.starts[token]) if token else 1

    def _find_labels(self, matcher: Matcher) -> dict[int, str]:
        words, labels = self._tokens.words, {}
        for at in compress(count(), map(_AFTER_LABEL.__contains__, words[1:-1])):
            label = words[at]
            if len(label) > 3 or not _may_be_a_label(label) or (words[at + 2].isdecimal() and words[at + 1] != ")"):
                continue
            before = matcher.at(words[at - 1 : at], 0, "links") if at else None
            if (before and before.kind == "specimen") or self._breaks_before(at) or self._opens_item(at):
                labels[at] = label
        return labels

    def _opens_item(self, at: int) -> bool:
        """In mid-line, "Grado: 2." is an answer and "1,5." a size."""
        words = self._tokens.words
        if words[at - 1] not in _BEFORE_LABEL or self._tokens.ends[at - 1] == self._tokens.starts[at]:
            return False
        return not self._breaks_before(at + 2) and (words[at + 1] == ")" or words[at - 1] == "." or words[at] == "a")

    def _find_sections(self, headings: dict[int, Heading]) -> Iterator[str]:
        section, ends_with_line = "", False
        for start in self._starts:
            if heading := headings.get(start):
                section, ends_with_line = heading.kind, heading.inline
            elif section not in ("", "diagnosis") and self._breaks_before(start) > (not ends_with_line):
                section = ""
            yield section


def _may_be_a_label(word: str) -> bool:
    return word in _NUMERALS or (len(word) == 1 and word.isalpha()) or (word.isdecimal() and len(word) < 3)
