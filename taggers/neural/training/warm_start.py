"""A warm start: a trainable network from stored weights, with room for new labels, letters and features.

What is new is numbered after what was known, so each stored matrix is a corner of the grown one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import torch
from torch import Tensor

from clintag.features.embeddings.transformer import Transformer
from clintag.taggers.neural.inference.marginals import allowed_transitions
from clintag.taggers.neural.inference.predictor import Predictor
from clintag.taggers.neural.network.bilstm_crf import BiLstmCrf, Sizes
from clintag.taggers.neural.network.linear_chain_crf import LinearChainCrf
from clintag.taggers.neural.settings import NetworkSettings

# The score of a new label's tags, so that it starts out unlikely, as labels are.
_UNLIKELY = -6.0


def at_least(sizes: Sizes, first: Predictor) -> Sizes:
    """The new corpus may have shorter and flatter mentions than the first had."""
    nesting, widths = len(first.stored["crf.transitions"]), first.architecture.widest_span
    return replace(sizes, nesting=max(sizes.nesting, nesting), widths=max(sizes.widths, widths))


def warm_started(first: Predictor, sizes: Sizes, dropout: float, encoder: Transformer | None) -> BiLstmCrf:
    """A network of these sizes that computes what `first` does."""
    stored, architecture = first.stored, first.architecture
    settings = NetworkSettings(
        units=stored["lstms.0.onward.weight_hh_l0"].shape[1],
        layers=architecture.lstm_layers,
        character_filters=len(stored.get("spelling.filters.bias", ())),
        span_units=len(stored.get("span_scorer.ends.bias", ())) // 2,
        tanh_layer="hidden.0.weight" in stored,
        scheme=architecture.scheme,
        dropout=dropout,
    )
    projected, contextual = stored["narrow.weight"].shape if "narrow.weight" in stored else (0, 0)
    sizes = replace(sizes, vectors=architecture.vectors, contextual=contextual, projected=projected)
    network = BiLstmCrf(settings, sizes, architecture.reads_features, encoder)
    own = network.state_dict()
    own["features.weight"].zero_()
    own["emit.weight"].zero_()
    own["emit.bias"].fill_(_UNLIKELY)
    interpolate(network, first, 1.0)
    return network


def interpolate(network: BiLstmCrf, first: Predictor, share: float) -> None:
    """Move the weights that `first` also has this share of the way back to it."""
    for corner, old in _corners(network.state_dict(), network.sizes, first):
        corner.lerp_(old.to(corner.device), share)


def freeze_known(network: BiLstmCrf, first: Predictor) -> None:
    """From now on, only the weights that `first` lacks get a gradient."""
    learning = {name: weights for name, weights in network.named_parameters() if weights.requires_grad}
    shaped = learning | dict(network.named_buffers())
    masks = {name: torch.full_like(weights, not name.startswith("encoder.")) for name, weights in shaped.items()}
    for corner, _ in _corners(masks, network.sizes, first):
        corner.zero_()
    for name, weights in learning.items():
        weights.register_hook(masks[name].mul)


def _corners(grown: Mapping[str, Tensor], sizes: Sizes, first: Predictor) -> Iterator[tuple[Tensor, Tensor]]:
    """Each of the stored weights, after a view of its place in the grown ones."""
    stored = {name: torch.tensor(weights).float() for name, weights in first.stored.items()}
    stored["crf.touching"] = _touching(stored["crf.transitions"], first.architecture.scheme == "bio")
    for name, old in stored.items():
        new = grown[name]
        if name.startswith("emit."):
            new, old = new.unflatten(0, (sizes.nesting, -1)), old.unflatten(0, (len(stored["crf.transitions"]), -1))
        # A new layer of nesting starts as a copy of the only one.
        rows = slice(None if name.startswith(("emit.", "crf.")) else len(old))
        yield new[rows, *map(slice, old.shape[1:])], old


def _touching(transitions: Tensor, bio: bool) -> Tensor:
    """The score for touching that fits the stored transitions best. Before format 3, each pair had its own."""
    labels = transitions.shape[1] // 4
    crf = LinearChainCrf(len(transitions), labels, bio)
    crf.transitions.data = transitions
    gaps = (transitions - crf.all_transitions().detach())[:, crf.tied[:, None], crf.tied]
    return gaps[:, crf.touches & torch.tensor(allowed_transitions(labels))].mean(1)[:, None, None]
