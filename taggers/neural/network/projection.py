"""The projection of contextual embeddings to a width that keeps the LSTM quick.

Word vectors go past it: mixed with ten times as many contextual columns, they would be drowned.
"""

import torch
from torch import Tensor, nn

# Of the tokens, at most so many give the statistics.
_SAMPLE = 100_000
# As a share of the mean deviation. It keeps a column that hardly moves from being blown up.
_DAMPING = 0.1


class Projection(nn.Linear):
    """A linear layer for standardized columns.

    Two thirds of a language model's states can be a constant offset, which dropout would turn into noise.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, columns: int, width: int) -> None:
        super().__init__(columns, width)
        self.register_buffer("mean", torch.zeros(columns))
        self.register_buffer("deviation", torch.ones(columns))

    def measure(self, frozen: Tensor) -> None:
        """From the training tokens [N, columns]. A fine-tuned encoder's columns follow these, and stay as they are."""
        if columns := frozen.shape[1]:
            deviation, mean = torch.std_mean(frozen[:: len(frozen) // _SAMPLE + 1].float(), 0, correction=0)
            self.mean[:columns], self.deviation[:columns] = mean, deviation + _DAMPING * deviation.mean() + 1e-3

    def standardized(self, vectors: Tensor) -> Tensor:
        return (vectors - self.mean) / self.deviation
