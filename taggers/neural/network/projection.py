"""The projection of contextual embeddings to a width that keeps the LSTM quick.

Word vectors go past it: mixed with ten times as many contextual columns, they would be drowned.
"""

import torch
from torch import Tensor, nn

# Of the tokens, at most so many give the statistics.
_SAMPLE = 40_000
# As a share of the mean deviation. It keeps a column that hardly moves from being blown up.
_DAMPING = 0.1
# The deviation of the outputs at the start, a little under that of word vectors.
_OUTPUT_DEVIATION = 0.7


class Projection(nn.Linear):
    """A linear layer for standardized columns, which starts at their principal components.

    Two thirds of a language model's states can be a constant offset, which dropout would turn into noise.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, columns: int, width: int) -> None:
        super().__init__(columns, width)
        self.register_buffer("mean", torch.zeros(columns))
        self.register_buffer("deviation", torch.ones(columns))

    @torch.no_grad()
    def initialize(self, frozen: Tensor) -> None:
        """From the training tokens [N, columns]. A fine-tuned encoder's columns follow these, and stay as they are."""
        sample, columns = frozen[:: len(frozen) // _SAMPLE + 1].float(), frozen.shape[1]
        if not columns:
            return
        deviation, mean = torch.std_mean(sample, 0, correction=0)
        self.mean[:columns], self.deviation[:columns] = mean, deviation + _DAMPING * deviation.mean() + 1e-3
        if columns == self.in_features and len(sample) > self.out_features:
            sample = self.standardized(sample)
            _, lengths, axes = torch.pca_lowrank(sample, self.out_features, center=False)
            # Half whitened: the strongest components count for more, but do not hide the others.
            axes = axes / (lengths + 1).sqrt()
            self.weight.copy_(axes.T * _OUTPUT_DEVIATION / (sample @ axes).std().clamp(min=1e-3))
            self.bias.zero_()

    def standardized(self, vectors: Tensor) -> Tensor:
        return (vectors - self.mean) / self.deviation
