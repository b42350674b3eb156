"""Which language a text is in. Function words settle most notes; py3langid, which is slow to load, judges the rest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, filterfalse, islice
from typing import Any, NamedTuple

from clintag.corpus.errors import ClintagError
from clintag.corpus.text.languages import Language, languages
from clintag.corpus.text.tokens import words

_SAMPLE_WORDS, _SAMPLE_CHARACTERS = 4000, 4000
# py3langid's probabilities. Below the first, it often takes a short note for a language close to its own.
_CERTAIN, _POSSIBLE, _UNLIKELY = 0.99, 0.45, 0.02


class Foreign(NamedTuple):
    language: str
    is_certain: bool


def foreign_language(text: str, its_words: Sequence[str], expected: Language) -> Foreign | None:
    """The language that the text is in or may be in, if that is not the expected one."""
    sample = list(filter(str.isalpha, its_words[:_SAMPLE_WORDS]))
    if not (expected.common and sample):
        return None
    other_letters = [word for word in filterfalse(str.isascii, sample) if len(word) > 1 and min(word) > "\u036f"]
    if len(other_letters) > len(sample) / 2:
        return Foreign("another script", is_certain=True)
    counts = Counter(filter(_function_words(expected).__contains__, sample))
    if _is_plainly(expected, counts):
        return None
    ranking = _identifier().rank(text[:_SAMPLE_CHARACTERS])
    (code, probability), as_expected = ranking[0], dict(ranking)[expected.code]
    if code == expected.code:
        return None
    found, (own, foreign) = languages()[code], _distinctive_words(expected)[code]
    if probability >= _CERTAIN or (as_expected <= 1 - _CERTAIN and _uses(foreign, counts) - _uses(own, counts) >= 2):
        return Foreign(found.name.title(), is_certain=True)
    if as_expected <= _UNLIKELY or (code not in expected.close_to and probability >= _POSSIBLE):
        return Foreign(found.name.title(), is_certain=False)
    return None


def likely_language(texts: Iterable[str]) -> Language:
    """The language of a corpus whose user did not name one."""
    counts = Counter(word for text in islice(texts, 200) for word in words(text[:2000]))
    for language in languages().values():
        if _is_plainly(language, counts):
            return language
    raise ClintagError("The corpus's language is not clear from its text. Name it with --lang, as in --lang es.")


def _is_plainly(language: Language, counts: Counter[str]) -> bool:
    return all(_uses(own, counts) > 3 * _uses(other, counts) for own, other in _distinctive_words(language).values())


def _uses(wanted: frozenset[str], counts: Counter[str]) -> int:
    return sum(map(counts.__getitem__, wanted.intersection(counts)))


@cache
def _function_words(language: Language) -> frozenset[str]:
    """All those that tell this language from another, or another from it."""
    return frozenset[str]().union(*chain.from_iterable(_distinctive_words(language).values()))


@cache
def _distinctive_words(language: Language) -> dict[str, tuple[frozenset[str], frozenset[str]]]:
    """By each other language, the function words that only this one has, and those that only the other has."""

    def only(one: Language, against: Language) -> frozenset[str]:
        # Single letters are mostly stages and markers, such as T, N, M, I and E.
        return frozenset(word for word in one.common - against.common if len(word) > 1)

    others = (other for other in languages().values() if other.code != language.code)
    return {other.code: (only(language, other), only(other, language)) for other in others}


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(languages()))
    return identifier
