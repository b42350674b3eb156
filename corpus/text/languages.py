"""What clintag knows of a language: its stemmer, its spaCy model, and its function words."""

import threading
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import snowballstemmer

from clintag.corpus.cache import Cache
from clintag.corpus.errors import ClintagError
from clintag.corpus.text.tokens import words

_stemmers_are_not_thread_safe = threading.Lock()


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    common: frozenset[str]
    stemmer: str = ""
    umls: str = ""
    spacy: str = ""
    plural: str = ""
    abbreviations: Collection[str] = ()
    close_to: Collection[str] = ()

    def __hash__(self) -> int:
        return hash(self.code)

    def stem(self, word: str) -> str:
        return _stems(self.stemmer or self.name)[word.removesuffix(self.plural) if len(word) > 3 else word]

    def stems(self, text: str) -> list[str]:
        return [self.stem(word) for word in words(text)]


@cache
def languages() -> dict[str, Language]:
    table = tomllib.loads(files(__package__).joinpath("languages.toml").read_text("utf-8"))
    return {
        code: Language(code, **{**entry, "common": frozenset(entry["common"].split())}) for code, entry in table.items()
    }


def get_language(code: str) -> Language:
    """By its code or, for any language that Snowball stems, its English name."""
    stemmed = {name: Language(name, name, frozenset()) for name in snowballstemmer.algorithms()}
    known = stemmed | {language.name: language for language in languages().values()} | languages()
    if code.lower() not in known:
        raise ClintagError(
            f"Unknown language {code!r}. Use {', '.join(languages())}, or the English name of one that Snowball stems."
        )
    return known[code.lower()]


@cache
def _stems(algorithm: str) -> Cache[str, str]:
    stemmer = snowballstemmer.stemmer(algorithm)

    def stem(word: str) -> str:
        with _stemmers_are_not_thread_safe:
            return stemmer.stemWord(word) or word

    return Cache(stem, 200_000)
