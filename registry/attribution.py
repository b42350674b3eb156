"""Which of a note's tumours a stage, a grade or a sentence belongs to."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from clintag.corpus.document import Staging
from clintag.registry import rules
from clintag.registry.findings import Certainty, Finding
from clintag.registry.grade import Grade, grades_in
from clintag.registry.grouping import Group
from clintag.registry.report import CuedReport

# No more tumours than this look for their site in the whole note, which keeps the time linear.
_MOST_WITH_CONTEXT = 8
# A form's field opens its line, after a bullet at most.
_OPENING = 2


class Attribution:
    def __init__(self, report: CuedReport, groups: Sequence[Group]) -> None:
        """The main tumour is the first."""
        self._report, self._layout, self._groups = report, report.layout, groups
        self._present = report.present()
        self.staging: dict[Group, list[Staging]] = defaultdict(list)
        self.grades: dict[Group, list[Grade]] = defaultdict(list)
        for each in report.document.staging:
            self.staging[self._owner(self._layout.tokens_under(each.start, each.end).start)[1]].append(each)
        for grade in grades_in(report):
            finding, group = self._owner(grade.cue.start)
            if self._is_of(finding, group, grade):
                self.grades[group].append(grade)

    def context(self, group: Group) -> list[range]:
        """The sentences of the present that belong neither to another tumour nor to another specimen."""
        layout, groups, sentences = self._layout, self._groups, self._present
        if len(groups) > 1 and (group.status == Certainty.PAST or group not in groups[:_MOST_WITH_CONTEXT]):
            return sorted({each.sentence for each in group.members}, key=lambda sentence: sentence.start)
        if others := len(groups) > 1 and self._of_rivals(group):
            sentences = [sentence for sentence in sentences if sentence not in others]
        # A number before a diagnosis need not be a specimen's.
        specimens = {layout.specimen(each.sentence.start) for each in group.members} - {""}
        if specimens and (others or group.is_firm):
            return [sentence for sentence in sentences if layout.specimen(sentence.start) in ("", *specimens)]
        return sentences

    def _of_rivals(self, group: Group) -> set[range]:
        rivals = [other for other in self._groups if other is not group and other.status <= Certainty.PAST]
        if rules.is_malignant(group.morphology):
            # A benign name with no site of its own is often an early guess at the cancer.
            rivals = [other for other in rivals if other.is_firm or rules.is_malignant(other.morphology)]
        return {sentence for other in rivals for sentence in self._sentences(other)} - self._sentences(group)

    def _sentences(self, group: Group) -> set[range]:
        """Those that name a tumour, or its site."""
        clues = (each.clue.cue.start for each in group.members if each.clue)
        return {*(each.sentence for each in group.members), *map(self._layout.sentence, clues)}

    def _owner(self, token: int) -> tuple[Finding, Group]:
        """The tumour named last before a token. One of the past gives way to the main one, outside its sentence."""
        at = bisect_right(self._anchors, token, key=lambda anchor: anchor[0].tokens.start)
        finding, group = self._anchors[max(at - 1, 0)]
        is_apart = token not in self._layout.sentence(finding.tokens.start)
        return finding, self._groups[0] if is_apart and (finding.status == Certainty.PAST or not at) else group

    def _is_of(self, finding: Finding, group: Group, grade: Grade) -> bool:
        start, sentence = grade.cue.start, self._layout.sentence(grade.cue.start)
        if finding.tokens.start in sentence:
            # An invasive tumour does not take the grade of its part in situ.
            return not (finding.morphology[-1] == "2" and group in self._invasive)
        if grade.form == "bare" and start - sentence.start > _OPENING and len(self._report.words[start]) > 1:
            return False
        return sentence not in self._of_other_tumours

    @cached_property
    def _anchors(self) -> list[tuple[Finding, Group]]:
        """The findings that may own a stage or a grade, in the order of the text."""
        cancers = [group for group in self._groups if rules.is_malignant(group.morphology)]
        owners = [group for group in cancers if group.status <= Certainty.PAST] or cancers or self._groups
        anchors = [(each, group) for group in owners for each in group.findings if each.status != Certainty.ANSWERED]
        return sorted(anchors, key=lambda anchor: anchor[0].tokens.start)

    @cached_property
    def _invasive(self) -> set[Group]:
        return {g for each, g in self._anchors if each.morphology[-1] == "3" and not rules.is_unnamed(each.morphology)}

    @cached_property
    def _of_other_tumours(self) -> set[range]:
        """The sentences that name a histology. Without a finding, it is a relative's, benign or ruled out."""
        named = (tokens for each, tokens in self._report.mentions if each.codes and each.codes[0][:3] != "800")
        return {self._layout.sentence(tokens.start) for tokens in named}
