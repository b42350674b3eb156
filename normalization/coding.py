"""A document's ranked codes."""

from collections import defaultdict
from collections.abc import Iterable

from clintag.corpus.document import Mention
from clintag.normalization.entries import wording

_LEAST_CHANCE = 0.01


def ranked_codes(mentions: Iterable[Mention]) -> tuple[str, ...]:
    """By the chance that at least one mention has the code. Repeats of a wording fail together, so count once."""
    best: dict[str, dict[str, float]] = defaultdict(dict)
    for mention in mentions:
        text = wording(mention.text)
        for code, confidence in mention.candidates:
            chance = confidence * (1.0 if mention.confidence is None else mention.confidence)
            best[code][text] = max(best[code].get(text, 0.0), chance)
    missed = {}
    for code, chances in best.items():
        missed[code] = 1.0
        for chance in chances.values():
            missed[code] *= 1 - chance
    return tuple(sorted((c for c in missed if missed[c] <= 1 - _LEAST_CHANCE), key=lambda c: (round(missed[c], 3), c)))
