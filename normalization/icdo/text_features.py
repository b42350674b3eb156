"""The part classifier's features of a surface form, and their hashes (the hashing trick).

They are its words, with their stems and character n-grams, its bigrams of stems, its first word, its length, and any
grade or Gleason score.
"""

import re
from itertools import pairwise
from zlib import crc32

from clintag.corpus.cache import Cache
from clintag.corpus.text.languages import Language
from clintag.normalization.constants import Constants

# A kind and a value, such as ("word", "ductal").
Feature = tuple[str, str]

_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_GLEASON = re.compile(r"\bgleason\D{1,12}(\d\d?)(?: \+ (\d))?")
_HYPHENATED = re.compile(r"\b([a-z]{3,}) - ([a-z]{3,})")


class TextFeatures:
    def __init__(self, language: Language, constants: Constants) -> None:
        self._stem, self._constants = Cache(language.stem, 50_000).__getitem__, constants
        self._stop_words = language.common - set(constants.negations)
        self._copies = dict(constants.copies)
        self._digits = _ROMAN | dict(constants.number_words)
        number, grade = f"(?:{'|'.join(self._digits)}|[1-4])", "|".join(constants.grade_words)
        # "grado III", "G3", "grado tres", "Fuhrman 3" and "grade histologique 3" are one feature.
        self._grade = re.compile(rf"\b(?:(?:{grade}) (?:[a-z]+ ){{0,2}}?|gh? ?|fu[hr]{{2}}mann? )({number})\b")
        # Most texts fail this quicker test.
        self._may_have_grade = re.compile(f"g|fu|{grade}").search
        # Of "grado II-III", ICD-O codes the higher.
        self._lower_grade = re.compile(rf"\b(gh?)?{number} - (?={number}\b)")
        self._word_hashes = Cache(self._hash_word, 50_000)

    def of(self, text: str) -> list[Feature]:
        """The distinct features of a surface form."""
        if "-" in text:
            text = self._lower_grade.sub(r"\1", text)
        stem = self._stem
        words = [word for word in text.split() if word.isalnum()] or ["?"]
        content = [stem(word) for word in words if word not in self._stop_words]
        found = [("first", stem(words[0])), ("length", str(min(len(content), self._constants.longest_length)))]
        found += [("word", word) for word in words]
        found += [("pair", f"{first} {second}") for first, second in pairwise(["<", *content, ">"])]
        if "-" in text:
            found += [("word", first + second) for first, second in _HYPHENATED.findall(text)]
        if self._may_have_grade(text):
            found += [("grade", self._digits.get(grade, grade)) for grade in self._grade.findall(" ".join(words))]
            # Gleason scores up to 6 are grade 1, 7 is grade 2, and the rest are grade 3.
            found += [("gleason", str(min(max(int(a) + int(b or 0), 6), 8))) for a, b in _GLEASON.findall(text)]
        return list(dict.fromkeys(found))

    def hashes(self, feature: Feature) -> list[int]:
        """The dimensions of a text's vector that a feature sets."""
        kind, value = feature
        if kind == "word":
            return self._word_hashes[value]
        return [crc32(f"{kind}{copy} {value}".encode()) for copy in range(self._copies.get(kind, 1))]

    def _hash_word(self, word: str) -> list[int]:
        hashes = self.hashes(("stem", self._stem(word)))
        marked = f"<{word}>"
        for size in self._constants.ngram_lengths:
            hashes += [crc32(marked[at : at + size].encode()) for at in range(len(marked) - size + 1)]
        for size in self._constants.prefix_lengths:
            if len(word) > size:
                hashes += self.hashes(("start", word[:size]))
        return hashes
