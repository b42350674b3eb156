"""Lymph nodes that hold tumour: the N of a stage, a count such as "3/12", or a statement.

A statement joins a word for nodes to a word for involvement, and is then read like a mention, so that the NegEx
rules can deny or doubt it. The words are the `[nodes]` table of the cue files.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from clintag.assertion import tnm
from clintag.assertion.clause import VERBS, CuedSentence
from clintag.assertion.note import CuedNote
from clintag.assertion.place import Place
from clintag.corpus.document import Mention, Staging, TnmStage
from clintag.corpus.text.cues import Cue

# How many mentions back a finding looks for its tumour.
_NEARBY = 8
# In tokens, between a count and the word for nodes.
_NEAR_NODES = 10
_MOST_NODES = 150
_MOST_ADJECTIVES = 4
_NODES = ("node", "nodal", "dissection")
_INVOLVED = ("involved", "involvement")
_UNEXPLAINED = "It is not clear whether the nodes of a count hold tumour."


class NodeFinding(NamedTuple):
    # Its place in the note's text.
    start: int
    end: int
    cue: str
    # "positive", "negative" or "unknown".
    result: str = "positive"


def findings_in(note: CuedNote, mentions: Sequence[Mention], stages: Sequence[tnm.Written]) -> list[NodeFinding]:
    likely = note.numbers_with(note.cues.nodes.opener(_NODES))
    return sorted([*_positive_stages(stages), *_in_words(note, likely, mentions)]) if stages or likely else []


def stated(findings: Sequence[NodeFinding]) -> Iterator[Staging]:
    return (Staging(each.start, each.end, nodes=each.result) for each in findings if each.result != "unknown")


def with_nodes(mentions: Sequence[Mention], findings: Sequence[NodeFinding], note: CuedNote) -> list[Mention]:
    """Positive nodes are seldom a mention themselves. They belong to the tumour that their subject had last."""
    mentions = list(mentions)
    for start, end, cue, result in (each for each in findings if each.result != "negative"):
        subject, after = note.place_of(start, end).subject(), bisect_left(mentions, end, key=lambda m: m.start)
        if any(m.end > start and m.stage and m.stage.n for m in mentions[max(after - _NEARBY, 0) : after]):
            continue
        near = [*reversed(range(max(after - _NEARBY, 0), after)), *range(after, min(after + _NEARBY, len(mentions)))]
        own = [at for at in near if mentions[at].subject == subject]
        for at in sorted(own, key=lambda at: mentions[at].assertion == "negated")[:1]:
            tumour = mentions[at]
            if result == "positive" and not tumour.positive_nodes:
                mentions[at] = tumour.changed(positive_nodes=True, cue=f"{tumour.cue}; {cue}" if tumour.cue else cue)
            elif not tumour.positive_nodes and _UNEXPLAINED not in tumour.review_reason:
                mentions[at] = tumour.for_review(_UNEXPLAINED)
    return mentions


def _positive_stages(stages: Sequence[tnm.Written]) -> Iterator[NodeFinding]:
    for written in stages:
        nodes = written.stage.n
        if written.is_unmistakable and tnm.is_positive(nodes):
            yield NodeFinding(written.start, written.end, tnm.explained(TnmStage(n=nodes)))


def _in_words(note: CuedNote, likely: Sequence[int], mentions: Sequence[Mention]) -> Iterator[NodeFinding]:
    """`likely` numbers the sentences that may have a word for nodes."""
    last_with_nodes = -2
    for number in sorted({*likely, *(number + 1 for number in likely)} - {len(note.sentences)}):
        terms = note.cues.nodes.find(note.sentences.words(number))
        has_nodes = any(term.kind in _NODES for term in terms)
        if has_nodes or (terms and last_with_nodes == number - 1):
            sentence = note.sentences[number]
            first, last = (bisect_left(mentions, at, key=lambda m: m.start) for at in (sentence.start, sentence.end))
            tumours = [Cue("tumour", *sentence.tokens_under(m.start, m.end)) for m in mentions[first:last]]
            yield from _NodeSentence(note, sentence, terms, tumours).findings()
        if has_nodes:
            last_with_nodes = number


class _NodeSentence:
    """A sentence that speaks of nodes, or follows one that does."""

    def __init__(self, note: CuedNote, sentence: CuedSentence, terms: list[Cue], tumours: list[Cue]) -> None:
        self.note, self.sentence, self.terms, self.tumours = note, sentence, terms, tumours

    def findings(self) -> Iterator[NodeFinding]:
        counts = [cue for cue in self.sentence.cues if cue.kind in ("count", "zero_count") and self._is_of_nodes(cue)]
        for count in counts:
            if self._is_above_zero(count):
                yield self._finding(count, self._result(count))
            elif count.kind == "zero_count":
                yield self._finding(count, "negative")
        if not counts and (clear := self._clear_nodes()):
            yield self._finding(clear, "negative")
        for word in self._of_kind(*_INVOLVED):
            # A count says more than the words beside it: "Ganglios (aislados/afectados): 15/0".
            clause = self.sentence.clause_around(word.start)
            is_counted = any(clause.start <= count.start < clause.stop for count in counts)
            if not is_counted and (statement := self._statement(word)) and self._is_asserted(statement):
                yield self._finding(statement)

    def _clear_nodes(self) -> Cue | None:
        """The words that call nodes clear, or deny a tumour in them."""
        results = self._of_kind("clear", *_INVOLVED) + self.tumours
        for node in self._of_kind(*_NODES):
            for word in results:
                is_near = _distance(node, word) <= _MOST_ADJECTIVES
                if is_near and self._place(word).status().assertion == (
                    "affirmed" if word.kind == "clear" else "negated"
                ):
                    return Cue("", min(node.start, word.start), max(node.end, word.end))
        return None

    def _finding(self, cue: Cue, result: str = "positive") -> NodeFinding:
        start, end = self.sentence.offsets(cue.start, cue.end)
        return NodeFinding(start, end, f"{self.sentence.quote(cue)}: positive nodes", result)

    def _of_kind(self, *kinds: str) -> list[Cue]:
        return [term for term in self.terms if term.kind in kinds]

    def _place(self, cue: Cue) -> Place:
        return self.note.place_of(*self.sentence.offsets(cue.start, cue.end))

    @cached_property
    def _roles(self) -> list[str]:
        """For each token, the kind of its term if it has one, else that of its cue. A plain word has none."""
        roles = [
            "number" if word.isdecimal() else kind
            for word, kind in zip(self.sentence.words, self.sentence.kinds, strict=False)
        ]
        for kind, start, end in self.terms:
            roles[start:end] = [kind] * (end - start)
        return [*roles, "."]

    def _is_of_nodes(self, count: Cue) -> bool:
        """False of a date, a size and a count of something else."""
        beside = self.sentence.words[max(count.start - 1, 0) : count.start] + self.sentence.words[count.end :][:1]
        if "/" in beside or any(_distance(term, count) <= 0 for term in self._of_kind("date")):
            return False
        if "not_nodes" in self._roles[count.end : count.end + 2]:
            return False
        return any(_distance(term, count) < _NEAR_NODES for term in self._of_kind(*_NODES))

    def _is_above_zero(self, count: Cue) -> bool:
        numbers = [int(word) for word in self.sentence.words[count.start : count.end] if word.isdecimal()]
        if len(numbers) != 2 or count.kind == "zero_count":
            return count.kind == "count"
        is_total_first = any(term.end <= count.start for term in self._of_kind("total_first"))
        involved, total = reversed(numbers) if is_total_first else numbers
        return 0 < involved <= total <= _MOST_NODES

    def _result(self, count: Cue) -> str:
        """Whether the counted nodes are "positive", "negative" or "unknown", by the nearest word for a result."""
        sentence = self.sentence
        if self._place(count).status().assertion != "affirmed":
            return "negative"
        if "+" in sentence.words[count.start : count.end]:
            return "positive"
        # "Carcinoma en 3 de 12 ganglios" puts the tumour in them, and "carcinoma, 3 de 12 ganglios" does not.
        is_place = sentence.words[count.start].isalpha() and self._roles[count.start] != "number"
        results = self._of_kind(*_INVOLVED, "clear", "benign")
        clause = sentence.clause_around(count.start)
        own = [
            r for r in results + (self.tumours if is_place else []) if r.start < clause.stop and r.end > clause.start
        ]
        if own:
            return self._meaning(min(own, key=lambda result: _distance(result, count)))
        # A bare fraction counts the positive nodes, by the pathologists' convention.
        if "/" in sentence.words[count.start : count.end] and not is_place:
            return "positive"
        following = [result for result in results if result.start >= count.end]
        return self._meaning(following[0]) if following else "unknown"

    def _meaning(self, result: Cue) -> str:
        if result.kind in ("clear", "benign") or self._has_benign_cause(result):
            return "negative"
        return {"affirmed": "positive", "negated": "negative"}.get(self._place(result).status().assertion, "unknown")

    def _has_benign_cause(self, cue: Cue) -> bool:
        """As in "afectación ganglionar por sarcoidosis"."""
        return any(self._roles[at] == "cause" and "benign" in self._roles[at + 1 : at + 3] for at in self._after(cue))

    def _after(self, cue: Cue) -> range:
        return range(cue.end, min(cue.end + _MOST_ADJECTIVES, len(self.sentence.words)))

    def _statement(self, word: Cue) -> Cue | None:
        """The words that join this word for involvement to the nodes, if any do."""
        roles = self._roles
        # "Metástasis en 3 ganglios", "metástasis hepáticas y ganglionares".
        if word.kind == "involvement":
            end = self._past(word.end, 1, ("within", "of_relative", "place", "definite", "number", "indefinite"))
            listed = self._past(word.end, 1, ("distant", ",", "conjunction"))
            if (roles[end] == "node" and end > word.end) or roles[listed] == "nodal":
                return Cue("", word.start, max(end, listed) + 1)
        if roles[word.end] == "distant":
            return None
        # "Ganglio centinela positivo", "18 ganglios, 3 de ellos con metástasis".
        link = self._past(word.start - 1, -1, (*VERBS, "having", "evidence", "of_them", ":", "involvement"))
        if roles[link] == "number" and any(term.end <= link for term in self._of_kind("node")):
            opens_phrase = roles[link - 1] in (",", ";", "clause_end", "(", ":", "conjunction", "of_them", *VERBS)
            return Cue("", link, word.end) if opens_phrase else None
        noun = self._past(link, -1, ("", "distant"))
        is_joined = word.kind == "involved" or link < word.start - 1
        if roles[noun] == "node" and is_joined and link - noun <= _MOST_ADJECTIVES:
            return Cue("", self._past(noun, -1, ("node",)) + 1, word.end)
        # "Ganglios aislados: 15", then "Afectados: 4".
        is_field = roles[word.end : word.end + 2] == [":", "number"] and roles[word.end + 2] != "not_nodes"
        return word if is_field and word.kind == "involved" and roles[word.start - 1] in (",", ".", "-") else None

    def _past(self, index: int, step: int, roles: Sequence[str]) -> int:
        """The first token from here, forward or backward, that has none of these roles."""
        while self._roles[index] in roles:
            index += step
        return index

    def _is_asserted(self, statement: Cue) -> bool:
        words, place = self.sentence.words, self._place(statement)
        is_empty_field = words[statement.end :][:1] == [":"] and not any(map(str.isalnum, words[statement.end :]))
        is_zero = "0" in words[max(statement.start - 1, 0) : statement.end + 1]
        if is_empty_field or is_zero or self._has_benign_cause(statement):
            return False
        return place.status().assertion == "affirmed"


def _distance(one: Cue, other: Cue) -> int:
    """The number of tokens between them."""
    return max(one.start - other.end, other.start - one.end)
