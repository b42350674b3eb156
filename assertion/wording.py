"""Where a tagger's mention or its code says more than the words do.

The corpora hold few such cases, so a model codes "melanoma sin metástasis" as metastatic melanoma, and any
"lesión hepática" as a metastasis.
"""

from collections.abc import Iterator
from dataclasses import replace

from clintag.assertion.clause import NEGATING, CuedSentence
from clintag.assertion.cuelist import CueList
from clintag.assertion.staging import stage_of
from clintag.corpus.codes import Morphology
from clintag.corpus.document import Document, Mention
from clintag.corpus.tokens import tokenize, words

_LINKS = (",", "(", "-", "conjunction", "phrase_end", "clause_end")
_NEARBY = 40


def divided(document: Document, cues: CueList) -> Document:
    """Without the mentions that name no finding, and with a denied or doubted qualifier cut from its tumour."""
    kept = (mention for mention in document.mentions if not _names_no_finding(document.text, mention, cues.terms))
    parts = (part for mention in kept for part in _parts(document.text, mention, cues))
    return document.with_mentions({(part.label, part.fragments): part for part in parts}.values())


def _names_no_finding(text: str, mention: Mention, terms: CueList) -> bool:
    before, own = words(text[max(mention.start - _NEARBY, 0) : mention.start]), words(mention.text)
    found = terms.find(before + own + words(text[mention.end : mention.end + _NEARBY]))
    return any(c.kind == "no_finding" and c.start <= len(before) <= c.end - len(own) for c in found)


def _parts(text: str, mention: Mention, cues: CueList) -> Iterator[Mention]:
    named = [c for c in cues.terms.find(words(mention.text)) if c.kind in ("spread", "in_situ") and c.start]
    if named and len(mention.fragments) == 1:
        tokens = tokenize(mention.text)
        phrase = CuedSentence(tokens, slice(0, len(tokens)), cues)
        for scope in phrase.scopes:
            governed = next((cue for cue in named if cue.start in scope.tokens and not scope.backward), None)
            end = next((at for at in range(scope.cue.start, 0, -1) if phrase.kinds[at - 1] not in _LINKS), 0)
            if governed and end and scope.cue.kind in (*NEGATING, "uncertainty"):
                tumour = (mention.start, mention.start + tokens.ends[end - 1])
                qualifier = (mention.start + tokens.starts[governed.start], mention.end)
                for fragment in [tumour, qualifier] if governed.kind == "spread" else [tumour]:
                    yield Mention.within(text, mention.label, (fragment,), mention.confidence)
                return
    yield mention


def with_safe_codes(text: str, mentions: list[Mention], terms: CueList) -> list[Mention]:
    """A code that the words contradict, or do not support, goes to review."""
    kinds = [{cue.kind for cue in terms.find(words(mention.text))} for mention in mentions]

    def is_staged(mention: Mention) -> bool:
        return stage_of(text, mention.start, mention.end) is not None

    has_spread = any(
        ("spread" in its or is_staged(mention)) and (mention.assertion, mention.subject) == ("affirmed", "patient")
        for mention, its in zip(mentions, kinds, strict=True)
    )

    def is_doubtful(mention: Mention, its: set[str]) -> bool:
        code = Morphology.parse(mention.codes[0]) if mention.codes else None
        if not code or mention.assertion == "negated":
            return False
        # 8000 is where a model puts what it does not know, so it needs a word for a tumour or its spread.
        if code.histology == "8000" and not its & {"spread", "tumour"} and not is_staged(mention):
            return not (code.behaviour == "6" and has_spread)
        return {"3": "non_invasive" in its, "2": "invasive" in its}.get(code.behaviour, False)

    return [
        replace(mention, codes=(), needs_review=True) if is_doubtful(mention, its) else mention
        for mention, its in zip(mentions, kinds, strict=True)
    ]
