"""One CRFsuite model: training it, and asking it for spans and weights."""

import re
from collections.abc import Iterator
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clintag.corpus.errors import ClintagError
from clintag.corpus.files import replacing
from clintag.features.handcrafted.groups import Rows
from clintag.taggers import spans
from clintag.taggers.spans import Span

if TYPE_CHECKING:
    from clintag.taggers.crf.settings import CrfSettings

_HEAVIEST = 25
_DUMPED_WEIGHT = re.compile(r"^  \(([01])\) (.*) --> (\S+): (\S+)$", re.MULTILINE)


class Layer:
    """A trained CRFsuite model for one layer of nesting: the outermost mentions, or the innermost."""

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

    def span_probabilities(self, items: Any, floor: float) -> dict[Span, float]:
        """CRFsuite gives marginals by token, so a span counts as likely as its least likely tag."""
        self.tagger.set(items)
        probabilities: dict[Span, float] = {}
        for start in range(len(items)):
            if self._marginal(spans.OUTSIDE, start) > 1 - floor:
                continue
            for label in range(self._label_count):
                probabilities[Span(start, start + 1, label)] = self._marginal(spans.tag_of(spans.SINGLE, label), start)
                so_far = self._marginal(spans.tag_of(spans.BEGIN, label), start)
                for last in range(start + 1, len(items)):
                    if so_far < floor:
                        break
                    ending = self._marginal(spans.tag_of(spans.END, label), last)
                    probabilities[Span(start, last + 1, label)] = min(so_far, ending)
                    so_far = min(so_far, self._marginal(spans.tag_of(spans.INSIDE, label), last))
        return {span: probability for span, probability in probabilities.items() if probability >= floor}

    def _marginal(self, tag: int, index: int) -> float:
        name = self._names[tag]
        return self.tagger.marginal(name, index) if name else 0.0

    def largest_weights(self, scratch: Path) -> dict[str, list[list[str]]]:
        """Tables of the largest weights, each with its header."""
        # CRFsuite's own info() would pass the features, which are words, through the system's temporary folder.
        dump = scratch / "weights.txt"
        self.tagger.dump(str(dump))
        weights = _DUMPED_WEIGHT.findall(dump.read_text("utf-8", errors="replace"))
        weights.sort(key=lambda weight: -abs(float(weight[3])))
        rows = {kind: [[a, b, f"{float(w):+.2f}"] for k, a, b, w in weights if k == kind][:_HEAVIEST] for kind in "01"}
        return {
            "Features": [["Feature", "Tag", "Weight"], *rows["0"]],
            "Transitions": [["From", "To", "Weight"], *rows["1"]],
        }


def train_layer(examples: Iterator[tuple[Rows, list[str]]], path: Path, settings: "CrfSettings", tokens: int) -> None:
    """`tokens` is the size of the whole corpus, since the penalties are set per 100,000 tokens."""
    from sklearn_crfsuite import CRF

    for_rows, for_tags = tee(examples)
    with replacing(path) as partial:
        # Without a file name, the wrapper leaves a copy of the model in the system's temporary folder.
        CRF(
            algorithm="lbfgs",
            c1=settings.c1 * (tokens / 100_000),
            c2=settings.c2 * (tokens / 100_000),
            max_iterations=settings.iterations,
            all_possible_transitions=True,
            model_filename=str(partial),
        ).fit((rows for rows, _ in for_rows), (tags for _, tags in for_tags))
