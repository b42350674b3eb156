"""Which of a note's findings are one tumour."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from clintag.registry import rules
from clintag.registry.findings import Certainty, Finding
from clintag.registry.laterality import side_in
from clintag.registry.location import Located, locate
from clintag.registry.primaries import is_one_on_both_sides
from clintag.registry.report import CuedReport
from clintag.registry.subsites import subsite_beside

# A finding is compared with no more tumours than this, which keeps the time linear.
_MOST_COMPARED = 30


@dataclass(eq=False, slots=True)
class Group:
    """One tumour's findings, and enough of what they say to tell it from another."""

    members: list[Located]
    findings: list[Finding]
    morphology: str
    status: Certainty
    is_firm: bool = False
    specimen: str = ""
    site: str = ""
    side: str = ""

    def take(self, other: "Group") -> None:
        self.members += other.members
        self.findings += other.findings
        self.status = min(self.status, other.status)
        if other.status <= Certainty.PAST and other.members[0].finding.is_coded:
            self.morphology = max(self.morphology, other.morphology, key=rules.specificity)
        if other.is_firm and (not self.site or rules.are_neighbours(other.site, self.site)):
            self.site, self.side, self.is_firm = self.site or other.site, self.side or other.side, True


def grouped(report: CuedReport, findings: Sequence[Finding]) -> list[Group]:
    """The main tumour first. Diagnoses with a firm site found the tumours, and the rest join them if they can."""
    if len(findings) < 2:
        # With nothing to compare it to, a finding needs no side or subsite yet.
        return [
            _alone(report, each) for each in _located(report, findings) if each.finding.status != Certainty.ANSWERED
        ]
    groups: list[Group] = []
    has_spread = any(finding.is_metastasis for finding in findings)
    for located in sorted(_located(report, findings), key=_precedence):
        own = _alone(report, located)
        own.site, own.side = _site_and_side(report, located)
        if fitting := [group for group in groups[-_MOST_COMPARED:] if _may_join(own, group, has_spread)]:
            (max(fitting, key=partial(_affinity, own)) if len(fitting) > 1 else fitting[0]).take(own)
        elif own.status != Certainty.ANSWERED:
            groups.append(own)
    return sorted(groups, key=_prominence) if len(groups) > 1 else groups


def _located(report: CuedReport, findings: Sequence[Finding]) -> list[Located]:
    located, until = [], len(report.words)
    for finding in reversed(findings):
        located.append(locate(report, finding, until))
        if not rules.is_unnamed(finding.morphology):
            until = finding.tokens.start
    return located


def _precedence(located: Located) -> tuple[int, ...]:
    finding = located.finding
    is_vague = rules.is_unnamed(finding.morphology) or not finding.is_coded
    return (
        finding.status > Certainty.PAST,
        is_vague,
        not located.is_firm,
        _may_be_secondary(located),
        finding.tokens.start,
    )


def _may_be_secondary(located: Located) -> bool:
    """An adenocarcinoma in a biopsy of the lung may be a metastasis. An "adenocarcinoma of the lung" is none."""
    site = located.clue.site if located.clue else ""
    return site in rules.SECONDARY and site not in rules.SKIN and not located.is_named


def _alone(report: CuedReport, located: Located) -> Group:
    finding, clue = located.finding, located.clue
    is_firm = located.is_firm and clue is not None and clue.site != rules.UNKNOWN_SITE
    specimen = report.layout.specimen(finding.tokens.start) if is_firm else ""
    return Group([located], [finding], finding.morphology, finding.status, is_firm, specimen)


def _site_and_side(report: CuedReport, located: Located) -> tuple[str, str]:
    if not located.clue or located.clue.site == rules.UNKNOWN_SITE:
        return "", ""
    site = (subsite_beside(report, located.clue, located.passages, located.finding.morphology) or located.clue).site
    side = side_in(report, site, located.passages) if site in rules.PAIRED else None
    return site, side.kind if side else ""


def _may_join(own: Group, group: Group, has_spread: bool) -> bool:
    (located,) = own.members
    is_alike = own.morphology[-1] == group.morphology[-1] or own.morphology[:3] == group.morphology[:3]
    is_guess = is_alike and not located.finding.is_coded
    if not (is_guess or rules.are_akin(own.morphology, group.morphology)):
        return False
    if not (own.site and group.site) or own.morphology in rules.SYSTEMIC or group.morphology in rules.SYSTEMIC:
        is_misplaced = _cannot_arise(own.morphology, group.site) or (
            own.is_firm and _cannot_arise(group.morphology, own.site)
        )
        return is_guess or not is_misplaced
    if not rules.are_neighbours(own.site, group.site):
        may_be_secondary = has_spread and _may_be_secondary(located) and not _cannot_arise(own.morphology, group.site)
        return not own.is_firm or may_be_secondary or own.morphology == rules.NEOPLASM
    if not own.is_firm or (own.status > Certainty.PAST and not own.specimen):
        return True
    return not _are_two_primaries(own, group)


def _cannot_arise(morphology: str, site: str) -> bool:
    """False where the site is unknown, or may be that of a metastasis."""
    if not site or site in rules.SECONDARY:
        return False
    return not rules.may_arise(morphology, rules.moved(site, morphology))


def _are_two_primaries(one: Group, other: Group) -> bool:
    """Of two tumours of one kind, in one organ or in neighbouring ones."""
    if {one.side, other.side} == {"left", "right"} and one.site[:3] == other.site[:3]:
        return not is_one_on_both_sides(one.site, other.morphology)
    if one.site not in rules.MULTIFOCAL or other.site not in rules.MULTIFOCAL:
        return False
    in_two_specimens = bool(one.specimen and other.specimen) and one.specimen != other.specimen
    differ = one.site != other.site
    # A note may give one tumour of the bowel two segments, but two pieces of skin are two tumours.
    if one.site in rules.SKIN:
        return in_two_specimens or differ
    return differ and (in_two_specimens or one.members[0].sentence == other.members[0].sentence)


def _affinity(own: Group, group: Group) -> tuple[int, ...]:
    return (
        bool(own.site and group.site) and rules.are_neighbours(own.site, group.site),
        bool(own.site) and (own.site, own.side) == (group.site, group.side),
        own.morphology == group.morphology and not rules.is_unnamed(own.morphology),
        rules.is_malignant(group.morphology),
        own.members[0].is_metastasis and group.morphology not in rules.SELDOM_METASTATIC,
        group.status == Certainty.DIAGNOSED,
        len(group.members),
    )


def _prominence(group: Group) -> tuple[int, ...]:
    """Malignant, diagnosed, invasive, with a histology or a site, the most spoken of, and the first named."""
    stated = [each for each in group.findings if each.status <= Certainty.PAST] or group.findings
    return (
        not rules.is_malignant(group.morphology),
        group.status,
        all(each.morphology[-1] != "3" for each in stated),
        rules.is_unnamed(group.morphology) and not group.is_firm,
        -len({each.sentence for each in group.members}),
        min(each.tokens.start for each in stated),
    )
