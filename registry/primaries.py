"""Which tumours are one primary, by IARC's International Rules for Multiple Primary Cancers (2004).

Time does not count: a site has one primary of each histology group, and a systemic cancer is one wherever it shows.

    Primary.of(Tumour("C80.9", "8010/3")).may_be(Primary.of(Tumour("C50.4", "8500/3")))  # True
"""

import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple, Self

from clintag.corpus.document import Tumour
from clintag.registry.ranges import Ranges

_UNKNOWN_SITE = "C80"
_UNSPECIFIED = "unspecified"


class Primary(NamedTuple):
    """All that the rules ask of a tumour."""

    # A group of the tables or, outside any, the code itself.
    site: str
    histology: str
    # "left" or "right", where each side has its own primaries.
    side: str
    systemic: bool
    # A polyp that no registry records is not the carcinoma beside it.
    recorded: bool

    @classmethod
    def of(cls, tumour: Tumour) -> Self:
        tables, category, histology = _tables(), _category(tumour), _histology(tumour)
        is_one = tumour.laterality == "bilateral" or is_one_on_both_sides(category, histology)
        sided = category in tables.paired and not is_one
        return cls(
            tables.sites.get(category, category),
            tables.histologies.get(histology, histology),
            tumour.laterality if sided else "",
            histology in tables.systemic,
            tumour.reportable != "no",
        )

    @property
    def vagueness(self) -> tuple[int, int, bool]:
        """A primary sorts before any that may turn out to be it."""
        tables = _tables()
        histology = 2 if self.histology == _UNSPECIFIED else int(self.histology in tables.unspecified)
        return len(tables.ill_defined.get(self.site, ())), histology, not self.side

    def may_be(self, other: "Primary") -> bool:
        """Whether the two are one primary, given that this one says no more of its site than the other."""
        if self.recorded != other.recorded or not (self._histology_may_be(other) or other._histology_may_be(self)):
            return False
        if self.systemic and other.systemic:
            return True
        if self.site == other.site:
            return self.side == other.side or not (self.side and other.side)
        if other.histology in _tables().seldom_metastatic and self.histology != other.histology:
            return False
        return other.site in _tables().ill_defined.get(self.site, ())

    def _histology_may_be(self, other: "Primary") -> bool:
        finer = _tables().unspecified.get(self.histology, ())
        return self.histology in (other.histology, _UNSPECIFIED) or other.histology in finer


def is_one_on_both_sides(topography: str, morphology: str) -> bool:
    return not _tables().bilateral.isdisjoint((topography[:3], morphology[:4]))


def site_detail(tumour: Tumour) -> int:
    """0 for an unknown site, 1 for an ill-defined one, 2 for an organ and 3 for a subsite."""
    if (category := _category(tumour)) in _tables().ill_defined:
        return int(category != _UNKNOWN_SITE)
    return 2 if tumour.topography[4:] in ("", "9") else 3


def histology_detail(tumour: Tumour) -> int:
    """From 0 for "neoplasm", by 1 for "carcinoma" and 3 for "adenocarcinoma", to 4 for a subtype."""
    tables, histology = _tables(), _histology(tumour)
    if (group := tables.histologies.get(histology)) == _UNSPECIFIED:
        return 0
    return (1 if group in tables.unspecified else 3) + (histology not in tables.nos)


def _category(tumour: Tumour) -> str:
    return tumour.topography[:3] or _UNKNOWN_SITE


def _histology(tumour: Tumour) -> str:
    return tumour.morphology[:4] or "8000"


class _Tables(NamedTuple):
    sites: dict[str, str]
    ill_defined: dict[str, set[str]]
    paired: set[str]
    bilateral: set[str]
    histologies: dict[str, str]
    unspecified: dict[str, list[str]]
    systemic: set[str]
    seldom_metastatic: list[str]
    nos: set[str]


@cache
def _tables() -> _Tables:
    data = tomllib.loads(files(__package__).joinpath("primaries.toml").read_text("utf-8"))
    sites, laterality, kinds = _groups(data["sites"]), data["laterality"], data["kinds"]
    return _Tables(
        sites,
        {site: {sites.get(code, code) for code in _codes(its)} for site, its in data["ill_defined_sites"].items()},
        _codes(laterality["paired"]),
        _codes(laterality["bilateral_sites"]) | _codes(laterality["bilateral_histologies"]),
        _groups(data["histologies"]),
        data["unspecified_histologies"],
        _codes(kinds["systemic"]),
        kinds["seldom_metastatic"],
        _codes(kinds["nos"]),
    )


def _groups(table: dict[str, str]) -> dict[str, str]:
    return {code: group for group, listed in table.items() for code in _codes(listed)}


def _codes(listed: str) -> set[str]:
    """Spelled out once, so that a million reports cost only look-ups."""
    form = "C{:02}" if listed.startswith("C") else "{}"
    numbers = ((int(first.lstrip("C")), int(last.lstrip("C"))) for first, last, _ in Ranges.parse(listed).spans)
    return {form.format(number) for first, last in numbers for number in range(first, last + 1)}
