"""A learned second opinion on each status: logistic regression over the words and cues around the mention.

It decides nothing. Where it finds the rules' answer unlikely, the mention goes to review.
`make second-reader` fits it again, which a change of the cues or of `features` calls for.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from itertools import compress, repeat
from math import exp
from operator import add
from typing import Self

from clintag.assertion.place import Place, Status
from clintag.corpus.cache import cached
from clintag.corpus.document import Mention

ASSERTIONS = ("affirmed", "negated", "uncertain")

# The distance bucket (zone) of each token, counted from the mention.
_ZONES = "0112223333444444"
_SIDED_ZONES = {side: [side + zone for zone in _ZONES] for side in "<>"}
_STEM = 6
# Room for log-odds of up to 160 either way.
_SPAN = 2**15
# The rules' answer goes to review if it is less likely than this.
_LEAST_LIKELY = 0.6


@dataclass(frozen=True)
class SecondReader:
    # For each feature, what it adds to the log-odds of each assertion and, last, of a relative; `packed`.
    weights: Mapping[str, int]

    @classmethod
    def for_language(cls, language: str) -> Self | None:
        path = files(__package__).joinpath("second_readers", f"{language}.json")
        return cls(json.loads(path.read_bytes())) if path.is_file() else None

    def checked(self, mention: Mention, place: Place, status: Status) -> Mention:
        *scores, relative = unpacked(sum(map(self.weights.get, features(place, status), repeat(0))))
        odds = dict(zip(ASSERTIONS, map(exp, scores), strict=True))
        # A form leaves no doubt of its answer.
        if not status.is_answer and odds[mention.assertion] < _LEAST_LIKELY * sum(odds.values()):
            other = max((each for each in odds if each != mention.assertion), key=odds.__getitem__)
            return mention.for_review(f"The rules read it as {mention.assertion}, but the wording may mean {other}.")
        if 1 / (1 + exp(relative if mention.subject == "patient" else -relative)) < _LEAST_LIKELY:
            return mention.for_review("It is not clear whether this is the patient's or someone else's.")
        return mention


def packed(weights: Iterable[float]) -> int:
    """A feature's weights in hundredths, side by side in one integer, so that one exact sum adds them all."""
    return sum(round(100 * weight) * _SPAN**at for at, weight in enumerate(weights))


def unpacked(total: int) -> list[float]:
    weights = []
    for _ in range(len(ASSERTIONS) + 1):
        total, shifted = divmod(total + _SPAN // 2, _SPAN)
        weights.append((shifted - _SPAN // 2) / 100)
    return weights


def features(place: Place, status: Status) -> set[str]:
    """The mention's context. Its own words are left out, and so is the rules' answer, which would be copied."""
    words, kinds, start, end = place.sentence.words, place.sentence.kinds, place.start, place.end
    before, after = slice(max(start - len(_ZONES), 0), start), slice(end, min(end + len(_ZONES), len(words)))
    answer = status.kind if status.is_answer else ""
    return {
        *("", f"under {place.section.kind}", f"after {place.lead_in.kind}", f"answered {answer}"),
        *_of_words("<", words[before][::-1], kinds[before][::-1]),
        *_of_words(">", words[after], kinds[after]),
        *_of_kinds(("<", *reversed(kinds[before]))),
        *_of_kinds((">", *kinds[after])),
    }


def is_of_words(feature: str) -> bool:
    """The other features are of the kinds of cue and the layout, which all languages share."""
    return feature.startswith(("<", ">"))


def _of_words(side: str, words: list[str], kinds: list[str]) -> list[str]:
    """Unigrams, unigrams with their distance zone, and bigrams, of the words on one side, the nearest first."""
    stems = list(map(_stem, words))
    # What a user has declared to be no cue must not be read as one here.
    if "pseudo" in kinds:
        stems = ["" if kind == "pseudo" else stem for stem, kind in zip(stems, kinds, strict=True)]
    unigrams = list(map(add, repeat(side), stems))
    return [
        *unigrams,
        *map(add, _SIDED_ZONES[side], stems),
        *map(" ".join, zip([side, *unigrams], stems, strict=False)),
    ]


@cached(20_000)
def _of_kinds(side_and_kinds: tuple[str, ...]) -> list[str]:
    """The like of the kinds of cue, where a run of one kind counts once."""
    side, *kinds = side_and_kinds
    found: list[str] = []
    path: list[str] = []
    for zone, kind in compress(zip(_ZONES, kinds, strict=False), kinds):
        if [kind] != path[-1:]:
            path.append(kind)
            found += f":{side}{zone}{kind}", f":{side} {' '.join(path[-2:])}"
    return [*found, f":{side}first {' '.join(path[:3])}"]


@cached(100_000)
def _stem(word: str) -> str:
    return "#" if word.isdigit() else word[:_STEM]
