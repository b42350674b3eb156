"""A comparison as tables, which the terminal, the Markdown and the page all show."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from clintag.eval.reports.report import OVERALL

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

Systems = Sequence[Mapping[str, Any]]


class ResultTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    # How many columns on the left name the row; the others hold figures.
    names: int = 1


def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def headline_tables(comparison: Mapping[str, Any]) -> list[ResultTable]:
    systems, parts = comparison["systems"], comparison["parts"]
    tables = [*(_scores(systems, part) for part in parts), _spread(systems), _coding(systems, parts), _cost(systems)]
    return [table for table in tables if table.rows]


def detail_tables(comparison: Mapping[str, Any]) -> list[ResultTable]:
    systems = comparison["systems"]
    names = [system["name"] for system in systems]
    errors = [[kind, *(str(system["errors"][kind]) for system in systems)] for kind in systems[0]["errors"]]
    folds = dict.fromkeys(fold for system in systems for fold in system["folds"])
    by_fold = [[fold, *(figure(system["folds"].get(fold, {}).get("exact")) for system in systems)] for fold in folds]
    tables = [
        *_labels(systems),
        _counted("Exact scores by kind of mention", "Mentions", systems, [system["slices"] for system in systems]),
        ResultTable("Errors by kind", ["Kind", *names], errors),
        ResultTable("Exact F1 by fold", ["Fold", *names], by_fold),
        *(_confusions(systems, kind) for kind in ("label", "code")),
    ]
    return [table for table in tables if table.rows]


def markdown(comparison: Mapping[str, Any]) -> str:
    systems = comparison["systems"]
    blocks = [f"# {_escaped(' against '.join(system['name'] for system in systems))}"]
    blocks += [_escaped(verdict["sentence"]) for verdict in comparison["verdicts"]]
    blocks += [
        f"## {_escaped(t.title)}\n\n{markdown_table(t)}"
        for t in headline_tables(comparison) + detail_tables(comparison)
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
        for system in systems:
            scores = system["scores"][part]
            if counts := scores["measures"].get(measure):
                low_high = system["intervals"].get(part, {}).get(measure)
                shares = [figure(counts[name]) for name in ("precision", "recall", "f1")]
                interval = " to ".join(map(figure, low_high)) if low_high else ""
                rows.append([title, system["name"], *shares, interval, *(str(counts[n]) for n in ("tp", "fp", "fn"))])
            elif measure in scores:
                rows.append([title, system["name"], "", "", figure(scores[measure]), "", "", "", ""])
    title = f"Scores{'' if part == OVERALL else ' on ' + part} ({systems[0]['scores'][part]['documents']} documents)"
    return ResultTable(title, ["Measure", "System", "P", "R", "F1", "95% interval", "TP", "FP", "FN"], rows, names=2)


def _spread(systems: Systems) -> ResultTable:
    measures = [
        m
        for m in ("exact", "inexact", "with_codes", "map")
        if any(m in e for s in systems for e in s["spread"].values())
    ]
    rows = [
        [name, system["name"], *(f"{each[m]['mean']:.3f} ± {each[m]['sd']:.3f}" if m in each else "" for m in measures)]
        for system in systems
        for name, each in system["spread"].items()
    ]
    return ResultTable("Mean and standard deviation", ["Over", "System", *(TITLES[m] for m in measures)], rows, names=2)


def _coding(systems: Systems, parts: Sequence[str]) -> ResultTable:
    rows = [
        [part, system["name"], *(figure(coding[name]) for name in _CODING)]
        for part in parts
        for system in systems
        if (coding := system["scores"][part]["coding"])
    ]
    return ResultTable("Codes for the gold mentions", ["Part", "System", *_CODING.values()], rows, names=2)


def _cost(systems: Systems) -> ResultTable:
    rows = []
    for system in systems:
        if runs := [run for run in system["runs"] if "tagging_seconds" in run]:
            minutes = [run["training_seconds"] / 60 for run in runs if "training_seconds" in run]
            speed = sum(run["words"] for run in runs) / sum(run["tagging_seconds"] for run in runs)
            rows.append([system["name"], f"{fmean(minutes):.1f}" if minutes else "–", f"{speed:,.0f}"])
    return ResultTable("Time, where each report was made", ["System", "Minutes a fit", "Words tagged a second"], rows)


def _labels(systems: Systems) -> Iterator[ResultTable]:
    by_system = [system["scores"][OVERALL]["labels"] for system in systems]
    if len({label for labels in by_system for label in labels}) > 1:
        for measure in ("exact", "inexact", "with_codes"):
            counts = [{label: its[measure] for label, its in labels.items() if measure in its} for labels in by_system]
            yield _counted(f"{TITLES[measure]}: scores by label", "Label", systems, counts)


def _counted(title: str, subject: str, systems: Systems, counts: Sequence[Mapping[str, Any]]) -> ResultTable:
    """Precision, recall and F1 of each system, for each named set of counts."""
    header = [subject, "Gold", *(f"{system['name']} {score}" for system in systems for score in ("P", "R", "F1"))]
    gold = {name: each["tp"] + each["fn"] for its in counts for name, each in its.items()}
    rows = [
        [name, str(size), *(figure(its.get(name, {}).get(s)) for its in counts for s in ("precision", "recall", "f1"))]
        for name, size in gold.items()
    ]
    return ResultTable(title, header, rows)


def _confusions(systems: Systems, kind: str) -> ResultTable:
    rows = [[system["name"], *map(str, confusion)] for system in systems for confusion in system[f"{kind}_confusions"]]
    return ResultTable(f"Commonest {kind} confusions", ["System", "Gold", "Predicted", "Times"], rows, names=3)
