"""The Register stage: a note's primary tumours, and whether a registry records them.

Mentions become findings, each finding is located, and the findings of one tumour are grouped. Each field of the
record then has a rule of its own. `docs/tumour-rules.md` states them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from clintag.corpus.document import Document, Tumour
from clintag.corpus.terms.vocabulary import Vocabulary
from clintag.registry import rules
from clintag.registry.attribution import Attribution
from clintag.registry.case_finding import reportable, unnamed_cancer
from clintag.registry.findings import Certainty, findings_of
from clintag.registry.grade import grade
from clintag.registry.grouping import Group, grouped
from clintag.registry.laterality import laterality
from clintag.registry.lexicon import RegistryWords
from clintag.registry.morphology import at_site, morphology
from clintag.registry.report import CuedReport
from clintag.registry.reportability import Reportability
from clintag.registry.staging import stage
from clintag.registry.topography import topography

_ORDER = ("yes", "check", "no")


@dataclass(frozen=True)
class Registrar:
    """Sets a document's `tumours` and `reportable`, and leaves its mentions as they are."""

    lexicon: RegistryWords
    reportability: Reportability
    vocabulary: Vocabulary | None = None
    # The label of the mentions that name tumours, where a model also finds sites or grades.
    label: str = ""

    @classmethod
    def for_language(
        cls,
        language: str,
        reportability: Reportability | None = None,
        vocabulary: Vocabulary | None = None,
        label: str = "",
    ) -> Self | None:
        """None for a language without a registry's words."""
        lexicon = RegistryWords.for_language(language)
        return cls(lexicon, reportability or Reportability.read(), vocabulary, label) if lexicon else None

    def register(self, documents: Sequence[Document]) -> list[Document]:
        return [document if document.error else self._registered(document) for document in documents]

    def _registered(self, document: Document) -> Document:
        if not document.viewed().tokens:
            # A report whose text was lost does not show that there is no cancer.
            return document.changed(reportable="check")
        own = [mention for mention in document.mentions if self.label in ("", mention.label)]
        tumours = self._tumours(CuedReport(document, own, self.lexicon))
        if document.review_reason:
            unsure = (each.for_review(document.review_reason).changed(reportable="check") for each in tumours)
            return document.changed(tumours=tuple(unsure), reportable="check")
        return document.changed(tumours=tuple(tumours), reportable=tumours[0].reportable if tumours else "no")

    def _tumours(self, report: CuedReport) -> list[Tumour]:
        groups = grouped(report, findings_of(report))
        if not groups:
            return list(unnamed_cancer(report, has_benign_tumour=False))
        attribution = Attribution(report, groups)
        has_cancer = any(rules.is_malignant(group.morphology) for group in groups)
        rows = [(group, self._tumour(report, group, attribution, has_cancer)) for group in groups]
        tumours = list(_distinct(_with_late_metastases_doubted(rows))) if len(rows) > 1 else [rows[0][1]]
        if not any(rules.is_malignant(each.morphology) or each.reportable != "no" for each in tumours):
            tumours += unnamed_cancer(report, has_benign_tumour=True)
        return sorted(tumours, key=lambda tumour: _ORDER.index(tumour.reportable))

    def _tumour(self, report: CuedReport, group: Group, attribution: Attribution, has_cancer: bool) -> Tumour:
        context, staged = attribution.context(group), stage(report, attribution.staging[group])
        best, histology = morphology(report, group.findings, staged.untreated_t, self.vocabulary)
        site = topography(report, group.members, histology.value, context)
        code = at_site(report, best, histology.value, site.value)
        side = laterality(report, group.members, site.value, code, context)
        graded = grade(report, attribution.grades[group], site.value, code)
        verdict = reportable(
            self.reportability, group, site.value, code, is_staged=bool(staged.t), has_cancer=has_cancer
        )
        doubts = (verdict.doubt, histology.doubt, site.doubt, side.doubt, graded.doubt)
        evidence = (verdict.evidence, histology.evidence, site.evidence, side.evidence, graded.evidence)
        return Tumour(
            topography=site.value,
            morphology=code,
            laterality=side.value,
            grade=graded.value,
            stage_prefix=staged.prefix,
            t=staged.t,
            n=staged.n,
            m=staged.m,
            nodes=staged.nodes,
            reportable=verdict.value,
            review_reason=" ".join(filter(None, doubts)) if verdict.value != "no" else "",
            evidence=(*filter(None, evidence), *staged.evidence),
        )


def _with_late_metastases_doubted(rows: Sequence[tuple[Group, Tumour]]) -> list[tuple[Group, Tumour]]:
    """In an organ that cancers spread to, a tumour like one of the patient's past may be its metastasis."""
    past = {
        t.morphology[:3] for group, t in rows if group.status == Certainty.PAST and t.topography not in rules.MULTIFOCAL
    }
    reason = "It may be a metastasis of the tumour in the patient's history."
    return [
        (group, tumour.for_review(reason))
        if tumour.reportable == "yes" and tumour.topography in rules.SECONDARY and tumour.morphology[:3] in past
        else (group, tumour)
        for group, tumour in rows
    ]


def _distinct(rows: Sequence[tuple[Group, Tumour]]) -> Iterator[Tumour]:
    """Beside a cancer, a doubt or a bare "tumour" is no second one unless it has a site of its own."""
    cancers: set[tuple[str, str]] = set()
    for group, tumour in rows:
        place = (tumour.topography[:3], tumour.laterality)
        is_shared = place in cancers and (tumour.topography not in rules.MULTIFOCAL or not group.is_firm)
        is_loose = group.status == Certainty.SUSPECTED or rules.is_unnamed(tumour.morphology)
        if cancers and is_loose and (is_shared or not group.is_firm or tumour.topography == rules.UNKNOWN_SITE):
            continue
        if cancers and tumour.reportable != "no" and _is_echo(group, tumour, is_shared):
            continue
        has_own_site = group.is_firm and not all(each.is_invader for each in group.members)
        if cancers and tumour.reportable != "no" and (is_shared or not has_own_site):
            tumour = tumour.for_review("It may be the same tumour as another in the note.")
        if rules.is_malignant(tumour.morphology) and tumour.reportable == "yes":
            cancers.add(place)
        yield tumour


def _is_echo(group: Group, tumour: Tumour, is_shared: bool) -> bool:
    """Whether a row beside a cancer is only another way of speaking of it."""
    if group.specimen:
        return False
    if rules.is_unnamed(tumour.morphology):
        return not any(each.is_named for each in group.members) and tumour.topography in rules.SECONDARY
    if (is_shared or not group.is_firm) and all(
        each.is_aside for each in group.findings if each.status == group.status
    ):
        return True
    # A cancer of the blood needs no site of its own.
    is_placeless = not group.is_firm and tumour.morphology not in rules.SYSTEMIC
    return (is_shared and tumour.morphology[-1] == "1") or (
        is_placeless and all(each.is_guess for each in group.findings)
    )
