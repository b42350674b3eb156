"""A note as the registry's rules read it: the sites that it names, and what each has to do with a tumour."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import filterfalse
from operator import attrgetter

from clintag.corpus.document import Document, Evidence, Mention, Staging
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
_GOVERNING = ("origin", "metastasis", "metastatic", "spread", "distance", "absent")
_GIVING_ROLES = frozenset((*_GOVERNING, "clear"))
# The roles that a word for spread leaves as they are.
_OVER_SPREAD = ("absent", "distance")
_OF_OTHERS = ("family", "history")
# The roles in which a site may be a primary's.
OWN = ("", "origin")


class Phrases:
    """Cues in the order of the text."""

    __slots__ = ("_starts", "all", "last")

    def __init__(self, cues: Iterable[Cue]) -> None:
        self.all: list[Cue] = []
        self._starts: list[int] = []
        # Where the last of each kind starts.
        self.last: dict[str, int] = {}
        for cue in cues:
            kind, start, _ = cue
            if kind != "none":
                self.all.append(cue)
                self._starts.append(start)
                self.last[kind] = start

    def within(self, tokens: range) -> list[Cue]:
        starts = self._starts
        return self.all[bisect_left(starts, tokens.start) : bisect_left(starts, tokens.stop)] if starts else []

    def of_kind(self, tokens: range, *kinds: str) -> list[Cue]:
        found = []
        if not self.last.keys().isdisjoint(kinds):
            for cue in self.all[bisect_left(self._starts, tokens.start) : bisect_left(self._starts, tokens.stop)]:
                if cue.kind in kinds:
                    found.append(cue)
        return found


_NO_PHRASES = Phrases(())


class CuedReport:
    def __init__(self, document: Document, mentions: Iterable[Mention], lexicon: RegistryWords) -> None:
        view = document.viewed()
        self.document, self.lexicon = document, lexicon
        self.tokens, self.words = view.tokens, view.tokens.words
        self.layout = SpecimenLayout(view, lexicon.matcher)
        self.mentions = [(each, self.layout.tokens_under(each.start, each.end)) for each in mentions]
        # The cues of each of the matcher's lists.
        self.found = found = lexicon.matcher.find_all(self.words)
        self._phrases: dict[str, Phrases] = {}
        self.links, self.certainty = self.phrases("links"), self.phrases("certainty")
        self.places = Phrases(_places(found["sites"], found["regions"]))
        # For each token, what a site there would be: "origin", "metastasis", "spread", "absent", or just a site.
        self.roles = [""] * len(self.words)
        # The places that may be a primary's, and those that are said to be.
        self.own_places, self.origins = self.places, _NO_PHRASES
        if self._assign_roles():
            self.own_places = Phrases([each for each in self.places.all if self.roles[each.start] in OWN])
            self.origins = Phrases([each for each in self.own_places.all if self.roles[each.start]])
        self._titles: dict[int, bool] = {}

    def phrases(self, name: str) -> Phrases:
        if name not in self._phrases:
            self._phrases[name] = Phrases(self.found[name]) if name in self.found else _NO_PHRASES
        return self._phrases[name]

    def present(self) -> list[range]:
        """The sentences that tell neither of a relative nor of the past."""
        layout = self.layout
        others = {layout.number(at.start) for each, at in self.mentions if each.historical or each.subject == "family"}
        if not (others or any(layout.sections)):
            return layout.sentences
        numbered = enumerate(zip(layout.sentences, layout.sections, strict=True))
        return [sentence for at, (sentence, section) in numbered if at not in others and section not in _OF_OTHERS]

    @cached_property
    def stages(self) -> list[Staging]:
        """Those that only a cancer can have: a lone "T2" may be an MRI sequence, and "CTx" a marker of bone."""
        staging = self.document.staging
        return [each for each in staging if each.stage.t and (each.stage.n or "p" in each.prefix)]

    def is_past(self, place: Cue) -> bool:
        """Whether a site stands in a list of the patient's past illnesses and operations."""
        if "past" not in self.links.last:
            return False
        before = self.links.of_kind(self.layout.before(place.start, _PAST_REACH), "past", "present")
        return bool(before) and before[-1].kind == "past" and self.roles[before[-1].start] != "absent"

    def find(self, phrases: CueList, tokens: range) -> list[Cue]:
        found = phrases.find(self.words[tokens.start : tokens.stop])
        return found and [Cue(kind, start + tokens.start, end + tokens.start) for kind, start, end in found]

    def evidence(self, field: str, cue: Cue) -> Evidence:
        return self.quote(field, self.tokens.starts[cue.start], self.tokens.ends[cue.end - 1])

    def quote(self, field: str, start: int, end: int) -> Evidence:
        return Evidence(field, start, end, self.document.text[start:end])

    def is_title(self, sentence: range) -> bool:
        """Whether a sentence names a specimen: a site with a procedure, an operation, or a site on a short line."""
        if sentence.start not in self._titles:
            self._titles[sentence.start] = self._names_a_specimen(sentence)
        return self._titles[sentence.start]

    def _names_a_specimen(self, sentence: range) -> bool:
        places = list(filterfalse(self.is_past, self.own_places.within(sentence)))
        if not places or self.layout.section(sentence.start) in _OF_OTHERS:
            return False
        if self.links.of_kind(sentence, "procedure") or any(place.kind.startswith(OPERATION) for place in places):
            return True
        is_field = ":" in self.words[places[0].end : sentence.stop - 1]
        is_short = len(sentence) <= _LONGEST_TITLE and places[0].start - sentence.start <= 2
        return is_short and not is_field and not self.links.of_kind(sentence, "prose")

    def _assign_roles(self) -> bool:
        """False if no word gives any."""
        if _GIVING_ROLES.isdisjoint(self.links.last) and UNKNOWN_SITE not in self.places.last:
            return False
        names = {at for mention, tokens in self.mentions if mention.assertion != "negated" for at in tokens}
        reached = 0
        for kind, start, _ in self.links.all:
            if kind in _GOVERNING and start >= reached:
                reached = self.layout.sentence(start).stop
                self._assign_governed(range(start, reached), names)
        everywhere = range(len(self.words))
        for clear in self.links.of_kind(everywhere, "clear"):
            for at in self._subject_of(clear):
                self.roles[at] = "absent"
        for place in self.places.of_kind(everywhere, UNKNOWN_SITE):
            self.roles[place.start] = "origin"
        return True

    def _assign_governed(self, tokens: range, names: set[int]) -> None:
        links = {link.start: link for link in self.links.within(tokens)}
        role, since, is_metastatic = "", 0, False
        for at in tokens:
            word, kind = self.words[at], links[at].kind if at in links else ""
            if word == ";" or (role == "absent" and word in ",:)") or (role == "origin" and at > since + _ORIGIN_REACH):
                role = ""
            # In "8 cm from the anus, in the rectum", the rectum is the tumour's own site.
            if role == "distance" and at >= since and (word in "(:" or kind == "within"):
                role = ""
            if kind:
                if kind == "metastasis" or (kind == "within" and is_metastatic and not role):
                    role = "metastasis"
                elif kind == "distance" and role in ("", "origin", "metastasis"):
                    role, since = kind, links[at].end
                elif (kind == "spread" and role not in _OVER_SPREAD) or (kind == "absent" and at not in names):
                    role = kind
                elif kind == "origin" and role != "absent":
                    role, since = kind, at
                elif kind in ("tumour", "by") and (role != "absent" or at in names) and role != "origin":
                    role = ""
                is_metastatic = is_metastatic or kind in ("metastasis", "metastatic")
            self.roles[at] = "spread" if role == "distance" else role

    def _subject_of(self, clear: Cue) -> Iterator[int]:
        """The tokens that a word such as "free" is said of."""
        before = self.layout.before(clear.start, _CLEAR_REACH)
        if not self.links.of_kind(before, "tumour"):
            for at in reversed(before):
                if self.words[at] in ",;(":
                    return
                yield at


def _places(sites: list[Cue], regions: list[Cue]) -> list[Cue]:
    """Sites, operations and parts of the body. The neck of "neck of the womb" is no part of the body."""
    if not regions:
        return sites
    taken = {at for kind, start, end in sites if end - start > 1 and kind[:3] != "C77" for at in range(start, end)}
    return sorted(sites + [cue for cue in regions if cue.start not in taken], key=attrgetter("start"))


def site_of(place: Cue, tissue: str) -> str:
    """A place's code. A part of the body has one only for some tissues."""
    return REGIONS[place.kind].get(tissue, "") if place.kind in REGIONS else place.kind.removeprefix(OPERATION)
