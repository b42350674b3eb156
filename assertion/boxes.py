"""Tick boxes, as in "( ) Carcinoma" and "Metástasis: Sí ☐ No ☒". A printed option says nothing until it is ticked."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple, Self

from clintag.corpus.text.cues import CueList
from clintag.corpus.text.tokens import words

_TICKS, _EMPTY = "☒☑⊠✓✔✗✘■", "☐□▢◻❏❑⬜"
_TICKED = rf"[(\[] {{0,3}}[xX×*✓✔✗✘√] {{0,3}}[)\]]|[{_TICKS}]|(?<!\w)_{{1,4}} ?[xX] ?_{{1,4}}(?!_)"
_BOX = re.compile(rf"(?P<ticked>{_TICKED})|[(\[][ _]{{0,4}}[)\]]|[{_EMPTY}]|(?P<blank>(?<!_)_{{2,8}}(?!_))")
# It looks for a box only at a box's first character, which is ten times as quick.
_ANY_BOX = re.compile(rf"[(\[_{_TICKS}{_EMPTY}](?<=(?={_BOX.pattern}).)")
_LINE = re.compile(r"[^\r\n]+")
_NUMBERING = re.compile(r"\W*(\w{1,3}[.)]\W*)?")
_CELL_END = re.compile(r"[\r\n\t]|  ")
_PROSE_BREAK = re.compile(r"[.;:] (?=\w)")
_LONGEST_CHOICE = 160


class Answer(NamedTuple):
    """What a form says of a mention. The kind is "yes", "no", "unsure" or, if nobody filled it in, "unanswered"."""

    kind: str
    cue: str


class Option(NamedTuple):
    # The words that the box stands for.
    start: int
    end: int
    box: str
    is_ticked: bool
    box_leads: bool


class Options:
    """A note's printed options, each with its box."""

    def __init__(self, text: str) -> None:
        options = [option for line in _LINE.finditer(text) for option in _options_in(line[0], line.start())]
        # Ticks without any empty box are only bullets.
        self._options = [] if all(option.is_ticked for option in options) else options
        self._has_ticks = any(option.is_ticked for option in options)

    @classmethod
    def of(cls, text: str) -> Self | None:
        """None if the note has no box, as most have none."""
        return cls(text) if _ANY_BOX.search(text) else None

    def at(self, offset: int) -> Option | None:
        index = bisect_right(self._options, offset, key=lambda option: option.start) - 1
        return self._options[index] if index >= 0 and offset < self._options[index].end else None

    def answer(self, option: Option) -> Answer:
        """Where nothing at all is ticked, the ticks may have been lost, or the boxes may be bullets."""
        return Answer("yes" if option.is_ticked else "no" if self._has_ticks else "unanswered", option.box)


def ticked_answer(text: str, start: int, answers: CueList) -> Answer | None:
    """The ticked one of the answers that are offered from here on, each with a box before or after it."""
    rest = text[start : start + _LONGEST_CHOICE].lstrip(":=?")
    boxes = list(_BOX.finditer(rest))
    between = _between(rest, boxes)
    labels = between if between[0].strip() else between[1:]
    offered = []
    for box, label in zip(boxes, labels, strict=False):
        label = _CELL_END.split(label.strip(" \t\r\n/,:"))[0]
        its = words(label)
        found = answers.at(its, 0) if its else None
        if not found or found.end < len(its) - (its[-1] == "."):
            break
        if box["ticked"]:
            return Answer(found.kind, f"{box[0]} {label}")
        offered.append(f"{box[0]} {label}")
    # One answer beside a blank is no choice: in "Carcinoma ___ positivo" the blank is a leader line.
    if len(offered) > 1 or (offered and not boxes[0]["blank"]):
        return Answer("unanswered", " ".join(offered))
    return None


def _options_in(line: str, offset: int) -> Iterator[Option]:
    boxes = list(_BOX.finditer(line))
    if not boxes:
        return
    between = _between(line, boxes)
    opens_line, ends_line = bool(_NUMBERING.fullmatch(between[0])), not any(map(str.isalnum, between[-1]))
    # A blank also stands for a name that was taken out, or for a value to be written in.
    if all(box["blank"] for box in boxes) and not opens_line and (not ends_line or "," in line):
        return
    is_introduced = len(boxes) > 1 or between[0].rstrip().endswith(":")
    boxes_lead = opens_line or (is_introduced and not ends_line)
    for box, before, after in zip(boxes, between, between[1:], strict=False):
        if boxes_lead:
            start, end = box.end(), box.end() + len(after)
        else:
            start, end = box.start() - len(_PROSE_BREAK.split(before)[-1]), box.start()
        yield Option(offset + start, offset + end, box[0], bool(box["ticked"]), boxes_lead)


def _between(text: str, boxes: list[re.Match[str]]) -> list[str]:
    """The text before each box, and after the last."""
    starts, ends = [0, *(box.end() for box in boxes)], [*(box.start() for box in boxes), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]
