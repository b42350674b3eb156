"""A note as the assertion rules read it."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import compress

from clintag.assertion.boxes import Options
from clintag.assertion.place import Place
from clintag.assertion.sections import NO_SECTION, sectioned
from clintag.assertion.sentences import Sentences
from clintag.corpus.text.cues import CueList
from clintag.corpus.text.view import View

_OUTSIDE = NO_SECTION, NO_SECTION


class CuedNote:
    """Its sentences with their cues and sections. `place_of` is to it what `char_span` is to a spaCy `Doc`."""

    def __init__(self, view: View, cues: CueList) -> None:
        self.cues, self._tokens, self._options = cues, view.tokens, Options.of(view.clean.text)
        self.sentences = Sentences(view, cues)
        self._sections = sectioned(view, self.sentences)
        self._ends = [self._tokens.ends[stop - 1] for _, stop in self.sentences.bounds[:-1]]

    def place_of(self, start: int, end: int) -> Place:
        number = bisect_right(self._ends, start)
        sentence, (section, lead_in) = self.sentences[number], self._sections.get(number, _OUTSIDE)
        return Place(sentence, section, lead_in, self._options, *sentence.tokens_under(start, end))

    def numbers_with(self, is_wanted: Callable[[str], bool]) -> list[int]:
        """For each such word, the number of its sentence."""
        starts = compress(self._tokens.starts, map(is_wanted, self._tokens.words))
        return [bisect_right(self._ends, start) for start in starts]
