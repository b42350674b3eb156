"""The forward pass of a trained `BiLstmCrf` in numpy, so that tagging starts without torch.

Axes: N tokens, D distinct inputs, H units.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.cache import BatchCache
from clintag.features.embeddings.vectors import Floats
from clintag.taggers.neural.data.inputs import PADDING, RowNumbers, TokenTable
from clintag.taggers.neural.inference.marginals import Chain, Doubles
from clintag.taggers.neural.inference.packing import DIRECTIONS, Packing
from clintag.taggers.spans import Span

# A `Span` as a plain tuple, which is quicker to make.
Place = tuple[int, int, int]

_BATCH_TOKENS = 30_000


@dataclass(frozen=True)
class Architecture:
    """The hyperparameters that inference needs beside the weights."""

    # How many columns of the embeddings it reads, and whether it reads the sparse features.
    vectors: int
    reads_features: bool
    lstm_layers: int
    scheme: Literal["bioes", "bio"]
    # In tokens.
    widest_span: int
    # A span that the CRF layer finds less likely than this is not passed to the span classifier.
    floor: float = 0.001
    # Between an outer and an inner mention that are both likelier than this, a third is looked for.
    nesting_threshold: float = 0.5


@dataclass(frozen=True)
class Predictor:
    # Under the names that torch gives them.
    stored: dict[str, NDArray[np.float16]]
    architecture: Architecture

    def probabilities(self, table: TokenTable) -> dict[Place, float]:
        """The probability of each plausible mention, as a span of the table's rows."""
        probabilities: dict[Place, float] = {}
        for bounds in _batches(table.bounds):
            packing = Packing(bounds[1:] - bounds[:-1])
            first = int(bounds[0])
            probabilities |= self._probabilities(self.states(table, slice(first, bounds[-1]), packing), packing, first)
        return probabilities

    def _probabilities(self, states: Floats, packing: Packing, first_row: int) -> dict[Place, float]:
        def in_rows(spans: RowNumbers) -> Iterator[Place]:
            return zip(*(spans[:2] + first_row).tolist(), spans[2].tolist(), strict=True)

        architecture, chain = self.architecture, self._chain
        emissions = self._linear("emit", states).T.reshape(-1, 4 * chain.labels + 1, len(states))
        spans, layers = chain.spans(*chain.marginals(emissions, packing), architecture.widest_span, architecture.floor)
        if "span_scorer.width" not in self.stored:
            return dict(zip(in_rows(spans), layers.max(0).tolist(), strict=True))
        found = dict(zip(in_rows(spans), ((layers.max(0) + self._scores(states, spans)) / 2).tolist(), strict=True))
        if between := _between(spans, layers, chain.labels, architecture.nesting_threshold):
            spans = np.array(list(between)).T
            scores = self._scores(states, spans).tolist()
            for span, bound, score in zip(in_rows(spans), between.values(), scores, strict=True):
                found[span] = max(found.get(span, score / 2), bound * score)
        return found

    def _scores(self, states: Floats, spans: RowNumbers) -> Floats:
        """The span classifier's probabilities."""
        starts, ends, labels = spans
        scores = self.span_scores(states[starts], states[ends - 1], ends - starts - 1)[np.arange(len(labels)), labels]
        return (np.tanh(scores / 2) + 1) / 2

    def states(self, table: TokenTable, rows: slice, packing: Packing) -> Floats:
        inputs, input_at = self._distinct_inputs(table, rows)
        for lstm in self._lstms:
            inputs, input_at = lstm.states(inputs, input_at, packing), np.arange(len(input_at))
        return np.tanh(self._linear("hidden.0", inputs)) if "hidden.0.weight" in self.stored else inputs

    def span_scores(self, firsts: Floats, lasts: Floats, widths: RowNumbers) -> Floats:
        weights, by_width = self._weights["span_scorer.ends.weight"], self._weights["span_scorer.width"]
        units, bias = by_width.shape[1], self._weights["span_scorer.ends.bias"]
        ends = firsts @ weights[:units].T + lasts @ weights[units:].T + (bias[:units] + bias[units:])
        return self._linear("span_scorer.score", np.maximum(ends + by_width[widths], 0))

    def _distinct_inputs(self, table: TokenTable, rows: slice) -> tuple[Floats, RowNumbers]:
        """Inputs [D, width], and which one [N] each row has. Four tokens in five repeat another."""
        features = table.features[rows, : None if self.architecture.reads_features else 1]
        cases, numbers, forms = table.cases[rows], table.vector_numbers[rows], table.forms[rows]
        keys = np.column_stack([forms, numbers, features]).astype(np.int32)
        _, examples, input_at = np.unique(keys.view(f"V{keys[0].nbytes}").ravel(), True, True)
        vectors = table.vectors[numbers[examples], : self.architecture.vectors].astype(np.float32)
        parts = [
            self._narrowed(vectors) if "narrow.weight" in self.stored else vectors,
            self._weights["case.weight"][cases[examples]],
            self._weights["features.weight"][features[examples].T].sum(0),
        ]
        if "spelling.filters.weight" in self.stored:
            words = list(map(table.words.__getitem__, forms[examples].tolist()))
            spelled = self._spelled.many(words, lambda new: self._character_cnn(table.vocabulary.spelled(new)))
            parts.append(np.array(list(map(spelled.__getitem__, words))))
        return np.concatenate(parts, axis=1), input_at

    def _narrowed(self, vectors: Floats) -> Floats:
        """Before format 4, the projection read every column, as it came."""
        words, contextual = np.split(vectors, [-self.stored["narrow.weight"].shape[1]], axis=1)
        standardized = (contextual - self._weights.get("narrow.mean", 0)) / self._weights.get("narrow.deviation", 1)
        return np.hstack([words, self._linear("narrow", standardized)])

    def _character_cnn(self, spellings: RowNumbers) -> Floats:
        """By lookup, since the last digit of a matrix product would depend on which other words are new."""
        tables, starts = self._by_letter, spellings.shape[1] - len(self._by_letter) + 1
        windows = sum(table.take(spellings.T[at : at + starts], axis=0) for at, table in enumerate(tables))
        return np.max(windows, axis=0) + self._weights["spelling.filters.bias"]

    def _linear(self, name: str, inputs: Floats) -> Floats:
        return inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    @cached_property
    def _weights(self) -> dict[str, Any]:
        weights = {name: values.astype(np.float32) for name, values in self.stored.items()}
        weights["features.weight"][PADDING] = 0
        return weights

    @cached_property
    def _by_letter(self) -> Floats:
        """What each letter adds to each filter at each place of a window."""
        letters, filters = self._weights["spelling.letters.weight"], self._weights["spelling.filters.weight"]
        return letters @ filters.T.reshape(-1, letters.shape[1], len(filters))

    @cached_property
    def _spelled(self) -> BatchCache[str, Floats]:
        return BatchCache(30_000)

    @cached_property
    def _chain(self) -> Chain:
        return Chain(self._weights["crf.transitions"], self.architecture.scheme == "bio")

    @cached_property
    def _lstms(self) -> list["_BiLstm"]:
        return [_BiLstm(self._weights, f"lstms.{layer}") for layer in range(self.architecture.lstm_layers)]


def _batches(bounds: RowNumbers) -> Iterator[RowNumbers]:
    """The bounds of as many sentences at a time as memory should hold."""
    while len(bounds) > 1:
        last = max(int(bounds.searchsorted(bounds[0] + _BATCH_TOKENS)) - 1, 1)
        yield bounds[: last + 1]
        bounds = bounds[last:]


def _between(spans: RowNumbers, layers: Doubles, labels: int, threshold: float) -> dict[Span, float]:
    """Spans that hold one likely mention and lie in another. Neither layer of tags can say they are mentions."""
    is_likely = layers > threshold

    def only(own: int, other: int) -> dict[Span, float]:
        kept = is_likely[own] & ~is_likely[other]
        return dict(zip(map(Span, *spans[:, kept].tolist()), layers[own, kept].tolist(), strict=True))

    if len(layers) == 1 or not (innermost := only(-1, 0)):
        return {}
    inner, between = sorted(innermost), {}
    for outer, probability in only(0, -1).items():
        for held in inner[bisect_left(inner, (outer.start,)) : bisect_left(inner, (outer.end,))]:
            for span in product(range(outer.start, held.start + 1), range(held.end, outer.end + 1), range(labels)):
                if span[:2] not in (outer[:2], held[:2]):
                    between[Span(*span)] = min(probability, innermost[held])
    return between


class _BiLstm:
    """Both directions advance in one loop.

    Twice a sigmoid is 1 + tanh(x / 2), so one tanh serves all four gates. The states are kept at twice their size.
    """

    def __init__(self, weights: Mapping[str, Floats], name: str) -> None:
        def by_gate(part: str) -> Floats:
            """[4 gates, 2 directions, width, H], with the cell gate last."""
            both = np.array([weights[f"{name}.{way}.{part}_l0"] for way in ("onward", "backward")])
            input_gate, forget_gate, cell_gate, output_gate = np.split(np.atleast_3d(both).mT, 4, axis=2)
            return np.ascontiguousarray([input_gate / 2, forget_gate / 2, output_gate / 2, cell_gate])

        self._from_input, self._from_state = by_gate("weight_ih"), by_gate("weight_hh") / 2
        self._bias = by_gate("bias_ih") + by_gate("bias_hh")

    def states(self, inputs: Floats, input_at: RowNumbers, packing: Packing) -> Floats:
        """The state [N, 2H] of each place, from the inputs [D, width] and which one [N] each place has."""
        units, one, half = self._bias.shape[-1], np.float32(1), np.float32(0.5)
        projected = inputs @ self._from_input
        projected += self._bias
        projected, wanted = projected.reshape(4, -1, units), input_at[packing.order] + DIRECTIONS * len(inputs)
        packed = np.empty((2, len(input_at), units), np.float32)
        for steps in packing.runs:
            state, cell = np.zeros((2, 2, steps[0].stop - steps[0].start, units), np.float32)
            for step in steps:
                gates = projected.take(wanted[:, step], axis=1)
                if gates.shape[2] < cell.shape[1]:
                    state, cell = state[:, : gates.shape[2]], cell[:, : gates.shape[2]]
                gates += state @ self._from_state
                np.tanh(gates, gates)
                sigmoids = gates[:3]
                sigmoids += one
                cell = cell * gates[1]
                cell += gates[0] * gates[3]
                cell *= half
                state = np.multiply(np.tanh(cell), gates[2], packed[:, step])
        states = packed.reshape(-1, units).take((packing.turn + DIRECTIONS * len(input_at)).T, axis=0)
        states *= half
        return states.reshape(len(input_at), -1)
