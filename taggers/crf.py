"""The baseline: one CRFsuite model for the outermost mentions, and one for the innermost."""

import logging
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from typing import Any, Self, get_args

from clintag.corpus.document import Document, Mention
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import read_json, replacing, write_json
from clintag.corpus.languages import Language
from clintag.corpus.sentences import Splitter
from clintag.corpus.settings import require_positive, require_share
from clintag.corpus.tokens import Sentence
from clintag.features.dictionary import longest_matches
from clintag.features.handcrafted import Group, Handcrafted, Rows
from clintag.features.resources import Resources
from clintag.taggers import spans
from clintag.taggers.protocol import Tagger
from clintag.taggers.spans import Span

LAYERS = ("outermost", "innermost")
_HEAVIEST = 25
_DUMPED_WEIGHT = re.compile(r"^  \(([01])\) (.*) --> (\S+): (\S+)$", re.MULTILINE)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CrfSettings:
    features: tuple[Group, ...] = get_args(Group)
    # The L1 and L2 penalties for each 100,000 tokens of training text, so that they suit any size of corpus.
    c1: float = 0.06
    c2: float = 0.3
    iterations: int = 70
    # The share kept of the sentences in which neither the annotators nor the dictionary saw anything.
    empty_sentences: float = 0.35
    threshold: float = 0.35
    # The published run 2: words left outside get their dictionary label.
    backoff: bool = False

    def __post_init__(self) -> None:
        require_positive(self, "iterations")
        require_share(self, "threshold")
        if not self.features:
            raise ClintagError("Every feature group is switched off. Leave at least one on.")
        if self.backoff and "dictionary" not in self.features:
            raise ClintagError("The back-off needs the dictionary features. Leave them on, or drop --backoff.")


class CrfTagger(Tagger):
    kind = "crf"
    settings: CrfSettings

    def __init__(
        self, settings: CrfSettings, labels: list[str], splitter: Splitter, features: Handcrafted, models: list[bytes]
    ) -> None:
        self.settings = settings
        self.labels = labels
        self.splitter = splitter
        self.features = features
        self.layers = [_Layer(model, labels) for model in models]

    @classmethod
    def fit(cls, documents: Sequence[Document], settings: CrfSettings, resources: Resources) -> Self:
        labels = spans.labels_of(documents)
        splitter = Splitter.learn(document.text for document in documents)
        features = Handcrafted.learn(settings.features, documents, resources)
        sentences = [splitter.split(document.text) for document in documents]
        gold = [spans.gold_spans(d, split, labels) for d, split in zip(documents, sentences, strict=True)]
        spans.require_some(gold)
        nested = spans.often_overlap([found for document in gold for found in document])
        scale = sum(len(sentence) for document in sentences for sentence in document) / 100_000

        def examples(innermost: bool) -> Iterator[tuple[Rows, list[str]]]:
            names, chance = spans.tag_names(labels), random.Random(resources.seed)
            for document, its_sentences, its_gold in zip(documents, sentences, gold, strict=True):
                for rows, found in zip(features.rows(document, its_sentences, True), its_gold, strict=True):
                    # The innermost model is only asked about sentences that hold a mention.
                    if found or (not innermost and (_has_match(rows) or chance.random() < settings.empty_sentences)):
                        yield rows, [names[tag] for tag in spans.encode(found, len(rows), innermost)]

        paths = [resources.workspace / f"{layer}.crfsuite" for layer in LAYERS[: 1 + nested]]
        for innermost, path in enumerate(paths):
            if not path.exists():
                log.info("Fitting the CRF for %s mentions", path.stem)
                _train(examples(bool(innermost)), settings, scale, path)
        return cls(settings, labels, splitter, features, [path.read_bytes() for path in paths])

    def propose(self, documents: Sequence[Document]) -> list[Document]:
        return [document.with_mentions(self._proposals(document)) for document in documents]

    def _proposals(self, document: Document) -> Iterator[Mention]:
        import pycrfsuite

        sentences = self.splitter.split(document.text)
        for sentence, rows in zip(sentences, self.features.rows(document, sentences), strict=True):
            items = pycrfsuite.ItemSequence(rows)
            chances = self.layers[0].span_chances(items)
            if len(self.layers) > 1 and chances:
                chances = _merged(chances, self.layers[1].span_chances(items))
            if self.settings.backoff:
                chances |= self._backoff(sentence, chances)
            for (start, end, label), chance in chances.items():
                yield spans.mention_at(document.text, sentence, start, end, self.labels[label], chance)

    def _backoff(self, sentence: Sentence, chances: dict[Span, float]) -> dict[Span, float]:
        assert self.features.dictionary
        found = [span for span, chance in chances.items() if chance >= self.threshold]
        return {
            Span(start, end, self.labels.index(label)): self.threshold
            for start, end, label, _ in longest_matches(self.features.dictionary.matches(sentence))
            if label in self.labels and not any(start < span.end and span.start < end for span in found)
        }

    def heaviest(self, scratch: Path) -> dict[str, list[list[str]]]:
        """Tables of the outermost model's largest weights, each with its header."""
        # CRFsuite's own info() would pass the features, which are words, through the system's temporary folder.
        dump = scratch / "weights.txt"
        self.layers[0].tagger.dump(str(dump))
        weights = _DUMPED_WEIGHT.findall(dump.read_text("utf-8", errors="replace"))
        weights.sort(key=lambda weight: -abs(float(weight[3])))
        rows = {kind: [[a, b, f"{float(w):+.2f}"] for k, a, b, w in weights if k == kind][:_HEAVIEST] for kind in "01"}
        return {
            "Features": [["Feature", "Tag", "Weight"], *rows["0"]],
            "Transitions": [["From", "To", "Weight"], *rows["1"]],
        }

    def save(self, folder: Path) -> None:
        write_json(folder / "crf.json", {"labels": self.labels, "abbreviations": sorted(self.splitter.abbreviations)})
        self.features.save(folder)
        for name, layer in zip(LAYERS, self.layers, strict=False):
            (folder / f"{name}.crfsuite").write_bytes(layer.model)

    @classmethod
    def load(cls, folder: Path, settings: CrfSettings, language: Language, device: str = "auto") -> Self:
        stored = read_json(folder / "crf.json")
        models = [path.read_bytes() for name in LAYERS if (path := folder / f"{name}.crfsuite").exists()]
        features = Handcrafted.load(folder, settings.features, language)
        return cls(settings, stored["labels"], Splitter(frozenset(stored["abbreviations"])), features, models)


class _Layer:
    def __init__(self, model: bytes, labels: list[str]) -> None:
        import pycrfsuite

        # CRFsuite crashes the process on a damaged model, and reads these bytes without owning them.
        if model[:4] != b"lCRF" or int.from_bytes(model[4:8], "little") != len(model):
            raise ClintagError("A CRFsuite file of the model is damaged. Copy the model again, or retrain it.")
        self.model = model
        self.tagger = pycrfsuite.Tagger()
        self.tagger.open_inmemory(model)
        self._label_count = len(labels)
        known = set(self.tagger.labels())
        self._names = [name if name in known else None for name in spans.tag_names(labels)]

    def span_chances(self, items: Any) -> dict[Span, float]:
        """CRFsuite gives marginals by token, so a span counts as likely as its least likely tag."""
        self.tagger.set(items)
        chances: dict[Span, float] = {}
        for start in range(len(items)):
            if self._marginal(spans.OUTSIDE, start) > 1 - spans.PROPOSAL_FLOOR:
                continue
            for label in range(self._label_count):
                chances[Span(start, start + 1, label)] = self._marginal(spans.tag_of(spans.SINGLE, label), start)
                so_far = self._marginal(spans.tag_of(spans.BEGIN, label), start)
                for last in range(start + 1, len(items)):
                    if so_far < spans.PROPOSAL_FLOOR:
                        break
                    ending = self._marginal(spans.tag_of(spans.END, label), last)
                    chances[Span(start, last + 1, label)] = min(so_far, ending)
                    so_far = min(so_far, self._marginal(spans.tag_of(spans.INSIDE, label), last))
        return {span: chance for span, chance in chances.items() if chance >= spans.PROPOSAL_FLOOR}

    def _marginal(self, tag: int, index: int) -> float:
        name = self._names[tag]
        return self.tagger.marginal(name, index) if name else 0.0


def _merged(outermost: dict[Span, float], innermost: dict[Span, float]) -> dict[Span, float]:
    """A span is a mention if it is outermost, or if it is innermost and something outermost holds it."""
    merged = dict(outermost)
    for span, chance in innermost.items():
        held = sum(p for other, p in outermost.items() if other.start <= span.start and span.end <= other.end)
        merged[span] = max(merged.get(span, 0.0), chance * min(held, 1.0) ** 0.5)
    return merged


def _has_match(rows: Rows) -> bool:
    return any(row and row[-1].startswith(("seen", "longest")) for row in rows)


def _train(examples: Iterator[tuple[Rows, list[str]]], settings: CrfSettings, scale: float, path: Path) -> None:
    from sklearn_crfsuite import CRF

    for_rows, for_tags = tee(examples)
    with replacing(path) as partial:
        # Without a file name, the wrapper leaves a copy of the model in the system's temporary folder.
        CRF(
            algorithm="lbfgs",
            c1=settings.c1 * scale,
            c2=settings.c2 * scale,
            max_iterations=settings.iterations,
            all_possible_transitions=True,
            model_filename=str(partial),
        ).fit((rows for rows, _ in for_rows), (tags for _, tags in for_tags))
