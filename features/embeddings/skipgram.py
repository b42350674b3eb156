"""fastText's skip-gram with negative sampling (Bojanowski et al. 2017), in large batches and with AdaGrad.

The usual trainers spread over cores by racing for the weights, so no two runs agree. Here a step is a few matrix
operations that torch spreads, none of which rounds differently for it. They are also far less work: a word's n-grams
are summed once a step, and neighbouring words share their negatives (Ji et al. 2016).

Axes: G groups of neighbouring words, C words in a group, N negatives for a group, D dimensions.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding_bag

from clintag.features.embeddings.settings import VectorSettings

# fastText's defaults: the words on either side, the negatives for each of them, and the subsampling threshold.
_WINDOW = 5
_NEGATIVES = 5
_FREQUENT = 1e-4
_GROUP = 32
_SHARED_NEGATIVES = 16
# A small text gets fewer groups a step, so that an epoch has enough steps.
_MOST_GROUPS = 512
_FEWEST_STEPS = 32
# Makes a rate that suits fastText's plain SGD suit AdaGrad.
_RATE_FACTOR = 6


def vocabulary(passages: Sequence[list[str]], min_count: int) -> list[str]:
    """The commonest word first."""
    return [word for word, count in Counter(chain.from_iterable(passages)).most_common() if count >= min_count]


def train_skipgram(
    passages: Sequence[list[str]],
    words: Sequence[str],
    ngrams: tuple[NDArray[np.intp], list[int]],
    settings: VectorSettings,
) -> NDArray[np.float32]:
    """A vector for each word, then one for each bucket. `ngrams` has the words' hashes, and their bounds."""
    number_of = {word: number for number, word in enumerate(words)}
    text = torch.from_numpy(np.fromiter(map(number_of.get, chain.from_iterable(passages), repeat(-1)), np.int64))
    passage = torch.repeat_interleave(torch.tensor(list(map(len, passages))))
    text, passage = text[text >= 0], passage[text >= 0]
    counts = text.bincount().numpy()
    rarity = _FREQUENT * len(text) / counts
    kept_share, noise = torch.from_numpy(np.sqrt(rarity) + rarity), torch.from_numpy(counts**0.75)

    random = torch.Generator().manual_seed(0)
    model = _SkipGram(*ngrams, settings, random)
    for epoch in range(settings.epochs):
        kept = (torch.rand(len(text), generator=random) < kept_share[text]).nonzero()[:, 0]
        groups = kept[: len(kept) // _GROUP * _GROUP].view(-1, _GROUP)
        groups = groups[torch.randperm(len(groups), generator=random)]
        steps = groups.split(min(len(groups) // _FEWEST_STEPS + 1, _MOST_GROUPS)) if len(groups) else ()
        for step, places in enumerate(steps):
            negatives = noise.multinomial(len(places) * _SHARED_NEGATIVES, replacement=True, generator=random)
            rate = _RATE_FACTOR * settings.learning_rate * (1 - (epoch + step / len(steps)) / settings.epochs)
            model.learn(text[places], passage[places], negatives.view(len(places), -1), rate)
    return torch.cat([model.word_vectors(torch.arange(len(words)))[0], model.inputs.rows[len(words) :]]).numpy()


class _SkipGram:
    def __init__(
        self, hashes: NDArray[np.intp], bounds: list[int], settings: VectorSettings, random: torch.Generator
    ) -> None:
        words, width = len(bounds) - 1, settings.dimensions
        # Each word's own row and then those of its n-grams, all end to end.
        self._parts = torch.from_numpy(np.insert(words + hashes % settings.buckets, bounds[:-1], np.arange(words)))
        self._counts = torch.tensor(bounds).diff() + 1
        self._firsts = self._counts.cumsum(0) - self._counts
        self.inputs = _Table((torch.rand(words + settings.buckets, width, generator=random) * 2 - 1) / width)
        self.outputs = _Table(torch.zeros(words, width))
        # fastText draws each window's size, which on average weighs a word by its nearness.
        distance = (torch.arange(_GROUP) - torch.arange(_GROUP)[:, None]).abs()
        self._nearness = ((_WINDOW + 1 - distance) / _WINDOW).clamp(min=0).fill_diagonal_(0)

    def word_vectors(self, words: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The means of their rows; those rows, and which word each belongs to."""
        counts = self._counts[words]
        owners, offsets = torch.repeat_interleave(counts), counts.cumsum(0) - counts
        rows = self._parts[(self._firsts[words] - offsets)[owners] + torch.arange(len(owners))]
        return embedding_bag(rows, self.inputs.rows, offsets, mode="sum") / counts[:, None], rows, owners

    def learn(self, words: Tensor, passages: Tensor, negatives: Tensor, rate: float) -> None:
        """One step on words [G, C], whose contexts end with their passages [G, C], against negatives [G, N]."""
        distinct, places = words.unique(return_inverse=True)
        vectors, rows, owners = self.word_vectors(distinct)
        others = torch.cat([words, negatives], 1)
        centres, contexts = torch.embedding(vectors, places), torch.embedding(self.outputs.rows, others)
        # The sigmoid, spelt out, since torch's rounds differently at the end of each thread's share.
        errors = (centres @ contexts.mT).neg_().exp_().add_(1).reciprocal_()  # [G, C, C + N]
        weights = self._nearness * (passages[:, :, None] == passages[:, None])
        errors[..., :_GROUP].sub_(1).mul_(weights)
        errors[..., _GROUP:].mul_(weights.sum(2, keepdim=True) * (_NEGATIVES / _SHARED_NEGATIVES))
        _, by_word = _sums(places.flatten(), (errors @ contexts).flatten(0, 1), torch.arange(places.numel()))
        self.inputs.descend(*_sums(rows, by_word, owners), rate)
        by_place = (errors.mT @ centres).flatten(0, 1)
        self.outputs.descend(*_sums(others.flatten(), by_place, torch.arange(others.numel())), rate)


class _Table:
    """Embeddings that learn by AdaGrad, with one rate for each row."""

    def __init__(self, rows: Tensor) -> None:
        # From above zero, or the faintest first gradient would move a row by a whole step.
        self.rows, self._squares = rows, torch.full((len(rows),), 1e-2)

    def descend(self, numbers: Tensor, gradients: Tensor, rate: float) -> None:
        squares = self._squares[numbers] + torch.linalg.vector_norm(gradients, dim=1).square() / gradients.shape[1]
        self._squares[numbers] = squares
        self.rows.index_add_(0, numbers, gradients.mul_(-rate / squares.sqrt()[:, None]))


def _sums(keys: Tensor, values: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct keys, and for each the sum of the values at its places, added in a fixed order."""
    keys, order = keys.sort(stable=True)
    distinct, counts = keys.unique_consecutive(return_counts=True)
    return distinct, embedding_bag(places[order], values, counts.cumsum(0) - counts, mode="sum")
