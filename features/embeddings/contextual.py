"""Pooled contextual string embeddings (Akbik et al. 2019), from a forward and a backward character language model."""

import hashlib
import logging
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import torch
from safetensors.torch import load_file, save, save_file
from torch import Tensor, nn

from clintag.corpus.document import digest
from clintag.corpus.files import read_json, replacing, write_json
from clintag.corpus.text.tokens import Token, tokenize
from clintag.features.devices import mixed_precision, resolve_device
from clintag.features.embeddings.vectors import Floats, standardized

if TYPE_CHECKING:
    from clintag.features.embeddings.settings import LanguageModelSettings

_ALPHABET_SIZE = 150
# The batch size, and the characters in one step of truncated backpropagation through time.
_BATCH_SIZE, _BPTT_LENGTH = 64, 64
_SAVE_EVERY = 500

log = logging.getLogger(__name__)


class _LanguageModel(nn.Module):
    def __init__(self, units: int, letters: int = _ALPHABET_SIZE + 1, letter_width: int = 32) -> None:
        super().__init__()
        self.letters = nn.Embedding(letters, letter_width)
        self.lstm = nn.LSTM(letter_width, units, batch_first=True)
        self.next_letter = nn.Linear(units, letters)

    def states_at(self, text: Tensor, places: Tensor, stretch: int, run_up: int) -> Tensor:
        """The state after reading the letter at each place."""
        padded = nn.functional.pad(text, (run_up, -len(text) % stretch))
        stretches = padded.unfold(0, run_up + stretch, stretch)
        states = torch.empty(len(places), self.lstm.hidden_size, device=text.device)
        for first in range(0, len(stretches), _BATCH_SIZE):
            read = self.lstm(self.letters(stretches[first : first + _BATCH_SIZE]))[0][:, run_up:].flatten(0, 1)
            local = places - first * stretch
            here = (local >= 0) & (local < len(read))
            states[here] = read[local[here]]
        return states


@dataclass(frozen=True)
class StringEmbedding:
    kind: ClassVar[str] = "contextual"
    alphabet: str
    # The forward model, then the backward one.
    models: nn.ModuleList
    # Text is batched in chunks of `stretch` characters, each with `run_up` characters of left context.
    stretch: int = 400
    run_up: int = 60

    @classmethod
    def train(cls, texts: Sequence[str], settings: "LanguageModelSettings", workspace: Path, device: str) -> Self:
        text = "".join(_spelled(tokenize(text)) for text in texts)
        alphabet = "".join(letter for letter, _ in Counter(text).most_common(_ALPHABET_SIZE))
        codes = _encoded(text, alphabet).to(resolve_device(device))
        torch.manual_seed(0)
        models = nn.ModuleList(_LanguageModel(settings.units) for _ in range(2)).to(codes.device)
        _train(models, (codes, codes.flip(0)), settings.characters, workspace / f"{digest([settings, text])[:16]}.pt")
        shutil.rmtree(workspace, ignore_errors=True)
        return cls(alphabet, models.eval())

    @property
    def width(self) -> int:
        return 4 * self._directions[0].lstm.hidden_size

    @property
    def _directions(self) -> list[_LanguageModel]:
        return list(self.models)  # type: ignore[arg-type]

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.alphabet.encode() + save(self.models.state_dict())).hexdigest()

    @torch.inference_mode()
    def embed(self, tokens: Sequence[Token]) -> Floats:
        """Each token in its context, beside the mean over all uses of its word in this document."""
        if not tokens:
            return np.zeros((0, self.width), np.float32)
        onward, backward = self._directions
        text = _encoded(_spelled(tokens), self.alphabet).to(onward.letters.weight.device)
        lengths = torch.tensor([len(token.form) + 1 for token in tokens], device=text.device)
        space_after = lengths.cumsum(0)
        space_before = space_after - lengths
        states = [
            onward.states_at(text, space_after, self.stretch, self.run_up),
            backward.states_at(text.flip(0), len(text) - 1 - space_before, self.stretch, self.run_up),
        ]
        in_context = standardized(torch.cat(states, dim=1).cpu().numpy())
        _, words, uses = np.unique([token.word for token in tokens], return_inverse=True, return_counts=True)
        sums = np.zeros((len(uses), in_context.shape[1]), np.float32)
        np.add.at(sums, words, in_context)
        return np.hstack([in_context, (sums / uses[:, None].astype(np.float32))[words]])

    @property
    def constants(self) -> dict[str, Any]:
        return {"stretch": self.stretch, "run_up": self.run_up}

    def save(self, folder: Path) -> None:
        write_json(folder / "alphabet.json", self.alphabet)
        save_file(self.models.state_dict(), folder / "language-models.safetensors")

    @classmethod
    def load(cls, folder: Path, device: str, **constants: Any) -> Self:
        alphabet, weights = (read_json(folder / "alphabet.json"), load_file(folder / "language-models.safetensors"))
        sizes = (weights["0.next_letter.weight"].shape[1], *weights["0.letters.weight"].shape)
        models = nn.ModuleList(_LanguageModel(*sizes) for _ in range(2))
        models.load_state_dict(weights)
        return cls(alphabet, models.to(resolve_device(device)).eval(), **constants)


def _spelled(tokens: Sequence[Token]) -> str:
    return " " + "".join(token.form + " " for token in tokens)


def _encoded(text: str, alphabet: str) -> Tensor:
    numbers = {letter: number for number, letter in enumerate(alphabet, 1)}
    return torch.from_numpy(np.fromiter((numbers.get(letter, 0) for letter in text), np.int64, len(text)))


def _train(models: nn.ModuleList, texts: tuple[Tensor, Tensor], characters: int, checkpoint: Path) -> None:
    steps, size, device = max(characters // (_BATCH_SIZE * _BPTT_LENGTH), 1), len(texts[0]), texts[0].device
    optimizer = torch.optim.Adam(models.parameters())
    memories: list[tuple[Tensor, Tensor] | None] = [None, None]
    done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device, weights_only=True)
        models.load_state_dict(state["models"])
        optimizer.load_state_dict(state["optimizer"])
        done, memories = state["done"], state["memories"]
    places = (torch.arange(_BATCH_SIZE)[:, None] * size // _BATCH_SIZE + torch.arange(_BPTT_LENGTH + 1)).to(device)
    started = time.monotonic()
    for step in range(done + 1, steps + 1):
        optimizer.param_groups[0]["lr"] = 0.01 * min(step / 50, 1.02 - step / steps)
        optimizer.zero_grad()
        for direction, (model, text) in enumerate(zip(models, texts, strict=True)):
            assert isinstance(model, _LanguageModel)
            letters = text[(places + step * _BPTT_LENGTH) % size]
            with mixed_precision(device):
                states, (hidden, cell) = model.lstm(model.letters(letters[:, :-1]), memories[direction])
                loss = nn.functional.cross_entropy(model.next_letter(states).flatten(0, 1), letters[:, 1:].flatten())
            memories[direction] = hidden.detach(), cell.detach()
            loss.backward()
        nn.utils.clip_grad_norm_(models.parameters(), 0.5)
        optimizer.step()
        if step % _SAVE_EVERY == 0:
            state = {"models": models.state_dict(), "optimizer": optimizer.state_dict()}
            with replacing(checkpoint) as partial:
                torch.save({**state, "done": step, "memories": memories}, partial)
            minutes = (steps - step) * (time.monotonic() - started) / (step - done) / 60
            log.info("Language models, step %d/%d: loss %.2f, %.0f min left", step, steps, loss.item(), minutes)
