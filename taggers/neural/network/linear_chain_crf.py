"""A batched linear-chain CRF over BIOES tags, with the impossible transitions forbidden, and no loop over tokens.

A path of tags is a row of segments, each an O or a mention. So the forward algorithm is a triangular linear system
over the boundaries between tokens, and one call solves it, however long the sentence. For that, the transitions
between two mentions that touch are tied: they score as leaving for O and entering from O would, plus one learned
score for touching.

Axes: L layers of nesting, B sentences, T tokens, K tags, Y labels. O stands before and after every sentence.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from clintag.taggers.neural.inference.marginals import SCORE_RANGE, tied_tags
from clintag.taggers.spans import BEGIN, END, INSIDE, OUTSIDE, SINGLE

# Far below any real sentence's weight, and its reciprocal still fits in double precision.
_LEAST_WEIGHT = 1e-250


class LinearChainCrf(nn.Module):
    tied: Tensor
    touches: Tensor

    def __init__(self, layers: int, labels: int, bio: bool = False) -> None:
        super().__init__()
        tied = torch.tensor(tied_tags(labels, bio))
        places = torch.tensor([OUTSIDE, *[BEGIN, INSIDE, END, SINGLE] * labels])
        self.register_buffer("tied", tied, persistent=False)
        touches = (places[:, None] != OUTSIDE) & ((places == BEGIN) | (places == SINGLE))
        self.register_buffer("touches", touches, persistent=False)
        self.transitions = nn.Parameter(torch.zeros(layers, len(tied), len(tied)))
        self.touching = nn.Parameter(torch.zeros(layers, 1, 1))

    def all_transitions(self) -> Tensor:
        """The score [L, K, K] of each transition, the tied ones included. Tagging reads this."""
        own = self.transitions
        return torch.where(self.touches, own[:, :, :1] + own[:, :1] - own[:, :1, :1] + self.touching, own)

    def loss(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """Negative log-likelihood [L, B] of tags [L, B, T], given emissions [L, B, T, K] and mask [B, T]."""
        outside, mentions, (scores, transitions) = self._segments(emissions)
        path = pad(tags, (1, 1), value=OUTSIDE)
        layer = torch.arange(len(tags), device=tags.device)[:, None, None]
        emitted = (scores.gather(3, tags[..., None]).squeeze(3) * mask).sum(2)
        along_path = emitted + transitions[layer, path[..., :-1], path[..., 1:]].sum(2)
        return self._log_partition(outside, mentions, mask) - along_path

    @torch.enable_grad()
    def marginals(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The probability [L, B, Y, T, T] of each mention, by its first and last token."""
        outside, mentions, _ = self._segments(emissions)
        mentions = mentions.detach().requires_grad_()
        return torch.autograd.grad(self._log_partition(outside, mentions, mask).sum(), mentions)[0]

    def _segments(self, emissions: Tensor) -> tuple[Tensor, Tensor, tuple[Tensor, Tensor]]:
        """The scores of each O [L, B, T] and each mention [L, B, Y, T, T], and the emissions and transitions they sum.

        All are shifted, which changes no probability, so that a sentence's paths weigh about one together.
        """
        transitions = self.all_transitions()[:, self.tied][:, :, self.tied]
        transitions = transitions - transitions[:, :1, :1]

        def within(first: int, second: int) -> Tensor:
            return transitions[:, first::4, second::4].diagonal(dim1=1, dim2=2)

        # Each tag takes on the transitions that always come with it.
        enter, leave, stay = transitions[:, OUTSIDE], transitions[:, :, OUTSIDE], within(INSIDE, INSIDE)
        by_place = (
            enter[:, BEGIN::4] + within(BEGIN, INSIDE),
            stay,
            leave[:, END::4] + within(INSIDE, END) - stay,
            enter[:, SINGLE::4] + leave[:, SINGLE::4],
        )
        taken_on = pad(torch.stack(by_place, 2).flatten(1), (1, 0))[:, None, None]
        scores = (emissions[..., self.tied].float() + taken_on).log_softmax(3).clamp(min=-SCORE_RANGE)
        begin, inside, end, single = scores[..., 1:].unflatten(3, (-1, 4)).permute(4, 0, 1, 3, 2)

        passed = inside.cumsum(3)
        mentions = (begin - passed)[..., None] + (passed - inside + end)[..., None, :]
        mentions.diagonal(0, 3, 4).copy_(single)
        # Two tokens have no I between them.
        pairs = within(BEGIN, END) - within(BEGIN, INSIDE) - within(INSIDE, END) + stay
        mentions.diagonal(1, 3, 4).add_(pairs[:, None, :, None])
        return scores[..., OUTSIDE], mentions, (scores - taken_on, transitions)

    def _log_partition(self, outside: Tensor, mentions: Tensor, mask: Tensor) -> Tensor:
        # Below the diagonal a mention would end before it starts.
        mentions = mentions.logsumexp(2).triu().double().exp().triu()
        outside, touching = outside.double().exp(), self.touching.double().exp()[..., None]
        # From boundary i to boundary j + 1. Every mention pays for touching, and gets it back after an O or the start.
        steps = torch.cat([mentions[:, :, :1], touching * mentions[:, :, 1:]], 2) + outside.diag_embed()
        steps = steps + (1 - touching) * outside[..., None] * pad(mentions[:, :, 1:], (0, 0, 0, 1))
        system = pad(-steps, (1, 0, 0, 1))
        start = pad(torch.ones_like(outside[..., None, :1]), (0, mask.shape[1]))
        forward = torch.linalg.solve_triangular(system, start, upper=True, left=False, unitriangular=True)
        total = forward[:, :, 0].gather(2, mask.sum(1, keepdim=True).expand(len(forward), -1, -1))
        return total.squeeze(2).clamp(min=_LEAST_WEIGHT).log().float()
