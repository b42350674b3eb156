"""A batched linear-chain CRF over BIOES tags, with the impossible transitions forbidden.

Axes: L layers of nesting, B sentences, T tokens, K tags, W span widths, Y labels.
A sentence is read as if O stood before and after it, and padding is more O. So the recursion
needs no mask, and it runs on scaled probabilities in double precision: one product a step.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot, pad

from clintag.taggers.spans import BEGIN, END, INSIDE, OUTSIDE, SINGLE, tag_of

_SCORE_RANGE = 100.0


def allowed_transitions(labels: int) -> Tensor:
    closed = [OUTSIDE, *(tag_of(place, label) for label in range(labels) for place in (END, SINGLE))]
    opening = [OUTSIDE, *(tag_of(place, label) for label in range(labels) for place in (BEGIN, SINGLE))]
    allowed = torch.zeros(4 * labels + 1, 4 * labels + 1, dtype=torch.bool)
    allowed[torch.tensor(closed)[:, None], opening] = True
    for label in range(labels):
        begin, inside, end = (tag_of(place, label) for place in (BEGIN, INSIDE, END))
        allowed[[begin, begin, inside, inside], [inside, end, inside, end]] = True
    return allowed


class Chain(nn.Module):
    allowed: Tensor
    tied: Tensor

    def __init__(self, layers: int, labels: int, bio: bool = False) -> None:
        super().__init__()
        # BIO is BIOES in which S shares its scores with B, and E with I.
        places = (BEGIN, INSIDE, INSIDE, BEGIN) if bio else (BEGIN, INSIDE, END, SINGLE)
        tied = torch.tensor([OUTSIDE, *(tag_of(place, label) for label in range(labels) for place in places)])
        self.register_buffer("tied", tied, persistent=False)
        self.register_buffer("allowed", allowed_transitions(labels), persistent=False)
        self.transitions = nn.Parameter(torch.zeros(layers, len(tied), len(tied)))

    def loss(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """Negative log-likelihood [L, B] of tags [L, B, T], given emissions [L, B, T, K] and mask [B, T]."""
        weights, moves = self._weights(emissions, mask)
        _, scales = _forward(weights, moves)
        path = pad(tags, (1, 1), value=OUTSIDE)
        layer = torch.arange(len(tags), device=tags.device)[:, None, None]
        along_path = weights.gather(3, path[..., 1:, None]).squeeze(3) * moves[layer, path[..., :-1], path[..., 1:]]
        return (scales.log() - along_path.log()).sum(2).float()

    def marginals(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The probability [L, B, T, K] of each tag."""
        weights, moves = self._weights(emissions, mask)
        alphas, scales = _forward(weights, moves)
        return (alphas * _backward(weights / scales[..., None], moves))[:, :, :-1]

    def span_marginals(self, emissions: Tensor, mask: Tensor, widths: int) -> Tensor:
        """The probability [L, B, T, W, Y] that a mention covers exactly the tokens from t to t + w."""
        weights, moves = self._weights(emissions, mask)
        alphas, scales = _forward(weights, moves)
        weights = weights / scales[..., None]
        betas = _backward(weights, moves)
        length = mask.shape[1]

        def move(source: int, target: int) -> Tensor:
            return moves[:, source::4, target::4].diagonal(dim1=1, dim2=2)[:, None, None]

        going_on = pad(weights[..., INSIDE::4], (0, 0, 0, widths))
        closing = pad((weights * betas)[..., END::4], (0, 0, 0, widths))
        chances = [(alphas * betas)[:, :, :length, SINGLE::4]]
        still_open, last = alphas[:, :, :length, BEGIN::4], BEGIN
        for width in range(1, widths):
            chances.append(still_open * move(last, END) * closing[:, :, width : width + length])
            still_open, last = (still_open * move(last, INSIDE) * going_on[:, :, width : width + length], INSIDE)
        return torch.stack(chances, dim=3).float()

    def _weights(self, emissions: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        scores = emissions[..., self.tied].double()
        weights = (scores - scores.detach().amax(3, keepdim=True)).clamp(min=-_SCORE_RANGE).exp()
        outside = one_hot(self.tied[OUTSIDE], len(self.tied)).double()
        weights = torch.where(pad(mask, (0, 1))[..., None], pad(weights, (0, 0, 0, 1)), outside)
        return weights, self.transitions[:, self.tied][:, :, self.tied].double().exp() * self.allowed


def _forward(weights: Tensor, moves: Tensor) -> tuple[Tensor, Tensor]:
    """Forward probabilities [L, B, T + 1, K], each step divided by its scale [L, B, T + 1]."""
    alphas, scales = [], []
    reaching = moves[:, None, OUTSIDE]
    for step in weights.unbind(2):
        alpha = reaching * step
        scales.append(alpha.sum(2, keepdim=True))
        alphas.append(alpha / scales[-1])
        reaching = alphas[-1] @ moves
    return torch.stack(alphas, dim=2), torch.cat(scales, dim=2)


def _backward(scaled_weights: Tensor, moves: Tensor) -> Tensor:
    steps = scaled_weights.unbind(2)
    betas = [torch.ones_like(steps[0])]
    for step in reversed(steps[1:]):
        betas.append((step * betas[-1]) @ moves.mT)
    return torch.stack(betas[::-1], dim=2)
