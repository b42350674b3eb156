"""A learned second opinion on each status: logistic regression over the words and cues around the mention.

It decides nothing. Where it finds the rules' answer unlikely, the mention goes to review.
`make second-reader` fits it again, which a change of the cues or of `features` calls for.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from math import exp
from typing import Self

from clintag.assertion.clause import CuedSentence
from clintag.assertion.place import Place
from clintag.corpus.document import Mention

ASSERTIONS = ("affirmed", "negated", "uncertain")

# The distance bucket (zone) of each token, counted from the mention.
_ZONES = "0112223333444444"
_STEM = 6
# The rules' answer goes to review if it is less likely than this.
_LEAST_LIKELY = 0.6


@dataclass(frozen=True)
class SecondReader:
    # For each feature, what it adds to the log-odds of each assertion and, last, of a relative.
    weights: Mapping[str, Sequence[float]]

    @classmethod
    def for_language(cls, language: str) -> Self | None:
        path = files(__package__).joinpath("second_readers", f"{language}.json")
        return cls(json.loads(path.read_bytes())) if path.is_file() else None

    def checked(self, mention: Mention, place: Place) -> Mention:
        *scores, relative = map(sum, zip(*filter(None, map(self.weights.get, features(place))), strict=True))
        odds = dict(zip(ASSERTIONS, map(exp, scores), strict=True))
        # A form leaves no doubt of its answer.
        if not place.answer and odds[mention.assertion] < _LEAST_LIKELY * sum(odds.values()):
            other = max(odds.keys() - {mention.assertion}, key=odds.__getitem__)
            return mention.for_review(f"The rules read it as {mention.assertion}, but the wording may mean {other}.")
        if 1 / (1 + exp(relative if mention.subject == "patient" else -relative)) < _LEAST_LIKELY:
            return mention.for_review("It is not clear whether this is the patient's or someone else's.")
        return mention


def features(place: Place) -> set[str]:
    """The mention's context. Its own words are left out, and so is the rules' answer, which would be copied."""
    before, after = range(place.start - 1, -1, -1), range(place.end, len(place.sentence.words))
    answer = place.answer.kind if place.answer else ""
    around = [f"under {place.section.kind}", f"after {place.lead_in.kind}", f"answered {answer}"]
    return {"", *around, *_side(place.sentence, "<", before), *_side(place.sentence, ">", after)}


def is_of_words(feature: str) -> bool:
    """The other features are of the kinds of cue and the layout, which all languages share."""
    return feature.startswith(("<", ">"))


def _side(sentence: CuedSentence, side: str, places: range) -> Iterator[str]:
    """Unigrams, unigrams with their distance zone, and bigrams, of the words and cue kinds on one side."""
    nearer = ""
    path: list[str] = []
    for zone, at in zip(_ZONES, places, strict=False):
        word, kind = sentence.words[at], sentence.kinds[at]
        # What a user has declared to be no cue must not be read as one here.
        stem = "" if kind == "pseudo" else "#" if word.isdigit() else word[:_STEM]
        yield from (f"{side}{stem}", f"{side}{zone}{stem}", f"{side}{nearer} {stem}")
        if kind and [kind] != path[-1:]:
            path.append(kind)
            yield from (f":{side}{zone}{kind}", f":{side} {' '.join(path[-2:])}")
        nearer = stem
    yield f":{side}first {' '.join(path[:3])}"
