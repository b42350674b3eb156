"""The joiner that stored models of formats 1 and 2 may hold. Training makes none: see `discontinuous`.

In "œdème du visage et des lèvres" a tagger finds "œdème du visage", and "visage" and "lèvres" as coordinated
mentions with one label. The coordination suggests the mention "œdème … des lèvres".
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from clintag.corpus.document import Document, Mention
from clintag.corpus.files import write_json
from clintag.corpus.text.tokens import tokenize


@dataclass(frozen=True)
class Joiner:
    # The patterns worth joining, each with the share of its suggestions that were annotated.
    patterns: dict[str, float]
    conjunctions: tuple[str, ...]
    # Articles, prepositions and the like, which may stand around a conjunction.
    links: tuple[str, ...]
    # In characters.
    longest_gap: int = 25

    def join(self, document: Document) -> Document:
        joined = {
            (mention.label, mention.fragments): replace(mention, confidence=self.patterns[pattern])
            for pattern, mention in _suggestions(document, self)
            if pattern in self.patterns
        }
        return document.with_mentions([*document.mentions, *joined.values()])

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))


def _suggestions(document: Document, joiner: Joiner) -> Iterator[tuple[str, Mention]]:
    text = document.text
    whole = [mention for mention in document.mentions if len(mention.fragments) == 1]
    starts = [mention.start for mention in whole]
    for outer in whole:
        inside = whole[bisect_left(starts, outer.start + 1) : bisect_left(starts, outer.end)]
        last = next((mention for mention in inside if mention.end == outer.end), None)
        if last is None:
            continue
        lead = tokenize(text[outer.start : last.start])
        content = [token for token in lead if token.word.isalnum() and token.word not in joiner.links]
        while content:
            near = whole[bisect_left(starts, last.end) : bisect_left(starts, last.end + joiner.longest_gap)]
            if not near or near[0].label != last.label:
                break
            gap = tokenize(text[last.end : near[0].start])
            joint = [token for token in gap if token.word in joiner.conjunctions]
            if not joint or not all(token in joint or token.word in joiner.links for token in gap):
                break
            own_links = gap[gap.index(joint[-1]) + 1 :]
            head_end = (content if own_links else lead)[-1].end
            tail_start = last.end + own_links[0].start if own_links else near[0].start
            fragments = ((outer.start, outer.start + head_end), (tail_start, near[0].end))
            yield (f"{outer.label} {last.label} {bool(own_links)}", Mention.within(text, outer.label, fragments))
            last = near[0]
