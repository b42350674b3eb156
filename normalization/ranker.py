"""A small network that shares out probability among a mention's candidates and "none of these"."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

Floats = NDArray[np.float32]

# With fewer lessons than this, a network would learn noise.
_ENOUGH_LESSONS = 200
_UNITS = 32
_STEPS = 500
_LESSONS_A_STEP = 256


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
        import torch

        rows = np.concatenate([lesson.rows for lesson in lessons])
        centre, spread = rows.mean(0), rows.std(0) + 0.05
        inputs = torch.from_numpy((rows - centre) / spread)
        right = torch.from_numpy(np.concatenate([lesson.right for lesson in lessons]))
        counts = torch.tensor([len(lesson.rows) for lesson in lessons])
        weights = torch.tensor([lesson.weight for lesson in lessons])
        random = torch.Generator().manual_seed(0)
        shapes = {"hidden": (len(centre), _UNITS), "hidden_bias": (_UNITS,), "out": (_UNITS,), "direct": (len(centre),)}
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
        return cls({"centre": centre, "spread": spread, **{name: w.detach().numpy() for name, w in net.items()}})

    def chances(self, rows: Floats) -> Floats:
        if self.arrays:
            scores = _scores((rows - self.arrays["centre"]) / self.arrays["spread"], self.arrays)
        else:
            scores = 8 * (rows[:, 0] - 0.85)
        return np.exp(scores - np.logaddexp.reduce(np.append(scores, 0)))

    def save(self, folder: Path) -> None:
        save_file(self.arrays, folder / "ranker.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(load_file(folder / "ranker.safetensors"))


def _scores(inputs: Any, net: dict[str, Any]) -> Any:
    """Written to serve both torch, for training, and numpy, for tagging."""
    return (inputs @ net["hidden"] + net["hidden_bias"]).clip(min=0) @ net["out"] + inputs @ net["direct"]
