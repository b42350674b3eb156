"""Stacked embeddings: any combination of embeddings, concatenated for each token."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.document import digest
from clintag.corpus.files import replacing, write_json
from clintag.corpus.stored import StoredFolder
from clintag.corpus.text.tokens import Sentence, Token, Tokens
from clintag.features.embeddings.vectors import Floats, WordVectors

if TYPE_CHECKING:
    from clintag.features.embeddings.transformer import Transformer

# Part of every cache key: raise it when the same inputs would give other embeddings.
CACHE_FORMAT = 2


class Embedding(Protocol):
    kind: ClassVar[str]

    @property
    def constants(self) -> dict[str, Any]:
        """The parameters that its vectors depend on, other than the files that `save` writes."""

    @property
    def width(self) -> int: ...

    def embed(self, tokens: Sequence[Token]) -> Floats:
        """A row for each token of one whole document."""

    def save(self, folder: Path) -> None: ...


class Embedded(NamedTuple):
    """Distinct vectors, of which the first is zeros for padding, and the number of each token's vector."""

    vectors: NDArray[np.float16]
    numbers: NDArray[np.intp]

    @classmethod
    def by_word(cls, embeddings: Sequence[WordVectors], words: Sequence[str]) -> "Embedded":
        numbers = dict(zip(dict.fromkeys(words), count(1)))
        vectors = np.zeros((1 + len(numbers), sum(each.width for each in embeddings)), np.float16)
        np.concatenate([each.of_words(list(numbers)) for each in embeddings], axis=1, out=vectors[1:])
        return cls(vectors, np.fromiter(map(numbers.__getitem__, words), np.intp))

    def with_encoder(self, encoder: "Transformer | None", documents: Iterable[Sequence[Sentence]]) -> "Embedded":
        """Concatenated with a fine-tuned encoder's vectors, computed by sentence as in its training."""
        if not encoder:
            return self
        encoded: list[Floats] = [np.zeros((1, encoder.width), np.float32), *map(encoder.embed_sentences, documents)]
        vectors = np.hstack([self.vectors[np.append(0, self.numbers)], np.concatenate(encoded, dtype=np.float16)])
        return Embedded(vectors, np.arange(1, len(vectors)))


@dataclass(frozen=True)
class StackedEmbeddings:
    embeddings: list[Embedding]

    @property
    def width(self) -> int:
        return sum(embedding.width for embedding in self.embeddings)

    @property
    def word_vectors(self) -> int:
        """How many columns, at the start, depend on the word alone."""
        return sum(each.width for each in takewhile(lambda each: isinstance(each, WordVectors), self.embeddings))

    @property
    def tuned(self) -> "Transformer | None":
        """The encoder that is fine-tuned with the network, and so is left out of `embed`."""
        return next((each for each in self.embeddings if each.constants.get("fine_tune")), None)  # type: ignore[return-value]

    def embed(self, tokens: Sequence[Token], cache: Path | None = None) -> NDArray[np.float16]:
        parts = [_cached(embedding, tokens, cache) for embedding in self.embeddings if embedding is not self.tuned]
        return np.hstack([np.zeros((len(tokens), 0), np.float16), *parts])

    def embed_frozen(self, documents: Sequence[Tokens], cache: Path | None = None) -> Embedded:
        by_word = [embedding for embedding in self.embeddings if isinstance(embedding, WordVectors)]
        if by_word and len(by_word) == len(self.embeddings):
            return Embedded.by_word(by_word, list(chain.from_iterable(tokens.words for tokens in documents)))
        padding = np.zeros((1, self.embed([]).shape[1]), np.float16)
        vectors = np.vstack([padding, *(self.embed(tokens[:], cache) for tokens in documents)])
        return Embedded(vectors, np.arange(1, len(vectors)))

    def save(self, folder: Path) -> None:
        write_json(folder / "embeddings.json", [{"kind": each.kind, **each.constants} for each in self.embeddings])
        for number, embedding in enumerate(self.embeddings, 1):
            (folder / f"embedding-{number}").mkdir()
            embedding.save(folder / f"embedding-{number}")

    @classmethod
    def load(cls, folder: StoredFolder, device: str) -> Self:
        stored = enumerate(folder.json("embeddings.json"), 1)
        return cls([load_embedding(folder=folder.path / f"embedding-{n}", device=device, **each) for n, each in stored])


def load_embedding(kind: str, folder: Path, device: str, **constants: Any) -> Embedding:
    """Only the kinds that need torch import it."""
    if kind == "transformer":
        from clintag.features.embeddings.transformer import Encoding, Transformer

        return Transformer.open(folder, Encoding(**constants), device)
    if kind == "contextual":
        from clintag.features.embeddings.contextual import StringEmbedding

        return StringEmbedding.load(folder, device, **constants)
    return WordVectors.load(folder, **constants)


def _cached(embedding: Embedding, tokens: Sequence[Token], cache: Path | None) -> NDArray[np.float16]:
    """Embeddings that are slow to compute have a fingerprint of their weights, and are kept under it."""
    fingerprint = getattr(embedding, "fingerprint", None) if cache else None
    if not (cache and fingerprint):
        return embedding.embed(tokens).astype(np.float16)
    path = cache / f"tokens-{fingerprint[:20]}" / f"{digest([CACHE_FORMAT, [t.form for t in tokens]])}.npy"
    if not path.exists():
        with replacing(path) as partial, partial.open("wb") as file:
            np.save(file, embedding.embed(tokens).astype(np.float16))
    return np.load(path)
