"""A small network that shares out probability among a mention's candidates and "none of these"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

Floats = NDArray[np.float32]

# With fewer lessons than this, a network would learn noise.
_ENOUGH_LESSONS = 200
_UNITS = 32
_NETWORKS = 3
_STEPS = 250
_LESSONS_A_STEP = 128


class Lesson(NamedTuple):
    rows: Floats
    right: NDArray[np.bool_]
    weight: float


@dataclass(frozen=True)
class Ranker:
    # Empty when there was too little to learn from: the first column then decides alone.
    arrays: dict[str, Any]

    @classmethod
    def fit(cls, lessons: Sequence[Lesson]) -> Self:
        """The lessons come from held-out mentions, and the loss is their log-likelihood: so it is calibrated."""
        if len(lessons) < _ENOUGH_LESSONS:
            return cls({})
        rows = np.concatenate([lesson.rows for lesson in lessons])
        centre, spread = rows.mean(0), rows.std(0) + 0.05
        nets = [_train((rows - centre) / spread, lessons, seed) for seed in range(_NETWORKS)]
        # Side by side in one hidden layer, the networks give the mean of their scores.
        joined = {
            name: np.concatenate([net[name] for net in nets], axis=-1) for name in ("hidden", "hidden_bias", "out")
        }
        joined["out"] /= _NETWORKS
        return cls(
            {"centre": centre, "spread": spread, **joined, "direct": np.mean([net["direct"] for net in nets], 0)}
        )

    def chances(self, mentions: Sequence[Floats]) -> Iterator[list[float]]:
        """From the rows of each mention's candidates."""
        rows, sizes = np.concatenate(mentions), list(map(len, mentions))
        if self.arrays:
            scores = _scores((rows - self.arrays["centre"]) / self.arrays["spread"], self.arrays)
        else:
            scores = 8 * (rows[:, 0] - 0.85)
        odds, starts = np.exp(scores, dtype=float), np.cumsum(sizes) - sizes
        chances = iter((odds / np.repeat(1 + np.add.reduceat(odds, starts), sizes)).tolist())
        yield from (list(islice(chances, size)) for size in sizes)

    def save(self, folder: Path) -> None:
        save_file(self.arrays, folder / "ranker.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(load_file(folder / "ranker.safetensors"))


def _train(rows: Floats, lessons: Sequence[Lesson], seed: int) -> dict[str, Floats]:
    import torch

    inputs = torch.from_numpy(rows)
    right = torch.from_numpy(np.concatenate([lesson.right for lesson in lessons]))
    counts = torch.tensor([len(lesson.rows) for lesson in lessons])
    weights = torch.tensor([lesson.weight for lesson in lessons])
    random = torch.Generator().manual_seed(seed)
    shapes = {"hidden": (rows.shape[1], _UNITS), "hidden_bias": (_UNITS,), "out": (_UNITS,), "direct": rows.shape[1:]}
    net = {name: (0.05 * torch.randn(shape, generator=random)).requires_grad_() for name, shape in shapes.items()}
    optimizer = torch.optim.AdamW(net.values(), weight_decay=0.3)
    places = torch.arange(int(counts.max()))
    for step in range(_STEPS):
        optimizer.param_groups[0]["lr"] = 0.015 * (1 - step / _STEPS)
        chosen = torch.multinomial(weights, _LESSONS_A_STEP, replacement=True, generator=random)
        real = places < counts[chosen, None]
        numbers = ((counts.cumsum(0) - counts)[chosen, None] + places)[real]
        scores = torch.full(real.shape, -1e4).masked_scatter(real, _scores(inputs[numbers], net))
        is_right = torch.zeros_like(real).masked_scatter(real, right[numbers])
        # The last column is "none of these".
        scores = torch.nn.functional.pad(scores, (0, 1)).log_softmax(1)
        is_right = torch.cat([is_right, ~is_right.any(1, keepdim=True)], dim=1)
        optimizer.zero_grad()
        (-scores.masked_fill(~is_right, -1e4).logsumexp(1).mean()).backward()
        optimizer.step()
    return {name: values.detach().numpy() for name, values in net.items()}


def _scores(inputs: Any, net: dict[str, Any]) -> Any:
    """Written to serve both torch, for training, and numpy, for tagging."""
    return (inputs @ net["hidden"] + net["hidden_bias"]).clip(min=0) @ net["out"] + inputs @ net["direct"]
