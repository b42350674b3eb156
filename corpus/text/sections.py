"""The headings that open the sections of a note."""

import re
from itertools import compress, count
from typing import Literal, NamedTuple

from clintag.corpus.text.cues import CueList
from clintag.corpus.text.sentences import Bounds
from clintag.corpus.text.tokens import Tokens

# "request" is what a clinician tells the pathologist, and "diagnosis" what the pathologist answers.
SectionKind = Literal["family", "history", "request", "diagnosis", "other"]

_KINDS: dict[str, SectionKind] = {
    "family_history": "family",
    "family_heading": "family",
    "history": "history",
    "history_heading": "history",
    "request_heading": "request",
    "diagnosis_heading": "diagnosis",
    "other_heading": "other",
    "ambiguous_heading": "other",
}
_LISTS = tuple(_KINDS)
_LONGEST_HEADING = 7
_PAST_YEAR = re.compile(r"(?:\ben|\() (?:19|20)\d\d(?! -)\b")


class Heading(NamedTuple):
    kind: SectionKind
    # Its tokens, without the colon.
    start: int
    end: int
    # The section's text starts on the heading's own line.
    inline: bool


def find_headings(tokens: Tokens, sentences: Bounds, cues: CueList) -> dict[int, Heading]:
    """By the token that opens their sentence."""
    may_open, words, headings = cues.opener(_LISTS), tokens.words, {}
    for start, end in sentences:
        # Most sentences open with a word that is neither a heading's nor the letter or number of a list.
        word = words[start]
        if (may_open(word) or len(word) == 1 or not word.isalpha()) and (heading := _heading(tokens, start, end, cues)):
            headings[start] = heading
    return headings


def last_of_diagnosis(headings: dict[int, Heading]) -> int:
    """Where the last section of diagnosis opens, or -1."""
    for start in reversed(headings):
        if headings[start].kind == "diagnosis":
            return start
    return -1


def _heading(tokens: Tokens, start: int, end: int, cues: CueList) -> Heading | None:
    words = tokens.words[start : min(end, start + 2 * _LONGEST_HEADING)]
    first = next(compress(count(), map(str.isalpha, words)), 0)
    is_lettered = words[first + 1 : first + 2] in ([")"], ["."]) and len(words[first]) == 1 and len(words) > first + 2
    # "A. Diagnosis" opens with the letter of a list, and "D.C." does not.
    if is_lettered and not ((initials := cues.at(words, first)) and initials.kind in _KINDS):
        first += 2
    known = cues.at(words, first)
    if not known or known.kind not in _KINDS:
        return None
    has_colon, has_stop = ":" in words, words[-1] == "."
    last = words.index(":") if has_colon else end - start - has_stop
    # Without a colon, "Antecedentes familiares de cáncer" is a statement, not a heading.
    is_title = has_colon or known.end == last
    is_title = is_title or (not has_stop and (tokens.forms[end - 1].isupper() or last - known.end <= 2))
    if is_title and 0 < last - first <= _LONGEST_HEADING:
        is_family = any(cue.kind == "family_history" for cue in cues.find(words[first:last]))
        kind = "family" if is_family else _KINDS[known.kind]
        if known.kind == "ambiguous_heading" and _lists_the_past(tokens.words[start + last : end], cues):
            kind = "history"
        return Heading(kind, start + first, start + last, inline=start + last < end - 1)
    return None


def _lists_the_past(words: list[str], cues: CueList) -> bool:
    return bool(_PAST_YEAR.search(" ".join(words))) or cues.holds("chronic_illness", words)
