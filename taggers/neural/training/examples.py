"""The training sentences and their gold spans, as tensors from which batches are gathered."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from clintag.corpus.codes import Morphology
from clintag.corpus.document import Mention
from clintag.taggers.neural.data.batches import Batch, Layout, TokenTensors
from clintag.taggers.neural.data.inputs import PADDING, RowNumbers, TokenTable
from clintag.taggers.neural.network.bilstm_crf import Sizes, Targets
from clintag.taggers.spans import Span, encode


class Example(NamedTuple):
    rows: RowNumbers
    # Each mention with the number of its kind; 0 is for tokens outside mentions.
    kinds: dict[Span, int]
    model_labelled: bool = False


class Pieces(NamedTuple):
    """Sentences as they are shown: each is some runs of positions [sentences, runs], joined."""

    starts: Tensor
    lengths: Tensor


class Mentions(NamedTuple):
    """A row for each mention, in the order of their sentences."""

    sentence: Tensor
    kind: Tensor
    # The position where it stands in its sentence, and that of its copy, which has only the mentions within it.
    start: Tensor
    copy: Tensor
    length: Tensor
    # Whether no other mention reaches into it from outside, so that it can be cut out.
    free: Tensor


def kind_of(mention: Mention) -> str:
    """The label; for a tumour also its behaviour, and whether its histology is named."""
    code = Morphology.parse(mention.codes[0]) if mention.codes else None
    return f"{mention.label} {code.behaviour} {code.histology < '8010'}" if code else mention.label


class Examples:
    """All sentences end to end, then a copy of each mention. A position has a row of the table, and its targets.

    Position 0 is padding. The networks of an ensemble share one `Examples`, and none changes it.
    """

    def __init__(self, table: TokenTable, examples: Sequence[Example], sizes: Sizes, device: torch.device) -> None:
        self.tokens, self.device = TokenTensors(table, device), device
        spans = [(number, span) for number, example in enumerate(examples) for span in example.kinds]
        runs = [*examples, *(_cut_out(examples[number], span) for number, span in spans)]
        lengths = [len(run.rows) for run in runs]
        starts = np.cumsum([1, *lengths]).tolist()
        self.starts, self.lengths = (self._tensor(each[: len(examples)]) for each in (starts, lengths))
        self.model_labelled = self._tensor([example.model_labelled for example in examples]).bool()
        mentions = []
        for (number, span), copy in zip(spans, starts[len(examples) :], strict=False):
            example, start = examples[number], starts[number] + span.start
            mentions.append((number, example.kinds[span], start, copy, span.end - span.start, _free(example, span)))
        self.mentions = Mentions(*self._tensor(mentions).T)
        self._rows = self._tensor(np.concatenate([[PADDING], *(run.rows for run in runs)]))
        self._targets = Targets(*map(self._tensor, _targets(runs, starts, sizes)))

    def whole(self, sentences: Tensor) -> Pieces:
        return Pieces(self.starts[sentences, None], self.lengths[sentences, None])

    def batches(
        self, pieces: Pieces, capitals: Tensor, batch_tokens: int
    ) -> tuple[list[tuple[Batch, Targets]], Tensor]:
        """The batches, and the order in which they hold the sentences. `capitals` marks those read in capitals."""
        ends = pieces.lengths.cumsum(1)
        layout = Layout.of(ends[:, -1], batch_tokens)
        run = (layout.places[:, None] >= ends[layout.sentences, :-1]).sum(1)
        positions = ((pieces.starts + pieces.lengths - ends)[layout.sentences, run] + layout.places) * layout.filled
        batches = self.tokens.batches(layout, self._rows[positions], capitals[layout.sentences])
        targets = map(Targets, *(layout.split(column[positions]) for column in self._targets))
        return list(zip(batches, targets, strict=True)), layout.order

    def _tensor(self, values: object) -> Tensor:
        return torch.as_tensor(np.asarray(values, np.int64), device=self.device)


def _targets(runs: Sequence[Example], starts: Sequence[int], sizes: Sizes) -> tuple[RowNumbers, ...]:
    """The fields of `Targets`, with a row for each position."""
    tags, kinds = np.zeros((starts[-1], sizes.nesting), np.intp), np.zeros(starts[-1], np.intp)
    opening: dict[int, list[int]] = {}
    for run, at in zip(runs, starts, strict=False):
        if not run.kinds:
            continue
        for layer in range(sizes.nesting):
            tags[at : at + len(run.rows), layer] = encode(run.kinds, len(run.rows), bool(layer))
        for span in sorted(run.kinds, key=lambda span: span.end - span.start):
            kinds[at + span.start : at + span.end] = run.kinds[span]
            if (width := span.end - span.start) <= sizes.widths:
                opening.setdefault(at + span.start, []).append(1 + (width - 1) * sizes.labels + span.label)
    spans = np.zeros((starts[-1], max(map(len, opening.values()), default=1)), np.intp)
    for position, numbers in opening.items():
        spans[position, : len(numbers)] = numbers
    return tags, spans, kinds


def _cut_out(example: Example, bounds: Span) -> Example:
    kinds = {
        Span(span.start - bounds.start, span.end - bounds.start, span.label): kind
        for span, kind in example.kinds.items()
        if bounds.start <= span.start and span.end <= bounds.end
    }
    return Example(example.rows[bounds.start : bounds.end], kinds)


def _free(example: Example, span: Span) -> bool:
    return not any(other.start < cut < other.end for other in example.kinds for cut in (span.start, span.end))
