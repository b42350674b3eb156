"""Gazetteer back-off: dictionary lookup adds the tumour names that the tagger missed or found only in part."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from clintag.corpus.document import Document, Mention
from clintag.corpus.terms.vocabulary import Ambiguous, Name, Vocabulary
from clintag.corpus.text.tokens import Tokens

# In tokens, on either side of an abbreviation.
_CONTEXT = 15


@dataclass(frozen=True)
class Gazetteer:
    vocabulary: Vocabulary
    label: str

    def add_missed(self, document: Document) -> Document:
        """Every name ends up whole in a mention, except an abbreviation that means something else here."""
        tokens = document.viewed().tokens
        names = list(self.vocabulary.find(document.text, tokens))
        if not names:
            return document
        context, kept = _Context(self.vocabulary, tokens, names), document.mentions
        own = [m for m in kept if m.label == self.label]
        if self.vocabulary.is_decisive and (compound := _with_two_names(tokens, names, own)):
            own, kept = [m for m in own if m not in compound], tuple(m for m in kept if m not in compound)
        mentions = dict.fromkeys(kept)
        added: list[Mention] = []
        for name, tagged in zip(names, _overlapping(tokens, names, own), strict=True):
            start, form = tokens.starts[name.start], tokens.forms[name.start]
            is_alone = context.is_abbreviation(name) and all(mention.text == form for mention in tagged)
            is_tumour = context.is_tumour(name, is_tagged=bool(tagged)) if is_alone else True
            parts = [mention for mention in tagged if self._is_part(mention, name, tokens)]
            if is_tumour and len(parts) < len(tagged):
                # A mention holds the name already. A piece of it would be coded as another tumour.
                for mention in parts:
                    mentions.pop(mention, None)
                continue
            if added and added[-1].end > start:
                tagged.append(added.pop())
            for mention in tagged:
                mentions.pop(mention, None)
            whole = self._joined(document.text, start, _closed_end(tokens, name), tagged)
            if is_tumour is None:
                doubt = f"The abbreviation may mean {self.vocabulary.long_form(form)}, or something else."
                added.append(whole.for_review(doubt))
            elif is_tumour:
                added.append(whole)
        return document.with_mentions([*mentions, *added])

    def _is_part(self, mention: Mention, name: Name, tokens: Tokens) -> bool:
        """Fragments that span a name may still leave out a word that decides its code, such as "rénal"."""
        if tokens.starts[name.start] < mention.start or mention.end < tokens.ends[name.core_end - 1]:
            return True
        if len(mention.fragments) == 1 or mention.end > tokens.ends[name.end - 1]:
            return False
        return all(own.codes != name.codes for own in self.vocabulary.names_in(mention.text))

    def _joined(self, text: str, start: int, end: int, parts: Sequence[Mention]) -> Mention:
        """With the confidence of its best part, and with none if the tagger saw nothing of it."""
        fragment = min([start, *(part.start for part in parts)]), max([end, *(part.end for part in parts)])
        confidence = max((part.confidence for part in parts if part.confidence), default=None)
        return Mention.within(text, self.label, (fragment,), confidence)


@dataclass(frozen=True)
class _Context:
    """Abbreviation disambiguation, by the words nearby and then by the whole note."""

    vocabulary: Vocabulary
    tokens: Tokens
    names: Sequence[Name]

    def is_ambiguous(self, name: Name) -> bool:
        return name.end == name.start + 1 and self.tokens.forms[name.start] in self.vocabulary.ambiguous

    def is_abbreviation(self, name: Name) -> bool:
        form = self.tokens.forms[name.start]
        return name.end == name.start + 1 and self.vocabulary.long_form(form) != form

    def is_tumour(self, name: Name, is_tagged: bool) -> bool | None:
        """None if the note does not tell."""
        form = self.tokens.forms[name.start]
        entry = self.vocabulary.ambiguous.get(form)
        verdict = self._by_its_words(name, entry, is_tagged) if entry else True
        # The long form may be a misspelt tumour, so a definition is not enough to drop the mention.
        return None if verdict and form in self._defined_otherwise else verdict

    def _by_its_words(self, name: Name, entry: Ambiguous, is_tagged: bool) -> bool | None:
        form, near = self.tokens.forms[name.start], self._near(name)
        supported, opposed = _holds(near, entry.supported_by), _holds(near, entry.against)
        if entry.usually:
            return None if opposed and not supported else True
        if entry.usually is False and not supported:
            return None if is_tagged and not opposed else False
        # "22 MM" is a size and "Ca 9,2" a level, whatever else is said.
        if self._is_measured(name) and (len(form) == 2 or not supported):
            return False
        if supported or opposed:
            return None if supported and opposed else supported
        if is_tagged and _holds(near, self.vocabulary.tumour_context):
            return True
        if form not in self._by_the_note:
            is_named = len(entry.means.split()) > 1 and name.codes in self._named_in_full
            supported, opposed = is_named or _holds(self._words, entry.supported_by), _holds(self._words, entry.against)
            self._by_the_note[form] = None if supported == opposed or not (is_named or opposed) else supported
        return self._by_the_note[form]

    def _near(self, name: Name) -> set[str]:
        """The words around an abbreviation, and the pair that it makes with each neighbour."""
        before = self.tokens.words[max(name.start - _CONTEXT, 0) : name.start]
        word, *after = (word for word in self.tokens.words[name.start : name.end + _CONTEXT] if word != ".")
        return {*before, word, *after, *map(" ".join, pairwise([*before[-1:], word, *after[:1]]))}

    def _is_measured(self, name: Name) -> bool:
        after = [word for word in self.tokens.words[name.end : name.end + 2] if word not in (":", "=", "-")]
        beside = [*self.tokens.words[max(name.start - 1, 0) : name.start], *after[:1]]
        return any(word.isdigit() and len(word) != 4 for word in beside)

    @cached_property
    def _defined_otherwise(self) -> set[str]:
        """The abbreviations in brackets after words that have their initials, in any order, and name no tumour."""
        words, found = self.tokens.words, set()
        named = {at for name in self.names for at in range(name.start, name.end)}
        for name in filter(self.is_abbreviation, self.names):
            if name.start and words[name.start - 1] == "(":
                letters = words[name.start]
                before = range(max(name.start - 2 * len(letters) - 1, 0), name.start)
                long = [at for at in before if not self.vocabulary.is_filler(words[at])][-len(letters) :]
                if sorted(words[at][0] for at in long) == sorted(letters) and named.isdisjoint(long):
                    found.add(self.tokens.forms[name.start])
        return found

    @cached_property
    def _by_the_note(self) -> dict[str, bool | None]:
        return {}

    @cached_property
    def _words(self) -> set[str]:
        return set(self.tokens.words)

    @cached_property
    def _named_in_full(self) -> set[tuple[str, ...]]:
        return {name.codes for name in self.names if not self.is_ambiguous(name)}


def _holds(words: Collection[str], wanted: Sequence[str]) -> bool:
    prefixes = tuple(word[:-1] for word in wanted if word.endswith("*"))
    return any(word in words for word in wanted) or any(word.startswith(prefixes) for word in words)


def _closed_end(tokens: Tokens, name: Name) -> int:
    """Where the name ends in the text, with the bracket that closes one opened in it."""
    inside = tokens.words[name.start : name.end]
    closes = inside.count("(") > inside.count(")") and tokens.words[name.end : name.end + 1] == [")"]
    return tokens.ends[name.end if closes else name.end - 1]


def _with_two_names(tokens: Tokens, names: Sequence[Name], mentions: Sequence[Mention]) -> set[Mention]:
    """Such as "syndrome lymphoprolifératif de type LLC", whose names are better coded one by one."""
    codes = defaultdict(set)
    for name, tagged in zip(names, _overlapping(tokens, names, mentions), strict=True):
        for mention in tagged if not name.codes[0].startswith("8000") else ():
            codes[mention].add(name.codes)
    return {mention for mention, its in codes.items() if len(its) > 1}


def _overlapping(tokens: Tokens, names: Sequence[Name], mentions: Sequence[Mention]) -> Iterator[list[Mention]]:
    starts, longest = [m.start for m in mentions], max((m.end - m.start for m in mentions), default=0)
    for name in names:
        start, end = tokens.starts[name.start], tokens.ends[name.end - 1]
        yield [m for m in mentions[bisect_right(starts, start - longest) : bisect_left(starts, end)] if m.end > start]
