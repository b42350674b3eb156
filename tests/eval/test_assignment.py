import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from clintag.eval.assignment import best_assignment


@pytest.mark.parametrize("shape", [(0, 3), (2, 0), (1, 1), (1, 4), (4, 1), (3, 5), (5, 3), (8, 8)])
def test_the_pairs_weigh_as_much_as_scipys(shape):
    for weights in np.random.default_rng(0).integers(0, 12, (50, *shape)):
        pairs = best_assignment(weights.tolist())
        assert len(pairs) == len(set(pairs.values())) == min(shape)
        best = weights[linear_sum_assignment(weights, maximize=True)].sum()
        assert sum(weights[pair] for pair in pairs.items()) == best
