"""A Hugging Face encoder as an embedding, frozen or fine-tuned, with windows for long text."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from clintag.corpus.errors import ClintagError
from clintag.corpus.text.tokens import Sentence, Token
from clintag.features.devices import fastest_dtype, memory_guard, resolve_device
from clintag.features.embeddings.vectors import Floats

_PIECES_AT_ONCE = 2032
_SENTENCES_AT_ONCE = 64


class Encoding(NamedTuple):
    """How an encoder is used."""

    # Counted from 1; none means the last.
    layers: Sequence[int] = ()
    fine_tune: bool = False
    # In word pieces. A window's first and last `margin` pieces are context only.
    window: int = 254
    margin: int = 12
    pieces_per_word: int = 8


class _Window(NamedTuple):
    pieces: list[int]
    # The row of the token that each piece belongs to; -1 for context.
    owners: list[int]


class Transformer(nn.Module):
    """Mean pooling over a token's subword pieces and the chosen layers, with layer normalization."""

    kind: ClassVar[str] = "transformer"

    def __init__(self, model: Any, tokenizer: Any, encoding: Encoding) -> None:
        super().__init__()
        self.model, self.tokenizer, self.encoding = model, tokenizer, encoding

    @classmethod
    def open(cls, source: str | Path, encoding: Encoding, device: str) -> Self:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        local: dict[str, Any] = {"local_files_only": Path(source).is_dir()}
        try:
            config = transformers.AutoConfig.from_pretrained(source, **local)
            layers = tuple(encoding.layers) or (config.num_hidden_layers,)
            if not 1 <= min(layers) <= max(layers) <= config.num_hidden_layers:
                raise ClintagError(f"{source} has layers 1 to {config.num_hidden_layers}. Choose among those.")
            config.num_hidden_layers = max(layers)
            if hasattr(config, "layer_types"):
                config.layer_types = config.layer_types[: max(layers)]
            model = transformers.AutoModel.from_pretrained(source, config=config, dtype=torch.float32, **local)
            tokenizer = transformers.AutoTokenizer.from_pretrained(source, **local)
        except (OSError, ValueError) as error:
            raise ClintagError(
                f"{source}: cannot load this encoder. Check its name, or download it and give its folder."
            ) from error
        # Stored in half precision, so rounded from the start.
        place = resolve_device(device)
        model.half().to(place, torch.float32 if encoding.fine_tune else fastest_dtype(place))
        model.requires_grad_(encoding.fine_tune).get_input_embeddings().requires_grad_(False)
        return cls(model, tokenizer, encoding._replace(layers=layers)).eval()

    @property
    def width(self) -> int:
        return self.model.config.hidden_size

    @cached_property
    def fingerprint(self) -> str:
        sha = hashlib.sha256(repr((self.encoding.layers, sorted(self.tokenizer.get_vocab().items()))).encode())
        for name, weights in self.model.state_dict().items():
            if not name.startswith("pooler"):  # Unused, and random where the checkpoint lacks it.
                sha.update(weights.cpu().contiguous().view(torch.uint8).numpy())
        return sha.hexdigest()

    def embed(self, tokens: Sequence[Token]) -> Floats:
        return self.embed_sentences([list(tokens)] if tokens else [])

    @memory_guard()
    @torch.inference_mode()
    def embed_sentences(self, sentences: Sequence[Sentence]) -> Floats:
        """A row for each token, with each sentence read on its own."""
        rows = [np.zeros((0, self.width), np.float32)]
        for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
            batch = sentences[start : start + _SENTENCES_AT_ONCE]
            rows += [each[: len(tokens)] for each, tokens in zip(self(batch).cpu().numpy(), batch, strict=True)]
        return np.concatenate(rows)

    def forward(self, sentences: Sequence[Sentence]) -> Tensor:
        """Vectors [sentences, tokens, width]."""
        length, device = max(map(len, sentences)), self.model.device
        windows = [w for index, tokens in enumerate(sentences) for w in self._windows(tokens, index * length)]
        # One row more, at the end, takes what belongs to no token.
        sums = torch.zeros(len(sentences) * length + 1, self.width, device=device)
        for group in _batches(windows):
            longest = max(len(window.pieces) for window in group)
            pieces, owners, attended = (
                torch.tensor([row + [filler] * (longest - len(row)) for row in rows]).to(device, non_blocking=True)
                for rows, filler in (
                    ([window.pieces for window in group], self.tokenizer.pad_token_id),
                    ([window.owners for window in group], -1),
                    ([[1] * len(window.pieces) for window in group], 0),
                )
            )
            hidden = self.model(input_ids=pieces, attention_mask=attended, output_hidden_states=True).hidden_states
            chosen = torch.stack([hidden[layer] for layer in self.encoding.layers]).float()
            mixed = nn.functional.layer_norm(chosen, (self.width,)).sum(0)
            sums.index_add_(0, owners.flatten() % len(sums), mixed.flatten(0, 1))
        return nn.functional.layer_norm(sums[:-1], (self.width,)).view(len(sentences), length, self.width)

    def _windows(self, tokens: Sentence, first_row: int) -> Iterator[_Window]:
        # Each token is split into subwords on its own, so that the spacing of the text does not matter.
        spelled = [f" {token.form}" if token.form[0].isalnum() else token.form for token in tokens]
        cuts = self.tokenizer(spelled, add_special_tokens=False)["input_ids"]
        cuts = [cut[: self.encoding.pieces_per_word] or [self.tokenizer.unk_token_id] for cut in cuts]
        pieces = [piece for cut in cuts for piece in cut]
        owners = [first_row + index for index, cut in enumerate(cuts) for _ in cut]
        window, margin = self.encoding.window, self.encoding.margin
        step = len(pieces) if len(pieces) <= window else window - 2 * margin
        for start in range(0, len(pieces), step):
            seen = range(max(start - margin, 0), min(start + step + margin, len(pieces)))
            yield _Window(
                [self.tokenizer.cls_token_id, *(pieces[at] for at in seen), self.tokenizer.sep_token_id],
                [-1, *(owners[at] if start <= at < start + step else -1 for at in seen), -1],
            )

    @property
    def constants(self) -> dict[str, Any]:
        return self.encoding._asdict()

    def save(self, folder: Path) -> None:
        working = self.model.dtype
        self.model.half().save_pretrained(folder)
        self.model.to(working)
        self.tokenizer.save_pretrained(folder)


def _batches(windows: list[_Window]) -> Iterator[list[_Window]]:
    """Batches of windows, bucketed by length."""
    group: list[_Window] = []
    for window in sorted(windows, key=lambda window: -len(window.pieces)):
        longest = len(group[0].pieces) if group else 0
        if len(group) * longest >= _PIECES_AT_ONCE or len(window.pieces) < 0.6 * longest:
            yield group
            group = []
        group.append(window)
    yield group
