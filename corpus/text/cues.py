"""Finding listed phrases in a row of words, like spaCy's `Matcher` with only the longest matches kept.

The phrases form an NFA, which is turned into a DFA lazily. It reads each word as the set of keys that fit it, so all
the words that no phrase names share their transitions. `assertion/cues/es.toml` explains how phrases are written.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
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

# Phrases by their kind.
Table = Mapping[str, list[str]]
# A key is a word, "#" for any number, "_" for any word, or a prefix that ends in "*".
_Keys = frozenset[str]
_NO_KEYS: _Keys = frozenset()
# The name of a list, and the kind and length of its phrase.
_Match = tuple[str, str, int]


class _Phrase(NamedTuple):
    # Of equally long phrases, the last read wins.
    rank: int
    kind: str
    listed_in: str


class _Node:
    """An NFA state."""

    __slots__ = ("following", "is_end", "phrase")

    def __init__(self, phrase: _Phrase) -> None:
        self.phrase = phrase
        self.following: dict[str, list[_Node]] = {}
        self.is_end = False


class _State:
    """A DFA state: the NFA states that some words lead to, and each list's longest phrase that the words open with."""

    __slots__ = ("_following", "_length", "after", "longest")

    def __init__(self, nodes: Collection[_Node], length: int = 0, shorter: Sequence[_Match] = ()) -> None:
        self._length = length
        ended = ((name, kind, length) for _, kind, name in sorted(node.phrase for node in nodes if node.is_end))
        self.longest = tuple({match[0]: match for match in (*shorter, *ended)}.values())
        self._following: dict[str, list[_Node]] = {}
        for node in nodes:
            for key, targets in node.following.items():
                self._following.setdefault(key, []).extend(targets)
        # The next state by a word's keys, or None if no phrase goes on so.
        self.after = Cache(self._step).__getitem__

    def _step(self, keys: _Keys) -> "_State | None":
        if self._following.keys().isdisjoint(keys):
            return None
        nodes = frozenset(node for key in keys for node in self._following.get(key, ()))
        return _state_at((nodes, self._length + 1, self.longest))


@cached(10_000)
def _state_at(arguments: tuple[frozenset[_Node], int, tuple[_Match, ...]]) -> _State:
    return _State(*arguments)


class Matcher:
    """Lists of phrases by their name. Each is searched on its own, and all in one pass over the words."""

    def __init__(self, lists: Mapping[str, Sequence[Table]]) -> None:
        """Within a list, later tables win over earlier ones."""
        self._root, self._keys = _Node(_Phrase(0, "", "")), set[str]()
        listed = (
            (name, kind, phrase)
            for name, tables in lists.items()
            for table in tables
            for kind, phrases in table.items()
            for phrase in phrases
        )
        for rank, (name, kind, phrase) in enumerate(listed):
            self._add(phrase, _Phrase(rank, kind, name))
        self._first_step = _State([self._root]).after
        prefixes = [key[:-1] for key in self._keys if len(key) > 1 and key.endswith("*")]
        # By as many first letters as the shortest has.
        self._letters, self._prefixes = min(map(len, prefixes), default=0), defaultdict[str, list[str]](list)
        for prefix in prefixes:
            self._prefixes[prefix[: self._letters]].append(prefix)
        # Equal sets are one object, which a dictionary finds without comparing them.
        self._shared = Cache[tuple[str, ...], _Keys](frozenset).__getitem__
        self._keys_of = Cache(self._fitting).__getitem__

    def find_all(self, words: Sequence[str]) -> dict[str, list[Cue]]:
        """For each list, from left to right, the longest phrase at each place. A list's phrases do not overlap."""
        found: dict[str, list[Cue]] = defaultdict(list)
        keys = [*map(self._keys_of, words), _NO_KEYS]
        firsts = list(map(self._first_step, keys))
        for start, state in zip(compress(count(), firsts), filter(None, firsts), strict=False):
            end = start + 1
            while following := state.after(keys[end]):
                state, end = following, end + 1
            for name, kind, length in state.longest:
                cues = found[name]
                if not cues or cues[-1].end <= start:
                    cues.append(_cue((kind, start, start + length)))
        return found

    def at(self, words: Sequence[str], start: int, name: str = "") -> Cue | None:
        """A list's longest phrase that starts with this word."""
        state, end = self._first_step(self._keys_of(words[start])), start + 1
        while state and end < len(words) and (following := state.after(self._keys_of(words[end]))):
            state, end = following, end + 1
        for listed_in, kind, length in state.longest if state else ():
            if listed_in == name:
                return _cue((kind, start, start + length))
        return None

    def _fitting(self, word: str) -> _Keys:
        keys: tuple[str, ...] = ("_" if word.isalpha() else "#" if word.isdigit() else "",)
        if word in self._keys:
            keys += (word,)
        for prefix in self._prefixes.get(word[: self._letters], ()):
            if word.startswith(prefix):
                keys += (f"{prefix}*",)
        return self._shared(keys)

    def _add(self, phrase: str, ranked: _Phrase) -> None:
        reached = [self._root]
        for slot in phrase.split():
            target = _Node(ranked)
            for keys in _choices(slot):
                sources = reached
                self._keys.update(keys)
                for index, key in enumerate(keys, 1):
                    node = target if index == len(keys) else _Node(ranked)
                    for source in sources:
                        source.following.setdefault(key, []).append(node)
                    sources = [node]
            reached = [target, *reached] if slot.startswith("[") else [target]
        for node in reached:
            node.is_end = True


class CueList(Matcher):
    """One list of phrases."""

    def __init__(
        self,
        tables: Sequence[Table],
        terms: "CueList | None" = None,
        answers: "CueList | None" = None,
        nodes: "CueList | None" = None,
    ) -> None:
        super().__init__({"": tables})
        # The phrases to look for within a mention, as the answer to a form's field, and around lymph nodes.
        self.terms, self.answers, self.nodes = terms or self, answers or self, nodes or self
        # The kind of a phrase of one word, or nothing.
        self.kind_of = Cache[str, str](lambda word: cue.kind if (cue := self.at([word], 0)) else "").__getitem__
        self._openers = Cache[tuple[str, ...], Cache[str, bool]](lambda kinds: Cache(self._opener(kinds)))

    def find(self, words: Sequence[str]) -> list[Cue]:
        return self.find_all(words)[""]

    def holds(self, kind: str, words: Sequence[str]) -> bool:
        return self.may_hold((kind,), words) and any(cue.kind == kind for cue in self.find(words))

    def may_hold(self, kinds: tuple[str, ...], words: Sequence[str]) -> bool:
        return any(map(self.opener(kinds), words))

    def opener(self, kinds: tuple[str, ...]) -> Callable[[str], bool]:
        """A quick test of whether a phrase of these kinds may start with a word. For rare kinds it saves a search."""
        return self._openers[kinds].__getitem__

    def _opener(self, kinds: tuple[str, ...]) -> Callable[[str], bool]:
        first = {key for key, nodes in self._root.following.items() if any(n.phrase.kind in kinds for n in nodes)}
        return lambda word: not first.isdisjoint(self._keys_of(word))


@cached(10_000)
def _choices(slot: str) -> list[list[str]]:
    """The keys of each alternative at one place of a phrase."""
    choices = ["/"] if slot in ("/", "[/]") else slot.strip("[]").split("/")
    return [[fold(choice)] if choice.endswith("*") or choice == "_" else words(choice) for choice in choices]
