"""The sentences that a network does not learn from, and its F1 on them after each epoch, counted on the device."""

import torch
from torch import Tensor

from clintag.features.devices import mixed_precision
from clintag.taggers.neural.network.bilstm_crf import BiLstmCrf
from clintag.taggers.neural.training.examples import Examples


class Validation:
    def __init__(self, examples: Examples, held_out: Tensor, threshold: float, batch_tokens: int) -> None:
        """`held_out` is true for the sentences to score."""
        self.examples, self.held_out, self.threshold, self.batch_tokens = examples, held_out, threshold, batch_tokens
        self.mentions = int(held_out[examples.mentions.sentence].sum())

    @torch.no_grad()
    def f1(self, network: BiLstmCrf) -> float | None:
        """Of the spans that reach the threshold. Tagging also settles overlaps, which moves the score little."""
        if not self.mentions:
            return None
        sentences = self.held_out.nonzero()[:, 0]
        capitals = torch.zeros_like(sentences, dtype=torch.bool)
        right, found = torch.zeros(2, dtype=torch.long, device=sentences.device)
        for batch, targets in self.examples.batches(self.examples.whole(sentences), capitals, self.batch_tokens)[0]:
            with mixed_precision(sentences.device):
                likely = network.probabilities(batch) >= self.threshold
            right += (likely & targets.is_mention(*likely.shape[2:])).sum()
            found += likely.sum()
        return 2 * int(right) / (int(found) + self.mentions)
