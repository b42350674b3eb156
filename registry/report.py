"""A note as the registry's rules read it: the sites that it names, and what each has to do with a tumour."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from clintag.corpus.cache import Cache
from clintag.corpus.document import Document, Evidence, Staging
from clintag.corpus.text.cues import Cue, CueList
from clintag.registry.layout import SpecimenLayout
from clintag.registry.lexicon import OPERATION, RegistryWords
from clintag.registry.rules import REGIONS, UNKNOWN_SITE

# In tokens: how far a word for origin reaches, and how far back a word such as "free" does.
_ORIGIN_REACH = 6
_CLEAR_REACH = 4
# In tokens, the longest list of a patient's past illnesses.
_PAST_REACH = 60
_LONGEST_TITLE = 10
_GOVERNING = ("origin", "metastasis", "metastatic", "spread", "absent")
# The roles in which a site may be a primary's.
OWN = ("", "origin")


class Phrases:
    """Cues in the order of the text."""

    def __init__(self, cues: Iterable[Cue]) -> None:
        self.all = sorted((cue for cue in cues if cue.kind != "none"), key=lambda cue: cue.start)
        self._starts = [cue.start for cue in self.all]

    def within(self, tokens: range, *kinds: str) -> list[Cue]:
        found = self.all[bisect_left(self._starts, tokens.start) : bisect_left(self._starts, tokens.stop)]
        return [cue for cue in found if cue.kind in kinds] if kinds else found


class Passage(NamedTuple):
    """Tokens that may say where a tumour is, and how they stand to its mention."""

    basis: str
    tokens: range


class CuedReport:
    def __init__(self, document: Document, lexicon: RegistryWords) -> None:
        view = document.viewed()
        self.document, self.lexicon = document, lexicon
        self.tokens, self.words = view.tokens, view.tokens.words
        self.layout = SpecimenLayout(view, lexicon.links)
        self.subsites = Cache[str, Phrases](lambda organ: Phrases(lexicon.subsites[organ].find(view.tokens.words)))
        self.mentions = [(each, self.layout.tokens_under(each.start, each.end)) for each in document.mentions]

    @cached_property
    def links(self) -> Phrases:
        return Phrases(self.lexicon.links.find(self.words))

    @cached_property
    def certainty(self) -> Phrases:
        return Phrases(self.lexicon.certainty.find(self.words))

    @cached_property
    def sides(self) -> Phrases:
        return Phrases(self.lexicon.sides.find(self.words))

    @cached_property
    def places(self) -> Phrases:
        """Sites, operations and parts of the body. The neck of "neck of the womb" is no part of the body."""
        sites = list(self.lexicon.sites.find(self.words))
        taken = {at for cue in sites if cue.end - cue.start > 1 and cue.kind[:3] != "C77" for at in range(*cue[1:])}
        return Phrases([*sites, *(cue for cue in self.lexicon.regions.find(self.words) if cue.start not in taken)])

    @cached_property
    def roles(self) -> list[str]:
        """For each token, what a site there would be: "origin", "metastasis", "spread", "absent", or just a site."""
        roles = [""] * len(self.words)
        names = {at for mention, tokens in self.mentions if mention.assertion != "negated" for at in tokens}
        reached = 0
        for link in self.links.all:
            if link.start >= reached and link.kind in _GOVERNING:
                reached = self.layout.sentence(link.start).stop
                roles[link.start : reached] = self._roles_in(range(link.start, reached), names)
        for link in self.links.all:
            if link.kind == "clear":
                for at in self._subject_of(link):
                    roles[at] = "absent"
        for place in self.places.all:
            if place.kind == UNKNOWN_SITE:
                roles[place.start] = "origin"
        return roles

    @cached_property
    def titles(self) -> list[range]:
        """The sentences that name a specimen: a site with a procedure, an operation, or a site on a short line."""
        numbers = dict.fromkeys(self.layout.number(place.start) for place in self.places.all)
        return list(filter(self.is_title, (self.layout.sentences[number] for number in numbers)))

    @cached_property
    def present(self) -> list[range]:
        """The sentences that tell neither of a relative nor of the past."""
        layout = self.layout
        others = {layout.number(at.start) for each, at in self.mentions if each.historical or each.subject == "family"}
        return [
            sentence
            for number, sentence in enumerate(layout.sentences)
            if number not in others and layout.section(sentence.start) not in ("family", "history")
        ]

    @cached_property
    def stages(self) -> list[Staging]:
        """Those that only a cancer can have: a lone "T2" may be an MRI sequence, and "CTx" a marker of bone."""
        staging = self.document.staging
        return [each for each in staging if each.stage.t and (each.stage.n or "p" in each.prefix)]

    def own_places(self, tokens: range) -> list[Cue]:
        return [place for place in self.places.within(tokens) if self.roles[place.start] in OWN]

    def is_past(self, place: Cue) -> bool:
        """Whether a site stands in a list of the patient's past illnesses and operations."""
        first = max(place.start - _PAST_REACH, self.layout.sentence(place.start).start)
        before = self.links.within(range(first, place.start), "past", "present")
        return bool(before) and before[-1].kind == "past" and self.roles[before[-1].start] != "absent"

    def find(self, phrases: CueList, tokens: range) -> list[Cue]:
        found = phrases.find(self.words[tokens.start : tokens.stop])
        return [Cue(kind, start + tokens.start, end + tokens.start) for kind, start, end in found]

    def evidence(self, field: str, cue: Cue) -> Evidence:
        return self.quote(field, self.tokens.starts[cue.start], self.tokens.ends[cue.end - 1])

    def quote(self, field: str, start: int, end: int) -> Evidence:
        return Evidence(field, start, end, self.document.text[start:end])

    def _roles_in(self, sentence: range, names: set[int]) -> Iterator[str]:
        links = {link.start: link for link in self.links.within(sentence)}
        role, since, is_metastatic = "", 0, False
        for at in sentence:
            kind, word = links[at].kind if at in links else "", self.words[at]
            has_lapsed = (role == "absent" and word in ",:)") or (role == "origin" and at > since + _ORIGIN_REACH)
            if word == ";" or has_lapsed:
                role = ""
            if kind == "metastasis" or (kind == "within" and is_metastatic and not role):
                role = "metastasis"
            elif (kind == "spread" and role != "absent") or (kind == "absent" and at not in names):
                role = kind
            elif kind == "origin" and role != "absent":
                role, since = kind, at
            elif kind in ("tumour", "by") and (role != "absent" or at in names) and role != "origin":
                role = ""
            is_metastatic = is_metastatic or kind in ("metastasis", "metastatic")
            yield role

    def _subject_of(self, clear: Cue) -> Iterator[int]:
        """The tokens that a word such as "free" is said of."""
        first = max(clear.start - _CLEAR_REACH, self.layout.sentence(clear.start).start)
        if not self.links.within(range(first, clear.start), "tumour"):
            for at in range(clear.start - 1, first - 1, -1):
                if self.words[at] in ",;(":
                    return
                yield at

    def is_title(self, sentence: range) -> bool:
        places = [place for place in self.own_places(sentence) if not self.is_past(place)]
        if not places or self.layout.section(sentence.start) in ("family", "history"):
            return False
        if self.links.within(sentence, "procedure") or any(place.kind.startswith(OPERATION) for place in places):
            return True
        is_field = ":" in self.words[places[0].end : sentence.stop - 1]
        is_short = len(sentence) <= _LONGEST_TITLE and places[0].start - sentence.start <= 2
        return is_short and not is_field and not self.links.within(sentence, "prose")


def site_of(place: Cue, tissue: str) -> str:
    """A place's code. A part of the body has one only for some tissues."""
    return REGIONS[place.kind].get(tissue, "") if place.kind in REGIONS else place.kind.removeprefix(OPERATION)
