"""The mentions that tell of a tumour of the patient's, each with how firmly it does so."""

from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from clintag.corpus.cache import cached
from clintag.corpus.codes import Morphology
from clintag.corpus.document import Mention
from clintag.corpus.text.tokens import words
from clintag.registry import rules
from clintag.registry.lexicon import OPERATION
from clintag.registry.report import CuedReport

# In tokens, between a word for metastasis and the tumour's name.
_METASTASIS_REACH = 8
_LIKELY = 0.6
# In letters, an abbreviation; in tokens, the way from a tumour to its organ.
_SHORT, _ORGAN_REACH = 3, 3
# In tokens, from a word such as "relapse" to the tumour, and from an operation to its cause.
_CUE_REACH, _OPERATION_REACH = 6, 5
_RESULTS = ("workup", "diagnostic")
_LUMPS = (("8000", "1"), ("8001", "1"), ("8004", "1"), ("8800", "1"))


class Certainty(IntEnum):
    DIAGNOSED = 0
    PAST = 1
    SUSPECTED = 2
    # A suspicion that the note goes on to answer. It can still say where the tumour is.
    ANSWERED = 3


@dataclass(slots=True)
class Finding:
    mention: Mention
    tokens: range
    # Histology and behaviour, with /3 for a metastasis.
    morphology: str
    status: Certainty
    is_metastasis: bool
    # Whether its morphology is likelier than not.
    is_coded: bool
    # Whether it only names a component of a tumour, or what one resembles.
    is_aside: bool

    @property
    def is_guess(self) -> bool:
        """Whether its code is unsure, or it is an abbreviation that may mean something else."""
        return not self.is_coded or _is_unsure_abbreviation(self.mention)


def findings_of(report: CuedReport) -> list[Finding]:
    return _Reader(report).findings()


def probabilities(mention: Mention) -> dict[str, float]:
    """Of each morphology. A mention may lack a code only because its grade is unsure."""
    summed: dict[str, float] = defaultdict(float)
    for candidate, confidence in mention.candidates:
        if code := _parsed(candidate):
            summed[_of_primary(code)] += confidence
    return summed


def _is_unsure_abbreviation(mention: Mention) -> bool:
    return len(mention.text) <= _SHORT and mention.needs_review


_parsed = cached(10_000)(Morphology.parse)


@cached(10_000)
def _of_primary(code: Morphology) -> str:
    return f"{code.histology}/{'3' if code.behaviour in '69' else code.behaviour}"


class _Reader:
    def __init__(self, report: CuedReport) -> None:
        self._report, self._layout = report, report.layout
        self._coded = [
            (mention, tokens, code)
            for mention, tokens in report.mentions
            if (codes := mention.codes or mention.best_codes) and (code := _parsed(codes[0]))
        ]

    def findings(self) -> list[Finding]:
        findings, reached = [], 0
        for mention, tokens, code in self._coded:
            if mention.end <= reached or not (morphology := self._morphology(mention, tokens, code)):
                continue
            if (status := self._status(mention, tokens, morphology)) is not None:
                # A name within a name adds nothing, unless the longer one has no code.
                reached = mention.end if mention.codes and not rules.is_unnamed(morphology) else reached
                is_coded = bool(mention.codes) or probabilities(mention)[morphology] >= _LIKELY
                is_coded &= not self._is_miscoded(tokens, code)
                is_metastasis, is_aside = self._is_metastasis(tokens, code), self._is_aside(tokens)
                findings.append(Finding(mention, tokens, morphology, status, is_metastasis, is_coded, is_aside))
        return findings

    def _morphology(self, mention: Mention, tokens: range, code: Morphology) -> str:
        """Empty for a lump, a lesion or a bare stage, which name no tumour."""
        links, certainty = self._report.links, self._report.certainty
        # An abbreviation such as "Ca" that nothing supports, not even a site, is calcium or a marker.
        if code.histology < "8012" and _is_unsure_abbreviation(mention) and not self._has_organ(tokens):
            return ""
        if certainty.of_kind(range(tokens.start, tokens.start + 1), "lookalike"):
            return ""
        if code.histology == "8000" and code.behaviour not in "01":
            if self._is_spread_of_infection(tokens):
                return ""
            has_word = links.of_kind(tokens, "tumour", "metastasis", "metastatic", "malignant")
            is_sure = mention.stage or (mention.codes and code.behaviour == "3")
            return rules.CANCER if code.behaviour != "2" and (has_word or is_sure) else ""
        if code[:2] in _LUMPS:
            if not certainty.of_kind(tokens, "neoplasm", "tumour"):
                return ""
            return rules.CANCER if self._is_staged_or_treated(tokens) else rules.NEOPLASM
        if _of_primary(code) in rules.MALIGNANT_BY_NAME or self._is_miscoded(tokens, code):
            return f"{code.histology}/3"
        # A carcinomatosis is the spread of any tumour.
        return rules.CANCER if code.behaviour == "9" and code.histology == "8010" else _of_primary(code)

    def _is_spread_of_infection(self, tokens: range) -> bool:
        links, certainty = self._report.links, self._report.certainty
        if not certainty.of_kind(tokens, "seeding") or links.of_kind(tokens, "tumour", "metastatic", "malignant"):
            return False
        return bool(certainty.of_kind(self._layout.sentence(tokens.start), "infection", "benign"))

    def _is_miscoded(self, tokens: range, code: Morphology) -> bool:
        """A name with "sarcoma" or "carcinoma" in it is never benign."""
        return code.behaviour in "01" and bool(self._report.certainty.of_kind(tokens, "cancer"))

    def _status(self, mention: Mention, tokens: range, morphology: str) -> Certainty | None:
        if mention.subject == "family" or mention.assertion == "negated":
            return self._of_denied(mention, tokens, morphology)
        if morphology == rules.NEOPLASM and (status := self._of_neoplasm(mention, tokens)) != Certainty.SUSPECTED:
            return status
        if mention.assertion == "uncertain" or morphology == rules.NEOPLASM:
            return self._of_doubted(mention, tokens, morphology)
        return Certainty.PAST if mention.historical else Certainty.DIAGNOSED

    def _of_denied(self, mention: Mention, tokens: range, morphology: str) -> Certainty | None:
        """A cancer that is ruled out, or a relative's, counts only if it was once there or its status is unsure."""
        if not rules.is_malignant(morphology) or mention.stage:
            return None
        # "No residual carcinoma" says that there was one.
        is_gone = mention.historical or self._report.certainty.of_kind(range(tokens.start, tokens.stop + 2), "residual")
        if mention.subject != "family" and is_gone and not rules.is_unnamed(morphology):
            return Certainty.PAST
        return Certainty.SUSPECTED if mention.needs_review and mention.codes and self._last_denial < 0 else None

    def _of_doubted(self, mention: Mention, tokens: range, morphology: str) -> Certainty | None:
        cues = self._cues(mention)
        if "hypothetical" in cues or (mention.stage and rules.is_unnamed(morphology)):
            return None
        is_question = self._layout.section(tokens.start) == "request" or "question" in cues
        is_vague = is_question or morphology.startswith("8000")
        if mention.assertion == "affirmed" and not is_question and self._has_organ(tokens):
            # The pneumonia of a patient with a "neoplasm of the lung" does not take its place.
            return (
                Certainty.ANSWERED if self._is_answered(tokens, True, self._last_benign_result) else Certainty.SUSPECTED
            )
        if "diagnostic" not in cues or is_vague:
            return (
                Certainty.ANSWERED if self._is_answered(tokens, is_vague, self._last("benign")) else Certainty.SUSPECTED
            )
        # A denial or a benign tumour further on may be another lesion's, but it is reason enough to look.
        is_contested = max(self._last_denial, self._last_benign_tumour) >= self._after_reply(tokens)
        return Certainty.SUSPECTED if is_contested and not self._is_final(tokens) else Certainty.DIAGNOSED

    def _of_neoplasm(self, mention: Mention, tokens: range) -> Certainty:
        """A clinician's "neoplasm of the colon" is likely a cancer, and a bare "tumour" may be any lump."""
        is_of_organ = self._has_organ(tokens) or self._is_operated(tokens)
        is_neoplasm = bool(self._report.certainty.of_kind(tokens, "neoplasm"))
        if mention.historical and is_of_organ and (is_neoplasm or self._last_benign_tumour < 0):
            return Certainty.PAST
        is_told = not (is_of_organ or is_neoplasm) or (self._last_benign_tumour >= 0 and not is_of_organ)
        return Certainty.ANSWERED if is_told else Certainty.SUSPECTED

    def _has_organ(self, tokens: range) -> bool:
        near = self._report.places.within(range(tokens.start, tokens.stop + _ORGAN_REACH))
        return any(place.kind not in rules.REGIONS for place in near)

    def _is_operated(self, tokens: range) -> bool:
        """As in "nephrectomy for a tumour"."""
        before = self._layout.before(tokens.start, _OPERATION_REACH)
        is_cause = bool(self._report.links.of_kind(before[-2:], "by"))
        return is_cause and any(place.kind.startswith(OPERATION) for place in self._report.places.within(before))

    def _is_answered(self, tokens: range, is_question: bool, last_benign: int) -> bool:
        """A clinician's question is answered by any later diagnosis. A pathologist's doubt needs a benign tumour."""
        layout = self._layout
        is_in_diagnosis = layout.section(tokens.start) == "diagnosis"
        if self._last("inconclusive") > max(tokens.start, self._last_benign_tumour):
            return False
        if is_question:
            is_concluded = layout.last_diagnosis >= tokens.stop and not is_in_diagnosis
            return is_concluded or max(self._last_denial, self._last_benign_tumour, last_benign) >= tokens.stop
        return not self._is_final(tokens) and self._last_benign_tumour >= self._after_reply(tokens)

    def _is_final(self, tokens: range) -> bool:
        return self._layout.section(tokens.start) == "diagnosis" or bool(self._layout.specimen(tokens.start))

    def _after_reply(self, tokens: range) -> int:
        """Where the sentences end that may still be part of a mention's own diagnosis."""
        return self._layout.following(tokens.start, 1).stop

    def _is_metastasis(self, tokens: range, code: Morphology) -> bool:
        """True of "metastasis of a carcinoma" and "metastatic carcinoma", and false of "carcinoma with metastases"."""
        if code.histology == "8000" or code.behaviour == "9":
            return code.behaviour in "69"
        links, layout = self._report.links, self._layout
        if "metastasis" in links.last:
            before = range(layout.before(tokens.start, _METASTASIS_REACH).start, tokens.start + 1)
            if any(self._report.roles[link.start - 1] != "absent" for link in links.of_kind(before, "metastasis")):
                return True
        words_for_it = links.of_kind(range(tokens.start, tokens.stop + 1), "metastatic")
        return bool(words_for_it) and words_for_it[0].start in layout.sentence(tokens.start)

    def _is_aside(self, tokens: range) -> bool:
        cues = self._report.certainty.of_kind(range(tokens.start - _CUE_REACH, tokens.start), "aside")
        return bool(cues) and cues[-1].end == tokens.start

    def _is_staged_or_treated(self, tokens: range) -> bool:
        near = self._layout.following(tokens.start, 1)
        return bool(self._report.certainty.of_kind(near, "malignant", "treatment") or self._report.stages)

    def _cues(self, mention: Mention) -> set[str]:
        """The kinds of the words that decided a mention's assertion."""
        return {cue.kind for cue in self._report.lexicon.matcher.find_all(words(mention.cue))["certainty"]}

    def _last(self, kind: str) -> int:
        return self._report.certainty.last.get(kind, -1)

    @cached_property
    def _last_denial(self) -> int:
        """Where a tumour is last ruled out. To rule out a metastasis says nothing of the primary."""
        denied = (
            at
            for m, at, code in self._coded
            if m.assertion == "negated" and code.behaviour in "13" and not m.needs_review and not self._is_relapse(at)
        )
        return max((tokens.start for tokens in denied), default=-1)

    def _is_relapse(self, tokens: range) -> bool:
        first = self._layout.before(tokens.start, _CUE_REACH).start
        return bool(self._report.certainty.of_kind(range(first, tokens.stop), "relapse"))

    @cached_property
    def _last_benign_result(self) -> int:
        """Where a biopsy or a diagnosis last gives something that is no tumour, in its sentence or the next."""
        layout, cues = self._layout, self._report.certainty.all
        results = {layout.number(cue.start) + after for cue in cues if cue.kind in _RESULTS for after in (0, 1)}
        benign = (cue.start for cue in cues if cue.kind == "benign")
        return max((at for at in benign if layout.number(at) in results or self._is_final(range(at, at))), default=-1)

    @cached_property
    def _last_benign_tumour(self) -> int:
        named = (
            tokens
            for mention, tokens, code in self._coded
            if code.behaviour in "01" and code[:2] not in _LUMPS
            if mention.codes and (mention.assertion == "affirmed" or "diagnostic" in self._cues(mention))
        )
        return max((tokens.start for tokens in named), default=-1)
