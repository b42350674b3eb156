"""The section heading that a sentence stands under, and any list lead-in, such as "No se observan:"."""

from typing import NamedTuple

from clintag.assertion.clause import NEGATING, VERBS, CuedSentence, quote
from clintag.assertion.sentences import Sentences, breaks_before, opens_item
from clintag.corpus.text.sections import last_of_diagnosis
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


def sectioned(view: View, sentences: Sentences) -> dict[int, tuple[Section, Section]]:
    """The section and the lead-in of each sentence that may have one, by its number."""
    text, words, headings, found = view.clean.text, view.tokens.words, view.headings, {}
    # A clinician's diagnosis is only a suspicion where a pathologist's follows it.
    last_diagnosis = last_of_diagnosis(headings)
    section = lead_in = NO_SECTION
    previous_was_heading = has_bullets = False
    for number, (first, stop) in enumerate(sentences.bounds):
        heading = headings.get(first)
        # Outside any section, most sentences can change nothing, and their cues need not be looked for.
        if not (section.kind or lead_in.kind or heading or words[stop - 1] != "."):
            previous_was_heading = False
            continue
        sentence, previous = sentences[number], sentences.forms(number - 1) if number else []
        breaks = breaks_before(view, first) if number else 2
        is_item = opens_item(sentence.words)
        if heading:
            is_settled = heading.kind != "request" or heading.start < last_diagnosis
            kind = heading.kind if heading.kind != "other" and is_settled else ""
            section = Section(kind, quote(text, view.tokens, heading.start, heading.end), heading.inline)
        elif not (is_item or previous_was_heading) and _leaves(section, sentence, previous, breaks):
            section = NO_SECTION
        if not is_item and (heading or has_bullets or not _is_plain_item(sentence, breaks)):
            lead_in = NO_SECTION
        has_bullets = is_item
        found[number] = section, lead_in
        if cue := sentence.opens_list():
            # Without a colon, only bullets show that a list follows.
            lead_in, has_bullets = Section(cue.kind, sentence.quote(cue)), sentence.words[-1] != ":"
        if section.kind in ("family", "history") and not heading and "patient" in sentence.kinds:
            section = NO_SECTION
        previous_was_heading = bool(heading and not heading.inline)
    return found


def _leaves(section: Section, sentence: CuedSentence, previous: list[str], breaks: int) -> bool:
    if not section.kind or (section.kind in ("family", "history") and "relative" in sentence.kinds[:4]):
        return False
    if breaks > (0 if section.inline else 1):
        return True
    # A whole statement that names no relative has left the family's list for the patient's story.
    if section.kind == "family" and _is_statement(sentence):
        return True
    return bool(breaks or section.inline) and _is_title(sentence, previous)


def _is_plain_item(sentence: CuedSentence, breaks: int) -> bool:
    is_short = len(sentence.words) <= _LONGEST_PLAIN_ITEM
    return breaks == 1 and is_short and not {":", *VERBS} & set(sentence.kinds)


def _is_title(sentence: CuedSentence, previous: list[str]) -> bool:
    """An unknown title ends a section too, but "Cáncer de mama: sí" and "Cáncer: una tía" lie within it."""
    kinds = sentence.kinds[:-1]
    if "relative" in kinds:
        return False
    if ":" in kinds[: _LONGEST_TITLE + 1]:
        return kinds[-1] == ":" or kinds[kinds.index(":") + 1 :].count("") > 1
    return _in_capitals(sentence.forms) and kinds[-1] != "." and bool(previous and not _in_capitals(previous))


def _in_capitals(forms: list[str]) -> bool:
    letters = "".join(forms)
    return letters.isupper() and len(letters) > 5


def _is_statement(sentence: CuedSentence) -> bool:
    kinds = set(sentence.kinds)
    return bool(kinds & set(VERBS)) and not kinds & {"relative", "family_history", *NEGATING}
