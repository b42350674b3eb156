"""Dictionary (gazetteer) features: what the training mentions and a lexicon say of each token, matched by stem."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from clintag.corpus.document import Document
from clintag.corpus.files import write_json
from clintag.corpus.text.languages import Language
from clintag.corpus.text.tokens import Sentence
from clintag.features.handcrafted.template import FeatureTemplate
from clintag.features.lexicon import Lexicon, Match
from clintag.features.phrases import PhraseIndex

# For each phrase: how often it had each label, and under _OCCURRENCES how often it stood in a text.
Tally = dict[str, dict[str, int]]
_OCCURRENCES = ""
# The prefix of a key that counts one stem anywhere inside a mention, rather than a whole phrase.
_INSIDE = " "
# The features of a word that usually opens a mention, and of one that is often inside one.
_OPENING = ("seen2:B", "seen2:S", "seen3:B", "seen3:S", "inside3")
_LIKELY = ("inside1", "inside2", "inside3")


@dataclass(frozen=True)
class Dictionary:
    template: FeatureTemplate
    language: Language
    tally: Tally
    lexicon: Lexicon | None
    # Known while training only.
    tally_by_group: dict[str, Tally] = field(default_factory=dict)

    @classmethod
    def learn(
        cls, documents: Sequence[Document], template: FeatureTemplate, language: Language, lexicon: Lexicon | None
    ) -> Self:
        return cls(template, language, {}, None).extended(documents, lexicon)

    def extended(self, documents: Sequence[Document], lexicon: Lexicon | None) -> Self:
        """With these documents counted too. The lexicon is taken only if it has none."""
        language = self.language
        earlier = Counter({(key, label): n for key, its in self.tally.items() for label, n in its.items()})
        counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for document in documents:
            for mention in document.mentions:
                stems = language.stems(mention.text)
                keys = [" ".join(stems), *(_INSIDE + stem for stem in stems)]
                counts[document.group].update((key, mention.label) for key in keys)
        known = {key for group in (earlier, *counts.values()) for key, _ in group}
        index = PhraseIndex(key for key in known if not key.startswith(_INSIDE))
        for document in documents:
            stems = language.stems(document.text)
            keys = [phrase for _, _, phrase in index.find(stems)] + [_INSIDE + stem for stem in stems]
            counts[document.group].update((key, _OCCURRENCES) for key in keys if key in known)
        by_group = {group: _tally([its_counts]) for group, its_counts in counts.items()}
        tally = _tally([earlier, *counts.values()])
        return replace(self, tally=tally, lexicon=self.lexicon or lexicon, tally_by_group=by_group)

    @cached_property
    def _index(self) -> PhraseIndex:
        return PhraseIndex(key for key in self.tally if not key.startswith(_INSIDE))

    def matches(self, sentence: Sentence, without: str | None = None) -> list[Match]:
        stems = [self.language.stem(token.word) for token in sentence]
        seen = [
            Match(start, end, label, f"seen{trust}")
            for start, end, phrase in self._index.find(stems)
            for label, trust in self._trust(phrase, without)
        ]
        return seen + list(self.lexicon.matches(stems, self.template.longest_translated) if self.lexicon else ())

    def features(self, sentence: Sentence, without: str | None = None) -> list[list[str]]:
        """Each token's features. The mentions of the group of documents `without` are not counted."""
        features = []
        for token in sentence:
            stem = self.language.stem(token.word)
            inside = [f"inside{trust}:{label}" for label, trust in self._trust(_INSIDE + stem, without)]
            features.append(inside + (self.lexicon.word_features.get(stem, []) if self.lexicon else []))
        matches = self.matches(sentence, without)
        longest = [match._replace(source="longest") for match in longest_matches(matches)]
        for start, end, label, source in matches + longest:
            for index in range(start, end):
                if (feature := f"{source}:{place_in(index, start, end)}-{label}") not in features[index]:
                    features[index].append(feature)
        return features

    def _trust(self, key: str, without: str | None) -> Iterator[tuple[str, int]]:
        """Each label that the key had, with its annotation rate binned from 0 (seldom) to 3 (nearly always)."""
        counts = self.tally.get(key)
        if counts is None:
            return
        own = self.tally_by_group[without].get(key, {}) if without is not None else {}
        occurrences = counts.get(_OCCURRENCES, 0) - own.get(_OCCURRENCES, 0)
        for label, count in counts.items():
            labelled = count - own.get(label, 0)
            if label != _OCCURRENCES and labelled:
                share = labelled / (occurrences + 0.5)
                yield label, bisect_left(self.template.trust_shares, share)

    def save(self, path: Path) -> None:
        lexicon = self.lexicon and {k: v for k, v in vars(self.lexicon).items() if not k.startswith("_")}
        write_json(path, {"tally": self.tally, "lexicon": lexicon})

    @classmethod
    def load(cls, stored: dict[str, Any], template: FeatureTemplate, language: Language) -> Self:
        return cls(template, language, stored["tally"], stored["lexicon"] and Lexicon(**stored["lexicon"]))


def between_matches(stems: list[str], features: list[list[str]], reach: int) -> list[list[str]]:
    """Features from the dictionary matches on either side of each token, which tell whether a long mention goes on."""
    opens = [any(feature.startswith(_OPENING) for feature in row) for row in features]
    likely = [any(feature.startswith(_LIKELY) for feature in row) for row in features]
    rows: list[list[str]] = [[] for _ in stems]
    for index, (stem, row) in enumerate(zip(stems, rows, strict=True) if any(opens + likely) else ()):
        last = next((at for at in range(index - 1, max(index - reach, -1), -1) if opens[at]), None)
        following = [at for at in range(index + 1, min(index + reach, len(stems))) if likely[at]]
        if last is not None:
            head = stems[last]
            row += [f"after={head}", f"after {index - last}", f"after known={stem}", f"after={head} {stem}"]
        if following and (last is not None or opens[index]):
            pause = "," in stems[index : following[0]]
            row += [f"between {following[0] - index} {pause}", *(f"between, to={stems[at]}" for at in following)]
        elif following and likely[index]:
            row += [f"before={stems[following[0]]}", f"before known={stem}"]
        elif last is not None or opens[index]:
            row.append("nothing follows")
    return rows


def place_in(index: int, start: int, end: int) -> str:
    """The BIOES prefix of a token within a span."""
    return "S" if end - start == 1 else "B" if index == start else "E" if index == end - 1 else "I"


def longest_matches(matches: Iterable[Match]) -> list[Match]:
    """The trustworthy matches that a left-to-right, longest-first lookup would take."""
    taken: list[Match] = []
    trusted = (match for match in matches if match.source not in ("seen0", "seen1"))
    for match in sorted(trusted, key=lambda m: (m.start, -m.end)):
        if not taken or match.start >= taken[-1].end:
            taken.append(match)
    return taken


def _tally(counters: Iterable[Counter[tuple[str, str]]]) -> Tally:
    tally: Tally = {}
    for counter in counters:
        for (key, label), count in counter.items():
            counts = tally.setdefault(key, {})
            counts[label] = counts.get(label, 0) + count
    return tally
