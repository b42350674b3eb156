"""Reports side by side: is one system better, and where?"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from clintag.corpus.errors import ClintagError
from clintag.eval import significance
from clintag.eval.metrics import MEASURES, Counts, exact
from clintag.eval.mistakes import slice_counts, summarize_mistakes
from clintag.eval.outcomes import Outcome
from clintag.eval.reports.failures import failures, tally
from clintag.eval.reports.report import FORMAT, MAIN_MEASURES, OVERALL, Report, applies
from clintag.eval.reports.verdicts import JUDGED, verdict

# For each document, every system's outcome.
Paired = list[tuple[Outcome, ...]]
# For each system, its counts by source under each name: a measure, a label or a kind of mention.
Breakdown = Sequence[Mapping[str, significance.CountRows]]


def compare(reports: Sequence[Report], seed: int = 0) -> dict[str, Any]:
    """Each report against the first. The result quotes no text, so it is safe to pass on."""
    names = system_names(reports)
    for name, report in zip(names, reports, strict=True):
        _check_comparable(reports[0], names[0], report, name)
    parts = [part for part in reports[0].summary["scores"] if all(part in r.summary["scores"] for r in reports)]
    documents = paired(reports)
    failed = list(failures(documents))
    systems = [
        {**report.summary, "name": name, **summarize_mistakes(report.outcomes), "failures": its, "intervals": {}}
        for name, report, its in zip(names, reports, tally(failed, len(reports)), strict=True)
    ]
    contrasts = []
    for part in parts:
        # The first report says which source and part each document belongs to.
        by_measure = _by_source([each for each in documents if part in (OVERALL, each[0].gold.part)], _measure_counts)
        for measure in MAIN_MEASURES:
            scored = [measure in s["scores"][part]["measures"] and applies(s, measure) for s in systems]
            for system, rows, has_score in zip(systems, by_measure, scored, strict=True):
                if has_score and significance.enough_sources(rows[measure]):
                    system["intervals"].setdefault(part, {})[measure] = significance.interval(rows[measure], seed)
            contrasts += [
                {"part": part, "measure": measure, **_contrast(names, by_measure, second, measure, seed)}
                for second in range(1, len(systems))
                if scored[0] and scored[second]
            ]
    return {
        "format": FORMAT,
        "verdicts": [verdict(contrast) for contrast in contrasts if contrast["measure"] in JUDGED],
        "contrasts": {"measure": contrasts, **dict(_exact_contrasts(systems, documents, seed))},
        "shared_failures": sum(failure.errors[0].scope == "shared" for failure in failed),
        "parts": parts,
        "systems": systems,
    }


def paired(reports: Sequence[Report]) -> Paired:
    """A document that several splits share comes once for each."""
    return list(zip(*(sorted(report.outcomes, key=lambda o: o.gold.id) for report in reports), strict=True))


def system_names(reports: Sequence[Report]) -> list[str]:
    uses = Counter(report.name for report in reports)
    return [r.name if uses[r.name] == 1 else f"{r.name} ({number})" for number, r in enumerate(reports, 1)]


def _check_comparable(first: Report, first_name: str, other: Report, name: str) -> None:
    if first.summary["documents_digest"] != other.summary["documents_digest"]:
        ours, theirs = ({outcome.gold.id for outcome in report.outcomes} for report in (first, other))
        cause = (
            "their texts or splits differ"
            if ours == theirs
            else f"{len(ours)} and {len(theirs)}, {len(ours & theirs)} shared"
        )
        raise ClintagError(f"{first_name} and {name} are on different documents ({cause}). Run both on one split.")
    if first.summary["gold_digest"] != other.summary["gold_digest"]:
        raise ClintagError(f"{first_name} and {name} have different gold annotations. Run both on one version of them.")


def _exact_contrasts(
    systems: Sequence[Mapping[str, Any]], documents: Paired, seed: int
) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """By label and by kind of mention."""
    names, first = [system["name"] for system in systems], systems[0]
    rivals = range(1, len(systems))
    labels = sorted({label for system in systems for label in system["scores"][OVERALL]["labels"]})
    for by, count, values in (("label", _label_counts, labels), ("slice", slice_counts, first["slices"])):
        rows = _by_source(documents, count) if rivals else []
        found = [
            {by: value, **_contrast(names, rows, second, value, seed)}
            for second in rivals
            for value in values
            # What was "seen in training" differs between systems that were trained on different documents.
            if _gold(rows[0][value]) == _gold(rows[second][value]) > 0
        ]
        yield by, found


def _contrast(names: Sequence[str], rows: Breakdown, second: int, name: str, seed: int) -> dict[str, Any]:
    before, after = rows[0][name], rows[second][name]
    contrast = {
        "first": names[0],
        "second": names[second],
        "sources": len(before),
        "f1": [float(significance.f1(each.sum(0))) for each in (before, after)],
    }
    if not significance.enough_sources(before):
        return contrast
    return {**contrast, "difference": significance.difference(before, after, seed)._asdict()}


def _by_source(documents: Paired, count: Callable[[Outcome], Mapping[str, Counts]]) -> Breakdown:
    sources = {name: row for row, name in enumerate(sorted({outcomes[0].gold.group for outcomes in documents}))}
    rows: list[dict[str, significance.CountRows]] = [
        defaultdict(lambda: np.zeros((len(sources), 3))) for _ in documents[0]
    ]
    for outcomes in documents:
        for its_rows, outcome in zip(rows, outcomes, strict=True):
            for name, counts in count(outcome).items():
                its_rows[name][sources[outcomes[0].gold.group]] += (counts.tp, counts.fp, counts.fn)
    return rows


def _measure_counts(outcome: Outcome) -> dict[str, Counts]:
    return {name: MEASURES[name](outcome.gold_mentions, outcome.predicted_mentions) for name in MAIN_MEASURES}


def _label_counts(outcome: Outcome) -> dict[str, Counts]:
    sides = outcome.gold_mentions, outcome.predicted_mentions
    labels = {mention.label for side in sides for mention in side}
    return {label: exact(*([m for m in side if m.label == label] for side in sides)) for label in labels}


def _gold(rows: significance.CountRows) -> float:
    return float(rows[:, [0, 2]].sum())
