"""A tumour's morphology by ICD-O's rules: the most specific of its names, as its site and its stage make it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from clintag.corpus.terms.vocabulary import Name, Vocabulary
from clintag.corpus.text.tokens import tokenize
from clintag.registry import rules
from clintag.registry.field import Field
from clintag.registry.findings import Certainty, Finding
from clintag.registry.report import OWN, CuedReport

# In sentences after a name, where a form may give its subtype.
_SUBTYPE_REACH = 3
_LONGEST_SUBTYPE = 6
_NOT_INVASIVE = ("Tis", "Ta")


def morphology(
    report: CuedReport, findings: Sequence[Finding], t: str, vocabulary: Vocabulary | None
) -> tuple[Finding, Field]:
    """The finding that opens its best name, and the code before any rule of the site. `t` is its untreated T."""
    named, is_staged_invasive = _named(findings), t[1:2] in ("1", "2", "3", "4")
    best = first = named[0]
    if len(named) > 1:
        best = _best(report, named, is_staged_invasive)
        # The words that recode a name may stand before the part of it that was chosen.
        sentence = report.layout.sentence(best.tokens.start)
        first = min((each for each in named if each.tokens.start in sentence), key=lambda each: each.tokens.start)
    code, doubt = _by_vocabulary(report, best, vocabulary) if vocabulary else best.morphology, _doubt(best, named)
    codes = {each.morphology for each in named}
    for parts, combined in rules.COMBINATIONS if len(codes) > 1 else ():
        if all(any(each in part for each in codes) for part in parts):
            code, doubt = combined, doubt * (combined not in codes)
    if t in _NOT_INVASIVE and code[-1] == "3":
        doubt = (
            f"The tumour is called invasive, but its stage is {t}." if "invasive" in _variants(report, best) else doubt
        )
        code = f"{code[:4]}/2"
    elif is_staged_invasive and code[-1] == "2":
        code, doubt = f"{code[:4]}/3", f"The tumour is called in situ, but its stage is {t}."
    elif (
        code[-1] == "1"
        and code != rules.NEOPLASM
        and any(each.status <= Certainty.PAST and each.is_metastasis for each in findings)
    ):
        code, doubt = f"{code[:4]}/3", "The tumour's name is of a borderline one, but the note speaks of metastasis."
    elif code in rules.USUALLY_IN_SITU and not (is_staged_invasive or any(_invades(report, each) for each in findings)):
        code, doubt = f"{code[:4]}/2", "The note does not say whether the tumour invades."
    return first, Field(code, report.quote("morphology", best.mention.start, best.mention.end), doubt)


def at_site(report: CuedReport, finding: Finding, code: str, site: str) -> str:
    """The code that a histology has at this site."""
    variants = None
    for recode in rules.recodes_at(site):
        if code in recode.of:
            if recode.word and variants is None:
                variants = _variants(report, finding)
            if not recode.word or recode.word in (variants or ()):
                code = recode.to + code[len(recode.to) :]
    return code


def _best(report: CuedReport, named: Sequence[Finding], is_staged_invasive: bool) -> Finding:
    counts = Counter(each.morphology for each in named)
    has_in_situ = any(each[-1] == "2" for each in counts)

    def merit(finding: Finding) -> tuple[object, ...]:
        return (
            has_in_situ and finding.morphology[-1] == "3" and (is_staged_invasive or _is_invasive(report, finding)),
            not rules.is_unnamed(finding.morphology),
            rules.is_malignant(finding.morphology) or finding.morphology in rules.ANY_BEHAVIOUR,
            min(rules.specificity(finding.morphology), rules.SPECIFIC - 1),
            finding.is_coded,
            rules.specificity(finding.morphology),
            report.layout.section(finding.tokens.start) == "diagnosis",
            counts[finding.morphology],
            not finding.is_metastasis,
            not finding.mention.needs_review,
            # ICD-O's rule K: of two codes, the higher.
            finding.morphology,
        )

    return max(named, key=merit)


def _named(findings: Sequence[Finding]) -> list[Finding]:
    """The diagnoses. A histology that is only favoured counts if they say no more than "carcinoma"."""
    stated = [each for each in findings if each.status <= Certainty.PAST]
    if len(stated) == len(findings) or any(rules.specificity(each.morphology) >= rules.SPECIFIC - 1 for each in stated):
        return stated
    first = min((each.tokens.start for each in stated), default=0)
    return stated + [each for each in findings if each.status == Certainty.SUSPECTED and each.tokens.start >= first]


def _is_invasive(report: CuedReport, finding: Finding) -> bool:
    """A bare "carcinoma" or "melanoma" may be the one that is in situ."""
    return (
        finding.is_metastasis
        or rules.specificity(finding.morphology) == rules.SPECIFIC
        or "invasive" in _variants(report, finding)
    )


def _doubt(best: Finding, named: Sequence[Finding]) -> str:
    if best.status > Certainty.PAST and any(each.status <= Certainty.PAST for each in named):
        return "The histology is only suggested."
    if not best.is_coded:
        return "The morphology's code is unsure."
    for other in [each.morphology for each in named if each.is_coded and each.morphology != best.morphology]:
        is_as_specific = rules.specificity(other) >= max(rules.specificity(best.morphology), rules.SPECIFIC - 1)
        if is_as_specific and other[-1] == best.morphology[-1]:
            return f"The note also names morphology {other}."
        if other[-1] == "3" and best.morphology[-1] == "2" and not rules.is_unnamed(other):
            return "It is not clear whether the tumour is in situ or invasive."
    return "The note names no histology." if best.morphology.startswith("8000") else ""


def _invades(report: CuedReport, finding: Finding) -> bool:
    after = report.layout.following(finding.tokens.start, _SUBTYPE_REACH)
    words = report.find(report.lexicon.variants, after)
    return finding.is_metastasis or any(
        cue.kind in ("invasive", "invasion") and report.roles[cue.start] != "absent" for cue in words
    )


def _by_vocabulary(report: CuedReport, finding: Finding, vocabulary: Vocabulary) -> str:
    """The code of the name without what is only a part of the tumour, or with a subtype that stands apart."""
    code, forms, tokens = finding.morphology, report.tokens.forms, finding.tokens
    for cue in report.find(report.lexicon.variants, tokens):
        if cue.kind == "partial" and (main := _opening_name(forms[tokens.start : cue.start], vocabulary)):
            # A bare "carcinoma" takes its histology from its differentiation.
            return main.codes[0][:4] + code[4:] if rules.specificity(main.codes[0]) >= rules.SPECIFIC - 1 else code
    for subtype in _subtypes(report, finding) if rules.specificity(code) < rules.SPECIFIC else ():
        head = forms[tokens.start : tokens.stop]
        if name := _opening_name(head, vocabulary):
            whole = _opening_name(head[: name.core_end] + forms[subtype.start : subtype.stop], vocabulary) or name
            if whole.codes[0][-1] == code[-1] and rules.specificity(whole.codes[0]) > rules.specificity(code):
                return whole.codes[0]
    return code


def _opening_name(forms: Sequence[str], vocabulary: Vocabulary) -> Name | None:
    text = " ".join(forms)
    return next((name for name in vocabulary.find(text, tokenize(text)) if name.start == 0), None)


def _subtypes(report: CuedReport, finding: Finding) -> Iterator[range]:
    for link in report.links.of_kind(report.layout.following(finding.tokens.start, _SUBTYPE_REACH), "subtype"):
        sentence = report.layout.sentence(link.start)
        if (finding.tokens.start in sentence or link.start - sentence.start < 2) and report.roles[link.start] in OWN:
            yield range(link.end, min(link.end + _LONGEST_SUBTYPE, sentence.stop))


def _variants(report: CuedReport, finding: Finding) -> set[str]:
    """The kinds of word in the rest of the name's sentence, and in a form's fields for its subtype."""
    own = report.layout.following(finding.tokens.start, 0)
    fields = (report.layout.sentence(each.start - 1) for each in _subtypes(report, finding) if each.start > own.stop)
    found = (cue for tokens in (own, *fields) for cue in report.find(report.lexicon.variants, tokens))
    return {cue.kind for cue in found if report.roles[cue.start] != "absent"}
