"""A note's sentences, each with its section heading and any list lead-in, such as "No se observan:"."""

from collections.abc import Iterator
from typing import NamedTuple

from clintag.assertion.clause import NEGATING, VERBS, CuedSentence, quote
from clintag.corpus.text.cues import CueList
from clintag.corpus.text.sentences import BULLETS, MAX_SENTENCE, line_breaks
from clintag.corpus.text.view import View

_LONGEST_TITLE = 7
_LONGEST_PLAIN_ITEM = 6


class Section(NamedTuple):
    # The kind of a heading, the kind of a lead-in's cue, or nothing.
    kind: str = ""
    cue: str = ""
    # Its content starts on the heading's own line, and so ends with that line unless a list follows.
    inline: bool = False


NO_SECTION = Section()


def sectioned(view: View, cues: CueList) -> Iterator[tuple[CuedSentence, Section, Section]]:
    """Each sentence, with its section and its lead-in."""
    text, headings = view.clean.text, view.headings
    # A clinician's diagnosis is only a suspicion where a pathologist's follows it.
    last_diagnosis = max((at for at, heading in headings.items() if heading.kind == "diagnosis"), default=-1)
    section = lead_in = NO_SECTION
    previous, previous_was_heading, has_bullets = None, False, False
    for sentence in _sentences(view, cues):
        heading = headings.get(sentence.bounds.start)
        # Outside any section, most sentences can change nothing, and their cues need not be looked for.
        if not (section.kind or lead_in.kind or heading or sentence.words[-1] != "."):
            yield sentence, NO_SECTION, NO_SECTION
            previous, previous_was_heading = sentence, False
            continue
        breaks = line_breaks(text, previous.end, sentence.start) if previous else 2
        is_item = _is_item(sentence)
        if heading:
            is_settled = heading.kind != "request" or heading.start < last_diagnosis
            kind = heading.kind if heading.kind != "other" and is_settled else ""
            section = Section(kind, quote(text, view.tokens, heading.start, heading.end), heading.inline)
        elif not (is_item or previous_was_heading) and _leaves(section, sentence, previous, breaks):
            section = NO_SECTION
        if not is_item and (heading or has_bullets or not _is_plain_item(sentence, breaks)):
            lead_in = NO_SECTION
        has_bullets = is_item
        yield sentence, section, lead_in
        if cue := sentence.opens_list():
            # Without a colon, only bullets show that a list follows.
            lead_in, has_bullets = Section(cue.kind, sentence.quote(cue)), sentence.words[-1] != ":"
        if section.kind in ("family", "history") and not heading and "patient" in sentence.kinds:
            section = NO_SECTION
        previous, previous_was_heading = sentence, bool(heading and not heading.inline)


def _leaves(section: Section, sentence: CuedSentence, previous: CuedSentence | None, breaks: int) -> bool:
    if not section.kind or (section.kind in ("family", "history") and "relative" in sentence.kinds[:4]):
        return False
    if breaks > (0 if section.inline else 1):
        return True
    # A whole statement that names no relative has left the family's list for the patient's story.
    if section.kind == "family" and _is_statement(sentence):
        return True
    return bool(breaks or section.inline) and _is_title(sentence, previous)


def _is_item(sentence: CuedSentence) -> bool:
    first, second = sentence.words[0], sentence.words[1:2]
    return first in BULLETS or (len(first) <= 3 and second in ([")"], ["."], ["-"]))


def _is_plain_item(sentence: CuedSentence, breaks: int) -> bool:
    is_short = len(sentence.words) <= _LONGEST_PLAIN_ITEM
    return breaks == 1 and is_short and not {":", *VERBS} & set(sentence.kinds)


def _is_title(sentence: CuedSentence, previous: CuedSentence | None) -> bool:
    """An unknown title ends a section too, but "Cáncer de mama: sí" and "Cáncer: una tía" lie within it."""
    kinds = sentence.kinds[:-1]
    if "relative" in kinds:
        return False
    if ":" in kinds[: _LONGEST_TITLE + 1]:
        return kinds[-1] == ":" or kinds[kinds.index(":") + 1 :].count("") > 1
    return _in_capitals(sentence) and kinds[-1] != "." and bool(previous and not _in_capitals(previous))


def _in_capitals(sentence: CuedSentence) -> bool:
    letters = "".join(sentence.forms)
    return letters.isupper() and len(letters) > 5


def _is_statement(sentence: CuedSentence) -> bool:
    kinds = set(sentence.kinds)
    return bool(kinds & set(VERBS)) and not kinds & {"relative", "family_history", *NEGATING}


def _sentences(view: View, cues: CueList) -> Iterator[CuedSentence]:
    """The note's sentences, joined again where a line stops in mid-phrase, as "NO SE OBSERVAN" does."""
    text, tokens, headings = view.clean.text, view.tokens, view.headings
    pending: CuedSentence | None = None
    for start, end in view.sentences:
        following = CuedSentence(text, tokens, slice(start, end), cues)
        if pending and start not in headings and _runs_on(pending, following):
            following = CuedSentence(text, tokens, slice(pending.bounds.start, end), cues)
        elif pending:
            yield pending
        pending = following
    if pending:
        yield pending


def _runs_on(sentence: CuedSentence, following: CuedSentence) -> bool:
    if not sentence.words[-1].isalpha() and sentence.words[-1] != "'":
        return False
    if line_breaks(sentence.text, sentence.end, following.start) > 1 or _is_item(following):
        return False
    return (sentence.dangles or following.is_link(0)) and len(sentence.words) < 2 * MAX_SENTENCE
