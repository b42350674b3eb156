"""The rules that give a mention its status, from its place among a sentence's cues.

They follow ConText (Harkema et al. 2009), which extends NegEx from negation to doubt, subject and time.
"""

from dataclasses import dataclass
from itertools import compress, pairwise
from typing import NamedTuple

from clintag.assertion.boxes import Answer, Options
from clintag.assertion.clause import DOUBTING, NEGATING, CuedSentence, Scope
from clintag.assertion.forms import answer_to
from clintag.assertion.sections import NO_SECTION, Section
from clintag.corpus.document import Mention
from clintag.corpus.text.cues import Cue

_NEARBY = 8
_LINKS_TO_A_RELATIVE = ("of_relative", "place", "within", "(", ":")
_OF_FAMILY = frozenset(("relative", "family_history", "of_a_relative", "whose_relative"))
_OF_THE_PAST = frozenset(("history", "family_history", "long_ago"))
_TO_ACCOUNT_FOR = frozenset((*NEGATING, "uncertainty", "warning", "family_words", "relative", "family_history"))
_ASSERTIONS = {
    **dict.fromkeys((*NEGATING, "negative_result", "zero_count", "denied", "no"), "negated"),
    **dict.fromkeys((*DOUBTING, "doubted", "unsure", "unanswered", "request", "naming"), "uncertain"),
}


class Status(NamedTuple):
    # The kind of cue, answer or section that decides the assertion, and its words.
    kind: str = ""
    cue: str = ""
    is_answer: bool = False

    @property
    def assertion(self) -> str:
        return _ASSERTIONS.get(self.kind, "affirmed")


_PLAIN = Status()


@dataclass(slots=True)
class Place:
    """A mention's tokens within their sentence. Cues inside the mention are part of its name, and do not count."""

    sentence: CuedSentence
    section: Section
    lead_in: Section
    options: Options | None
    start: int
    end: int

    def assess(self, mention: Mention, status: Status) -> Mention:
        relative, past, heading = self._relative(), self._past(), self._heading()
        cue = status.cue
        if relative or past or heading.kind:
            cues = [cue, *map(self.sentence.quote, filter(None, (relative, past))), heading.cue]
            cue = "; ".join(dict.fromkeys(filter(None, cues)))
        return mention.changed(
            assertion=status.assertion,
            subject=_subject(relative, heading),
            historical=bool(past) or status.kind == "ceased" or bool(heading.kind),
            cue=cue,
        )

    def status(self) -> Status:
        """A form's answer comes first, then the sentence's cues, then its list's lead-in and its section."""
        sentence = self.sentence
        if answer := self._answer():
            return Status(answer.kind, answer.cue, is_answer=True)
        if cue := self._governing_cue() or self._naming():
            return Status(cue.kind, sentence.quote(cue))
        if self.lead_in.kind:
            return Status(self.lead_in.kind, self.lead_in.cue)
        if self.section.kind == "request" and not self._is_established():
            return Status("request", self.section.cue)
        return _PLAIN

    def subject(self) -> str:
        return _subject(self._relative(), self._heading())

    def _answer(self) -> Answer | None:
        """The answer to the field that the mention names or, failing that, what its box says."""
        answer = answer_to(self.sentence, self.start, self.end, has_boxes=bool(self.options))
        if not self.options:
            return answer
        option = self.options.at(self.sentence.offset(self.start))
        # In "Metástasis: Sí ☒ No ☐" the box is the answer's, but one before the mention is its own.
        if not option or (answer and not option.box_leads):
            return answer
        if option.is_ticked and answer and answer.kind != "unanswered":
            return answer
        # A ticked option means what its own words say. Those of the options beside it do not count.
        own = (cue for cue in self.sentence.cues if option.start <= self.sentence.offset(cue.start) < option.end)
        return None if option.is_ticked and any(cue.kind in _ASSERTIONS for cue in own) else self.options.answer(option)

    def _relative(self) -> Cue | None:
        kinds = self.sentence.kinds
        if _OF_FAMILY.isdisjoint(kinds):
            return None
        if cue := self._last_before(_OF_FAMILY):
            return cue
        for cue in self._after(2 * _NEARBY, "relative", "family_history", "of_a_relative"):
            is_linked = cue.kind == "of_a_relative" or kinds[cue.start - 1] in _LINKS_TO_A_RELATIVE
            if is_linked and not {",", "phrase_end", "conjunction"} & set(kinds[self.end : cue.start - 1]):
                return cue
        return None

    def unaccounted_word(self, mention: Mention, status: Status) -> str:
        """A negative, doubtful or family word near the mention that no rule used."""
        for cue in self.sentence.cues:
            if cue.kind not in _TO_ACCOUNT_FOR:
                continue
            before = 0 <= self.start - cue.end <= _NEARBY
            is_near = before or 0 <= cue.start - self.end <= _NEARBY // 2
            if is_near and self._is_unaccounted(cue, before, mention, status):
                between = self.sentence.kinds[cue.end : self.start] + self.sentence.kinds[self.end : cue.start]
                if not {"clause_end", "patient", "diagnosed", "confirmed"} & set(between):
                    return self.sentence.quote(cue)
        return ""

    def _is_unaccounted(self, cue: Cue, before: bool, mention: Mention, status: Status) -> bool:
        if cue.kind == "family_words" or (cue.kind in ("relative", "family_history") and not before):
            return mention.subject != "family"
        if mention.assertion != "affirmed" or status.kind:
            return False
        if cue.kind in (*NEGATING, "uncertainty"):
            scopes = (scope.tokens for scope in self.sentence.scopes if scope.cue == cue)
            return not any(self.sentence.kinds[at] in ("", "change", "evidence") for its in scopes for at in its)
        return cue.kind == "warning"

    def _heading(self) -> Section:
        holds = self.section.kind in ("family", "history") and "patient" not in self.sentence.kinds[: self.start]
        return self.section if holds else NO_SECTION

    def _is_established(self) -> bool:
        """A request may also tell of a tumour that is known already."""
        cues = self.sentence.cues
        return bool(self._past() or self._relative() or any(cue.kind in ("diagnosed", "known") for cue in cues))

    def _naming(self) -> Cue | None:
        """The name of a unit, a test or a syndrome that runs into the mention: "Unidad de Cáncer de Mama"."""
        words, start, terms = self.sentence.words, self.start, self.sentence.cue_list.terms
        # In "panel de LMA/SMD", the second name stands where the first does.
        while words[start - 1] in ("/", "-") and start > max(self.start - _NEARBY, 1):
            start -= 2
        reach = max(start - _NEARBY, 0)
        for first in compress(range(reach, start), map(terms.opener(("naming",)), words[reach:start])):
            cue = terms.at(words, first)
            if cue and cue.kind == "naming" and cue.end > start:
                return cue
        return None

    def _governing_cue(self) -> Cue | None:
        reaching = list(filter(self._lies_in, self.sentence.scopes))
        if not reaching:
            return None
        cue = min((scope.cue for scope in reaching), key=lambda c: max(self.start - c.end, c.start - self.end))
        # "La sospecha de linfoma se confirmó" and "recherche de métastases négative" answer the doubt.
        verdicts = (s.cue for s in reaching if s.backward and s.cue.kind not in (*DOUBTING, "doubted"))
        if cue.kind in ("uncertainty", "doubted"):
            # "No se observan imágenes sugestivas de metástasis" denies the doubt itself.
            denials = (s.cue for s in self._denials_of(cue) if s.cue.end < cue.start or s.cue.kind != "negation")
            return next(denials, next(verdicts, cue))
        if cue.kind == "confirmed":
            return next((scope.cue for scope in reaching if scope.cue.kind in NEGATING), cue)
        return cue

    def _denials_of(self, cue: Cue) -> list[Scope]:
        return [s for s in self.sentence.scopes if s.cue.kind in NEGATING and not s.backward and cue.start in s.tokens]

    def _lies_in(self, scope: Scope) -> bool:
        sentence, kind = self.sentence, scope.cue.kind
        if not scope.backward:
            return self.start in scope.tokens and (self.start == scope.cue.end or not self._is_taken_for_granted)
        if self.end - 1 not in scope.tokens:
            return False
        if kind != "confirmed" and (self._is_taken_for_granted or self._is_complement):
            return False
        if kind == "zero_count":
            named = sentence.cue_list.terms.find(sentence.words[self.start : self.end])
            is_spread = any(cue.kind == "spread" and not cue.start for cue in named)
            return is_spread or sentence.kinds[self.start - 1] == "evidence"
        if kind == "negative_result":
            return self._is_the_result(scope)
        return True

    @property
    def _is_taken_for_granted(self) -> bool:
        return self.sentence.is_presupposed(self.start)

    @property
    def _is_complement(self) -> bool:
        """In "l'exérèse de la tumeur" and "la guérison de ce cancer", what follows is said of the first noun."""
        kinds, at = self.sentence.kinds, self.start - 1
        while at > 0 and kinds[at] == "definite" and not self.sentence.is_link(at):
            at -= 1
        is_known = self.sentence.cue_list.terms.kind_of(self.sentence.words[self.start - 1]) == "demonstrative"
        return at > 0 and self.sentence.is_link(at) and (is_known or "change" in kinds[max(at - 2, 0) : at])

    def _is_the_result(self, scope: Scope) -> bool:
        """In "carcinoma HER2 negativo" and "el estudio del seminoma fue negativo", something else is negative."""
        sentence = self.sentence
        if any(s.cue.kind == "uncertainty" and self.start in s.tokens for s in sentence.scopes):
            return True
        if self.end != scope.tokens.stop or (self.start > 1 and sentence.kinds[self.start - 1] == "definite"):
            return False
        last, first = sentence.forms[self.end - 1], sentence.forms[self.start]
        is_marker = not last.isalpha() or (last.isupper() and (len(last) <= 4 or not first.isupper()))
        return self.end - self.start == 1 or not is_marker

    def _past(self) -> Cue | None:
        kinds = self.sentence.kinds
        if _OF_THE_PAST.isdisjoint(kinds):
            return None
        later = (
            c for c in self._after(_NEARBY, "long_ago") if not {",", "conjunction"} & set(kinds[self.end : c.start])
        )
        return self._last_before(_OF_THE_PAST) or next(later, None)

    def _last_before(self, kinds: frozenset[str]) -> Cue | None:
        """The last such cue before the mention, unless a clause's end or a word for the patient follows it."""
        for cue in reversed([cue for cue in self.sentence.cues if cue.end <= self.start]):
            if cue.kind in kinds and not self._is_closed(cue):
                return cue
            if cue.kind in ("clause_end", "patient"):
                break
        return None

    def _is_closed(self, cue: Cue) -> bool:
        """A cue in brackets ends with them, and a denied one ("sin antecedentes familiares") with the denial."""
        between = self.sentence.kinds[cue.end : self.start]
        if between.count(")") > between.count("(") or (cue.kind == "history" and "recent" in between):
            return True
        if cue.kind == "whose_relative" and "," in between:
            return True
        # In "avant le mariage de son fils, elle a eu…", the clause has a subject of its own.
        if cue.kind == "of_a_relative" and self.sentence.is_link(cue.start) and (",", "verbs") in pairwise(between):
            return True
        # "Con antecedentes familiares de melanoma, diagnosticada de…" names no relative who could have been.
        if cue.kind == "family_history" and (",", "diagnosed") in pairwise(between):
            return "relative" not in between and "of_a_relative" not in between
        denials = [scope.cue for scope in self._denials_of(cue)]
        return bool(denials) and not any(s.cue in denials and self.start in s.tokens for s in self.sentence.scopes)

    def _after(self, reach: int, *kinds: str) -> list[Cue]:
        nearby = [cue for cue in self.sentence.cues if self.end <= cue.start < self.end + reach]
        stop = next((cue.start for cue in nearby if cue.kind in ("clause_end", "patient")), self.end + reach)
        return [cue for cue in nearby if cue.kind in kinds and cue.start < stop]


def _subject(relative: Cue | None, heading: Section) -> str:
    return "family" if relative or heading.kind == "family" else "patient"
