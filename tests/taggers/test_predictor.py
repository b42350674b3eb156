"""The network that tags against the network that learns, with random weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from clintag.corpus.text.sentences import Splitter, sentence_openings
from clintag.corpus.text.tokens import tokenize
from clintag.features.embeddings.stack import Embedded
from clintag.taggers.neural.data.batches import Layout, TokenTensors
from clintag.taggers.neural.data.inputs import Featurized, InputVocabulary, TokenTable
from clintag.taggers.neural.inference.packing import Packing
from clintag.taggers.neural.network.bilstm_crf import BiLstmCrf, Sizes
from clintag.taggers.neural.settings import NetworkSettings
from tests.samples import NOTE
from tests.taggers.test_cuda import needs_cuda


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize(
    ("contextual", "reads_features", "settings"),
    [
        (0, True, NetworkSettings(units=5)),
        (0, False, NetworkSettings(units=5, layers=2, tanh_layer=True)),
        (4, True, NetworkSettings(units=5, character_filters=0)),
        (7, True, NetworkSettings(units=5)),
    ],
)
@torch.no_grad()
def test_states_span_scores_and_probabilities_agree(contextual, reads_features, settings, device, monkeypatch):
    monkeypatch.setattr("clintag.taggers.neural.inference.packing._LANES", 2)
    monkeypatch.setattr("clintag.taggers.neural.inference.predictor._BATCH_TOKENS", 20)
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    text = f"{NOTE} Es la pT3N0, la T3 de la {'esternocleido' * 3}. Sí"
    tokens = tokenize(text)
    featurized = [
        Featurized(
            tokens,
            Splitter().bounds(tokens, sentence_openings(text, tokens)),
            [["a", "b"][: at % 3] for at in range(len(tokens))],
        )
    ]
    vocabulary = InputVocabulary.learn(featurized)
    embedded = Embedded(random.normal(size=(3, 7)).astype(np.float16), random.integers(1, 3, len(tokens)))
    table = TokenTable(featurized, embedded, vocabulary)
    sizes = Sizes(7, len(vocabulary.letters) + 2, len(vocabulary.features) + 1, labels=2, nesting=2, widths=4, kinds=2)
    network = BiLstmCrf(settings, replace(sizes, contextual=contextual, projected=min(contextual, 3)), reads_features)
    if contextual == 4:
        network.narrow.initialize(torch.tensor(table.vectors[:, -4:]))
    for weights in (network.span_scorer.width, network.crf.transitions, network.crf.touching):
        weights.normal_()
    network.half().float().to(device).eval()

    starts, lengths = torch.tensor([[rows[0], len(rows)] for rows in table.sentences], device=device).T
    layout = Layout.of(lengths, batch_tokens=200)
    rows = (starts[layout.sentences] + layout.places) * layout.filled
    (batch,) = TokenTensors(table, torch.device(device)).batches(layout, rows, rows < 0)
    states = network.states(network.inputs(batch), batch.mask)
    predictor, packing = network.predictor(), Packing(np.diff(table.bounds))
    if contextual == 7:
        # As it was stored before format 4.
        del predictor.stored["narrow.mean"], predictor.stored["narrow.deviation"]
    found = predictor.states(table, slice(1, None), packing)[rows[rows > 0].cpu().numpy() - 1]
    assert found == pytest.approx(states[batch.mask].cpu().numpy(), abs=1e-5 if device == "cpu" else 2e-3)
    scores = network.span_scorer(states)[0, 0].cpu().numpy()
    assert predictor.span_scores(found[[0] * 4], found[:4], np.arange(4)) == pytest.approx(scores, abs=2e-3)
    proposed, probabilities = predictor.probabilities(table), network.probabilities(batch).flatten(0, 1)
    assert len(proposed) > 100
    for (start, end, label), probability in proposed.items():
        assert probabilities[rows == start][0, end - start - 1, label].item() == pytest.approx(probability, abs=2e-3)


def test_a_spelling_is_padded_and_keeps_both_ends_of_a_long_word():
    tokens = tokenize("Ba𝄞 " + "a" * 30 + "b" * 30)
    embedded = Embedded(np.zeros((1, 1), np.float16), np.zeros(3, np.intp))
    table = TokenTable(
        [Featurized(tokens, [(0, 3)], [])], embedded, InputVocabulary({"a": 2, "b": 3, "α": 4}, {"glued": 1})
    )
    assert table.spellings(table.forms[1:]).tolist() == [
        [0, 3, 2, *[0] * 17],
        [0, 1, *[0] * 18],
        [0, *[2] * 9, *[3] * 9, 0],
    ]
