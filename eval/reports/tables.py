"""A comparison as tables, which the terminal, the Markdown and the page all show."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from clintag.eval.metrics import STATUSES
from clintag.eval.reports.report import MAIN_MEASURES, OVERALL, applies
from clintag.eval.reports.splits import describe_split
from clintag.eval.reports.verdicts import signed

TITLES = {
    "exact": "Exact",
    "inexact": "Inexact",
    "with_codes": "With codes",
    "with_codes_without_8000/6": "With codes, without 8000/6",
    "with_accepted_codes": "With accepted codes",
    "nested": "Nested",
    "discontinuous": "Discontinuous",
    "map": "MAP",
    "exact_as_tagged": "Exact, as tagged",
    "with_codes_as_tagged": "With codes, as tagged",
}
_CODING = {
    "accuracy": "Accuracy",
    "accuracy_unseen": "Unseen forms",
    "accuracy_most_confident_90": "Most confident 90%",
    "calibration_error": "Calibration error",
    "accepted_precision": "Precision",
    "accepted_recall": "Recall",
    "sent_to_review": "To review",
}
_DASH = "–"

Systems = Sequence[Mapping[str, Any]]


class ResultTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    # How many columns on the left name the row; the others hold figures.
    names: int = 1


def figure(value: float | None) -> str:
    return _DASH if value is None else f"{value:.3f}"


def shares(counts: Mapping[str, float] | None) -> list[float | None]:
    """Precision, recall and F1. Precision takes a prediction, and the other two take a gold mention."""
    if not counts:
        return [None] * 3
    predicted, gold = counts["tp"] + counts["fp"], counts["tp"] + counts["fn"]
    return [counts[name] if base else None for name, base in (("precision", predicted), ("recall", gold), ("f1", gold))]


def counts_of(system: Mapping[str, Any], measure: str, part: str = OVERALL) -> Mapping[str, float] | None:
    return system["scores"][part]["measures"].get(measure) if applies(system, measure) else None


def gold_size(counts: Mapping[str, float] | None) -> int:
    return int(counts["tp"] + counts["fn"]) if counts else 0


def headline_tables(comparison: Mapping[str, Any]) -> list[ResultTable]:
    systems, parts = comparison["systems"], comparison["parts"]
    tables = [*(_scores(systems, part) for part in parts), _spread(systems), _coding(systems, parts)]
    tables += [_assertion(systems), _cost(systems)]
    return [table for table in tables if table.rows]


def detail_tables(comparison: Mapping[str, Any]) -> list[ResultTable]:
    systems = comparison["systems"]
    names = [system["name"] for system in systems]
    folds = dict.fromkeys(fold for system in systems for fold in system["folds"])
    by_fold = [[fold, *(figure(system["folds"].get(fold, {}).get("exact")) for system in systems)] for fold in folds]
    tables = [
        *_labels(systems),
        _slices(systems),
        ResultTable("Exact F1 by fold", ["Fold", *names], by_fold),
        *(_confusions(systems, kind) for kind in ("label", "code")),
    ]
    return [table for table in tables if table.rows]


def markdown(comparison: Mapping[str, Any]) -> str:
    systems = comparison["systems"]
    blocks = [f"# {_escaped(' against '.join(system['name'] for system in systems))}"]
    blocks.append(_escaped(describe_split(systems)))
    blocks += [_escaped(verdict["sentence"]) for verdict in comparison["verdicts"]]
    blocks += [
        f"## {_escaped(t.title)}\n\n{markdown_table(t)}"
        for t in [*headline_tables(comparison), *_errors(systems), *detail_tables(comparison)]
    ]
    for system in systems:
        if "recipe" in system:
            blocks.append(
                f"## Settings of {_escaped(system['name'])}\n\n```json\n{json.dumps(system['recipe'], indent=1)}\n```"
            )
    return "\n\n".join(blocks) + "\n"


def markdown_table(table: ResultTable) -> str:
    rule = ["---"] * table.names + ["--:"] * (len(table.header) - table.names)
    return "\n".join(f"| {' | '.join(map(_escaped, row))} |" for row in (table.header, rule, *table.rows))


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*|\[\]]|<(?=\S))", r"\\\1", text)


def _scores(systems: Systems, part: str) -> ResultTable:
    rows = []
    for measure, title in TITLES.items():
        cells = [_score_cells(system, part, measure) for system in systems]
        if any(cells):
            rows += [[title, s["name"], *(its or [_DASH] * 7)] for s, its in zip(systems, cells, strict=True)]
    title = f"Scores{'' if part == OVERALL else ' on ' + part} ({systems[0]['scores'][part]['documents']} documents)"
    return ResultTable(title, ["Measure", "System", "P", "R", "F1", "95% interval", "TP", "FP", "FN"], rows, names=2)


def _score_cells(system: Mapping[str, Any], part: str, measure: str) -> list[str]:
    if counts := counts_of(system, measure, part):
        interval = " to ".join(map(figure, system["intervals"].get(part, {}).get(measure, [None])))
        return [*map(figure, shares(counts)), interval, *(str(counts[name]) for name in ("tp", "fp", "fn"))]
    if measure in system["scores"][part] and applies(system, measure):
        return [_DASH, _DASH, figure(system["scores"][part][measure]), *[_DASH] * 4]
    return []


def _spread(systems: Systems) -> ResultTable:
    def cell(system: Mapping[str, Any], over: str, measure: str) -> str:
        each = system["spread"][over].get(measure)
        return f"{each['mean']:.3f} ± {each['sd']:.3f}" if each and applies(system, measure) else _DASH

    named = [(system, over) for system in systems for over in system["spread"]]
    measures = [m for m in (*MAIN_MEASURES, "map") if any(cell(*each, m) != _DASH for each in named)]
    rows = [[over, system["name"], *(cell(system, over, m) for m in measures)] for system, over in named]
    return ResultTable("Mean and standard deviation", ["Over", "System", *(TITLES[m] for m in measures)], rows, names=2)


def _coding(systems: Systems, parts: Sequence[str]) -> ResultTable:
    rows = [
        [part, system["name"], *(figure(coding[name]) for name in _CODING)]
        for part in parts
        for system in systems
        if (coding := system["scores"][part]["coding"])
    ]
    return ResultTable("Codes for the gold mentions", ["Part", "System", *_CODING.values()], rows, names=2)


def _assertion(systems: Systems) -> ResultTable:
    rows = [
        [status, system["name"], *map(figure, shares(counts)), *(str(counts[name]) for name in ("tp", "fp", "fn"))]
        for status in STATUSES
        for system in systems
        if (counts := system["scores"][OVERALL].get("assertion", {}).get(status))
    ]
    header = ["Status", "System", "P", "R", "F1", "TP", "FP", "FN"]
    return ResultTable("Assertion of the mentions that were found", header, rows, names=2)


def _cost(systems: Systems) -> ResultTable:
    rows = []
    for system in systems:
        if runs := [run for run in system["runs"] if "tagging_seconds" in run]:
            minutes = [run["training_seconds"] / 60 for run in runs if "training_seconds" in run]
            speed = sum(run["words"] for run in runs) / sum(run["tagging_seconds"] for run in runs)
            rows.append([system["name"], f"{fmean(minutes):.1f}" if minutes else _DASH, f"{speed:,.0f}"])
    return ResultTable("Time, where each report was made", ["System", "Minutes a fit", "Words tagged a second"], rows)


def _errors(systems: Systems) -> Iterator[ResultTable]:
    """Each system's errors and, beside others, those on mentions that the others get right."""
    columns = {"": ("only", "shared")} | ({"Only ": ("only",)} if len(systems) > 1 else {})
    rows = [
        [value or "all"]
        + [str(sum(s["failures"][facet][value][n] for n in scopes)) for scopes in columns.values() for s in systems]
        for facet, values in systems[0]["failures"].items()
        for value in values
    ]
    if counts_of(systems[0], "exact"):
        yield ResultTable(
            "Errors", ["Kind or label", *(prefix + s["name"] for prefix in columns for s in systems)], rows
        )


def _labels(systems: Systems) -> Iterator[ResultTable]:
    by_system = [system["scores"][OVERALL]["labels"] for system in systems]
    names = sorted({label for labels in by_system for label in labels})
    # The inexact measure is not one-to-one, so its own counts do not add up to the gold.
    gold = {name: str(gold_size(by_system[0].get(name, {}).get("exact"))) for name in names}
    for measure in MAIN_MEASURES:
        if len(names) > 1 and any(counts_of(system, measure) for system in systems):
            counts = [
                {label: its.get(measure) for label, its in labels.items() if applies(system, measure)}
                for system, labels in zip(systems, by_system, strict=True)
            ]
            yield _counted(f"{TITLES[measure]}: scores by label", "Label", systems, gold, counts)


def _slices(systems: Systems) -> ResultTable:
    counts = [system["slices"] for system in systems]
    # What was "seen in training" differs between systems that were trained on different documents.
    gold = {
        name: " / ".join(dict.fromkeys(str(gold_size(its[name])) for its in counts if name in its))
        for slices in counts
        for name in slices
    }
    return _counted("Exact scores by kind of mention", "Mentions", systems, gold, counts)


def _counted(
    title: str, subject: str, systems: Systems, gold: Mapping[str, str], counts: Sequence[Mapping[str, Any]]
) -> ResultTable:
    """For each name in `gold`: precision, recall and F1 of each system, and each F1 less the first."""
    first, *others = names = [system["name"] for system in systems]
    header = [subject, "Gold", *(f"{name} {score}" for name in names for score in ("P", "R", "F1"))]
    header += ["Difference"] if len(others) == 1 else [f"{name} − {first}" for name in others]
    rows = []
    for name, size in gold.items():
        scores = [shares(its.get(name)) for its in counts]
        before, *rest = (f1 for *_, f1 in scores)
        gains = [_DASH if before is None or after is None else signed(after - before) for after in rest]
        rows.append([name, size, *(figure(share) for its in scores for share in its), *gains])
    return ResultTable(title, header, rows)


def _confusions(systems: Systems, kind: str) -> ResultTable:
    rows = [[system["name"], *map(str, confusion)] for system in systems for confusion in system[f"{kind}_confusions"]]
    return ResultTable(f"Commonest {kind} confusions", ["System", "Gold", "Predicted", "Times"], rows, names=3)
