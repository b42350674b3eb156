import pytest

from clintag.taggers.neural.training import fitting


@pytest.fixture
def trainers(monkeypatch):
    """Those of every network that the test trains."""
    started, train = [], fitting.train_side_by_side
    monkeypatch.setattr(fitting, "train_side_by_side", lambda given: started.extend(given) or train(given))
    return started
