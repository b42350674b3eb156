"""The fourth character of a site: the part of an organ, or of the body, that a tumour lies in."""

from collections.abc import Iterable, Sequence

from clintag.corpus.cache import cached
from clintag.registry import rules
from clintag.registry.location import Clue, Passage
from clintag.registry.report import OWN, CuedReport, site_of


def subsite_beside(report: CuedReport, clue: Clue, passages: Iterable[Passage], morphology: str) -> Clue | None:
    """The first words that make a site more exact. A vague site may become a neighbouring organ."""
    if _is_exact(clue.site) and not clue.is_operation:
        return clue
    organ = clue.site[:3]
    for passage in passages:
        for each in _clues(report, organ, passage.tokens):
            site = rules.moved(each.site, morphology)
            if (_is_part(site, organ) or _is_plainer_neighbour(site, clue.site)) and not each.is_operation:
                return Clue(site, each.cue, each.basis)
    return None


def subsite_elsewhere(report: CuedReport, organ: str, sentences: Iterable[range]) -> Clue | None:
    """A sentence that tells of a lesion says more than one that lists what was removed, or names the operation."""
    parts = [
        (each, tokens) for tokens in sentences for each in _clues(report, organ, tokens) if _is_part(each.site, organ)
    ]
    if not parts:
        return None
    return min(parts, key=lambda part: (part[0].is_operation, not report.links.of_kind(part[1], "tumour", "mass")))[0]


def has_many_node_regions(report: CuedReport, sentences: Sequence[range]) -> bool:
    of_nodes = (
        each for each in sentences if any(place.kind in rules.NODES for place in report.own_places.within(each))
    )
    sites = {clue.site for sentence in of_nodes for clue in _clues(report, "C77", sentence)}
    return sum(_is_part(site, "C77") for site in sites) > 1


def _clues(report: CuedReport, organ: str, tokens: range) -> list[Clue]:
    clues = []
    for place in report.own_places.within(tokens):
        if site := site_of(place, rules.TISSUES.get(organ, "")):
            clues.append(Clue(site, place, "note"))
    if organ in report.found and (cues := report.phrases(organ).within(tokens)):
        # The "iliac" of "iliac crest" is no subsite of the nodes.
        taken = {at for each in clues if each.site[:3] != organ for at in range(each.cue.start + 1, each.cue.end)}
        clues += [
            Clue(cue.kind, cue, "note") for cue in cues if report.roles[cue.start] in OWN and cue.start not in taken
        ]
    if len(clues) > 1:
        clues.sort(key=lambda clue: (clue.cue.start, -clue.cue.end))
    return clues


def _is_plainer_neighbour(site: str, vague: str) -> bool:
    return vague in rules.VAGUE and site not in rules.VAGUE and rules.are_neighbours(site, vague)


def _is_part(site: str, organ: str) -> bool:
    return site[:3] == organ and _is_exact(site)


@cached(10_000)
def _is_exact(site: str) -> bool:
    return not site.endswith(".9") and site not in rules.BROAD and site not in rules.VAGUE
