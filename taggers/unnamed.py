"""Rules for notes without a tumour name: "hipertensión maligna" is not one, and "Gleason 4+4" is."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from clintag.corpus.document import Document, Mention
from clintag.corpus.terms.vocabulary import Vocabulary
from clintag.corpus.text.tokens import words
from clintag.corpus.text.view import View

# In tokens, before a mention.
_NEARBY = 6
_NEXT_TO = 2
_LONE_ADJECTIVE = "Nothing shows that the adjective is said of a tumour."
_ONLY_A_SIGN = "The note names no cancer, but this is said only of one."


@dataclass(frozen=True)
class UnnamedTumours:
    vocabulary: Vocabulary
    label: str

    def with_adjectives_checked(self, document: Document) -> Document:
        """Drop a tumour adjective that is said of another disease.

        It goes to review unless a noun for a lesion, or a cancer elsewhere in the note, supports it.
        """
        view = document.viewed()
        own = [mention for mention in document.mentions if mention.label == self.label]
        around = {mention: self._kinds_around(view, mention) for mention in own if self._is_adjective(mention)}
        if not around:
            return document
        dropped = {mention for mention, kinds in around.items() if kinds[-1] == "other_disease"}
        lone = {mention for mention in around if not self._is_denied(view, mention, _NEXT_TO)}
        if lone and (any("lesion" in kinds for kinds in around.values()) or self._names_a_cancer(view, own)):
            lone = set()
        if not (dropped or lone):
            return document
        kept = (mention for mention in document.mentions if mention not in dropped)
        return document.with_mentions(each.for_review(_LONE_ADJECTIVE) if each in lone else each for each in kept)

    def with_sign(self, document: Document) -> Document:
        """If the note names no cancer, its first sign of one, such as a Gleason score, is a mention for review."""
        own = [mention for mention in document.mentions if mention.label == self.label]
        if self._names_a_cancer(document.viewed(), own) or not (sign := self.vocabulary.first_sign(document.text)):
            return document
        holding = (mention for mention in own if mention.start < sign.end() and sign.start() < mention.end)
        mention = next(holding, Mention.within(document.text, self.label, (sign.span(),)))
        others = (other for other in document.mentions if other != mention)
        return document.with_mentions([*others, mention.for_review(_ONLY_A_SIGN)])

    def _is_adjective(self, mention: Mention) -> bool:
        if self.vocabulary.names_in(mention.text):
            return False
        return "adjective" in map(self.vocabulary.phrases["adjectives"].kind_of, words(mention.text))

    def _kinds_around(self, view: View, mention: Mention) -> list[str]:
        found = self.vocabulary.phrases["adjectives"].find([*_words_before(view, mention), *words(mention.text)])
        return [cue.kind for cue in found]

    def _names_a_cancer(self, view: View, mentions: list[Mention]) -> bool:
        return any(
            code[5] in "23" and not self._is_denied(view, mention)
            for mention in mentions
            for name in self.vocabulary.names_in(mention.text)
            for code in name.codes
        )

    def _is_denied(self, view: View, mention: Mention, within: int = _NEARBY) -> bool:
        """Assertion comes later, so any denying word shortly before a mention is taken to deny it."""
        return self.vocabulary.phrases["invasion"].holds("denial", _words_before(view, mention)[-within:])


def _words_before(view: View, mention: Mention) -> list[str]:
    """The last few before the mention in its sentence."""
    start = bisect_left(view.tokens.starts, mention.start)
    first, _ = view.sentences[bisect_right(view.sentences, start, key=lambda bounds: bounds[0]) - 1]
    return view.tokens.words[max(start - _NEARBY, first) : start]
