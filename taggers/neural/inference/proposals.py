"""The mentions that an ensemble of networks proposes: each span with the mean of their probabilities."""

from collections import defaultdict
from collections.abc import Sequence

from clintag.corpus.document import Document, Mention
from clintag.taggers.neural.data.inputs import TokenTable
from clintag.taggers.neural.inference.predictor import Place, Predictor


def proposals(
    networks: Sequence[Predictor], documents: Sequence[Document], table: TokenTable, labels: Sequence[str], floor: float
) -> list[Document]:
    totals: dict[Place, float] = defaultdict(float)
    for network in networks:
        for span, probability in network.probabilities(table).items():
            totals[span] += probability
    found: list[list[Mention]] = [[] for _ in documents]
    for (first, after, label), total in totals.items():
        if (probability := min(total / len(networks), 1.0)) >= floor:
            owner, start, end = table.owners[first], table.tokens.starts[first], table.tokens.ends[after - 1]
            found[owner].append(Mention(labels[label], ((start, end),), documents[owner].text[start:end], probability))
    return [document.with_mentions(mentions) for document, mentions in zip(documents, found, strict=True)]
