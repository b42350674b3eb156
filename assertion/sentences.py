"""A note's sentences, joined again where a line stops in mid-phrase, as "NO SE OBSERVAN" does."""

from clintag.assertion.clause import CuedSentence
from clintag.corpus.text.cues import CueList
from clintag.corpus.text.sentences import BULLETS, MAX_SENTENCE, Bounds, line_breaks
from clintag.corpus.text.view import View


class Sentences:
    """Most hold no mention, so a sentence's cues are looked for only when it is asked for, by its number."""

    def __init__(self, view: View, cues: CueList) -> None:
        self._view, self._cues, self._tokens = view, cues, view.tokens
        self._cued: dict[tuple[int, int], CuedSentence] = {}
        self.bounds: Bounds = view.sentences[:1]
        words = self._tokens.words
        for first, stop in view.sentences[1:]:
            if (words[first - 1].isalpha() or words[first - 1] == "'") and self._runs_on(first, stop):
                del self._cued[self.bounds[-1]]
                self.bounds[-1] = self.bounds[-1][0], stop
            else:
                self.bounds.append((first, stop))

    def __getitem__(self, number: int) -> CuedSentence:
        bounds = self.bounds[number]
        if bounds not in self._cued:
            self._cued[bounds] = CuedSentence(self._view.clean.text, self._tokens, *bounds, self._cues)
        return self._cued[bounds]

    def __len__(self) -> int:
        return len(self.bounds)

    def words(self, number: int) -> list[str]:
        first, stop = self.bounds[number]
        return self._tokens.words[first:stop]

    def forms(self, number: int) -> list[str]:
        first, stop = self.bounds[number]
        return self._tokens.forms[first:stop]

    def _runs_on(self, first: int, stop: int) -> bool:
        """Whether the last sentence so far goes on with these tokens."""
        following = self._tokens.words[first:stop]
        if first in self._view.headings or breaks_before(self._view, first) > 1 or opens_item(following):
            return False
        last = self[-1]
        return (last.dangles or self._cues.terms.kind_of(following[0]) == "link") and len(last.words) < 2 * MAX_SENTENCE


def breaks_before(view: View, token: int) -> int:
    return line_breaks(view.clean.text, view.tokens.ends[token - 1], view.tokens.starts[token])


def opens_item(words: list[str]) -> bool:
    return words[0] in BULLETS or (len(words[0]) <= 3 and words[1:2] in ([")"], ["."], ["-"]))
