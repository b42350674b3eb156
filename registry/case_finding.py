"""Case finding: whether a tumour is reportable, and the signs of a cancer that a note does not name."""

from collections.abc import Iterator

from clintag.corpus.document import Mention, Tumour
from clintag.registry import rules
from clintag.registry.field import Field
from clintag.registry.findings import Certainty, probabilities
from clintag.registry.grouping import Group
from clintag.registry.report import CuedReport
from clintag.registry.reportability import Reportability
from clintag.registry.topography import topography

# Probabilities that a mention without a code is of a reportable tumour.
_POSSIBLE, _CERTAIN = 0.2, 0.6
_DOUBTS = {
    Certainty.PAST: "The note tells of this tumour only in the patient's history.",
    Certainty.SUSPECTED: "The tumour is suspected, and not diagnosed.",
}


def reportable(
    reportability: Reportability, group: Group, site: str, morphology: str, is_staged: bool, has_cancer: bool
) -> Field:
    """`has_cancer` says that the note names a malignant tumour."""

    def counts(code: str) -> bool:
        return reportability.counts(site or rules.UNKNOWN_SITE, code)

    def probability(mention: Mention) -> float:
        return sum(p for code, p in probabilities(mention).items() if counts(code) and not rules.is_unnamed(code))

    mentions = [each.mention for each in group.findings if each.status == group.status]
    uncoded = max((probability(mention) for mention in mentions if not mention.codes), default=0)
    # A "neoplasm" may yet prove malignant.
    if not (counts(morphology) or (morphology == rules.NEOPLASM and counts(rules.CANCER))):
        if morphology in rules.RECLASSIFIED and counts(f"{morphology[:4]}/3"):
            return Field("check", doubt="ICD-O-3.2 no longer counts this tumour as benign or borderline.")
        is_stated = group.status <= Certainty.PAST and any(mention.codes for mention in mentions)
        # Beside a cancer, such a name is nearly always a part of it or an early guess at it.
        if is_stated and not has_cancer and rules.is_disputed(morphology, site) and counts(f"{morphology[:4]}/3"):
            return Field("check", doubt="Some tumours of this name are malignant, and some registries record them all.")
        if any(each.morphology == rules.CANCER and each.status <= Certainty.SUSPECTED for each in group.findings):
            return Field("check", doubt="The tumour's name is not of a cancer, but the note speaks of one.")
        is_unsure = uncoded > _POSSIBLE and not any(mention.codes for mention in mentions)
        return Field("check", doubt="It is not clear whether the tumour is benign.") if is_unsure else Field("no")
    if group.status != Certainty.DIAGNOSED:
        return Field("check", doubt=_DOUBTS[group.status])
    if (
        morphology == rules.CANCER
        and len(mentions) == 1
        and not any(each.clue or each.elsewhere for each in group.members)
    ):
        return Field("check", doubt="The note speaks of cancer only once, and with no site beside it.")
    if not all(mention.needs_review for mention in mentions):
        return Field("yes")
    # A doubt between two cancers is no doubt that there is one.
    is_cancer = is_staged or uncoded > _CERTAIN
    return Field("yes" if is_cancer else "check", doubt=mentions[0].review_reason)


def unnamed_cancer(report: CuedReport, has_benign_tumour: bool) -> Iterator[Tumour]:
    """A row for review, where the note has a stage, a treatment for cancer, or a suspicious category that stands."""
    signs = [report.quote("morphology", each.start, each.end) for each in report.stages]
    answers = (tokens.start for each, tokens in report.mentions if each.assertion == "negated" or each.codes)
    unanswered = report.certainty.of_kind(range(max(answers, default=0), len(report.words)), "suspicious")
    kinds = ("treatment", "scale") if has_benign_tumour else ("treatment", "scale", "aftercare")
    treatments = report.certainty.of_kind(range(len(report.words)), *kinds)
    signs += [
        report.evidence("morphology", cue) for cue in unanswered + treatments if report.roles[cue.start] != "absent"
    ]
    if signs:
        site = topography(report, [], rules.CANCER, report.present())
        evidence = (signs[0], site.evidence) if site.evidence else (signs[0],)
        reason = "The note names no cancer, but its words point to one."
        yield Tumour(site.value, rules.CANCER, reportable="check", review_reason=reason, evidence=evidence)
