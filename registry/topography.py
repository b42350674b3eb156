"""A tumour's primary site: the organ that wins the vote or that its histology implies, and then the subsite."""

from collections.abc import Sequence

from clintag.registry import rules
from clintag.registry.doubts import SiteDoubt
from clintag.registry.field import Field
from clintag.registry.location import Located, located_in
from clintag.registry.report import CuedReport
from clintag.registry.subsites import has_many_node_regions, subsite_beside, subsite_elsewhere
from clintag.registry.voting import elect

_MANY_NODE_REGIONS = "C77.8"


def topography(report: CuedReport, members: Sequence[Located], morphology: str, context: Sequence[range]) -> Field:
    """`context` is the sentences that may speak of this tumour without naming it."""
    histology = rules.histology(morphology)
    if histology.always:
        return Field(histology.usual)
    if not (winner := elect(report, members, morphology, context)):
        return _without_a_vote(report, members, morphology, context)
    passages = [passage for each in located_in(members, winner.clue.site) for passage in each.passages]
    clue = (
        subsite_beside(report, winner.clue, passages, morphology)
        or subsite_elsewhere(report, winner.clue.site[:3], context)
        or winner.clue
    )
    site = _MANY_NODE_REGIONS if clue.site in rules.NODES and has_many_node_regions(report, context) else clue.site
    doubt = SiteDoubt.RIVAL.format(winner.rival) if winner.rival else ""
    if winner.is_inferred and any(each.is_metastasis for each in members):
        doubt = SiteDoubt.INFERRED_PRIMARY
    elif site in rules.VAGUE and site[:3] != "C18":
        doubt = doubt or SiteDoubt.VAGUE
    return Field(site, report.evidence("topography", clue.cue), doubt)


def _without_a_vote(report: CuedReport, members: Sequence[Located], morphology: str, context: Sequence[range]) -> Field:
    """The note names no site where this histology may arise."""
    histology, is_metastasis = rules.histology(morphology), any(each.is_metastasis for each in members)
    unlikely = next((each.elsewhere for each in members if each.elsewhere and not each.is_metastasis), None)
    if unlikely and unlikely.site not in rules.NODES and (unlikely.basis != "sentence" or not histology.usual):
        doubt = SiteDoubt.UNLIKELY.format(morphology, unlikely.site)
        return Field(unlikely.site, report.evidence("topography", unlikely.cue), doubt)
    if usual := histology.usual:
        is_only_organ = all(first[:3] == last[:3] == usual[:3] for first, last, _ in histology.at.spans)
        is_implied = is_only_organ or (usual in rules.IMPLIED and not is_metastasis)
        doubt = "" if is_implied else SiteDoubt.USUAL
        sentences = [*(each.sentence for each in members), *context]
        if usual.endswith(".9") and not is_metastasis and (clue := subsite_elsewhere(report, usual[:3], sentences)):
            return Field(clue.site, report.evidence("topography", clue.cue), doubt)
        return Field(usual, doubt=doubt)
    if is_metastasis:
        return Field(rules.UNKNOWN_SITE, doubt=SiteDoubt.UNNAMED_PRIMARY)
    return Field(rules.UNKNOWN_SITE, doubt=SiteDoubt.UNNAMED) if rules.is_malignant(morphology) else Field()
