"""Sparse features for each token, in named groups. Most are those of Jain 2015 (CLEF eHealth)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from clintag.corpus.cache import Cache, cached
from clintag.corpus.document import Document
from clintag.corpus.files import write_json
from clintag.corpus.stored import StoredFolder, from_json
from clintag.corpus.text.languages import Language
from clintag.corpus.text.tokens import Sentence
from clintag.features.handcrafted.clusters import WordClusters
from clintag.features.handcrafted.dictionary import Dictionary, between_matches
from clintag.features.handcrafted.document_context import document_context
from clintag.features.handcrafted.pos import pos_of
from clintag.features.handcrafted.template import FeatureTemplate, Group
from clintag.features.resources import Resources, Workspace

# One list of feature names for each token.
Rows = list[list[str]]


@dataclass(frozen=True)
class FeatureExtractor:
    template: FeatureTemplate
    language: Language
    dictionary: Dictionary | None
    clusters: WordClusters | None = None

    @classmethod
    def learn(
        cls, groups: tuple[Group, ...], documents: Sequence[Document], resources: Resources, workspace: Workspace
    ) -> Self:
        template, language, lexicon = FeatureTemplate(groups), resources.language, resources.lexicon
        dictionary = Dictionary.learn(documents, template, language, lexicon) if "dictionary" in groups else None
        has_clusters = "clusters" in groups and resources.unlabelled
        clusters = WordClusters.learn(resources.unlabelled, workspace) if has_clusters else None
        return cls(template, language, dictionary, clusters)

    def rows(self, document: Document, sentences: Sequence[Sentence], training: bool = False) -> Iterator[Rows]:
        """The features of each of the document's sentences.

        In training, the dictionary leaves out the document's own annotations, or it would never be wrong.
        """
        template, groups = self.template, self.template.groups
        tokens = [token for sentence in sentences for token in sentence]
        tags = iter(pos_of(document, tokens, self.language)) if "pos" in groups else None
        clusters = iter(self.clusters.of(tokens)) if self.clusters else None
        without = document.group if training else None
        looked_up = [self.dictionary.features(sentence, without) for sentence in sentences] if self.dictionary else []
        context = document_context(sentences, looked_up, template) if "echoes" in groups else None
        for number, sentence in enumerate(sentences):
            rows: Rows = [[] for _ in sentence]
            stems = [self.language.stem(token.word) for token in sentence] if "lexical" in groups else []
            if "lexical" in groups:
                _add(rows, [[f"word={token.word}"] for token in sentence])
                _add_ngrams(rows, "stem", stems, longest=3, window=template.window)
            if "affix" in groups:
                _add(rows, [self._affixes[token.word] for token in sentence])
            if "shape" in groups:
                _add(rows, [shape_flags(token.form) for token in sentence])
                _add_ngrams(rows, "shape", [shape(token.form) for token in sentence], longest=1, window=1)
            if tags is not None:
                _add_ngrams(rows, "pos", [next(tags) for _ in sentence], longest=2, window=template.window)
            if "position" in groups:
                _add(rows, [[position(index, len(sentence))] for index in range(len(sentence))])
            if clusters is not None:
                _add(rows, _cluster_features([next(clusters) for _ in sentence], template.cluster_offsets))
            if context:
                _add(rows, next(context))
            if self.dictionary:
                if "lexical" in groups:
                    _add(rows, between_matches(stems, looked_up[number], template.match_reach))
                _add(rows, looked_up[number])
            yield rows

    @cached_property
    def _affixes(self) -> Cache[str, list[str]]:
        return Cache(lambda word: _affixes(word, self.template.affix_sizes))

    def save(self, folder: Path) -> None:
        write_json(folder / "template.json", asdict(self.template))
        if self.dictionary:
            self.dictionary.save(folder / "dictionary.json")
        if self.clusters:
            self.clusters.save(folder / "clusters")

    @classmethod
    def load(cls, folder: StoredFolder, language: Language) -> Self:
        template = from_json(FeatureTemplate, folder.json("template.json"))
        has_dictionary = folder.has("dictionary.json")
        dictionary = Dictionary.load(folder.json("dictionary.json"), template, language) if has_dictionary else None
        clusters = WordClusters.load(folder / "clusters") if folder.has("clusters") else None
        return cls(template, language, dictionary, clusters)


def _add(rows: Rows, more: Sequence[Sequence[str]]) -> None:
    for row, features in zip(rows, more, strict=True):
        row += features


def _add_ngrams(rows: Rows, name: str, values: list[str], longest: int, window: int) -> None:
    """Every single value in the window, and the longer n-grams that hold or touch the token."""
    padded = ["<"] * window + values + [">"] * window
    grams = padded
    for size in range(1, longest + 1):
        if size > 1:
            grams = [f"{gram} {value}" for gram, value in zip(grams, padded[size - 1 :], strict=False)]
        offsets = range(-window, window + 1) if size == 1 else range(-2, 4 - size)
        for offset in offsets:
            prefix = f"{name}{size}[{offset}]="
            for row, gram in zip(rows, grams[window + offset :], strict=False):
                row.append(prefix + gram)


def _cluster_features(clusters: list[tuple[int, ...]], offsets: Sequence[Sequence[int]]) -> Rows:
    window = sorted((by, size) for size, its_offsets in enumerate(offsets) for by in its_offsets)
    return [
        [f"cluster{size}[{by}]={clusters[at + by][size]}" for by, size in window if 0 <= at + by < len(clusters)]
        for at in range(len(clusters))
    ]


def _affixes(word: str, sizes: Sequence[int]) -> list[str]:
    fitting = (3, *(size for size in sizes if size < len(word)))
    return [f"{side}={affix}" for n in fitting for side, affix in (("prefix", word[:n]), ("suffix", word[-n:]))]


@cached(100_000)
def shape(form: str) -> str:
    classes = "".join("0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in form)
    return re.sub(r"(.)\1+", r"\1\1", classes)


def shape_flags(form: str) -> list[str]:
    flags = {"capitalised": form[0].isupper(), "capitals": form.isupper(), "digits": form.isdigit()}
    return [name for name, holds in flags.items() if holds]


def position(index: int, length: int) -> str:
    return "LEFT" if index < length / 4 else "RIGHT" if index >= 3 * length / 4 else "CENTER"
