"""The Code stage: rules correct the normalizer's ranking, by tumour names, nearby words and the terminology.

Every correction moves probability from one candidate to another, so a code always comes with its own confidence.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from clintag.corpus.cache import Cache
from clintag.corpus.codes import Morphology
from clintag.corpus.document import Candidate, Document, Mention, TnmStage
from clintag.corpus.terms.terminologies import ValidCodes
from clintag.corpus.terms.vocabulary import Vocabulary
from clintag.corpus.text.cues import CueList
from clintag.corpus.text.tokens import fold, tokenize, words
from clintag.normalization.abbreviations import bracketed_definitions
from clintag.normalization.document_codes import ranked_codes
from clintag.normalization.protocol import Normalizer
from clintag.normalization.surroundings import Surroundings

_CACHE_SIZE = 5000
# The histology that says nothing but "neoplasm".
_ANY_TUMOUR = "8000"
# Carcinomas and melanomas.
_MAY_BE_IN_SITU = range(8010, 8791)
_UROTHELIAL = range(8120, 8132)
_NERVOUS_SYSTEM = range(9350, 9540)


class _Words(NamedTuple):
    """What a mention's own words say."""

    # With the vocabulary's abbreviations written out.
    in_full: str
    # The lists of terms that have a phrase in it, such as "spread" and "invasive".
    terms: frozenset[str]
    # The codes of the one tumour name in it, and whether that name is all of it.
    named: tuple[str, ...] = ()
    is_name: bool = False
    # The other words only qualify the name, as a grade or a stage does, and cannot make it another tumour.
    is_qualified_name: bool = False

    @property
    def is_specific(self) -> bool:
        return any(not code.startswith(_ANY_TUMOUR) for code in self.named)


@dataclass(frozen=True)
class Coder:
    normalizer: Normalizer
    # The codes of a terminology that was given at load time. In the systems that it covers, no other code comes out.
    allowed: ValidCodes | None = None
    terms: CueList | None = None
    vocabulary: Vocabulary | None = None
    # The label of the mentions that the vocabulary names.
    label: str = ""

    def code(self, documents: Sequence[Document]) -> list[Document]:
        read = [self._words_of(document) for document in documents]
        in_full = [
            document.changed(mentions=tuple(map(_written_out, document.mentions, its)))
            for document, its in zip(documents, read, strict=True)
        ]
        return list(map(self._coded, documents, read, self.normalizer.rankings(in_full, self._settled(read))))

    def _settled(self, read: Sequence[list[_Words]]) -> set[str]:
        """The texts that are just a name. It gives their code, unless a terminology may lack that."""
        if self._is_restricted(self.label):
            return set()
        every = list(chain.from_iterable(read))
        return {its.in_full for its in every} - {its.in_full for its in every if not its.is_name}

    def _coded(self, document: Document, read: list[_Words], rankings: list[list[Candidate]]) -> Document:
        has_spread = any(
            (mention.assertion, mention.subject) == ("affirmed", "patient") and _is_spread(mention.stage, its)
            for mention, its, ranking in zip(document.mentions, read, rankings, strict=True)
            if mention.label == self.label or _best(ranking)
        )
        mentions = []
        view = document.viewed()
        named = sorted(mention.start for mention, its in zip(document.mentions, read, strict=True) if its.is_specific)
        for mention, its, learned in zip(document.mentions, read, rankings, strict=True):
            ranking, doubt = _by_its_words(mention, its, learned), ""
            if self.vocabulary and mention.label == self.label:
                around = Surroundings(self.vocabulary, view, mention, named)
                ranking, doubt = _by_invasion(_by_who_grade(ranking, around), around, its)
            allowed = self._within_terminology(mention.label, ranking)
            if its.is_name and not allowed and (allowed := self._within_terminology(mention.label, learned)):
                # Without any candidate, the tumour would be missing from the tumour table.
                doubt = f"The terminology lacks its code, {ranking[0].code}."
            coded = self.normalizer.accepted(mention, allowed, self.allowed)
            if doubt := doubt or (_review_reason(coded, its, has_spread) if self.terms else ""):
                coded = coded.changed(codes=()).for_review(doubt)
            mentions.append(coded)
        return document.changed(mentions=tuple(mentions), ranked_codes=ranked_codes(mentions))

    def _within_terminology(self, label: str, ranking: list[Candidate]) -> list[Candidate]:
        if not self._is_restricted(label):
            return ranking
        allowed = [(self._nearest_allowed[label, code], confidence) for code, confidence in ranking]
        return _summed([each for each in allowed if each[0]])

    @cached_property
    def _nearest_allowed(self) -> Cache[tuple[str, str], str]:
        """By label and code; empty if none is allowed. A terminology need not list "/H", nor every grade."""

        def nearest(label: str, code: str) -> str:
            parts = Morphology.parse(code)
            broader = (parts._replace(finer=False).code, parts._replace(finer=False, grade="").code) if parts else ()
            return next((each for each in (code, *broader) if self._is_allowed(label, each)), "")

        return Cache(lambda key: nearest(*key), _CACHE_SIZE)

    def _is_restricted(self, label: str) -> bool:
        own = self.normalizer.for_label(label)
        return self.allowed is not None or (own is not None and own.allowed is not None)

    def _is_allowed(self, label: str, code: str) -> bool:
        if self.allowed and self.allowed.covers(code):
            return code in self.allowed
        own = self.normalizer.for_label(label)
        return not own or own.allowed is None or code in own.allowed

    def _words_of(self, document: Document) -> list[_Words]:
        read = [self._read[mention.text, mention.label == self.label] for mention in document.mentions]
        if all(its.in_full == mention.text for mention, its in zip(document.mentions, read, strict=True)):
            return read
        # An abbreviation that the note spells out itself means what the note says.
        defined = bracketed_definitions(document.text)
        return [
            self._read[" ".join(defined.get(fold(form), form) for form in tokenize(mention.text).forms), True]
            if its.in_full != mention.text and not defined.keys().isdisjoint(words(mention.text))
            else its
            for mention, its in zip(document.mentions, read, strict=True)
        ]

    @cached_property
    def _read(self) -> Cache[tuple[str, bool], _Words]:
        return Cache(lambda key: self._read_afresh(*key), _CACHE_SIZE)

    def _read_afresh(self, text: str, is_tumour: bool) -> _Words:
        tokens = tokenize(text)
        if not (self.vocabulary and is_tumour):
            return _Words(text, self._terms_in(tokens.words))
        if code := self.vocabulary.code_of_sign(text):
            return _Words(text, frozenset(), (code,), is_name=True)
        long_forms = list(map(self.vocabulary.long_form, tokens.forms))
        in_full = text if long_forms == tokens.forms else " ".join(long_forms)
        said, names = self._terms_in(words(in_full)), self.vocabulary.names_in(text)
        if not names and self.vocabulary.is_lump(text):
            return _Words(text, said, (f"{_ANY_TUMOUR}/1",), is_name=True)
        # In "metástasis de melanoma", the generic name (8000) adds nothing to the specific one.
        names = [name for name in names if not name.codes[0].startswith(_ANY_TUMOUR)] or names
        if len({name.codes for name in names}) != 1:
            return _Words(in_full, said)
        inside = {at for name in names for at in range(name.start, name.end)}
        others = [form for at, form in enumerate(tokens.forms) if at not in inside]
        is_name = all(self.vocabulary.is_filler(fold(form)) for form in others)
        return _Words(in_full, said, names[0].codes, is_name, all(map(self.vocabulary.only_qualifies, others)))

    def _terms_in(self, its_words: list[str]) -> frozenset[str]:
        return frozenset(cue.kind for cue in self.terms.find(its_words)) if self.terms else frozenset()


def _written_out(mention: Mention, its: _Words) -> Mention:
    return mention if its.in_full == mention.text else mention.changed(text=its.in_full)


def _by_its_words(mention: Mention, its: _Words, ranking: list[Candidate]) -> list[Candidate]:
    if its.is_name:
        ranking = [Candidate(code, 1.0 if len(its.named) == 1 else 0.9 / len(its.named)) for code in its.named]
    elif len(its.named) == 1 and (name := Morphology.parse(its.named[0])):
        ranking = _as_named(ranking, name, its)
    if behaviour := _behaviour_by_stage(mention.stage, its):
        ranking = _with_behaviour(ranking, "36", behaviour)
    return ranking


def _by_who_grade(ranking: list[Candidate], around: Surroundings) -> list[Candidate]:
    """A WHO grade is not ICD-O's grade digit, but it may tell one tumour from another."""
    best = _best(ranking)
    if not (best and int(best.histology) in _NERVOUS_SYSTEM and (grade := around.grade())):
        return ranking

    def graded(code: Morphology) -> Morphology:
        code = code._replace(grade="")
        other = around.vocabulary.who_grades.get(code._replace(finer=False).code, {}).get(grade, "")
        return Morphology.parse(other) or code

    return _remapped(ranking, graded)


def _by_invasion(ranking: list[Candidate], around: Surroundings, its: _Words) -> tuple[list[Candidate], str]:
    """The ranking by what the words after a mention say of invasion, and why that needs review, if it does."""
    best, stage = _best(ranking), around.mention.stage
    if not best or int(best.histology) not in _MAY_BE_IN_SITU or around.mention.assertion == "negated":
        return ranking, ""
    if best.behaviour == "2" and around.affirms_invasion():
        return _with_behaviour(ranking, "2", "3"), "It is called in situ, but the text also speaks of invasion."
    if best.behaviour != "3" or stage or its.terms & {"invasive", "spread"}:
        return ranking, ""
    is_settled = around.is_called_in_situ() or (int(best.histology) in _UROTHELIAL and around.spares_first_layer())
    if not (is_settled or around.denies_invasion()):
        return ranking, ""
    if around.affirms_invasion():
        return ranking, "The text after it speaks both for and against invasion."
    doubt = "" if is_settled else "The text after it suggests that it has not invaded."
    return _with_behaviour(ranking, "3", "2"), doubt


def _best(ranking: list[Candidate]) -> Morphology | None:
    return Morphology.parse(ranking[0].code) if ranking else None


def _with_behaviour(ranking: list[Candidate], old: str, new: str) -> list[Candidate]:
    return _remapped(ranking, lambda code: code._replace(behaviour=new) if code.behaviour in old else code)


def _is_spread(stage: TnmStage | None, its: _Words) -> bool:
    return "spread" in its.terms or bool(stage and stage.m.startswith(("1", "+")))


def _behaviour_by_stage(stage: TnmStage | None, its: _Words) -> str:
    """CANTEMIST teaches that any M means metastasis, but a tumour named with a stage short of M1 is a primary."""
    if not (stage and stage.is_valid and (its.named or "tumour" in its.terms)):
        return ""
    if _is_spread(stage, its):
        return ""
    return "2" if stage.t in ("is", "a") and "invasive" not in its.terms else "3"


def _as_named(ranking: list[Candidate], name: Morphology, its: _Words) -> list[Candidate]:
    """Where a mention says more than the name in it, the name gives the histology and the normalizer the rest."""
    if name.histology == _ANY_TUMOUR:
        return ranking
    if not its.is_qualified_name:
        return _remapped(ranking, lambda c: c._replace(histology=name.histology) if c.histology == _ANY_TUMOUR else c)

    def settled(code: Morphology) -> Morphology:
        keeps_behaviour = code.behaviour == "6" or its.terms & {"in_situ", "invasive", "non_invasive"}
        return code._replace(histology=name.histology, behaviour=code.behaviour if keeps_behaviour else name.behaviour)

    total = sum(candidate.confidence for candidate in ranking)
    shares = [candidate._replace(confidence=candidate.confidence / total) for candidate in ranking]
    return _remapped(shares, settled) or [Candidate(name.code, 1.0)]


def _remapped(ranking: Iterable[Candidate], move: Callable[[Morphology], Morphology]) -> list[Candidate]:
    """The ranking with each morphology mapped to another."""
    return _summed([(move(parts).code if (parts := Morphology.parse(code)) else code, p) for code, p in ranking])


def _summed(ranking: Iterable[tuple[str, float]]) -> list[Candidate]:
    """Equal codes add up their probabilities."""
    shares: dict[str, float] = {}
    for code, confidence in ranking:
        shares[code] = shares.get(code, 0.0) + confidence
    return [Candidate(code, shares[code]) for code in sorted(shares, key=shares.__getitem__, reverse=True)]


def _review_reason(mention: Mention, its: _Words, has_spread: bool) -> str:
    """Why the words do not bear out the accepted code, if they do not."""
    code = Morphology.parse(mention.codes[0]) if mention.codes else None
    if code and code.behaviour == "6" and mention.stage and not mention.stage.is_valid:
        return "A metastasis cannot be read from it."
    if not code or mention.assertion == "negated" or its.is_name:
        return ""
    # 8000 is where a model puts what it does not know, so it needs a word for a tumour or its spread.
    if code.histology == _ANY_TUMOUR and not (its.terms & {"spread", "tumour"} or mention.stage):
        return "" if code.behaviour == "6" and has_spread else "Its words name no tumour or metastasis."
    if code.behaviour == "3" and "non_invasive" in its.terms:
        return "Its words deny invasion, and its likeliest code is of an invasive tumour."
    if code.behaviour == "2" and "invasive" in its.terms:
        return "Its words speak of invasion, and its likeliest code is of a tumour in situ."
    return ""
