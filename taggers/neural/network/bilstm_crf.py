"""The BiLSTM-CRF: stacked embeddings and a character CNN, a BiLSTM, and a CRF with a span classifier beside it.

This is used in training; `inference.predictor` repeats its forward pass for tagging.
Axes: L layers of nesting, B sentences, T tokens, K tags, W span widths, Y labels.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from clintag.features.embeddings.transformer import Transformer
from clintag.taggers.neural.data.batches import Batch
from clintag.taggers.neural.data.inputs import CASES, PADDING
from clintag.taggers.neural.inference.predictor import Architecture, Predictor
from clintag.taggers.neural.network.linear_chain_crf import LinearChainCrf
from clintag.taggers.neural.network.projection import Projection
from clintag.taggers.neural.settings import NetworkSettings

_LETTER_WIDTH = 24
_LETTER_WINDOW = 4
_CASE_WIDTH = 8
_FEATURE_WIDTH = 40
_WORD_DROPOUT = 0.04

# Draws the dropout; None is no dropout. Each network has its own, so that several can train side by side.
Random = torch.Generator | None


@dataclass(frozen=True)
class Sizes:
    """The network's dimensions that depend on the training data."""

    vectors: int
    letters: int
    features: int
    labels: int
    nesting: int
    widths: int
    kinds: int
    # The last so many columns of `vectors` are contextual, and are projected to this width.
    contextual: int = 0
    projected: int = 0


class Targets(NamedTuple):
    tags: Tensor  # [B, T, L]
    # The mentions that start at each token, as 1 + (width - 1) * Y + label, and then zeros.
    spans: Tensor  # [B, T, most mentions]
    kinds: Tensor  # [B, T]

    def is_mention(self, widths: int, labels: int) -> Tensor:
        """For each span [B, T, W, Y]."""
        dense = self.spans.new_zeros(*self.kinds.shape, 1 + widths * labels, dtype=torch.bool)
        return dense.scatter_(2, self.spans, True)[..., 1:].unflatten(2, (widths, labels))


class BiLstmCrf(nn.Module):
    def __init__(
        self, settings: NetworkSettings, sizes: Sizes, reads_features: bool, encoder: Transformer | None = None
    ) -> None:
        super().__init__()
        self.settings, self.sizes, self.reads_features = settings, sizes, reads_features
        self.encoder = encoder
        self.case = nn.Embedding(CASES, _CASE_WIDTH)
        self.features = nn.EmbeddingBag(sizes.features, _FEATURE_WIDTH, mode="sum", padding_idx=PADDING)
        nn.init.normal_(self.features.weight, std=0.2)
        filters = settings.character_filters
        self.spelling = _CharacterCnn(sizes.letters, filters) if filters else None
        self.narrow = Projection(sizes.contextual, sizes.projected) if sizes.contextual else None
        width = sizes.vectors - sizes.contextual + sizes.projected + _CASE_WIDTH + _FEATURE_WIDTH + filters
        states = 2 * settings.units
        self.lstms = nn.ModuleList(_BiLstm(states if i else width, settings.units) for i in range(settings.layers))
        self.hidden = nn.Sequential(nn.Linear(states, states), nn.Tanh()) if settings.tanh_layer else nn.Identity()
        self.emit = nn.Linear(states, sizes.nesting * (4 * sizes.labels + 1))
        self.crf = LinearChainCrf(sizes.nesting, sizes.labels, bio=settings.scheme == "bio")
        self.span_scorer = _SpanScorer(states, settings.span_units, sizes) if settings.span_units else None
        self.kind = nn.Linear(states, sizes.kinds)

    def loss(self, inputs: Tensor, mask: Tensor, targets: Targets, kind_weight: float, random: Random = None) -> Tensor:
        """One loss [B] for each sentence."""
        states = self.states(inputs, mask, random)
        loss = self.crf.loss(self._emissions(states), targets.tags.permute(2, 0, 1), mask).mean(0)
        if self.span_scorer:
            # An auxiliary task: the kind of code that a token's mention has teaches the LSTM what the mention means.
            kinds = self.kind(states).float().log_softmax(2).gather(2, targets.kinds[..., None]).squeeze(2)
            loss = loss + 0.5 * self.span_scorer.loss(states, mask, targets) - kind_weight * (kinds * mask).sum(1)
        return loss

    def probabilities(self, batch: Batch) -> Tensor:
        """For each span [B, T, W, Y], the mean of its CRF marginal and the span classifier's score."""
        states, widths = self.states(self.inputs(batch), batch.mask), min(self.sizes.widths, batch.mask.shape[1])
        by_ends = self.crf.marginals(self._emissions(states), batch.mask).amax(0)
        tagged = _windows(by_ends.permute(0, 3, 2, 1), widths).diagonal(0, 1, 3).permute(0, 3, 1, 2)
        if not self.span_scorer:
            return tagged
        return (tagged + self.span_scorer(states).sigmoid()) / 2 * _windows(batch.mask, widths)[..., None]

    def inputs(self, batch: Batch, random: Random = None) -> Tensor:
        """All that the LSTM reads of each token [B, T, width]."""
        vectors = functional.embedding(batch.vector_numbers, batch.vectors)[..., : self.sizes.vectors].float()
        if self.encoder:
            encoded = self.encoder(list(batch.sentences))
            missing = (0, 0, 0, vectors.shape[1] - encoded.shape[1], 0, len(vectors) - len(encoded))
            vectors = torch.cat([vectors, functional.pad(encoded, missing)], dim=2)
        if self.narrow:
            words, contextual = vectors.tensor_split([-self.sizes.contextual], dim=2)
            vectors = torch.cat([words, self.narrow(self._dropout(self.narrow.standardized(contextual), random))], 2)
        if random is not None:
            vectors = vectors * torch.empty_like(vectors[..., :1]).bernoulli_(1 - _WORD_DROPOUT, generator=random)
        # The first feature says whether a token touches the previous one, and every network reads that one.
        seen = batch.features if self.reads_features else batch.features[..., :1]
        features = self.features(seen.flatten(0, 1)).unflatten(0, batch.mask.shape)
        parts = [vectors, self.case(batch.cases), features]
        if self.spelling:
            parts.append(functional.embedding(batch.forms, self.spelling(batch.spellings)))
        return torch.cat(parts, dim=2)

    def states(self, inputs: Tensor, mask: Tensor, random: Random = None) -> Tensor:
        states = inputs
        for lstm in self.lstms:
            states = lstm(self._dropout(states, random), mask)
        return self.hidden(self._dropout(states, random))

    def predictor(self) -> Predictor:
        """The numpy copy for inference, without the auxiliary head `kind`, or an encoder, which the stack keeps."""
        own = {name: w for name, w in self.state_dict().items() if not name.startswith(("encoder.", "kind."))}
        own["crf.transitions"] = self.crf.all_transitions().detach()
        sizes, settings = self.sizes, self.settings
        architecture = Architecture(sizes.vectors, self.reads_features, settings.layers, settings.scheme, sizes.widths)
        return Predictor({name: weights.half().cpu().numpy() for name, weights in own.items()}, architecture)

    def _dropout(self, values: Tensor, random: Random) -> Tensor:
        if random is None:
            return values
        # Variational dropout: one mask for a whole sentence is cheaper to draw, and regularises an LSTM better.
        kept = 1 - self.settings.dropout
        return values * torch.empty_like(values[:, :1]).bernoulli_(kept, generator=random).div_(kept or 1)

    def _emissions(self, states: Tensor) -> Tensor:
        return self.emit(states).unflatten(2, (self.sizes.nesting, -1)).permute(2, 0, 1, 3)


class _CharacterCnn(nn.Module):
    def __init__(self, letters: int, filters: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(letters, _LETTER_WIDTH, padding_idx=PADDING)
        self.filters = nn.Linear(_LETTER_WINDOW * _LETTER_WIDTH, filters)

    def forward(self, spellings: Tensor) -> Tensor:
        letters = self.letters(spellings).mT[:, :, None]
        filters = self.filters.weight.view(-1, 1, _LETTER_WINDOW, _LETTER_WIDTH).permute(0, 3, 1, 2)
        # In two dimensions, since only those kernels read the letters as they lie, channels last.
        responses = functional.conv2d(letters, filters)
        return functional.max_pool2d(responses, responses.shape[2:]).flatten(1) + self.filters.bias


class _BiLstm(nn.Module):
    """Two plain LSTMs: on a CPU, packed sequences miss the fused kernel and are several times slower."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(width, units, batch_first=True)
        self.backward = nn.LSTM(width, units, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        places = torch.arange(mask.numel(), device=mask.device).view_as(mask)
        last = places[:, :1] + mask.sum(1, keepdim=True) - 1
        mirror = torch.where(mask, last - (places - places[:, :1]), places).flatten()

        def mirrored(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view_as(values)

        return torch.cat([self.onward(inputs)[0], mirrored(self.backward(mirrored(inputs))[0])], dim=2)


class _SpanScorer(nn.Module):
    def __init__(self, states: int, units: int, sizes: Sizes) -> None:
        super().__init__()
        self.ends = nn.Linear(states, 2 * units)
        self.width = nn.Parameter(torch.zeros(sizes.widths, units))
        self.score = nn.Linear(units, sizes.labels)
        nn.init.constant_(self.score.bias, -6.0)

    def forward(self, states: Tensor) -> Tensor:
        """Scores [B, T, W, Y], also of spans that run past their sentence."""
        return self._every_span(*self.ends(states).chunk(2, dim=2))

    def loss(self, states: Tensor, mask: Tensor, targets: Targets) -> Tensor:
        """Online hard example mining (Shrivastava et al. 2016): a sentence learns from its T worst spans.

        The others are plainly no mentions. They would add next to nothing to the gradient, and most of its cost.
        """
        first, last = self.ends(states).chunk(2, dim=2)
        with torch.no_grad():
            scores = self._every_span(first.detach(), last.detach())
            tokens, widths, labels = scores.shape[1:]
            wanted, fits = targets.is_mention(widths, labels), _windows(mask, widths)
            errors = torch.where(wanted, -scores, scores).amax(3).float().masked_fill(~fits, -torch.inf)
            worst = errors.flatten(1).topk(tokens, sorted=False).indices
        start, width = worst // widths, worst % widths
        sentence = torch.arange(len(mask), device=mask.device)[:, None]
        hidden = _rows(first, start) + _rows(last, start + width) + _rows(self.width, width)
        each = functional.binary_cross_entropy_with_logits(
            self.score(hidden.relu()).float(), wanted[sentence, start, width].float(), reduction="none"
        )
        return (each.sum(2) * fits[sentence, start, width]).sum(1)

    def _every_span(self, first: Tensor, last: Tensor) -> Tensor:
        widths = min(len(self.width), first.shape[1])
        hidden = first[:, :, None] + self.width[:widths].to(first.dtype)
        return self.score(hidden.add_(_windows(last, widths)).relu_())


def _windows(values: Tensor, widths: int) -> Tensor:
    """From [B, T, ...] to [B, T, W, ...]: each token's value and those that follow it, with zeros past the end."""
    padded = functional.pad(values, (*[0, 0] * (values.dim() - 2), 0, widths - 1))
    return padded.unfold(1, widths, 1).movedim(-1, 2)


def _rows(values: Tensor, numbers: Tensor) -> Tensor:
    """A lookup as a matrix product, whose gradient is quick and, even on a card, the same every time."""
    return (numbers[..., None] == torch.arange(values.shape[-2], device=values.device)).to(values.dtype) @ values
