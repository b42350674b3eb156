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

from clintag.taggers.neural.inference.marginals import tied_tags
from clintag.taggers.spans import BEGIN, END, INSIDE, OUTSIDE, SINGLE

# These keep all within double precision. A tag's log-probability and a sentence's weight are never taken to be lower
# than the first two, and a weight is built up over at most a block of tokens.
_LEAST_SCORE = -40.0
_LEAST_WEIGHT = 1e-150
_BLOCK = 8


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
        scores, pairs = self._scores(emissions)
        # Padding is O, so it neither pairs nor touches.
        before, after = tags[..., :-1], tags[..., 1:]
        layer = torch.arange(len(tags), device=tags.device)[:, None, None]
        paired = pairs[layer, (before - 1) // 4] * ((before % 4 == BEGIN) & (after % 4 == END))
        touched = self.touching * self.touches[before, after]
        along_path = (scores.gather(3, tags[..., None]).squeeze(3) * mask).sum(2) + (paired + touched).sum(2)
        mentions = _mentions(_by_place(scores), pairs[:, None, None])
        return self._log_partition(scores[..., OUTSIDE], mentions, mask) - along_path

    @torch.no_grad()
    def marginals(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The probability [L, B, Y, T, T] of each mention, by its first and last token."""
        scores, pairs = self._scores(emissions)
        by_label = _mentions(_by_place(scores).mT[..., None], pairs[:, None, :, None, None])
        mentions = by_label.sum(2).requires_grad_()
        with torch.enable_grad():
            (slopes,) = torch.autograd.grad(self._log_partition(scores[..., OUTSIDE], mentions, mask).sum(), mentions)
        return (by_label * slopes[:, :, None]).float()

    def _scores(self, emissions: Tensor) -> tuple[Tensor, Tensor]:
        """Emissions [L, B, T, K] with the transitions that always come with each tag, and what B E adds [L, Y].

        Each token's scores are normalized, which changes no probability, so that all paths weigh about one together.
        """
        transitions = self.transitions[:, self.tied[:, None], self.tied]
        transitions = transitions - transitions[:, :1, :1]
        # [L, Y] each: between O and a label's tags, and between the tags of one label.
        (o_b, _, _, o_s), (_, _, e_o, s_o) = (
            each.unflatten(1, (-1, 4)).unbind(2) for each in (transitions[:, 0, 1:], transitions[:, 1:, 0])
        )
        within = transitions[:, 1:, 1:].unflatten(2, (-1, 4)).unflatten(1, (-1, 4)).diagonal(dim1=1, dim2=3)
        b_i, b_e, i_i, i_e = within[:, :2, 1:3].flatten(1, 2).unbind(1)
        taken_on = pad(torch.stack([o_b + b_i, i_i, i_e - i_i + e_o, o_s + s_o], 2).flatten(1), (1, 0))
        scores = emissions.float().index_select(3, self.tied) + taken_on[:, None, None]
        return scores.log_softmax(3).clamp(min=_LEAST_SCORE), b_e - b_i - i_e + i_i

    def _log_partition(self, outside: Tensor, mentions: Tensor, mask: Tensor) -> Tensor:
        """From the scores of O [L, B, T] and the weights of mentions [L, B, T, T]."""
        outside, touching = outside.double().exp(), self.touching.double().exp()[..., None]
        # From boundary i to boundary j + 1. Every mention pays for touching, and gets it back after an O or the start.
        pays = pad(touching.expand(-1, -1, mask.shape[1] - 1, -1), (0, 0, 1, 0), value=1)
        after_outside = (1 - touching) * outside[..., None] * pad(mentions, (0, 0, -1, 1))
        steps = after_outside.addcmul(pays, mentions) + outside.diag_embed()
        start = pad(torch.ones_like(outside[..., None, :1]), (0, mask.shape[1]))
        system = pad(-steps, (1, 0, 0, 1))
        forward = torch.linalg.solve_triangular(system, start, upper=True, left=False, unitriangular=True)
        total = forward[:, :, 0].gather(2, mask.sum(1, keepdim=True).expand(len(forward), -1, -1))
        return total.squeeze(2).clamp(min=_LEAST_WEIGHT).log().float()


def _by_place(scores: Tensor) -> Tensor:
    """The scores of B, I, E and S: [4, L, B, T, Y]."""
    return scores[..., 1:].unflatten(3, (-1, 4)).movedim(4, 0).double().contiguous()


def _mentions(by_place: Tensor, pairs: Tensor) -> Tensor:
    """From scores [4, ..., T, Y] to the weight [..., T, T] of any label's mention from one token to another.

    With running sums of I, a mention's score is a term for its first token plus one for its last. So a matrix product
    adds up the labels. The sums start anew at each block of first tokens, or their exponentials would overflow.
    """
    begin, inside, end, single = by_place
    length, passed = inside.shape[-2], inside.cumsum(-2)
    origins = passed[..., ::_BLOCK, None, :]
    opening = pad(begin - passed, (0, 0, 0, -length % _BLOCK), value=-torch.inf).unflatten(-2, (-1, _BLOCK))
    closing = (passed - inside + end)[..., None, :, :] - origins
    # The clamp meets only mentions that would end before they start, or that are too unlikely to count.
    closing = closing.clamp((_BLOCK + 2) * _LEAST_SCORE, 0)
    longer = ((opening + origins).exp() @ closing.exp().mT).flatten(-3, -2)[..., :length, :].triu(2)
    two = (begin[..., :-1, :] + end[..., 1:, :] + pairs).exp().sum(-1)
    return longer + two.diag_embed(1) + single.exp().sum(-1).diag_embed()
