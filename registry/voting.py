"""The organ that a tumour arises in, by a weighted vote among the clues of its findings and of the note."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clintag.registry import rules
from clintag.registry.findings import Certainty
from clintag.registry.location import Clue, Located, clues_in
from clintag.registry.report import CuedReport, site_of

# By a clue's basis: those of `location.py`, and then those of the rest of the note.
_BESIDE = {"origin": 12, "field": 8, "name": 6, "label": 4, "specimen": 4, "sentence": 2}
_ELSEWHERE = {"origin": 12, "title": 3, "mass": 3, "note": 0.5}
# The weight of a suspicion's clue, as a share of a diagnosis's.
_SUSPECTED = 0.25
# The same for a site in a list of the patient's past illnesses and operations.
_PAST = 0.2
# A case opens with the lesion that it is about, so the first one counts this many times.
_PRESENTING = 2
# An organ with this share of the winner's weight is its rival.
_RIVAL = 0.5
# Lesions and operations in one organ outvote the words beside a diagnosis, if they weigh this many times as much.
_OVERWHELMING = 4
# In tokens, from a word such as "mass" to its site.
_MASS_REACH = 10


class Vote(NamedTuple):
    clue: Clue
    weight: float


class Winner(NamedTuple):
    clue: Clue
    rival: str

    @property
    def is_inferred(self) -> bool:
        return self.clue.basis not in _BESIDE


def elect(report: CuedReport, members: Sequence[Located], morphology: str, context: Sequence[range]) -> Winner | None:
    beside = list(_from_findings(members, morphology))
    if beside and any(each.is_firm for each in members):
        return _winner(_telling(beside))
    votes = [*beside, *_from_context(report, members, morphology, context)]
    if not (votes := votes or list(_from_sentences(report, members, morphology))):
        return None
    winner = _winner(_telling(votes))
    if not beside:
        return winner
    # Many passing words for one organ do not outvote the words that lead up to the diagnosis.
    stated = [vote for vote in _telling(beside) if vote.weight >= _BESIDE["label"]]
    stated = [vote for vote in stated if vote.clue.site not in rules.VAGUE and vote.clue.basis != "specimen"]
    lesions = sum(weight for clue, weight in votes if clue.site[:3] == winner.clue.site[:3] and clue.basis != "note")
    if (
        stated
        and lesions < _OVERWHELMING * sum(vote.weight for vote in stated)
        and all(vote.clue.site[:3] != winner.clue.site[:3] for vote in stated)
    ):
        return Winner(_winner(stated).clue, rival=winner.clue.site[:3])
    return winner


def _from_findings(members: Sequence[Located], morphology: str) -> Iterator[Vote]:
    secondary, seen = _secondary_organs(members), set()
    for located in members:
        if (clue := located.clue) and clue.cue not in seen:
            seen.add(clue.cue)
            site, is_suspected = rules.moved(clue.site, morphology), located.finding.status > Certainty.PAST
            if rules.may_arise(morphology, site) and not (is_suspected and site[:3] in secondary):
                yield Vote(Clue(site, clue.cue, clue.basis), _BESIDE[clue.basis] * (_SUSPECTED if is_suspected else 1))


def _from_context(
    report: CuedReport, members: Sequence[Located], morphology: str, context: Sequence[range]
) -> Iterator[Vote]:
    if not report.own_places.all:
        return
    secondary, is_metastasis = _secondary_organs(members), _opens_with_metastasis(members)
    is_first, operations = True, set()
    for sentence in context:
        for clue in clues_in(report, sentence, "note", morphology):
            basis = _basis(report, clue, sentence)
            # An operation is one clue, however often the note goes back to it.
            if clue.is_operation and basis == "title":
                basis = "note" if clue.site in operations else basis
                operations.add(clue.site)
            # Of the many organs in a note, that of a lymphoma or of a metastasis's primary must hold a lesion.
            if basis == "note" and (is_metastasis or (morphology in rules.SYSTEMIC and clue.site not in rules.NODES)):
                continue
            is_secondary = clue.site[:3] in secondary or (is_metastasis and clue.cue.kind in rules.REGIONS)
            if rules.may_arise(morphology, clue.site) and not is_secondary:
                weight = _ELSEWHERE[basis]
                if not is_metastasis and report.is_past(clue.cue):
                    weight *= _PAST
                elif basis == "mass" and is_first and not is_metastasis:
                    weight, is_first = weight * _PRESENTING, False
                yield Vote(Clue(clue.site, clue.cue, basis), weight)


def _opens_with_metastasis(members: Sequence[Located]) -> bool:
    """False for a cancer that is diagnosed where it arose, and spreads later in the note."""
    if not any(each.is_metastasis for each in members):
        return False
    cancers = [each for each in members if each.finding.morphology != rules.NEOPLASM]
    stated = [each for each in cancers if each.finding.status <= Certainty.PAST] or cancers
    first = min(stated, key=lambda each: each.finding.tokens.start, default=None)
    return first is not None and any(each.is_metastasis for each in cancers if each.sentence == first.sentence)


def _from_sentences(report: CuedReport, members: Sequence[Located], morphology: str) -> Iterator[Vote]:
    """With no other clue, a lymphoma outside the nodes lies in the organ that it is said to involve."""
    if morphology in rules.SYSTEMIC and not rules.histology(morphology).usual:
        for sentence in dict.fromkeys(each.sentence for each in members):
            for place in report.places.within(sentence):
                if report.roles[place.start] == "spread" and (site := site_of(place, "")):
                    yield Vote(Clue(site, place, "note"), _ELSEWHERE["note"])


def _telling(votes: Sequence[Vote]) -> Sequence[Vote]:
    """Without the sites that say nothing, where there are others."""
    if len(votes) < 2:
        return votes
    known = [vote for vote in votes if vote.clue.site != rules.UNKNOWN_SITE]
    last_unknown = max((vote.clue.cue.start for vote in votes if vote.clue.site == rules.UNKNOWN_SITE), default=-1)
    # A primary that was unknown may since have been found.
    if any(clue.basis == "name" or (clue.basis in _BESIDE and clue.cue.start > last_unknown) for clue, _ in known):
        votes = known
    # On a scan, any lump is "of soft tissue".
    placed = [vote for vote in votes if vote.clue.site != rules.SOFT_TISSUE or vote.clue.basis in _BESIDE]
    return placed if any(vote.clue.basis != "note" for vote in placed) else votes


def _basis(report: CuedReport, clue: Clue, sentence: range) -> str:
    if report.roles[clue.cue.start] == "origin":
        return "origin"
    if report.links.of_kind(range(max(clue.cue.start - _MASS_REACH, sentence.start), clue.cue.start), "tumour", "mass"):
        return "mass"
    # A long sentence that tells of an operation also names the organs around it.
    near = range(max(clue.cue.start - _MASS_REACH, sentence.start), min(clue.cue.end + 2, sentence.stop))
    is_sampled = clue.is_operation or len(sentence) <= _MASS_REACH or report.links.of_kind(near, "procedure")
    return "title" if is_sampled and report.is_title(sentence) else "note"


def _secondary_organs(members: Sequence[Located]) -> set[str]:
    return {each.elsewhere.site[:3] for each in members if each.is_metastasis and each.elsewhere}


def _winner(votes: Sequence[Vote]) -> Winner:
    if len(votes) == 1:
        return Winner(votes[0].clue, "")
    # A lymphoma in the marrow has its primary elsewhere, if it is anywhere else.
    votes = [vote for vote in votes if vote.clue.site != rules.MARROW] or votes
    exact = dict.fromkeys(clue.site for clue, _ in votes if clue.site not in rules.VAGUE)
    totals: dict[str, float] = defaultdict(float)
    for clue, weight in votes:
        # "Colon" is a vote for the rectum, if the note names that.
        near = (site for site in exact if clue.site in rules.VAGUE and rules.are_neighbours(site, clue.site))
        totals[next(near, clue.site)[:3]] += weight
    best, *others = sorted(totals, key=lambda organ: -totals[organ])
    clue = max((vote for vote in votes if vote.clue.site[:3] == best), key=lambda vote: vote.weight).clue
    return Winner(clue, next((organ for organ in others if totals[organ] >= _RIVAL * totals[best]), ""))
