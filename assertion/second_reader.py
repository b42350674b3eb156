"""A learned second opinion on each status: logistic regression over the words and cues around the mention.

It decides nothing. Where it finds the rules' answer unlikely, the mention goes to review.
`make second-reader` fits it again, which a change of the cues or of `features` calls for.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from itertools import compress, starmap
from math import exp
from operator import add
from typing import Self

from clintag.assertion.place import Place, Status
from clintag.corpus.cache import Cache, cached
from clintag.corpus.document import Mention

ASSERTIONS = ("affirmed", "negated", "uncertain")

# The distance bucket (zone) of each token, counted from the mention.
_ZONES = "0112223333444444"
_SIDED_ZONES = {side: [side + zone for zone in _ZONES] for side in "<>"}
_STEM = 6
# Room for log-odds of up to 160 either way.
_SPAN, _SHIFTS = 2**15, (0, 15, 30, 45)
_MIDDLES = sum(_SPAN // 2 << shift for shift in _SHIFTS)
# The rules' answer goes to review if it is less likely than this.
_LEAST_LIKELY = 0.6


# "<" or ">", and the words and the kinds of cue on that side of a mention, the nearest first.
_Side = tuple[str, tuple[str, ...], tuple[str, ...]]


class SecondReader:
    def __init__(self, weights: Mapping[str, int]) -> None:
        # For each feature, what it adds to the log-odds of each assertion and, last, of a relative; `packed`.
        self.weights = weights
        # Reports repeat their phrases, and no feature spans both sides.
        self._weight_of_side = Cache[_Side, int](lambda side: self._weight(_of_side(*side)), 20_000).__getitem__

    @classmethod
    def for_language(cls, language: str) -> Self | None:
        path = files(__package__).joinpath("second_readers", f"{language}.json")
        return cls(json.loads(path.read_bytes())) if path.is_file() else None

    def checked(self, mention: Mention, place: Place, status: Status) -> Mention:
        total = sum(map(self._weight_of_side, _sides(place)), self._weight(_of_layout(place, status)))
        *scores, relative = unpacked(total)
        odds, own = list(map(exp, scores)), ASSERTIONS.index(mention.assertion)
        # A form leaves no doubt of its answer.
        if not status.is_answer and odds[own] < _LEAST_LIKELY * sum(odds):
            other = ASSERTIONS[max((at for at in range(len(odds)) if at != own), key=odds.__getitem__)]
            return mention.for_review(f"The rules read it as {mention.assertion}, but the wording may mean {other}.")
        if 1 / (1 + exp(relative if mention.subject == "patient" else -relative)) < _LEAST_LIKELY:
            return mention.for_review("It is not clear whether this is the patient's or someone else's.")
        return mention

    def _weight(self, features: Iterable[str]) -> int:
        return sum(filter(None, map(self.weights.get, features)))


def packed(weights: Iterable[float]) -> int:
    """A feature's weights in hundredths, side by side in one integer, so that one exact sum adds them all."""
    return sum(round(100 * weight) << shift for weight, shift in zip(weights, _SHIFTS, strict=True))


def unpacked(total: int) -> list[float]:
    total += _MIDDLES
    return [((total >> shift) % _SPAN - _SPAN // 2) / 100 for shift in _SHIFTS]


def features(place: Place, status: Status) -> set[str]:
    """The mention's context. Its own words are left out, and so is the rules' answer, which would be copied."""
    return set(_of_layout(place, status)).union(*starmap(_of_side, _sides(place)))


def is_of_words(feature: str) -> bool:
    """The other features are of the kinds of cue and the layout, which all languages share."""
    return feature.startswith(("<", ">"))


def _of_layout(place: Place, status: Status) -> tuple[str, ...]:
    answer = status.kind if status.is_answer else ""
    return "", f"under {place.section.kind}", f"after {place.lead_in.kind}", f"answered {answer}"


def _sides(place: Place) -> tuple[_Side, _Side]:
    words, kinds, start, end = place.sentence.words, place.sentence.kinds, place.start, place.end
    before, after = slice(max(start - len(_ZONES), 0), start), slice(end, min(end + len(_ZONES), len(words)))
    return ("<", tuple(words[before][::-1]), tuple(kinds[before][::-1])), (
        ">",
        tuple(words[after]),
        tuple(kinds[after]),
    )


def _of_side(side: str, words: Sequence[str], kinds: Sequence[str]) -> set[str]:
    """Unigrams, unigrams with their distance zone, and bigrams: of the words, and of the runs of one kind of cue."""
    zones, stems, last_kind, path = _SIDED_ZONES[side], list(map(_stem, words)), "", []
    if "pseudo" in kinds:
        # What a user has declared to be no cue must not be read as one here.
        stems = ["" if kind == "pseudo" else stem for stem, kind in zip(stems, kinds, strict=True)]
    sided = [side + stem for stem in stems]
    found = {*sided, *map(add, zones, stems), *map(" ".join, zip([side, *sided], stems, strict=False))}
    for zone, kind in compress(zip(zones, kinds, strict=False), kinds):
        if kind != last_kind:
            found.add(f":{zone}{kind}")
            found.add(f":{side} {last_kind} {kind}" if last_kind else f":{side} {kind}")
            path.append(last_kind := kind)
    found.add(f":{side}first {' '.join(path[:3])}")
    return found


@cached(100_000)
def _stem(word: str) -> str:
    return "#" if word.isdigit() else word[:_STEM]
