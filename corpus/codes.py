"""What a code looks like, which system it is of, and the parts of an ICD-O-3 morphology code."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from typing import NamedTuple, Self

METASTASIS = "8000/6"

_ANY_CODE = re.compile(r"(?=\D*\d)[\w./:+-]+")
_MORPHOLOGY = re.compile(r"(\d{4})/(\d)(\d?)(/H)?")
# ICD-10 and SNOMED print an M before a morphology, and registries' files leave out its slash.
_PREFIXED = re.compile(r"\bM[- ]?(?=[89]\d{3}/\d)", re.IGNORECASE)
_UNSLASHED = re.compile(r"(?:M-?)?(\d{4})(\d)", re.IGNORECASE)
_CUI = re.compile(r"C\d{7}")
# The share of a label's codes that settles their system. The others are slips.
_PREVAILING = 0.9
_BEHAVIOURS = {
    "0": "but benign",
    "1": "but of uncertain behaviour",
    "2": "but in situ",
    "3": "but malignant",
    "6": "metastatic",
    "9": "primary or metastatic",
}


class CodeSystem(Enum):
    """A family of codes, by the pattern that tells it."""

    MORPHOLOGY = _MORPHOLOGY
    TOPOGRAPHY = re.compile(r"C(?:[0-7]\d|80)\.\d")
    GRADE = re.compile(r"\d")
    CUI = _CUI
    # ICD-10, SNOMED CT, or a user's own.
    OTHER = re.compile(r".*", re.DOTALL)

    @classmethod
    def of(cls, code: str) -> "CodeSystem":
        for fits, system in _SYSTEMS:
            if fits(code):
                return system
        return cls.OTHER


# A terminology has codes by the ten thousand, and going through an enum is slow.
_SYSTEMS = [(system.value.fullmatch, system) for system in CodeSystem]


class Morphology(NamedTuple):
    histology: str
    behaviour: str
    grade: str
    # CANTEMIST's "/H": the mention says more than its code does.
    finer: bool

    @classmethod
    @lru_cache(20_000)
    def parse(cls, code: str) -> Self | None:
        match = _MORPHOLOGY.fullmatch(code)
        return cls(match[1], match[2], match[3], bool(match[4])) if match else None

    @property
    def code(self) -> str:
        code = f"{self.histology}/{self.behaviour}{self.grade}"
        return f"{code}/H" if self.finer else code


def split_codes(text: str) -> tuple[str, ...]:
    """The distinct codes in a cell or note, with ICD-O codes and CUIs in their official form."""
    if is_standard(text):
        return (text,)
    codes = (code for code in re.split(r"[\s,;|]+", _PREFIXED.sub("", text)) if code)
    return tuple(dict.fromkeys(code.upper() if is_standard(code.upper()) else code for code in codes))


def with_slashes(codes: Iterable[str]) -> dict[str, str]:
    """For codes such as 85003, their official form. None has one unless all could: CPT has five digits too."""
    parts = {code: match.groups() for code in codes if (match := _UNSLASHED.fullmatch(code))}
    if all(histology >= "8000" and behaviour in _BEHAVIOURS for histology, behaviour in parts.values()):
        return {code: "/".join(its) for code, its in parts.items()}
    return {}


def looks_like_code(text: str) -> bool:
    return bool(_ANY_CODE.fullmatch(text))


def is_standard(code: str) -> bool:
    return bool(_MORPHOLOGY.fullmatch(code) or _CUI.fullmatch(code))


def prevailing_system(uses: Sequence[str]) -> CodeSystem:
    """The system of nearly all of these codes, which repeat as often as they were used. A mixture is OTHER."""
    systems = Counter(map(CodeSystem.of, _without_remarks(uses)))
    return next((s for s, count in systems.items() if count >= _PREVAILING * systems.total()), CodeSystem.OTHER)


def sound_codes(uses: Sequence[str]) -> set[str]:
    """The distinct codes, less remarks, typos and strays from another system."""
    pattern = prevailing_system(uses).value
    return set(filter(pattern.fullmatch, _without_remarks(uses)))


def _without_remarks(uses: Sequence[str]) -> Sequence[str]:
    """Among codes with digits, a word such as "tocheck" is a remark. A user's own codes may be words, though."""
    numbered = list(filter(looks_like_code, uses))
    return numbered if len(numbered) >= _PREVAILING * len(uses) else uses


def cui_serial(code: str) -> int:
    """The number in a CUI, and 0 for any other code."""
    return int(code[1:]) if _CUI.fullmatch(code) else 0


def describe(code: str, descriptions: Mapping[str, str]) -> str:
    """The code's description. Most ICD-O combinations have none, and get that of their nearest relative."""
    if descriptions.get(code) or not (parts := Morphology.parse(code)):
        return descriptions.get(code, "")
    graded, ungraded = parts._replace(finer=False), parts._replace(finer=False, grade="")
    if descriptions.get(graded.code):
        return descriptions[graded.code]
    for relative in (ungraded, *(ungraded._replace(behaviour=behaviour) for behaviour in "3120")):
        if descriptions.get(relative.code):
            differences = []
            if relative != ungraded:
                differences.append(_BEHAVIOURS.get(parts.behaviour, ""))
            if parts.grade:
                differences.append(f"grade {parts.grade}")
            return f"{descriptions[relative.code]} [{', '.join(differences)}]"
    return ""
