"""Where one finding lies, by the words that name it, its sentence, and the line that names its specimen."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from clintag.corpus.text.cues import Cue
from clintag.registry import rules
from clintag.registry.findings import Finding
from clintag.registry.lexicon import OPERATION
from clintag.registry.report import CuedReport, site_of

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


@dataclass(slots=True)
class Passage:
    """Tokens that may say where a tumour is, and how they stand to its mention."""

    basis: str
    tokens: range


@dataclass(slots=True)
class Clue:
    site: str
    cue: Cue
    basis: str

    @property
    def is_operation(self) -> bool:
        return self.cue.kind.startswith(OPERATION)


@dataclass(slots=True)
class Located:
    finding: Finding
    sentence: range
    # The best first.
    passages: list[Passage]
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
    sentence, morphology = report.layout.sentence(finding.tokens.start), finding.morphology
    passages = _passages(report, finding.tokens, sentence, until)
    located = Located(finding, sentence, passages, is_metastasis=finding.is_metastasis)
    # "Liver metastases" is named by where it lies, and "metastatic carcinoma of the breast" by where it arose.
    is_bare = rules.is_unnamed(morphology) and not report.links.of_kind(finding.tokens, "tumour")
    of_primary = ("origin",) if finding.is_metastasis and is_bare else _OF_PRIMARY
    for passage in passages:
        is_specimen = passage.basis not in of_primary
        for clue in clues_in(report, passage.tokens, passage.basis, morphology):
            if _is_another_illness(report, clue, finding) or (is_bare and _is_source(report, clue, located)):
                continue
            fits = rules.may_arise(morphology, clue.site)
            if is_specimen and (located.is_metastasis or (not fits and _holds_metastases(clue, finding))):
                located.elsewhere, located.is_metastasis = clue, True
            elif fits:
                located.clue, located.is_named = clue, not (is_specimen or is_bare)
                located.is_firm = not is_bare and _is_firm(report, clue)
                located.is_invader = is_specimen and _infiltrates(report, finding)
            else:
                located.elsewhere = located.elsewhere or clue
                continue
            if located.is_metastasis:
                # The side and the subsite of a metastasis are not its primary's.
                located.passages = [each for each in passages if each.basis in of_primary]
            return located
    return located


def located_in(members: Iterable[Located], site: str) -> list[Located]:
    """Those that lie in this site or beside it, or do not say."""
    return [each for each in members if not each.clue or rules.are_neighbours(each.clue.site, site)]


def clues_in(report: CuedReport, tokens: range, basis: str, morphology: str) -> list[Clue]:
    """A site's own name comes before an operation, and before the nodes of "mastectomy and sentinel node"."""
    clues = []
    for place in report.own_places.within(tokens):
        if site := site_of(place, rules.histology(morphology).tissue):
            clues.append(Clue(rules.moved(site, morphology), place, basis))
    if len(clues) < 2:
        return clues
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
        bool(report.links.of_kind(range(sentence.start, clue.cue.start), "mass", "tumour"))
        and bool(report.links.of_kind(between, "with"))
        and not report.certainty.of_kind(between, "diagnostic")
        and bool(report.places.within(range(start, sentence.stop)))
    )


def _infiltrates(report: CuedReport, finding: Finding) -> bool:
    """As in "infiltration by a carcinoma"."""
    before = range(finding.tokens.start - 2, finding.tokens.start)
    words = report.links.of_kind(before, "by")
    return bool(words) and any(report.roles[by.start - 1] == "spread" for by in words)


def _holds_metastases(clue: Clue, finding: Finding) -> bool:
    return clue.site in rules.SECONDARY and clue.basis != "sentence" and finding.morphology[-1] == "3"


def _is_firm(report: CuedReport, clue: Clue) -> bool:
    if clue.basis in (*_OF_PRIMARY, "field"):
        return True
    return (
        clue.basis in ("label", "specimen") and clue.cue.start - report.layout.sentence(clue.cue.start).start < _OPENING
    )


def _passages(report: CuedReport, tokens: range, sentence: range, until: int) -> list[Passage]:
    end = max(min(sentence.stop, until), tokens.stop)
    name_end = _name_end(report, tokens, end)
    passages = [Passage("name", range(tokens.start, name_end))]
    if report.origins.all:
        further = range(end, min(report.layout.following(tokens.start, _ORIGIN_REACH).stop, until))
        passages = [*_origins(report, range(tokens.start, end)), *passages, *_origins(report, further)]
    if "location" in report.links.last:
        passages += _fields(report, tokens.start)
    passages.append(Passage("label", range(sentence.start, tokens.start)))
    if sentence.start:
        passages += [Passage("specimen", each) for each in _specimen_lines(report, tokens.start, sentence)]
    passages.append(Passage("sentence", range(name_end, end)))
    return passages


def _name_end(report: CuedReport, tokens: range, end: int) -> int:
    name_end = tokens.stop + _NAME_REACH
    for qualifier in report.links.of_kind(range(tokens.stop, end), "qualifier"):
        if qualifier.start < name_end:
            name_end += qualifier.end - qualifier.start
    for at in range(tokens.stop, name_end):
        if at == end or report.words[at] in ";:":
            return at
    return name_end


def _specimen_lines(report: CuedReport, token: int, sentence: range) -> list[range]:
    """The earlier listings of a token's specimen, and the last title if it is near."""
    layout = report.layout
    listings, number = [each for each in layout.listings(token) if each != sentence], layout.number(token)
    title = next(filter(report.is_title, reversed(layout.sentences[max(number - _TITLE_REACH, 0) : number])), None)
    if not title:
        return listings
    if not (specimen := layout.specimen(title.start)):
        return [*listings, title]
    return [title, *listings] if specimen == layout.specimen(token) else listings


def _origins(report: CuedReport, tokens: range) -> Iterator[Passage]:
    for place in report.origins.within(tokens):
        end = min(place.end + _NAME_REACH, report.layout.sentence(place.start).stop)
        yield Passage("origin", range(place.start, end))


def _fields(report: CuedReport, token: int) -> Iterator[Passage]:
    """A form's fields for the site and the side, in the mention's specimen and the nearest first."""
    layout = report.layout
    start = layout.sentences[max(layout.number(token) - _FIELD_REACH, 0)].start
    fields = report.links.of_kind(range(start, layout.following(token, _FIELD_REACH).stop), "location")
    for field in sorted(fields, key=lambda field: abs(field.start - token)):
        if layout.specimen(field.start) in ("", layout.specimen(token)):
            yield Passage("field", range(field.end, layout.sentence(min(field.end, len(report.words) - 1)).stop))
