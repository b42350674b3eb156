"""What a note's UICC TNM stages, as `tnm` reads them, say of its mentions."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from clintag.assertion import tnm
from clintag.assertion.clause import CuedSentence
from clintag.assertion.note import CuedNote
from clintag.assertion.place import Place
from clintag.corpus.document import Mention, Staging, TnmStage
from clintag.corpus.text.cues import CueList
from clintag.corpus.text.tokens import words

# In tokens, between an M and a word that makes something else of it.
_NEARBY = 4
_UNREADABLE = "It looks like a TNM stage, but breaks the rules of one."
_LONE_M = "Nothing shows that this M is a TNM stage."


def with_own_stage(text: str, mention: Mention, stages: Sequence[tnm.Written], cues: CueList) -> Mention:
    """A bare stage is a mention of metastasis, and its M decides. A tumour named with its stage keeps its status."""
    held = _held(mention, stages) if stages else ()
    rest = _outside(text, mention, held) if held else text[mention.start : mention.end]
    if tnm.looks_like_a_stage(rest) or (held and tnm.has_unread_category(rest)):
        assertion = mention.assertion if _names_a_tumour(tnm.without_lookalikes(rest), cues) else "uncertain"
        return mention.changed(stage=TnmStage(is_valid=False), assertion=assertion).for_review(_UNREADABLE)
    if not held:
        return mention
    categories = [category for stage in held for category in stage.categories]
    own = [each for each in categories if mention.start < each.end and each.start < mention.end]
    # Without a T or an N, the M0 of "leucemia mieloide aguda M0" is a subtype.
    is_subtype = len(categories) == 1 and cues.terms.holds("leukaemia", words(rest))
    if not own or is_subtype:
        return mention
    stage = tnm.stage_of([each for each in categories if each in own or each.letter == "n"])
    if not (stage.n or stage.m):
        return mention.changed(stage=stage)
    assertion = tnm.assertion_of(stage)
    return mention.changed(
        stage=stage,
        assertion=mention.assertion if assertion == "affirmed" or _names_a_tumour(rest, cues) else assertion,
        positive_nodes=tnm.is_positive(stage.n),
        cue="; ".join(filter(None, (tnm.explained(stage), mention.cue))),
    )


def with_lone_m_doubted(mentions: Sequence[Mention], stages: Sequence[tnm.Written], note: CuedNote) -> list[Mention]:
    """An artery and a bone of the foot are called M1 too, so an M1 by itself needs a tumour or a word for a stage."""
    lone = [_is_lone_m(mention, stages) for mention in mentions]
    if not any(lone):
        return list(mentions)
    is_about_cancer = not all(lone) or any(_speaks_of_cancer(note.sentences[at]) for at in range(len(note.sentences)))
    checked = []
    for mention, is_lone in zip(mentions, lone, strict=True):
        if is_lone and not (is_about_cancer and _may_be_a_stage(note.place_of(mention.start, mention.end))):
            assertion = "uncertain" if mention.assertion == "affirmed" else mention.assertion
            mention = mention.changed(stage=TnmStage(is_valid=False), assertion=assertion, cue="").for_review(_LONE_M)
        checked.append(mention)
    return checked


def with_stage_in_situ(mentions: Sequence[Mention], stages: Sequence[tnm.Written], note: CuedNote) -> list[Mention]:
    """A pTis or pTa says that the tumour named last in its sentence has not invaded."""
    mentions = list(mentions)
    for written in stages:
        t = written.stage.t
        before = bisect_right(mentions, written.start, key=lambda mention: mention.end) - 1
        if t in ("is", "a") and written.is_unmistakable and before >= 0 and not mentions[before].stage:
            sentence = note.place_of(written.start, written.end).sentence
            if sentence.start <= mentions[before].start:
                mentions[before] = mentions[before].changed(stage=TnmStage(t=t))
    return mentions


def _is_lone_m(mention: Mention, stages: Sequence[tnm.Written]) -> bool:
    is_positive = mention.stage is not None and tnm.is_positive(mention.stage.m)
    return is_positive and not any(stage.is_unmistakable for stage in _held(mention, stages))


def _speaks_of_cancer(sentence: CuedSentence) -> bool:
    kinds = {cue.kind for cue in (*sentence.cues, *sentence.cue_list.terms.find(sentence.words))}
    return bool(kinds & {"stage_words", "tumour", "tumour_type"})


def _may_be_a_stage(place: Place) -> bool:
    nearby = place.sentence.words[max(place.start - _NEARBY, 0) : place.end + _NEARBY]
    return not place.sentence.cue_list.terms.holds("not_a_stage", nearby)


def _held(mention: Mention, stages: Sequence[tnm.Written]) -> Sequence[tnm.Written]:
    """The stages that overlap the mention."""
    first = bisect_right(stages, mention.start, key=lambda stage: stage.end)
    return stages[first : bisect_left(stages, mention.end, key=lambda stage: stage.start)]


def stated(text: str, stages: Sequence[tnm.Written], mentions: Sequence[Mention]) -> Iterator[Staging]:
    """The note's stages. A lone category such as "M1" counts only if a mention has read it as one."""
    staged = {mention.start for mention in mentions if mention.stage and not mention.needs_review}
    for written in stages:
        if written.is_unmistakable or written.start in staged:
            stage, first = written.stage, written.categories[0]
            prefix = tnm.prefix_of(text[first.start : first.end], first)
            nodes = "positive" if tnm.is_positive(stage.n) else "negative" if stage.n == "0" else ""
            yield Staging(written.start, written.end, prefix, stage, nodes)


def _outside(text: str, mention: Mention, stages: Sequence[tnm.Written]) -> str:
    """The mention's text without its stages."""
    starts, ends = [mention.start, *(stage.end for stage in stages)], [*(stage.start for stage in stages), mention.end]
    return " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _names_a_tumour(rest: str, cues: CueList) -> bool:
    """Whether a mention has any word beside those of a stage."""
    others = words(rest)
    of_stage = {at for cue in cues.find(others) if cue.kind == "stage_words" for at in range(cue.start, cue.end)}
    return any(len(word) > 2 and word.isalpha() and at not in of_stage for at, word in enumerate(others))
