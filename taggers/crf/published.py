"""The CRF of Jain 2015 (CLEF eHealth) as it was published, to measure what the baseline adds to it.

It has the paper's features and no others, learns from every sentence, and decodes one layer of BIO tags by Viterbi.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Self

from clintag.corpus.document import Document, Mention
from clintag.corpus.errors import ClintagError
from clintag.corpus.stored import StoredFolder, from_json
from clintag.corpus.text.languages import Language
from clintag.corpus.text.sentences import Splitter
from clintag.corpus.text.tokens import Sentence
from clintag.features.handcrafted.groups import Rows, position, shape_flags
from clintag.features.handcrafted.pos import pos_of
from clintag.features.handcrafted.template import Group
from clintag.features.lexicon import Lexicon
from clintag.features.resources import Resources, Workspace
from clintag.taggers import spans
from clintag.taggers.crf.crfsuite import Layer, train_layer
from clintag.taggers.protocol import Tagger
from clintag.taggers.selection import Selection

if TYPE_CHECKING:
    from clintag.taggers.crf.settings import CrfSettings

_FILE = "model.crfsuite"
_WINDOW = 3
_TO_BIO = str.maketrans("SE", "BI")
# Viterbi has chosen already, so every span is kept.
_ALL = Selection(threshold=0.0, floor=0.0)


@dataclass(frozen=True)
class PublishedFeatures:
    groups: tuple[Group, ...]
    language: Language
    lexicon: Lexicon | None

    def rows(self, document: Document, sentence: Sentence) -> Rows:
        stems = [self.language.stem(token.word) for token in sentence]
        tags = pos_of(document, sentence, self.language) if "pos" in self.groups else []
        rows = []
        for at, token in enumerate(sentence):
            features = {
                "lexical": [gram for size in (1, 2, 3) for gram in _ngrams("stem", stems, at, size)],
                "pos": _ngrams("pos", tags, at, 1),
                "shape": shape_flags(token.form),
                "affix": [f"prefix={token.word[:3]}", f"suffix={token.word[-3:]}"],
                "position": [position(at, len(sentence))],
                "dictionary": [f"lexicon:{label}" for label in self.semantic_groups(token.word)],
            }
            rows.append([feature for group in self.groups for feature in features.get(group, ())])
        return rows

    def semantic_groups(self, word: str) -> list[str]:
        matches = self.lexicon.matches([self.language.stem(word)], longest_translated=1) if self.lexicon else ()
        return list(dict.fromkeys(match.label for match in matches))


def _ngrams(name: str, values: Sequence[str], at: int, size: int) -> list[str]:
    starts = range(max(at - _WINDOW, 0), min(at + _WINDOW + 1, len(values)) - size + 1)
    return [f"{name}{size}[{start - at}]={' '.join(values[start : start + size])}" for start in starts]


@dataclass
class PublishedCrf(Tagger):
    kind = "published-crf"

    labels: list[str]
    selection: Selection
    splitter: Splitter
    features: PublishedFeatures
    # Only one.
    layers: list[Layer]
    # Run 2: each word left as O gets its semantic group.
    backoff: bool

    @classmethod
    def fit(
        cls, documents: Sequence[Document], settings: "CrfSettings", resources: Resources, workspace: Workspace
    ) -> Self:
        if settings.backoff and not resources.lexicon:
            raise ClintagError("The published run 2 looks words up in a lexicon. Give one with --lexicon.")
        labels, splitter = spans.labels_of(documents), Splitter.learn(document.text for document in documents)
        features = PublishedFeatures(settings.features, resources.language, resources.lexicon)
        sentences = [splitter.split(document.text) for document in documents]
        gold = [spans.gold_spans(d, split, labels) for d, split in zip(documents, sentences, strict=True)]
        spans.require_some(gold)
        names = [name[0].translate(_TO_BIO) + name[1:] for name in spans.tag_names(labels)]

        def examples() -> Iterator[tuple[Rows, list[str]]]:
            for document, its_sentences, its_gold in zip(documents, sentences, gold, strict=True):
                viewed = replace(document, view=document.viewed())
                for sentence, found in zip(its_sentences, its_gold, strict=True):
                    yield features.rows(viewed, sentence), [names[tag] for tag in spans.encode(found, len(sentence))]

        path = workspace.folder / _FILE
        if not path.exists():
            train_layer(examples(), path, settings, tokens=sum(map(len, chain.from_iterable(sentences))))
        return cls(labels, _ALL, splitter, features, [Layer(path.read_bytes(), labels)], settings.backoff)

    def propose(self, documents: Sequence[Document]) -> list[Document]:
        return [each.with_mentions(self._mentions(replace(each, view=each.viewed()))) for each in documents]

    def _mentions(self, document: Document) -> Iterator[Mention]:
        view, crf = document.viewed(), self.layers[0].tagger
        for first, last in self.splitter.bounds(view.tokens, view.openings):
            sentence = view.tokens[first:last]
            tags = crf.tag(self.features.rows(document, sentence))
            for start, (token, tag) in enumerate(zip(sentence, tags, strict=True)):
                if tag.startswith("B-"):
                    end = next((at for at in range(start + 1, len(tags)) if tags[at] != "I" + tag[1:]), len(tags))
                    confidence = min(crf.marginal(tags[at], at) for at in range(start, end))
                    yield spans.mention_at(document.text, sentence, start, end, tag[2:], confidence)
                elif tag == "O" and self.backoff and (label := self._looked_up(token.word)):
                    yield spans.mention_at(
                        document.text, sentence, start, start + 1, label, 1 - crf.marginal(tag, start)
                    )

    def _looked_up(self, word: str) -> str:
        return next((label for label in self.features.semantic_groups(word) if label in self.labels), "")

    @property
    def splitters(self) -> list[Splitter]:
        return [self.splitter]

    def save(self, folder: Path) -> None:
        lexicon = self.features.lexicon and asdict(self.features.lexicon)
        own = {"groups": self.features.groups, "lexicon": lexicon, "backoff": self.backoff}
        self._describe(folder, splitter=self.splitter.as_json(), **own)
        (folder / _FILE).write_bytes(self.layers[0].model)

    @classmethod
    def load(cls, folder: StoredFolder, language: Language) -> Self:
        stored = folder.json("tagger.json")
        return cls(
            stored["labels"],
            from_json(Selection, stored["selection"]),
            Splitter.from_json(stored["splitter"]),
            PublishedFeatures(tuple(stored["groups"]), language, stored["lexicon"] and Lexicon(**stored["lexicon"])),
            [Layer((folder.path / _FILE).read_bytes(), stored["labels"])],
            stored["backoff"],
        )
