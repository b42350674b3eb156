"""The coding rules that hold in any language, as `rules.toml` states and explains them."""

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from clintag.corpus.cache import cached
from clintag.registry.ranges import Ranges

UNKNOWN_SITE, MARROW, SOFT_TISSUE = "C80.9", "C42.1", "C49.9"
NEOPLASM, CANCER = "8000/1", "8000/3"
SKIN, NODES = Ranges.parse("C44"), Ranges.parse("C77")


class Histology(NamedTuple):
    of: Ranges
    at: Ranges
    usual: str = ""
    tissue: str = ""
    always: bool = False


class Change(NamedTuple):
    """A move of a site, or a recode of a histology."""

    of: Ranges
    at: Ranges
    to: str
    word: str = ""


def _row(row: dict[str, Any]) -> dict[str, Any]:
    return {name: Ranges.parse(value) if name in ("of", "at") else value for name, value in row.items()}


_TABLE = tomllib.loads(Path(__file__).with_name("rules.toml").read_text("utf-8"))
_HISTOLOGIES = [Histology(**_row(row)) for row in _TABLE["histologies"]]
_DISPUTED = [Histology(**_row(row)) for row in _TABLE["disputed"]]
_MOVES = [Change(**_row(row)) for row in _TABLE["moves"]]
_UNSPECIFIC = [Ranges.parse(each) for each in _TABLE["unspecific"]]
_FAMILIES = [Ranges.parse(each) for each in _TABLE["families"]]
_NEIGHBOURS = [Ranges.parse(each) for each in _TABLE["neighbours"]]

PAIRED = Ranges.parse(_TABLE["paired"])
IMPLIED = Ranges.parse(_TABLE["implied"])
SECONDARY = Ranges.parse(_TABLE["secondary"])
VAGUE = Ranges.parse(_TABLE["vague"])
BROAD = Ranges.parse(_TABLE["broad"])
MULTIFOCAL = Ranges.parse(_TABLE["multifocal"])
SELDOM_METASTATIC = Ranges.parse(_TABLE["seldom_metastatic"])
RECLASSIFIED = Ranges.parse(_TABLE["reclassified"])
USUALLY_IN_SITU = Ranges.parse(_TABLE["usually_in_situ"])
MALIGNANT_BY_NAME = Ranges.parse(_TABLE["malignant_by_name"])
SYSTEMIC = Ranges.parse(_TABLE["systemic"])
ANY_BEHAVIOUR = Ranges.parse(_TABLE["any_behaviour"])
UNGRADED = Ranges.parse(_TABLE["ungraded"])
OTHER_SCALE = Ranges.parse(_TABLE["other_scale"])
NUCLEAR_GRADE = Ranges.parse(_TABLE["nuclear_grade"])
_RECODES = [Change(**_row(row)) for row in _TABLE["recodes"]]
COMBINATIONS = [([Ranges.parse(part) for part in row["of"]], row["to"]) for row in _TABLE["combinations"]]
REGIONS: dict[str, dict[str, str]] = _TABLE["regions"]
TISSUES: dict[str, str] = _TABLE["tissues"]
SPECIFIC = len(_UNSPECIFIC)


@cached(10_000)
def histology(morphology: str) -> Histology:
    return next((row for row in _HISTOLOGIES if morphology in row.of), _HISTOLOGIES[-1])


@cached(10_000)
def specificity(morphology: str) -> int:
    """From 0, for "cancer", to `SPECIFIC`."""
    return next((level for level, codes in enumerate(_UNSPECIFIC) if morphology in codes), SPECIFIC)


def is_malignant(morphology: str) -> bool:
    return morphology[-1] in "23"


@cached(10_000)
def is_unnamed(morphology: str) -> bool:
    """Whether the code says only "tumour" or "cancer"."""
    return specificity(morphology) <= 1


def is_disputed(morphology: str, site: str) -> bool:
    return any(morphology in row.of and (site or UNKNOWN_SITE) in row.at for row in _DISPUTED)


def are_akin(one: str, other: str) -> bool:
    """Whether two morphologies may be names of one tumour."""
    if NEOPLASM in (one, other):
        return True
    # A borderline tumour may prove malignant.
    if {one[-1], other[-1]} == {"1", "3"} and (CANCER in (one, other) or one[:4] == other[:4]):
        return True
    if is_malignant(one) != is_malignant(other) and not (one in ANY_BEHAVIOUR and other in ANY_BEHAVIOUR):
        return False
    if is_unnamed(one) or is_unnamed(other) or one[:3] == other[:3]:
        return True
    return (is_malignant(one) or one in ANY_BEHAVIOUR) and bool(_families(one) & _families(other))


def are_neighbours(one: str, other: str) -> bool:
    return _neighbourhood(one) == _neighbourhood(other)


def may_arise(morphology: str, site: str) -> bool:
    return site in histology(morphology).at or site == UNKNOWN_SITE


def moved(site: str, morphology: str) -> str:
    for move in _moves(morphology):
        if site in move.at:
            return move.to
    return site


@cached(10_000)
def recodes_at(site: str) -> list[Change]:
    return [recode for recode in _RECODES if site in recode.at]


@cached(10_000)
def _moves(morphology: str) -> list[Change]:
    return [move for move in _MOVES if morphology in move.of]


@cached(10_000)
def _families(morphology: str) -> frozenset[int]:
    return frozenset(number for number, family in enumerate(_FAMILIES) if morphology in family)


@cached(10_000)
def _neighbourhood(site: str) -> int | str:
    return next((number for number, sites in enumerate(_NEIGHBOURS) if site in sites), site[:3])
