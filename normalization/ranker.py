"""Listwise learning to rank: a small network scores each candidate, and a softmax turns the scores into probabilities.

The softmax runs over a mention's candidates and "none of these" (NIL), whose score is fixed at 0. The network has one
hidden ReLU layer and a skip connection, and is an ensemble of three that differ in their seed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clintag.normalization.constants import Constants
from clintag.normalization.features import BASELINE

Floats = NDArray[np.float32]

# With fewer examples than this, a network would learn noise.
ENOUGH_EXAMPLES = 200
_UNITS = 32
_NETWORKS = 3
_STEPS = 250
_BATCH_SIZE = 128


class TrainingExample(NamedTuple):
    """A mention's feature matrix, which of its candidates are correct, and how often it is to be sampled."""

    rows: Floats
    correct: NDArray[np.bool_]
    weight: float


@dataclass(frozen=True)
class Ranker:
    # The names of the features that it reads, in the order of its weights.
    columns: tuple[str, ...]
    # Empty when there was too little to learn from: the baseline score then decides alone.
    weights: dict[str, Any]
    constants: Constants

    @classmethod
    def fit(cls, examples: Sequence[TrainingExample], columns: tuple[str, ...], constants: Constants) -> Self:
        """The examples are held-out mentions, and the loss is their log-likelihood, so the result is calibrated."""
        if len(examples) < ENOUGH_EXAMPLES:
            return cls((BASELINE,), {}, constants)
        rows = np.concatenate([example.rows for example in examples])
        centre, spread = rows.mean(0), rows.std(0) + 0.05
        nets = [_train((rows - centre) / spread, examples, seed) for seed in range(_NETWORKS)]
        # Side by side in one hidden layer, the networks give the mean of their scores.
        joined = {
            name: np.concatenate([net[name] for net in nets], axis=-1) for name in ("hidden", "hidden_bias", "out")
        }
        joined["out"] /= _NETWORKS
        direct = np.mean([net["direct"] for net in nets], 0)
        return cls(columns, {"centre": centre, "spread": spread, **joined, "direct": direct}, constants)

    def probabilities(self, rows: Floats, sizes: Sequence[int]) -> Iterator[list[float]]:
        """For each mention, its candidates' probabilities. The rows are those of `columns`, so many for each."""
        if self.weights:
            scores = _scores((rows - self.weights["centre"]) / self.weights["spread"], self.weights)
        else:
            scores = self.constants.baseline_slope * (rows[:, 0] - self.constants.baseline_midpoint)
        odds, owners = np.exp(scores, dtype=float), np.arange(len(sizes)).repeat(sizes)
        probabilities = iter((odds / (1 + np.bincount(owners, odds))[owners]).tolist())
        yield from (list(islice(probabilities, size)) for size in sizes)


def _train(rows: Floats, examples: Sequence[TrainingExample], seed: int) -> dict[str, Floats]:
    import torch

    inputs = torch.from_numpy(rows)
    correct = torch.from_numpy(np.concatenate([example.correct for example in examples]))
    counts = torch.tensor([len(example.rows) for example in examples])
    weights = torch.tensor([example.weight for example in examples])
    random = torch.Generator().manual_seed(seed)
    shapes = {"hidden": (rows.shape[1], _UNITS), "hidden_bias": (_UNITS,), "out": (_UNITS,), "direct": rows.shape[1:]}
    net = {name: (0.05 * torch.randn(shape, generator=random)).requires_grad_() for name, shape in shapes.items()}
    optimizer = torch.optim.AdamW(net.values(), weight_decay=0.3)
    places = torch.arange(int(counts.max()))
    for step in range(_STEPS):
        optimizer.param_groups[0]["lr"] = 0.015 * (1 - step / _STEPS)
        batch = torch.multinomial(weights, _BATCH_SIZE, replacement=True, generator=random)
        unpadded = places < counts[batch, None]
        numbers = ((counts.cumsum(0) - counts)[batch, None] + places)[unpadded]
        scores = torch.full(unpadded.shape, -1e4).masked_scatter(unpadded, _scores(inputs[numbers], net))
        is_correct = torch.zeros_like(unpadded).masked_scatter(unpadded, correct[numbers])
        # The last column is "none of these".
        scores = torch.nn.functional.pad(scores, (0, 1)).log_softmax(1)
        is_correct = torch.cat([is_correct, ~is_correct.any(1, keepdim=True)], dim=1)
        optimizer.zero_grad()
        (-scores.masked_fill(~is_correct, -1e4).logsumexp(1).mean()).backward()
        optimizer.step()
    return {name: values.detach().numpy() for name, values in net.items()}


def _scores(inputs: Any, net: dict[str, Any]) -> Any:
    """Written to serve both torch, for training, and numpy, for tagging."""
    return (inputs @ net["hidden"] + net["hidden_bias"]).clip(min=0) @ net["out"] + inputs @ net["direct"]
