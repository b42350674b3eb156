"""A text cut at the edges of its mentions, for a page to mark them."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from clintag.corpus.document import Mention


class Piece(NamedTuple):
    """A stretch of text between two edges of mentions."""

    text: str
    opening: int
    covering: list[Mention]
    # The mentions with a fragment that ends here, each with whether that is its last.
    closing: list[tuple[Mention, bool]]


def pieces(text: str, mentions: Iterable[Mention], start: int, end: int) -> Iterator[Piece]:
    """Cut at every edge, so that nested, crossing and discontinuous mentions can all be shown."""
    starting: dict[int, list[tuple[int, Mention]]] = {}
    edges = {start, end}
    for mention in mentions:
        for first, last in mention.fragments:
            if start <= first < last <= end:
                starting.setdefault(first, []).append((last, mention))
                edges |= {first, last}
    covering: list[tuple[int, Mention]] = []
    for first, last in pairwise(sorted(edges)):
        covering = [each for each in covering if each[0] > first] + starting.get(first, [])
        closing = [(mention, mention.end == last) for until, mention in reversed(covering) if until == last]
        yield Piece(text[first:last], len(starting.get(first, ())), [mention for _, mention in covering], closing)
