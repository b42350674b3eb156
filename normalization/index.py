"""TF-IDF retrieval of the entries that resemble a surface form, from an inverted index of stems.

A stem counts once however often it occurs. Only the start of each posting list is read, so the time of a search barely
grows with the number of entries.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Set
from functools import cache, partial
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from clintag.corpus.cache import Cache
from clintag.corpus.text.languages import Language
from clintag.normalization.constants import Constants
from clintag.normalization.entries import Entry


class Similarity(NamedTuple):
    """How an entry resembles a query. Stems count by their IDF."""

    cosine: float = 0.0
    # The share of the entry that the query has, and of the query that the entry has.
    entry_covered: float = 0.0
    query_covered: float = 0.0
    shared_idf: float = 0.0
    # The normalized Indel similarity: edit distance by insertions and deletions only.
    spelling: float = 0.0
    same_stems: float = 0.0
    same_text: float = 0.0


class PostingLists(NamedTuple):
    # The sorted hashes of all keys, and where each one's entries start in `postings`.
    keys: NDArray[np.uint32]
    starts: NDArray[np.int64]
    postings: NDArray[np.int32]
    # The norm of each entry's vector.
    norms: NDArray[np.float32]


class Index:
    def __init__(self, entries: list[Entry], lists: PostingLists, language: Language, constants: Constants) -> None:
        self.entries, self.lists, self._constants = entries, lists, constants
        self._stems = Cache(partial(_content_stems, language=language), 20_000)

    @classmethod
    def build(cls, entries: Iterable[Entry], language: Language, constants: Constants) -> Self:
        ordered = sorted(entries, key=lambda entry: len(entry.text))
        keyed = [_hashes(_keys(_content_stems(entry.text, language), constants.prefix_length)) for entry in ordered]
        owners = np.repeat(np.arange(len(ordered), dtype=np.int32), [len(hashes) for hashes in keyed])
        hashes = np.fromiter((code for hashes in keyed for code in hashes), np.uint32, len(owners))
        keys, places, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        squares = np.bincount(owners, np.log1p(len(ordered) / counts)[places] ** 2, len(ordered))
        starts = np.concatenate([[0], np.cumsum(counts)])
        lists = PostingLists(keys, starts, owners[places.argsort(kind="stable")], np.sqrt(squares, dtype="f"))
        return cls(ordered, lists, language, constants)

    def search(self, text: str) -> list[tuple[Entry, Similarity]]:
        """The entries that are most like a surface form."""
        query = self._stems[text]
        if not (entries := self._shortlist(query)):
            return []
        held = [self._stems[entry.text] for entry in entries]
        stems = sorted(query.union(*held))
        starts, ends = self._ranges(stems)
        idf = dict(zip(stems, self._idf(ends - starts).tolist(), strict=True))
        shared = {stem: weight * self._match(stem, query) for stem, weight in idf.items()}
        return [(e, _similarity(text, query, e.text, its, idf, shared)) for e, its in zip(entries, held, strict=True)]

    def _shortlist(self, stems: Set[str]) -> list[Entry]:
        starts, ends = self._ranges(_keys(stems, self._constants.prefix_length))
        counts = np.minimum(ends - starts, self._constants.entries_per_key)
        if not counts.any():
            return []
        found = [self.lists.postings[start : start + count] for start, count in zip(starts, counts, strict=True)]
        numbers, places = np.unique(np.concatenate(found), return_inverse=True)
        scores = np.bincount(places, np.repeat(self._idf(ends - starts) ** 2, counts)) / self.lists.norms[numbers]
        best = np.argsort(-scores, kind="stable")[: self._constants.shortlist]
        return [self.entries[number] for number in numbers[best]]

    def _ranges(self, keys: Iterable[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where each key's posting list starts and ends."""
        hashes, lists = np.array(_hashes(keys), np.uint32), self.lists
        return lists.starts[lists.keys.searchsorted(hashes)], lists.starts[lists.keys.searchsorted(hashes, "right")]

    def _idf(self, counts: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.log1p(len(self.entries) / np.maximum(counts, 1))

    def _match(self, stem: str, query: Set[str]) -> float:
        """How far the query has a stem. A near spelling counts in part, as in soft TF-IDF."""
        if stem in query:
            return 1.0
        cutoff = self._constants.fuzzy_similarity
        nearest = max(map(partial(_spelling(), stem, score_cutoff=cutoff), query), default=0.0)
        return self._constants.fuzzy_weight * nearest


def _content_stems(text: str, language: Language) -> frozenset[str]:
    words = [word for word in text.split() if word.isalnum()]
    # A last single letter is no stop word, since "hépatite A" is not "hépatite".
    content = [word for word in words if word not in language.common or (len(word) == 1 and word == words[-1])]
    return frozenset(map(language.stem, content or text.split()))


def _keys(stems: Set[str], prefix_length: int) -> list[str]:
    """Each stem, its prefix, and all stems as one key, which finds an exact match even if each stem is common."""
    ordered = sorted(stems)
    prefixes = sorted({f"{stem[:prefix_length]}*" for stem in ordered if len(stem) >= prefix_length})
    return [*ordered, *prefixes, "=" + " ".join(ordered)]


def _hashes(keys: Iterable[str]) -> list[int]:
    return [crc32(key.encode()) for key in keys]


def _similarity(
    query: str,
    query_stems: Set[str],
    entry: str,
    entry_stems: Set[str],
    idf: Mapping[str, float],
    shared_idf: Mapping[str, float],
) -> Similarity:
    of_query, of_entry = (math.fsum(map(idf.__getitem__, stems)) or 1.0 for stems in (query_stems, entry_stems))
    shared = math.fsum(map(shared_idf.__getitem__, entry_stems))
    return Similarity(
        cosine=shared / math.sqrt(of_query * of_entry),
        entry_covered=shared / of_entry,
        query_covered=min(shared / of_query, 1.0),
        # Scaled to about the range of the others.
        shared_idf=shared / 20,
        spelling=_spelling()(query, entry),
        same_stems=query_stems == entry_stems,
        same_text=query == entry,
    )


@cache
def _spelling() -> Callable[..., float]:
    """Loaded when used: the shipped model has no index, and starts sooner without it."""
    from rapidfuzz.distance import Indel

    return Indel.normalized_similarity
