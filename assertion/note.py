"""A note as the assertion rules read it."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import compress

from clintag.assertion.boxes import Options
from clintag.assertion.place import Place
from clintag.assertion.sections import sectioned
from clintag.corpus.text.cues import CueList
from clintag.corpus.text.view import View


class CuedNote:
    """Its sentences with their cues and sections. `place_of` is to it what `char_span` is to a spaCy `Doc`."""

    def __init__(self, view: View, cues: CueList) -> None:
        self.cues, self._tokens, self._options = cues, view.tokens, Options.of(view.clean.text)
        self._placed = list(sectioned(view, cues))
        self.sentences = [sentence for sentence, _, _ in self._placed]
        self._ends = [sentence.end for sentence in self.sentences]

    def place_of(self, start: int, end: int) -> Place:
        sentence, section, lead_in = self._placed[self._number(start)]
        return Place(sentence, section, lead_in, self._options, *sentence.tokens_under(start, end))

    def numbers_with(self, is_wanted: Callable[[str], bool]) -> set[int]:
        """The numbers of the sentences that have such a word."""
        return set(map(self._number, compress(self._tokens.starts, map(is_wanted, self._tokens.words))))

    def _number(self, offset: int) -> int:
        return min(bisect_right(self._ends, offset), len(self._ends) - 1)
