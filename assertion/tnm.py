"""TNM stages, by the grammar of the UICC TNM Classification of Malignant Tumours.

A stage is a row of categories, as in "ypT3(m) N1-2 M0 G2 L1 V0 Pn1 R0". Only T, N and M are kept. The others
(grade, lymphatic, venous and perineural invasion, residual tumour, serum markers) are read so that they are not
mistaken for those.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clintag.corpus.cache import cached
from clintag.corpus.document import TnmStage

# After treatment, recurrent or at autopsy; then clinical, pathological, or by ultrasound or MRI.
_PREFIX = r"(?:[yr] ?|a(?=[cp]?t))?(?:c|p|us?|mr|rm)?"
_T_VALUE = r"[0-4](?:mic?|[a-d][12]?)?"
_N_VALUE = r"[0-3](?:mic?|[a-c])?"
# The letter O is a common slip for zero, and "N-" is the opposite of "N+".
_CATEGORY = re.compile(
    rf"(?:{_PREFIX}(?:t ?(?P<t>{_T_VALUE}(?: ?[-/] ?t?{_T_VALUE})?|is|[xa])"
    rf"|n ?(?P<n>{_N_VALUE}(?: ?[-/] ?n?{_N_VALUE})?|[xo+]|-(?![\dxo]))"
    r"|m ?(?P<m>[01][a-d]?(?:[-/]m?1)?|[xo+]|-(?![\dxo])))"
    r"|(?P<other>g ?[1-4x](?:[-/][2-4])?|[lvrs][0-3x]))"
    r"(?P<suffix> ?\([^()\n]{1,20}\))?(?P<gap>[\s,;/-]{0,3})",
    re.IGNORECASE,
)
# Where a stage may start: a T, an N or an M with a value, at most a prefix away from the start of a word.
_OPENING = re.compile(r"[tnmTNM](?: ?[\dxX+]|(?:(?<=T)|(?<=pt))(?:is|IS|a)(?![a-z])|(?<=T)(?:is|a)[yrcpu]{1,2}N)")
_PREFIX_BEFORE = re.compile(rf"(?<![^\W_]){_PREFIX}$", re.IGNORECASE)
_LOOKALIKE = re.compile(r"(?:(?<=[\dxX])[a-d]?|(?<![^\W\d]))[yrcpu]{0,2}([tnm]) ?(?:\d|x(?![a-jlo-z]))", re.IGNORECASE)

# Enough for a clinical and a pathological stage in a row. The limit keeps the time linear on an endless row.
_MOST_CATEGORIES = 20

_MEANINGS = {
    "M0": "no distant metastasis",
    "Mx": "distant metastasis not assessed",
    "M1": "distant metastasis",
    "N0": "no positive nodes",
    "Nx": "nodes not assessed",
}


class Category(NamedTuple):
    letter: str
    value: str
    start: int
    end: int


class Written(NamedTuple):
    """A stage where it stands in the text."""

    start: int
    end: int
    categories: list[Category]
    stage: TnmStage

    @property
    def is_unmistakable(self) -> bool:
        """A lone "N1" may be anything; "pN1" and "T2 N1" are stages."""
        first = self.categories[0]
        return len(self.categories) > 1 or first.end - first.start > len(first.value) + 1


def find_stages(text: str) -> Iterator[Written]:
    reached = 0
    for opening in _OPENING.finditer(text):
        if opening.start() < reached:
            continue
        prefix = _PREFIX_BEFORE.search(text, max(opening.start() - 4, reached), opening.start())
        if prefix and (written := _parse(text, prefix.start())):
            yield written
            reached = written.end


@cached(20_000)
def looks_like_a_stage(text: str) -> bool:
    return len({letter.lower() for letter in _LOOKALIKE.findall(text)}) > 1


def has_unread_category(text: str) -> bool:
    return bool(_LOOKALIKE.search(text))


def without_lookalikes(text: str) -> str:
    return _LOOKALIKE.sub(" ", text)


def stage_of(categories: list[Category]) -> TnmStage:
    """Where a letter is given twice, as in "cMx pM1", the more advanced value counts."""
    values = {"t": "", "n": "", "m": ""}
    for letter, value, _, _ in categories:
        known = values[letter]
        if not known or (is_positive(value), value == "x") > (is_positive(known), known == "x"):
            values[letter] = value
    return TnmStage(values["t"], values["n"], values["m"])


def prefix_of(written: str, category: Category) -> str:
    """The "yp" of "ypT3"."""
    letters = written.lower().replace(" ", "")
    return letters[: letters.rindex(category.letter, 0, len(letters) - len(category.value))]


def is_positive(value: str) -> bool:
    """Whether an N or an M says that there are metastases. A range from 0, such as "0-1", leaves that open."""
    return value[:1] in ("1", "2", "3", "+")


def assertion_of(stage: TnmStage) -> str:
    """Of distant metastasis or, if the stage is silent on that, of the nodes."""
    value = stage.m or stage.n
    return "affirmed" if is_positive(value) else "negated" if value == "0" else "uncertain"


def explained(stage: TnmStage) -> str:
    told = [("M", stage.m), ("N", stage.n if is_positive(stage.n) or not stage.m else "")]
    return "; ".join(_explained(letter, value) for letter, value in told if value)


def _explained(letter: str, value: str) -> str:
    if is_positive(value):
        return f"M1: {_MEANINGS['M1']}" if letter == "M" else f"N{value[0]}: positive regional nodes"
    return f"{letter}{value}: {_MEANINGS.get(letter + value, _MEANINGS[letter + 'x'])}"


def _parse(text: str, start: int) -> Written | None:
    """The longest row of categories from here that ends with a word."""
    categories: list[Category] = []
    at, end, count = start, start, 0
    for _ in range(_MOST_CATEGORIES):
        if not (found := _CATEGORY.match(text, at)):
            break
        letter = "t" if found["t"] else "n" if found["n"] else "m" if found["m"] else ""
        if letter and not _is_perineural(found[0], categories, text):
            is_zero = found[letter] in ("o", "O", "-")
            value = "0" if is_zero else found[letter].lower().replace(" ", "")
            # "no" and "mo" are a mistyped N0 and M0 only where a T leads to them, and not as the word "no".
            if is_zero and (not categories or _is_the_word_no(found, categories)):
                break
            categories.append(Category(letter, value, at, found.end(letter)))
        at, gap = found.end(), found.start("gap")
        if not (text[gap - 1].isalnum() and text[gap : gap + 1].isalnum()):
            end, count = gap, len(categories)
    return Written(start, end, categories[:count], stage_of(categories[:count])) if count else None


def _is_the_word_no(found: re.Match[str], before: list[Category]) -> bool:
    following = _CATEGORY.match(found.string, found.end())
    stands_apart = found.start() > before[-1].end and found[0][:2].lower() == "no"
    return stands_apart and not (following and following["m"])


def _is_perineural(category: str, before: list[Category], text: str) -> bool:
    """Perineural invasion is "Pn1", and positive nodes are "pN1". In one letter case, the nodes come first."""
    if category[:2].lower() != "pn" or category[:2] == "pN":
        return False
    if any(each.letter == "n" for each in before):
        return True
    return category[:2] == "Pn" and not (before and text.startswith("Pt", before[0].start))
