"""Rule-based post-processing: splitting a mention at a negation inside it, and dropping one that is no finding.

The corpora hold few such cases, so a tagger reads "melanoma sin metástasis" as one mention, which would be coded as
metastatic melanoma, and finds a tumour in "tamaño tumoral".
"""

from bisect import bisect_left
from collections.abc import Iterator

from clintag.corpus.document import Document, Mention
from clintag.corpus.text.cues import Cue, CueList
from clintag.corpus.text.tokens import Tokens

_DENYING = ("negation", "absence", "ceased", "uncertainty")
# What may stand between such a cue and the qualifier that it governs, and between a tumour and the cue.
_CARRYING = ("evidence", "verbs", "finding_verbs", "definite")
_LINKING = ("conjunction", "phrase_end", "clause_end")
_NEARBY = 8


def corrected(document: Document, cues: CueList) -> Document:
    """Without the mentions that name no finding, and with a denied or doubted qualifier cut from its tumour."""
    if not document.mentions:
        return document
    tokens, parts = document.viewed().tokens, []
    for mention in document.mentions:
        start, end = bisect_left(tokens.starts, mention.start), bisect_left(tokens.starts, mention.end)
        if _names_no_finding(tokens, start, end, cues.terms):
            continue
        if len(mention.fragments) == 1 and (stretches := list(_divided(tokens.words[start:end], cues))):
            fragments = [(tokens.starts[start + first], tokens.ends[start + last - 1]) for first, last in stretches]
            divided = (Mention.within(document.text, mention.label, (each,), mention.confidence) for each in fragments)
            parts += [part.for_review(mention.review_reason) for part in divided]
        else:
            parts.append(mention)
    return document.with_mentions({(part.label, part.fragments): part for part in parts}.values())


def _names_no_finding(tokens: Tokens, start: int, end: int, terms: CueList) -> bool:
    first = max(start - _NEARBY, 0)
    if not terms.may_hold(("no_finding",), tokens.words[first : start + 1]):
        return False
    found = terms.find(tokens.words[first : end + _NEARBY])
    return any(cue.kind == "no_finding" and cue.start <= start - first and end - first <= cue.end for cue in found)


def _divided(words: list[str], cues: CueList) -> Iterator[tuple[int, int]]:
    """The tumour's words and those of its metastasis, if a cue inside the mention governs a qualifier."""
    for qualifier in cues.terms.find(words) if len(words) > 2 and cues.may_hold(_DENYING, words) else ():
        if qualifier.kind not in ("spread", "in_situ"):
            continue
        before = [cue for cue in cues.find(words) if cue.end <= qualifier.start and cue.kind not in _CARRYING]
        if before and before[-1].kind in _DENYING and _governs(before[-1], qualifier, words, cues):
            end = _end_before(before, words)
            if end:
                yield 0, end
                if qualifier.kind == "spread":
                    yield qualifier.start, len(words)
                return


def _governs(cue: Cue, qualifier: Cue, words: list[str], cues: CueList) -> bool:
    """True of "sin enfermedad metastásica", but not of "no mutado metastásico", where "no" is the adjective's."""
    carrying = sum(each.end - each.start for each in cues.find(words[cue.end : qualifier.start]))
    others = qualifier.start - cue.end - carrying
    return others == 0 or (others == 1 and not cues.terms.holds("not", words[cue.start : cue.end]))


def _end_before(cues: list[Cue], words: list[str]) -> int:
    """Where the words end that come before the last cue, less any punctuation and linking words."""
    links = {at for cue in cues if cue.kind in _LINKING for at in range(cue.start, cue.end)}
    return next((at + 1 for at in reversed(range(cues[-1].start)) if words[at].isalnum() and at not in links), 0)
