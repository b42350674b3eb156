"""Candidate codes for a document's mentions, each with the numbers that speak for and against it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.codes import Morphology
from clintag.corpus.document import Document
from clintag.normalization.abbreviations import definitions, expanded
from clintag.normalization.entries import Entry, wording
from clintag.normalization.index import Index, Likeness
from clintag.normalization.morphology import PartClassifiers, Scores, log_chances

_LONGEST_WORDING = 300
_RETRIEVED = 6
_HISTOLOGIES = 5
_ENDINGS = 4
_JUDGED_WORDS = 10
_NAMED = 8
_HINTS = 4
_SURE = 0.2
_REMEMBERED = 2000
_IMPOSSIBLE = -12.0


class Evidence(NamedTuple):
    codes: list[str]
    # A row for each code. The first column alone is a fair ranking.
    rows: NDArray[np.float32]


@dataclass
class Witnesses:
    """The annotated wordings, the terms, and the classifiers for ICD-O parts."""

    annotated: Index
    terms: Index
    parts: PartClassifiers | None
    allowed: set[str] | None

    def evidence(self, document: Document) -> Iterator[Evidence]:
        defined = definitions(document)
        texts = [wording(mention.text)[:_LONGEST_WORDING] for mention in document.mentions]
        asked = [(text, expanded(text, defined), m.label) for text, m in zip(texts, document.mentions, strict=True)]
        guesses = {in_full: self._guess(text, in_full) for text, in_full, _ in asked}
        # A tumour is named again and again in one note, often more fully.
        named = [
            (guess.sureness, guess.histology, text) for text, guess in guesses.items() if guess and guess.is_specific
        ]
        leaders = nlargest(_NAMED, named)
        for text, in_full, label in asked:
            elsewhere = {histology: sureness for sureness, histology, its in leaders[::-1] if its != in_full}
            guess = guesses[in_full]
            hints = tuple(sorted(elsewhere)[:_HINTS]) if guess and guess.sureness < _SURE else ()
            codes, rows = self._weighed(text, in_full, label, hints)
            context = [(code[:4] in elsewhere, elsewhere.get(code[:4], 0.0), len(elsewhere) == 1) for code in codes]
            yield Evidence(codes, np.column_stack([rows, context]).astype(np.float32))

    def __post_init__(self) -> None:
        # Most mentions repeat an earlier wording.
        self._guess = lru_cache(maxsize=_REMEMBERED)(self._make_guess)
        self._weighed = lru_cache(maxsize=_REMEMBERED)(self._weigh)

    def _make_guess(self, text: str, in_full: str) -> "_Guess | None":
        return _Guess(self.parts, f"{text} {in_full}" if in_full != text else text) if self.parts else None

    def _weigh(self, text: str, in_full: str, label: str, hints: tuple[str, ...]) -> Evidence:
        hits = [_Hits(index, {text, in_full}, label) for index in (self.annotated, self.terms)]
        codes = [code for each in hits for code in each.best_codes()]
        if guess := self._guess(text, in_full):
            codes += guess.combinations([*(code[:4] for code in codes if Morphology.parse(code)), *hints])
        codes = [code for code in dict.fromkeys(codes) if self.allowed is None or code in self.allowed]
        size = text.count(" ") + 1
        general = [1 / size, math.log(size), len(text.partition(" ")[0]) <= 5, in_full != text]
        rows = []
        for code in codes:
            row = [max(each.strength(code) for each in hits), *general, *hits[0].about(code), *hits[1].about(code)]
            if guess:
                row += [*guess.about(code), *hits[0].about_histology(code), *hits[1].about_histology(code)]
                row[0] += guess.log_chance(code) / 4
            rows.append(row)
        return Evidence(codes, np.array(rows, np.float32))


class _Hits:
    """What one index holds that resembles a mention. Entries of another label do not count."""

    def __init__(self, index: Index, texts: set[str], label: str) -> None:
        found = [hit for text in sorted(texts) for hit in index.search(text) if hit[0].label in (label, "")]
        self.hits = sorted(
            found, key=lambda hit: (-hit[1].same_text, -hit[1].cosine - hit[1].spelling / 4, -hit[0].uses)
        )
        self.best = self.hits[0][1] if self.hits else Likeness()
        self.by_code: dict[str, list[tuple[Entry, Likeness]]] = {}
        self.by_histology: dict[str, list[Likeness]] = {}
        for entry, likeness in self.hits:
            self.by_code.setdefault(entry.code, []).append((entry, likeness))
            self.by_histology.setdefault(entry.code[:4], []).append(likeness)
        self.exact_uses = sum(entry.uses for entry, likeness in self.hits if likeness.same_text)
        self.stem_uses = sum(entry.uses for entry, likeness in self.hits if likeness.same_stems)
        # The fullest entry that the mention contains, which is how a coder would look it up.
        self.fullest = max((like.shared_weight for _, like in self.hits if like.entry_covered > 0.8), default=0.0)

    def best_codes(self) -> list[str]:
        return list(self.by_code)[:_RETRIEVED]

    def strength(self, code: str) -> float:
        if code not in self.by_code:
            return 0.0
        entry, likeness = self.by_code[code][0]
        return likeness.cosine + likeness.same_text * (1 + entry.uses / (self.exact_uses + 1)) / 2

    def about(self, code: str) -> list[float]:
        own = self.by_code.get(code, [])
        best = own[0][1] if own else Likeness()
        exact = sum(entry.uses for entry, likeness in own if likeness.same_text)
        stems = sum(entry.uses for entry, likeness in own if likeness.same_stems)
        shares = [exact / (self.exact_uses + 0.5), stems / (self.stem_uses + 0.5), math.log1p(exact)]
        rivals = [self.best.cosine, self.best.same_text, self.best.same_stems, self.best.cosine - best.cosine]
        return [*best, *shares, *rivals, math.log1p(len(own)), math.log1p(sum(entry.uses for entry, _ in own))]

    def about_histology(self, code: str) -> list[float]:
        own = self.by_histology.get(code[:4], [Likeness()])
        contained = max((like.shared_weight for like in own if like.entry_covered > 0.8), default=0.0)
        return [*own[0][:5], self.best.cosine - own[0].cosine, contained, self.fullest - contained]


class _Guess:
    """What the classifiers make of a mention."""

    def __init__(self, parts: PartClassifiers, text: str) -> None:
        self.parts = parts
        self.margins: Scores = parts.margins(text)
        self.chances = log_chances(self.margins)
        self.leaders = [nlargest(_HISTOLOGIES, part, key=part.__getitem__) for part in self.chances]
        self.histology: str = self.leaders[0][0]
        self.sureness = self.margins[0][self.histology]
        self.is_specific = self.histology > "8010" and self.sureness > -0.3
        # In a long mention, the few words that name the histology drown; so pieces of it are judged too.
        words = [word for word in text.split() if len(word) > 2][:_JUDGED_WORDS] or [text]
        openings = [" ".join(words[:size]) for size in range(1, len(words) + 1)]
        pairs = [f"{first} {word}" for at, word in enumerate(words[1:]) for first in {words[0], words[at]}]
        self.pieces = [parts.best_histology_margins(pieces) for pieces in (openings, words + pairs)]
        self.piece_leaders = [nlargest(3, margins, key=margins.__getitem__) for margins in self.pieces]

    def combinations(self, suggested: list[str]) -> list[str]:
        histologies = [*self.leaders[0], *self.piece_leaders[0], *self.piece_leaders[1], *suggested]
        endings = nlargest(_ENDINGS, product(*self.leaders[1:]), key=lambda ending: self._total(("", *ending)))
        _, grade, finer = endings[0]
        codes = []
        for histology in dict.fromkeys(histologies):
            usual = [(behaviour, grade, finer) for behaviour in self.parts.behaviours.get(histology, ())]
            codes += [Morphology(histology, *ending).code for ending in endings + usual]
        return codes

    def log_chance(self, code: str) -> float:
        return self._total(Morphology.parse(code) or ("",) * 4)

    def about(self, code: str) -> list[float]:
        parsed = Morphology.parse(code) or Morphology("", "", "", False)
        chances = [max(part.get(v, _IMPOSSIBLE), _IMPOSSIBLE) for part, v in zip(self.chances, parsed, strict=True)]
        margins = [part.get(value, -1.5) for part, value in zip(self.margins, parsed, strict=True)]
        pair = self.parts.pairs.get(f"{parsed.histology}/{parsed.behaviour}")
        behaviours = self.parts.behaviours.get(parsed.histology, [])
        uses = sum(self.parts.pairs[f"{parsed.histology}/{behaviour}"] for behaviour in behaviours)
        return [
            *chances,
            *map(math.exp, chances),
            *margins,
            self.sureness,
            *(margins.get(parsed.histology, -1.5) for margins in self.pieces),
            *(parsed.histology == leaders[0] for leaders in self.piece_leaders),
            int(parsed.histology or 0) / 1000 - 8,
            parsed.histology[:3] == self.histology[:3],
            pair is not None,
            ((pair or 0) + 0.5) / (uses + 1),
            math.log1p(uses),
            1 / max(len(behaviours), 1),
            *(parsed.histology == vague for vague in ("8000", "8010", "8140")),
            *(parsed.behaviour == behaviour for behaviour in "136"),
            bool(parsed.grade),
            parsed.finer,
        ]

    def _total(self, values: tuple[object, ...]) -> float:
        return sum(part.get(value, _IMPOSSIBLE) for part, value in zip(self.chances, values, strict=True))
