"""The CRF layer against the enumeration of all paths."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch

from clintag.taggers.neural.inference.marginals import Chain, allowed_transitions
from clintag.taggers.neural.inference.packing import Packing
from clintag.taggers.neural.network.linear_chain_crf import LinearChainCrf
from clintag.taggers.spans import Span, encode, tag_names

NAMES = tag_names(["x", "y"])


def is_valid(path):
    pairs = pairwise(["O", *(NAMES[tag] for tag in path), "O"])
    return all(a[2:] == b[2:] and b[0] in "IE" if a[0] in "BI" else b[0] in "OBS" for a, b in pairs)


def enumerated(chain, emissions):
    """Each valid path with its probability."""
    paths = [path for path in product(range(len(NAMES)), repeat=len(emissions)) if is_valid(path)]
    transitions, tied = chain.all_transitions()[0], chain.tied
    scores = [
        sum(emissions[at, tied[tag]] for at, tag in enumerate(path))
        + sum(transitions[tied[a], tied[b]] for a, b in pairwise([0, *path, 0]))
        for path in paths
    ]
    return dict(zip(paths, torch.stack(scores).softmax(0), strict=True))


@pytest.mark.parametrize("bio", [False, True])
@pytest.mark.parametrize("length", [1, 2, 3, 4])
@torch.no_grad()
def test_likelihood_and_marginals(length, bio):
    torch.manual_seed(length)
    chain = LinearChainCrf(layers=1, labels=2, bio=bio)
    chain.transitions.normal_()
    chain.touching.normal_()
    # The sentence is padded, beside a longer one.
    emissions = 2 * torch.randn(1, 2, 5, len(NAMES))
    mask = torch.arange(5) < torch.tensor([[length], [5]])
    paths = {path: chance.item() for path, chance in enumerated(chain, emissions[0, 0, :length]).items()}

    for path, chance in list(paths.items())[::3]:
        tags = torch.tensor([[[*path] + [0] * (5 - length), [0] * 5]])
        assert (-chain.loss(emissions, tags, mask)[0, 0]).exp().item() == pytest.approx(chance, rel=1e-3)
    # The shorter sentence lies first, and is read second.
    inference = Chain(chain.all_transitions().numpy(), bio)
    by_tag, onward = inference.marginals(emissions[:, mask].mT.numpy(), Packing(np.array([length, 5])))
    by_token = by_tag[0].T
    for at, tag in product(range(length), range(len(NAMES))):
        assert by_token[at][tag] == pytest.approx(sum(p for path, p in paths.items() if path[at] == tag), abs=1e-5)
    places, (marginals,) = inference.spans(by_tag, onward, 5, floor=1e-9)
    spans = dict(zip(map(tuple, places.T.tolist()), marginals, strict=True))
    by_ends = chain.marginals(emissions, mask)[0, 0]
    for start, width, label in product(range(length), range(5), range(2)):
        tags = tuple(encode([Span(0, width + 1, label)], width + 1))
        expected = sum(p for path, p in paths.items() if path[start : start + width + 1] == tags)
        assert spans.get((start, start + width + 1, label), 0) == pytest.approx(expected, abs=1e-5)
        assert by_ends[label, start, start + width :][:1].sum().item() == pytest.approx(expected, abs=1e-5)


def test_the_gradient_is_that_of_the_enumerated_likelihood():
    torch.manual_seed(0)
    chain, path = LinearChainCrf(1, 2), tuple(map(NAMES.index, ["S-y", "B-x", "E-x"]))
    emissions = torch.randn(1, 1, 3, len(NAMES), requires_grad=True)
    learned = [emissions, *(torch.nn.init.normal_(weights) for weights in chain.parameters())]
    loss = chain.loss(emissions, torch.tensor([[path]]), torch.ones(1, 3, dtype=torch.bool)).sum()
    expected = -enumerated(chain, emissions[0, 0])[path].log()
    torch.testing.assert_close(torch.autograd.grad(loss, learned), torch.autograd.grad(expected, learned))


def test_the_longest_sentence_with_many_labels_has_its_exact_loss():
    """With equal scores, it is the logarithm of the number of paths."""
    emissions, tags = torch.zeros(1, 1, 250, 81), torch.zeros(1, 1, 250, dtype=torch.long)
    paths = np.linalg.matrix_power(allowed_transitions(20) / 40, 251)[0, 0]
    loss = LinearChainCrf(1, 20).loss(emissions, tags, torch.ones(1, 250, dtype=torch.bool))
    assert loss.item() == pytest.approx(np.log(paths) + 251 * np.log(40), rel=1e-5)


def test_extreme_scores_keep_loss_and_gradient_finite():
    emissions = torch.zeros(1, 1, 200, len(NAMES))
    emissions[..., NAMES.index("I-x")] = 5000
    emissions.requires_grad_()
    loss = LinearChainCrf(1, 2).loss(
        emissions, torch.zeros(1, 1, 200, dtype=torch.long), torch.ones(1, 200, dtype=torch.bool)
    )
    loss.sum().backward()
    assert loss.isfinite().all()
    assert emissions.grad.isfinite().all()
