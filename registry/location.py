"""Where one finding lies, by the words that name it, its sentence, and the line that names its specimen."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from clintag.corpus.text.cues import Cue
from clintag.registry import rules
from clintag.registry.findings import Finding
from clintag.registry.lexicon import OPERATION
from clintag.registry.report import CuedReport, Passage, site_of

# In tokens after a mention, the words that still belong to its name.
_NAME_REACH = 4
# In sentences: how far a statement of origin, a form's field and a specimen's title may be from the mention.
_ORIGIN_REACH = 3
_FIELD_REACH = 12
_TITLE_REACH = 3
# A specimen's title has its site among its first tokens.
_OPENING = 6
# In these passages a site is the tumour's own, even in a metastasis. In the others it is the specimen's.
_OF_PRIMARY = ("origin", "name")


class Clue(NamedTuple):
    site: str
    cue: Cue
    basis: str

    @property
    def is_operation(self) -> bool:
        return self.cue.kind.startswith(OPERATION)


@dataclass(frozen=True)
class Located:
    finding: Finding
    sentence: range
    # The best first.
    passages: tuple[Passage, ...]
    # A site where the histology may arise.
    clue: Clue | None = None
    # A site where it should not, or the site of its metastasis.
    elsewhere: Clue | None = None
    is_metastasis: bool = False
    # Whether the site is stated plainly enough to tell one tumour from another.
    is_firm: bool = False
    # Whether the site is part of a cancer's name, as in "lung cancer".
    is_named: bool = False
    # Whether the site is only said to be infiltrated by the tumour.
    is_invader: bool = False


def locate(report: CuedReport, finding: Finding, until: int) -> Located:
    """`until` is where the next tumour's name starts."""
    located = Located(
        finding,
        report.layout.sentence(finding.tokens.start),
        tuple(_passages(report, finding, until)),
        is_metastasis=finding.is_metastasis,
    )
    # "Liver metastases" is named by where it lies, and "metastatic carcinoma of the breast" by where it arose.
    is_bare = rules.is_unnamed(finding.morphology) and not report.links.within(finding.tokens, "tumour")
    of_primary = ("origin",) if finding.is_metastasis and is_bare else _OF_PRIMARY
    own = tuple(each for each in located.passages if each.basis in of_primary)
    for passage in located.passages:
        is_specimen = passage.basis not in of_primary
        for clue in clues_in(report, passage, finding.morphology):
            if _is_another_illness(report, clue, finding) or (is_bare and _is_source(report, clue, located)):
                continue
            fits = rules.may_arise(finding.morphology, clue.site)
            if is_specimen and (located.is_metastasis or (not fits and _holds_metastases(clue, finding))):
                return replace(located, passages=own, elsewhere=clue, is_metastasis=True)
            if fits:
                # The side and the subsite of a metastasis are not its primary's.
                located = replace(located, passages=own) if located.is_metastasis else located
                is_named = not (is_specimen or is_bare)
                is_firm = not is_bare and _is_firm(report, clue)
                is_invader = is_specimen and _infiltrates(report, finding)
                return replace(located, clue=clue, is_firm=is_firm, is_named=is_named, is_invader=is_invader)
            located = replace(located, elsewhere=located.elsewhere or clue)
    return located


def clues_in(report: CuedReport, passage: Passage, morphology: str) -> list[Clue]:
    """A site's own name comes before an operation, and before the nodes of "mastectomy and sentinel node"."""
    tissue, places = rules.histology(morphology).tissue, report.own_places(passage.tokens)
    sites = ((site_of(place, tissue), place) for place in places)
    clues = [Clue(rules.moved(site, morphology), place, passage.basis) for site, place in sites if site]
    return sorted(clues, key=lambda clue: clue is not clues[0] if clue.site in rules.NODES else clue.is_operation)


def _is_another_illness(report: CuedReport, clue: Clue, finding: Finding) -> bool:
    """In a list of past illnesses, a site before the last comma is not this tumour's."""
    is_apart = clue.basis == "label" and report.is_past(clue.cue)
    return is_apart and "," in report.words[clue.cue.end : finding.tokens.start]


def _is_source(report: CuedReport, clue: Clue, located: Located) -> bool:
    """In "a renal mass with metastases in the lung", the kidney holds no metastasis."""
    if not located.is_metastasis or clue.basis != "label" or clue.site in rules.SECONDARY:
        return False
    start, sentence = located.finding.tokens.start, located.sentence
    between = range(clue.cue.end, start)
    return (
        bool(report.links.within(range(sentence.start, clue.cue.start), "mass", "tumour"))
        and bool(report.links.within(between, "with"))
        and not report.certainty.within(between, "diagnostic")
        and bool(report.places.within(range(start, sentence.stop)))
    )


def _infiltrates(report: CuedReport, finding: Finding) -> bool:
    """As in "infiltration by a carcinoma"."""
    before = range(finding.tokens.start - 2, finding.tokens.start)
    return any(report.roles[by.start - 1] == "spread" for by in report.links.within(before, "by"))


def _holds_metastases(clue: Clue, finding: Finding) -> bool:
    return clue.site in rules.SECONDARY and clue.basis != "sentence" and finding.morphology[-1] == "3"


def _is_firm(report: CuedReport, clue: Clue) -> bool:
    if clue.basis in (*_OF_PRIMARY, "field"):
        return True
    return (
        clue.basis in ("label", "specimen") and clue.cue.start - report.layout.sentence(clue.cue.start).start < _OPENING
    )


def _passages(report: CuedReport, finding: Finding, until: int) -> Iterator[Passage]:
    layout, tokens = report.layout, finding.tokens
    sentence = layout.sentence(tokens.start)
    end = max(min(sentence.stop, until), tokens.stop)
    name_end = min(tokens.stop + _NAME_REACH, end)
    for qualifier in report.links.within(range(tokens.stop, end), "qualifier"):
        if qualifier.start < name_end:
            name_end = min(name_end + qualifier.end - qualifier.start, end)
    name_end = next((at for at in range(tokens.stop, name_end) if report.words[at] in ";:"), name_end)
    yield from _origins(report, range(tokens.start, end))
    yield Passage("name", range(tokens.start, name_end))
    yield from _origins(report, range(end, min(layout.following(tokens.start, _ORIGIN_REACH).stop, until)))
    yield from _fields(report, tokens.start)
    yield Passage("label", range(sentence.start, tokens.start))
    listings = [listing for listing in layout.listings(tokens.start) if listing != sentence]
    title = bisect_left(report.titles, sentence.start, key=lambda each: each.start) - 1
    if title >= 0 and layout.specimen(report.titles[title].start) in ("", layout.specimen(tokens.start)):
        is_near = layout.number(sentence.start) - layout.number(report.titles[title].start) <= _TITLE_REACH
        if is_near and layout.specimen(report.titles[title].start):
            listings.insert(0, report.titles[title])
        elif is_near:
            listings.append(report.titles[title])
    yield from (Passage("specimen", listing) for listing in listings)
    yield Passage("sentence", range(name_end, end))


def _origins(report: CuedReport, tokens: range) -> Iterator[Passage]:
    for place in report.places.within(tokens):
        if report.roles[place.start] == "origin":
            end = min(place.end + _NAME_REACH, report.layout.sentence(place.start).stop)
            yield Passage("origin", range(place.start, end))


def _fields(report: CuedReport, token: int) -> Iterator[Passage]:
    """A form's fields for the site and the side, in the mention's specimen and the nearest first."""
    layout = report.layout
    start = layout.sentences[max(layout.number(token) - _FIELD_REACH, 0)].start
    fields = report.links.within(range(start, layout.following(token, _FIELD_REACH).stop), "location")
    for field in sorted(fields, key=lambda field: abs(field.start - token)):
        if layout.specimen(field.start) in ("", layout.specimen(token)):
            yield Passage("field", range(field.end, layout.sentence(min(field.end, len(report.words) - 1)).stop))
