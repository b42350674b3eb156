"""Finding listed phrases in a row of words, like spaCy's `Matcher` with only the longest matches kept.

The phrases form an NFA, which is turned into a DFA lazily, word by word. `assertion/cues/es.toml` explains how
phrases are written.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress, count
from typing import NamedTuple

from clintag.corpus.cache import Cache, cached
from clintag.corpus.text.tokens import fold, words


class Cue(NamedTuple):
    """A phrase that was found: the name of its list, and its tokens."""

    kind: str
    start: int
    end: int


# Twice as quick as calling Cue.
_cue: Callable[[tuple[str, int, int]], Cue] = partial(tuple.__new__, Cue)


class _Node:
    """An NFA state. A key is a word, "#" for any number, "_" for any word, or a prefix that ends in "*"."""

    __slots__ = ("following", "is_end", "phrase")

    def __init__(self, phrase: tuple[int, str]) -> None:
        # The rank and kind of the phrase that it is part of. Of equally long phrases, the last read wins.
        self.phrase = phrase
        self.following: dict[str, list[_Node]] = {}
        self.is_end = False


class _State:
    """A DFA state: the NFA states that some words lead to, and the kind of the phrase that they complete, if any."""

    __slots__ = ("_following", "_prefixes", "after", "kind", "may_become")

    def __init__(self, nodes: tuple[_Node, ...]) -> None:
        _, self.kind = max((node.phrase for node in nodes if node.is_end), default=(0, ""))
        self.may_become = {node.phrase[1] for node in nodes}
        self._following: dict[str, list[_Node]] = {}
        for node in nodes:
            for key, targets in node.following.items():
                self._following.setdefault(key, []).extend(targets)
        # By their first letter.
        self._prefixes: dict[str, list[str]] = {}
        for key in self._following:
            if len(key) > 1 and key.endswith("*"):
                self._prefixes.setdefault(key[0], []).append(key[:-1])
        # The next state by word, or None if no phrase goes on from here.
        self.after = Cache(self._step).__getitem__ if self._following else None

    def _step(self, word: str) -> "_State | None":
        following = self._following
        nodes = following.get(word, []) + following.get("_" if word.isalpha() else "#" if word.isdigit() else "", [])
        for prefix in filter(word.startswith, self._prefixes.get(word[:1], ())):
            nodes += following[f"{prefix}*"]
        return _state_at(tuple(nodes)) if nodes else None


_state_at = cached(10_000)(_State)


class CueList:
    """Phrases by their kind. Later tables win over earlier ones."""

    def __init__(
        self,
        tables: Sequence[Mapping[str, list[str]]],
        terms: "CueList | None" = None,
        answers: "CueList | None" = None,
        nodes: "CueList | None" = None,
    ) -> None:
        # The phrases to look for within a mention, as the answer to a form's field, and around lymph nodes.
        self.terms, self.answers, self.nodes = terms or self, answers or self, nodes or self
        self._root = _Node((0, ""))
        listed = ((kind, phrase) for table in tables for kind, phrases in table.items() for phrase in phrases)
        for rank, (kind, phrase) in enumerate(listed):
            self._add(phrase, (rank, kind))
        self._first_step = _State((self._root,)).after or dict[str, _State]().get
        self._openers = Cache[tuple[str, ...], Cache[str, bool]](lambda kinds: Cache(partial(self._may_open, kinds)))

    def find(self, words: Sequence[str]) -> Iterator[Cue]:
        """From left to right, the longest phrase at each place."""
        states = list(map(self._first_step, words))
        return _longest(words, zip(compress(count(), states), filter(None, states), strict=False))

    def at(self, words: Sequence[str], start: int) -> Cue | None:
        """The longest phrase that starts with this word."""
        state = self._first_step(words[start])
        return next(_longest(words, [(start, state)]), None) if state else None

    def holds(self, kind: str, words: Sequence[str]) -> bool:
        return any(cue.kind == kind for cue in self.find(words))

    def kind_of(self, word: str) -> str:
        """The kind of a phrase of one word, or nothing."""
        state = self._first_step(word)
        return state.kind if state else ""

    def opener(self, kinds: tuple[str, ...]) -> Callable[[str], bool]:
        """A quick test of whether a phrase of these kinds may start with a word. For rare kinds it saves a search."""
        return self._openers[kinds].__getitem__

    def _may_open(self, kinds: tuple[str, ...], word: str) -> bool:
        state = self._first_step(word)
        return state is not None and not state.may_become.isdisjoint(kinds)

    def _add(self, phrase: str, ranked: tuple[int, str]) -> None:
        reached = [self._root]
        for slot in phrase.split():
            target = _Node(ranked)
            for keys in _choices(slot):
                sources = reached
                for index, key in enumerate(keys, 1):
                    node = target if index == len(keys) else _Node(ranked)
                    for source in sources:
                        source.following.setdefault(key, []).append(node)
                    sources = [node]
            reached = [target, *reached] if slot.startswith("[") else [target]
        for node in reached:
            node.is_end = True


@cached(10_000)
def _choices(slot: str) -> list[list[str]]:
    """The keys of each alternative at one place of a phrase."""
    choices = ["/"] if slot in ("/", "[/]") else slot.strip("[]").split("/")
    return [[fold(choice)] if choice.endswith("*") or choice == "_" else words(choice) for choice in choices]


def _longest(words: Sequence[str], openings: Iterable[tuple[int, _State | None]]) -> Iterator[Cue]:
    """The longest phrase from each opening, which is a word's place and the state after it. They do not overlap."""
    reached, last = 0, len(words)
    for start, state in openings:
        if start < reached:
            continue
        kind, end = "", start + 1
        while state:
            if state.kind:
                kind, reached = state.kind, end
            state = state.after(words[end]) if state.after and end < last else None
            end += 1
        if kind:
            yield _cue((kind, start, reached))
