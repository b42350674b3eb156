"""Sentences as padded tensors in a few fixed shapes, made and kept on the device that trains."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from clintag.corpus.text.tokens import Sentence
from clintag.taggers.neural.data.inputs import CAPITALS, PADDING, TokenTable

# A batch has room for a multiple of so many distinct forms.
_FORMS_STEP = 64


class Batch(NamedTuple):
    """Axes: B sentences, T tokens, V distinct forms. The last sentences may be empty."""

    mask: Tensor  # [B, T]
    vectors: Tensor  # [distinct vectors, width]: the whole table, which all batches share
    vector_numbers: Tensor  # [B, T], into vectors
    cases: Tensor  # [B, T]
    features: Tensor  # [B, T, most features]
    forms: Tensor  # [B, T], into spellings
    spellings: Tensor  # [V, spelling length]
    # Made only if an encoder reads them.
    sentences: Iterator[Sentence]


@dataclass(frozen=True)
class Layout:
    """Length bucketing: where sentences stand in batches. Its slots are all the batches' tokens, padding included."""

    # Each batch's B and T.
    shapes: list[tuple[int, int]]
    # The sentences, longest first. Empty ones follow, to fill the last batch.
    order: Tensor
    # For each slot: its sentence, its place there, and whether it holds a token.
    sentences: Tensor
    places: Tensor
    filled: Tensor

    @classmethod
    def of(cls, lengths: Tensor, batch_tokens: int) -> Self:
        lengths, order = lengths.sort(descending=True, stable=True)
        longest, shapes, placed = lengths.tolist(), [], 0
        while placed < len(longest):
            width = _padded_length(longest[placed])
            shapes.append((max(batch_tokens // width, 1), width))
            placed += shapes[-1][0]
        counts, widths = torch.tensor(shapes, device=lengths.device).T
        widths = widths.repeat_interleave(counts)
        ranks = torch.repeat_interleave(widths)
        places = torch.arange(len(ranks), device=ranks.device) - (widths.cumsum(0) - widths)[ranks]
        known = ranks.clamp(max=len(order) - 1)
        return cls(shapes, order, order[known], places, (places < lengths[known]) & (ranks == known))

    def split(self, slots: Tensor) -> list[Tensor]:
        """From a value for each slot to a view [B, T, ...] for each batch."""
        parts = slots.split([count * width for count, width in self.shapes])
        return list(map(torch.unflatten, parts, [0] * len(parts), self.shapes))


def _padded_length(length: int) -> int:
    """Four lengths to an octave, and multiples of four: 20 shapes serve up to 256 tokens."""
    step = max(4, 1 << max((length - 1).bit_length() - 3, 0))
    return -(-length // step) * step


class TokenTensors:
    """A token table on a device."""

    def __init__(self, table: TokenTable, device: torch.device) -> None:
        self.table = table
        spellings = table.spellings(np.arange(table.forms.max() + 1))
        self.vectors, self.vector_numbers, self.cases, self.features, self.forms, self.spellings = (
            torch.from_numpy(array).to(device)
            for array in (table.vectors, table.vector_numbers, table.cases, table.features, table.forms, spellings)
        )

    def batches(self, layout: Layout, rows: Tensor, capitals: Tensor) -> list[Batch]:
        """`rows` has each slot's row of the table, and `capitals` says which slots are read as if in capitals."""
        cases = torch.where(capitals, self.cases[rows].clamp(max=CAPITALS), self.cases[rows])
        forms, spellings = self._distinct_forms(layout, self.forms[rows])
        columns = (rows != PADDING, self.vector_numbers[rows], cases, self.features[rows], forms, rows)
        return [
            Batch(mask, self.vectors, numbers, case, features, form, spelled, self._sentences(its_rows))
            for spelled, mask, numbers, case, features, form, its_rows in zip(
                spellings, *map(layout.split, columns), strict=True
            )
        ]

    def _distinct_forms(self, layout: Layout, forms: Tensor) -> tuple[Tensor, Tensor]:
        """Each slot's number among its batch's forms, and those forms' spellings [batches, V, spelling length]."""
        sizes = torch.tensor([count * width for count, width in layout.shapes], device=forms.device)
        batch, known = torch.repeat_interleave(sizes), len(self.spellings)
        pairs, numbers = (batch * known + forms).unique(return_inverse=True)
        counts = (pairs // known).bincount()
        numbers = numbers - (counts.cumsum(0) - counts)[batch]
        distinct = forms.new_zeros(len(sizes), -(-int(counts.max()) // _FORMS_STEP) * _FORMS_STEP)
        distinct[batch, numbers] = forms
        return numbers, self.spellings[distinct]

    def _sentences(self, rows: Tensor) -> Iterator[Sentence]:
        for sentence in rows.tolist():
            if sentence[0] != PADDING:
                yield [self.table.tokens[row] for row in sentence if row != PADDING]
