"""The side of a tumour in a paired organ."""

from collections.abc import Iterable, Iterator, Sequence

from clintag.corpus.text.cues import Cue
from clintag.registry import rules
from clintag.registry.doubts import SideDoubt
from clintag.registry.field import Field
from clintag.registry.location import Located
from clintag.registry.primaries import is_one_on_both_sides
from clintag.registry.report import OWN, CuedReport, site_of

# In tokens, from a site to the word for its side.
_REACH = 4


def laterality(
    report: CuedReport, members: Sequence[Located], site: str, morphology: str, context: Sequence[range]
) -> Field:
    if site not in rules.PAIRED:
        return Field()
    own = (each for each in members if not each.clue or rules.are_neighbours(each.clue.site, site))
    sides = [side for each in own if (side := side_in(report, site, (passage.tokens for passage in each.passages)))]
    sides = sides or [side for sentence in context for side in _sides(report, site, sentence)]
    if not sides:
        return Field()
    one_sided = [side for side in sides if side.kind != "bilateral"]
    kinds = [side.kind for side in one_sided]
    if is_one_on_both_sides(site, morphology) and (len(set(kinds)) > 1 or len(one_sided) < len(sides)):
        return Field("bilateral", report.evidence("laterality", sides[0]))
    if not one_sided:
        return Field("bilateral", report.evidence("laterality", sides[0]), SideDoubt.TWO_PRIMARIES)
    side = one_sided[kinds.index(max(dict.fromkeys(kinds), key=kinds.count))]
    return Field(side.kind, report.evidence("laterality", side), SideDoubt.BOTH * (len(set(kinds)) > 1))


def side_in(report: CuedReport, site: str, passages: Iterable[range]) -> Cue | None:
    """The first word for a side that is not said of another organ."""
    return next((side for tokens in passages for side in _sides(report, site, tokens)), None)


def _sides(report: CuedReport, site: str, tokens: range) -> Iterator[Cue]:
    return (
        side for side in report.sides.within(tokens) if report.roles[side.start] in OWN and _is_of(report, site, side)
    )


def _is_of(report: CuedReport, site: str, side: Cue) -> bool:
    """Whether the last site before the word for a side, if there is one, is the tumour's."""
    start = max(side.start - _REACH, report.layout.sentence(side.start).start)
    tissue = rules.TISSUES.get(site[:3], "")
    named = [each for place in report.places.within(range(start, side.end)) if (each := site_of(place, tissue))]
    if tissue and named:
        return named[-1] == site or (rules.are_neighbours(named[-1], site) and named[-1].endswith(".9"))
    return not named or rules.are_neighbours(named[-1], site)
