"""Forms, in which a mention names a field and the answer follows: "Metástasis: no", "Carcinoma ..... (-)"."""

from clintag.assertion.boxes import Answer, ticked_answer
from clintag.assertion.clause import CuedSentence, quote
from clintag.corpus.text.sentences import line_breaks
from clintag.corpus.text.tokens import Tokens

_SEPARATORS = (":", "=", "?", "-", ">", "→", "|", ".", "…", "_")
_LONGEST_TAIL = 7
_LONGEST_ANSWER = 10
_LONGEST_LEADER = 80
# What may stand in a field's name after the mention.
_IN_A_NAME = ("", "definite", "place", "within", "'", "/", "(", ")", "evidence", "change", "list_end", "conjunction")


def answer_to(sentence: CuedSentence, start: int, end: int, has_boxes: bool) -> Answer | None:
    """The answer to a field that is about these tokens of the sentence."""
    # "HER2 en el carcinoma: negativo" and "Tamaño del tumor: 0" are about something else.
    if sentence.is_presupposed(start) or (start > 1 and sentence.kinds[start - 1] == "definite"):
        return None
    text, tokens, first = sentence.text, sentence.of_note, sentence.first
    for at in range(end, min(end + _LONGEST_TAIL, len(sentence.words)) + 1):
        place = _past_separator(text, tokens, first + at)
        if has_boxes and (ticked := _ticked(sentence, first + at, place)):
            return ticked
        if place is not None:
            return _answer_at(text, sentence, place)
        if at == len(sentence.words) or sentence.kinds[at] not in _IN_A_NAME or _is_marker(sentence, start, at):
            break
    return None


def _ticked(sentence: CuedSentence, at: int, place: int | None) -> Answer | None:
    """The next line's boxes offer this field's answers only after a colon."""
    tokens = sentence.of_note
    is_blank = place is not None and "_" in tokens.words[at:place]
    choices = at if is_blank or (place is None and at < sentence.stop) else place
    return None if choices is None else ticked_answer(sentence.text, tokens.starts[choices], sentence.cue_list.answers)


def _past_separator(text: str, tokens: Tokens, at: int) -> int | None:
    """Where an answer would start, if a field's name ends before this token."""
    if at >= len(tokens.words):
        return None
    word, gap, end = tokens.words[at], text[tokens.ends[at - 1] : tokens.starts[at]], at
    if word == "(" and tokens.words[at + 1 : at + 3] in (["-", ")"], ["+", ")"]):
        return at
    if (gap in ("", " ") and word not in _SEPARATORS) or (gap and line_breaks(gap, 0, len(gap))):
        return None
    while end < min(at + _LONGEST_LEADER, len(tokens.words)) and tokens.words[end] in _SEPARATORS:
        end += 1
        # The dash of "Carcinoma: -" is the answer, and one on the next line is a bullet.
        if tokens.words[end : end + 1] == ["-"] and tokens.words[end - 1] != "-":
            break
    marks = tokens.words[at:end]
    if marks == ["."] or (marks == ["-"] and not gap):
        return None
    if marks == ["-"] and (end == len(tokens) or line_breaks(text, tokens.ends[at], tokens.starts[end])):
        return at
    return end if end < len(tokens) and (marks or "\t" in gap or "  " in gap) else None


def _answer_at(text: str, sentence: CuedSentence, at: int) -> Answer | None:
    tokens = sentence.of_note
    stop = at + 1
    while stop < min(at + _LONGEST_ANSWER, len(tokens)) and not _opens_a_field(text, tokens, stop):
        stop += 1
    found = sentence.cue_list.answers.at(tokens.words[at:stop], 0)
    if not found or line_breaks(text, tokens.ends[at - 1], tokens.starts[at]) > 1:
        return None
    end = at + found.end
    # "Carcinoma: no se observa invasión" goes on to deny something else, and "0,8 cm" is no zero.
    if end < stop:
        following = tokens.words[end : end + 2]
        is_number = following[-1].isdigit() and tokens.words[end - 1].isdigit() and following[0] in ",."
        goes_on = following[0].isalnum() and not sentence.cue_list.answers.at(following, 0)
        if is_number or goes_on:
            return None
    return Answer(found.kind, quote(text, tokens, at, end)) if found.kind != "where" else None


def _opens_a_field(text: str, tokens: Tokens, at: int) -> bool:
    gap, form = text[tokens.ends[at - 1] : tokens.starts[at]], tokens.forms[at]
    return bool(gap.strip(" ")) or "  " in gap or (form.istitle() and len(form) > 2)


def _is_marker(sentence: CuedSentence, start: int, at: int) -> bool:
    """In "Carcinoma ductal HER2: negativo", the field is the marker's."""
    form = sentence.forms[at]
    return (form.isupper() and not sentence.forms[start].isupper()) or (form.isdigit() and at - start < 5)
