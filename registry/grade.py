"""The grade of differentiation: the highest that the note states for a tumour, in words or in figures."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from clintag.corpus.text.cues import Cue
from clintag.registry import rules
from clintag.registry.field import Field
from clintag.registry.report import CuedReport

_FIGURES = ("1", "2", "3", "4")
# In tokens, how far before a grade the name of something else takes it.
_OTHER_REACH = 5
_LONGEST = 14


class Grade(NamedTuple):
    # Its kind is the grade.
    cue: Cue
    # "words", "named" with a grading system, "nuclear", or a "bare" figure.
    form: str


def grades_in(report: CuedReport) -> list[Grade]:
    if report.found.keys().isdisjoint(("differentiation", "grading")):
        return []
    in_words = [Grade(cue, "words") for cue in report.found["differentiation"]]
    return [grade for grade in [*in_words, *_in_figures(report)] if report.roles[grade.cue.start] != "absent"]


def grade(report: CuedReport, grades: Sequence[Grade], site: str, morphology: str) -> Field:
    if not grades or morphology in rules.UNGRADED:
        return Field()
    if site in rules.OTHER_SCALE:
        grades = [each for each in grades if each.form == "words"]
    elif site not in rules.NUCLEAR_GRADE and morphology[-1] != "2":
        grades = [each for each in grades if each.form != "nuclear"]
    highest = max((each.cue for each in grades), key=lambda cue: cue.kind, default=None)
    return Field(highest.kind, report.evidence("grade", highest)) if highest else Field()


def _in_figures(report: CuedReport) -> Iterator[Grade]:
    other, reached = -1, 0
    for cue in report.found["grading"]:
        if cue.kind == "other":
            other = cue.end
        elif cue.start >= reached:
            row = list(islice(_row(report, cue), _LONGEST))
            reached, kinds = row[-1].end, {each.kind for each in row}
            form = "nuclear" if "nuclear" in kinds else "named" if kinds & {"scale", "system"} else "bare"
            is_of_other = other > report.layout.before(cue.start, _OTHER_REACH).start
            if row[-1].kind in _FIGURES and not (is_of_other and form == "bare") and _is_a_grade(report, cue, row[-1]):
                upper = _part(report, reached + 1) if report.words[reached : reached + 1] == ["-"] else None
                last = upper if upper and upper.kind in _FIGURES else row[-1]
                yield Grade(Cue(last.kind, cue.start, last.end), form)


def _row(report: CuedReport, cue: Cue | None) -> Iterator[Cue]:
    """The parts of a grade from this one, up to its figure."""
    while cue and cue.kind != "other":
        yield cue
        cue = None if cue.kind in _FIGURES else _part(report, cue.end)


def _part(report: CuedReport, token: int) -> Cue | None:
    if token >= len(report.words):
        return None
    return report.lexicon.grade_parts.at(report.words, token) or report.lexicon.matcher.at(
        report.words, token, "grading"
    )


def _is_a_grade(report: CuedReport, opening: Cue, figure: Cue) -> bool:
    """False of a sum of points, a decimal, a pregnancy in "G2P1", and a weight in grams."""
    tokens, after = report.tokens, report.words[figure.end : figure.end + 2]

    def is_joined(token: int) -> bool:
        return tokens.starts[token] == tokens.ends[token - 1]

    goes_on = len(after) == 2 and after[1].isdecimal() and is_joined(figure.end) and is_joined(figure.end + 1)
    is_other = goes_on and (after[0] in ",." or report.lexicon.grade_parts.holds("other", after[:1]))
    if after[:1] == ["+"] or is_other:
        return False
    if len(report.words[opening.start]) > 1:
        return True
    return figure.start == opening.end and (is_joined(figure.start) or not report.words[opening.start - 1].isdecimal())
