"""The training loop, with a checkpoint after every epoch.

It uses early stopping, an exponential moving average of the weights, and adversarial training by the
fast gradient method (FGM, Miyato et al. 2017).
"""

import copy
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TypedDict

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from clintag.corpus.files import replacing
from clintag.features.devices import mixed_precision
from clintag.taggers.neural.data.batches import Batch
from clintag.taggers.neural.network.bilstm_crf import BiLstmCrf, Targets
from clintag.taggers.neural.training.epochs import Epochs
from clintag.taggers.neural.training.validation import Validation

# Held-out scores are noisy, so a later epoch wins unless its F1 is lower by this, or these mentions' share if more.
_NOISE, _NOISY_MENTIONS = 0.015, 3
_AVERAGED_EPOCHS = 2
# The usual rate for fine-tuning a BERT.
_ENCODER_RATE = 3e-5


class Epoch(TypedDict):
    loss: float
    # None where no mention is held out.
    held_out_f1: float | None
    seconds: float


@dataclass
class _Progress:
    steps: int = 0
    history: list[Epoch] = field(default_factory=list)

    @property
    def scores(self) -> list[float]:
        return [epoch["held_out_f1"] or 0.0 for epoch in self.history]

    def epochs_behind(self, noise: float) -> int:
        """For how many epochs the score has been clearly below its best."""
        return next((i for i, score in enumerate(reversed(self.scores)) if score >= max(self.scores) - noise), 0)


class Trainer:
    """Trains the network that it is given, new or not, and resumes from the checkpoint if there is one."""

    def __init__(self, network: BiLstmCrf, epochs: Epochs, validation: Validation, seed: int, checkpoint: Path) -> None:
        self.epochs, self.validation, self.seed, self.checkpoint = epochs, validation, seed, checkpoint
        self.schedule, self.device = epochs.schedule, epochs.examples.device
        self.network = network.to(self.device)
        self.noise = max(_NOISE, _NOISY_MENTIONS / max(validation.mentions, 1))
        # An encoder's frozen word table can be most of its size, so it is neither copied nor saved.
        frozen = {id(weights): weights for weights in network.parameters() if not weights.requires_grad}
        # Moving the copy lays its LSTMs' weights out as cuDNN wants them.
        self.averaged = copy.deepcopy(network, frozen).to(self.device).eval()
        self._weights, self._means = ([*_trainable(each).values()] for each in (network, self.averaged))
        self.optimizer = self._optimizer()
        self.scaler = torch.GradScaler(self.device.type, enabled=self.device.type == "cuda")
        self.random = torch.Generator(self.device)
        self.last_losses = torch.zeros(len(epochs.taught), device=self.device)
        self.kept: dict[str, Tensor] = {}
        self.progress = _Progress()
        if checkpoint.exists():
            self._restore()

    @property
    def history(self) -> list[Epoch]:
        return self.progress.history

    @property
    def epochs_left(self) -> int:
        """At most."""
        stalled = self.progress.epochs_behind(self.noise) >= self.schedule.patience
        return 0 if stalled else max(self.schedule.epochs - len(self.history), 0)

    @property
    def kept_f1(self) -> float | None:
        return self.history[-1 - self.progress.epochs_behind(self.noise)]["held_out_f1"]

    def run(self, stop: threading.Event) -> Iterator[Epoch]:
        """Yield each epoch's figures once it is saved, and end with the best weights in the network."""
        while self.epochs_left:
            started = time.monotonic()
            loss = self._train_epoch(len(self.history), stop)
            f1 = self.validation.f1(self.averaged)
            self.history.append({"loss": loss, "held_out_f1": f1, "seconds": time.monotonic() - started})
            if not self.progress.epochs_behind(self.noise):
                self.kept = copy.deepcopy(_detached(self.averaged))
            self._save()
            yield self.history[-1]
        self.network.load_state_dict(self.kept, strict=False)

    def _train_epoch(self, epoch: int, stop: threading.Event) -> float:
        # Seeded by epoch, so that a resumed run equals an unbroken one.
        random = np.random.default_rng([self.seed, epoch])
        self.random.manual_seed(int(random.integers(2**31)))
        if self.network.encoder:
            # Its dropout draws from the global generator. Such a network trains alone.
            torch.manual_seed(int(random.integers(2**31)))
        self.network.train()
        batches, sentences = self.epochs.draw(self.last_losses, self.random)
        losses = {}
        for done, number in enumerate(random.permutation(len(batches)).tolist(), 1):
            if stop.is_set():
                raise CancelledError
            self._set_rate(epoch + done / len(batches))
            batch, targets = batches[number]
            losses[number] = self._learn(batch, targets, window=_AVERAGED_EPOCHS * len(batches))
        self.last_losses[sentences] = torch.cat([losses[number] for number in sorted(losses)])[: len(sentences)]
        return self.last_losses[sentences].mean().item()

    def _learn(self, batch: Batch, targets: Targets, window: int) -> Tensor:
        """One step. Nothing passes between the host and the device, so neither waits for the other."""
        self.optimizer.zero_grad()
        with mixed_precision(self.device):
            inputs = self.network.inputs(batch, self.random)
        # Detached, so that the clean and adversarial passes share one backward pass through the embeddings.
        read = inputs.detach().requires_grad_()
        losses = self._backward(read, batch.mask, targets)
        if self.schedule.adversarial:
            self._backward(read + self.schedule.adversarial * _fgm_perturbation(read, batch.mask), batch.mask, targets)
        inputs.backward(read.grad)
        self._step(window)
        return losses

    def _backward(self, inputs: Tensor, mask: Tensor, targets: Targets) -> Tensor:
        with mixed_precision(self.device):
            losses = self.network.loss(inputs, mask, targets, self.schedule.kind_weight, self.random)
        # Normalized by the token budget, not the number of sentences, so that every token weighs the same.
        room = self.epochs.batch_tokens * (2 if self.schedule.adversarial else 1)
        self.scaler.scale(losses.sum() * 32 / room).backward()
        return losses.detach()

    def _step(self, window: int) -> None:
        self.scaler.unscale_(self.optimizer)
        torch.nn.utils.clip_grad_norm_(self._weights, 5.0, foreach=True)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.progress.steps += 1
        decay = 1 - 1 / min(window, 1 + self.progress.steps / 5)
        get_ema_multi_avg_fn(decay)(self._means, self._weights, self.progress.steps)

    def _set_rate(self, epochs_done: float) -> None:
        if self.schedule.optimizer == "sgd":
            # As published: halved after every four epochs without a better score.
            scores = self.progress.scores
            factor = 0.5 ** (sum(0 < s <= max(scores[:i], default=0) for i, s in enumerate(scores)) // 4)
        else:
            factor = min(2 * epochs_done, 1.0, 0.2 + 1.6 * (1 - epochs_done / self.schedule.epochs))
        for group in self.optimizer.param_groups:
            group["lr"] = group["full_rate"] * factor

    def _optimizer(self) -> torch.optim.Optimizer:
        rate = self.schedule.learning_rate
        # Adam moves every weight alike, so a projection of many correlated inputs would swing and saturate the LSTM.
        narrow = rate if self.schedule.optimizer == "sgd" else rate / 10
        rates = {"encoder": _ENCODER_RATE, "narrow": narrow}
        by_rate: dict[float, list[Tensor]] = {}
        for name, weights in _trainable(self.network).items():
            by_rate.setdefault(rates.get(name.partition(".")[0], rate), []).append(weights)
        groups = [{"params": weights, "full_rate": its} for its, weights in by_rate.items()]
        if self.schedule.optimizer == "sgd":
            return torch.optim.SGD(groups, fused=True)
        return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=self.schedule.weight_decay, fused=True)

    def _save(self) -> None:
        state = {"network": _detached(self.network), "averaged": _detached(self.averaged), "kept": self.kept}
        state |= {"optimizer": self.optimizer.state_dict(), "scaler": self.scaler.state_dict()}
        with replacing(self.checkpoint) as partial:
            torch.save({**state, "losses": self.last_losses, **asdict(self.progress)}, partial)

    def _restore(self) -> None:
        state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        self.network.load_state_dict(state["network"], strict=False)
        self.averaged.load_state_dict(state["averaged"], strict=False)
        self.optimizer.load_state_dict(state["optimizer"])
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])
        self.kept, self.last_losses = state["kept"], state["losses"].to(self.device)
        self.progress = _Progress(state["steps"], state["history"])


def _fgm_perturbation(inputs: Tensor, mask: Tensor) -> Tensor:
    """For each sentence, the gradient of its loss with respect to the inputs, scaled to an RMS of one."""
    assert inputs.grad is not None
    values = mask.sum(1)[:, None, None] * inputs.shape[2]
    return torch.nn.functional.normalize(inputs.grad.flatten(1)).view_as(inputs) * values.sqrt()


def _trainable(network: BiLstmCrf) -> dict[str, Tensor]:
    return {name: weights for name, weights in network.named_parameters() if weights.requires_grad}


def _detached(network: BiLstmCrf) -> dict[str, Tensor]:
    return {name: weights.detach() for name, weights in _trainable(network).items()}
