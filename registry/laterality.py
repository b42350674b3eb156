"""The side of a tumour in a paired organ."""

from collections.abc import Iterable, Sequence

from clintag.corpus.text.cues import Cue
from clintag.registry import rules
from clintag.registry.doubts import SideDoubt
from clintag.registry.field import Field
from clintag.registry.location import Located, Passage, located_in
from clintag.registry.primaries import is_one_on_both_sides
from clintag.registry.report import OWN, CuedReport, site_of

# In tokens, from a site to the word for its side.
_REACH = 4


def laterality(
    report: CuedReport, members: Sequence[Located], site: str, morphology: str, context: Sequence[range]
) -> Field:
    if "sides" not in report.found or site not in rules.PAIRED:
        return Field()
    sides = [side for each in located_in(members, site) if (side := side_in(report, site, each.passages))]
    sides = sides or [side for sentence in context for side in _sides(report, site, sentence)]
    if not sides:
        return Field()
    kinds = [side.kind for side in sides if side.kind != "bilateral"]
    names_both = len(set(kinds)) > 1
    if (names_both or len(kinds) < len(sides)) and is_one_on_both_sides(site, morphology):
        return Field("bilateral", report.evidence("laterality", sides[0]))
    if not kinds:
        return Field("bilateral", report.evidence("laterality", sides[0]), SideDoubt.TWO_PRIMARIES)
    kind = max(dict.fromkeys(kinds), key=kinds.count) if names_both else kinds[0]
    side = next(side for side in sides if side.kind == kind)
    return Field(kind, report.evidence("laterality", side), SideDoubt.BOTH if names_both else "")


def side_in(report: CuedReport, site: str, passages: Iterable[Passage]) -> Cue | None:
    """The first word for a side that is not said of another organ."""
    for passage in passages:
        if sides := _sides(report, site, passage.tokens):
            return sides[0]
    return None


def _sides(report: CuedReport, site: str, tokens: range) -> list[Cue]:
    sides = report.phrases("sides").within(tokens)
    return sides and [side for side in sides if report.roles[side.start] in OWN and _is_of(report, site, side)]


def _is_of(report: CuedReport, site: str, side: Cue) -> bool:
    """Whether the last site before the word for a side, if there is one, is the tumour's."""
    start = report.layout.before(side.start, _REACH).start
    tissue = rules.TISSUES.get(site[:3], "")
    named = [each for place in report.places.within(range(start, side.end)) if (each := site_of(place, tissue))]
    if tissue and named:
        return named[-1] == site or (rules.are_neighbours(named[-1], site) and named[-1].endswith(".9"))
    return not named or rules.are_neighbours(named[-1], site)
