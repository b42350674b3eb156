"""A run's report: a folder with its summary, its predictions and its page."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, Self

from clintag.corpus.document import digest
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import read_json, write_json
from clintag.eval.coding import summarize_coding
from clintag.eval.crossval import Trial
from clintag.eval.metrics import all_scores
from clintag.eval.outcomes import Outcome, read_outcomes, write_outcomes

FORMAT = 1
SUMMARY = "report.json"
PREDICTIONS = "predictions.jsonl"
WEIGHTS = "weights.json"
# After continued training: the name and the subfolder of the first model's report.
BEFORE = "before"
OVERALL = "all"
MAIN_MEASURES = ("exact", "inexact", "with_codes")


@dataclass(frozen=True)
class Report:
    # Settings and scores, with no word of any text.
    summary: dict[str, Any]
    outcomes: list[Outcome]
    # A CRF's heaviest features and transitions. Features are words, so they stay out of the summary.
    weights: dict[str, list[Any]] = field(default_factory=dict)
    # After continued training, the first model's report on the same documents.
    before: "Report | None" = None

    @classmethod
    def of(cls, about: Mapping[str, Any], trials: Sequence[Trial], valid_codes: Collection[str] | None = None) -> Self:
        outcomes = [outcome for trial in trials for outcome in trial.outcomes]
        parts = {OVERALL: outcomes, **_if_several(grouped(outcomes, lambda outcome: outcome.gold.part))}
        folds = {
            name: all_scores(its, valid_codes) for name, its in _if_several(grouped(outcomes, lambda o: o.fold)).items()
        }
        summary = {
            "format": FORMAT,
            **about,
            "documents_digest": digest(sorted((each.gold.id, each.gold.text) for each in outcomes)),
            "gold_digest": digest(sorted(_gold_key(each) for each in outcomes)),
            "scores": {
                name: all_scores(its, valid_codes) | {"coding": summarize_coding(its)} for name, its in parts.items()
            },
            "folds": {name: _headline(scores) for name, scores in folds.items()},
            "spread": _spread(folds),
            "runs": [trial.facts for trial in trials],
        }
        return cls(summary, outcomes)

    @property
    def name(self) -> str:
        return self.summary["name"]

    @property
    def shown(self) -> list["Report"]:
        """What its page and its tables hold: itself, or the model before and after."""
        return [self.before, replace(self, summary=self.summary | {"name": "after"})] if self.before else [self]

    def save(self, folder: Path) -> None:
        if self.before:
            self.before.save(folder / BEFORE)
        write_outcomes(folder / PREDICTIONS, self.outcomes)
        if self.weights:
            write_json(folder / WEIGHTS, self.weights)
        else:
            (folder / WEIGHTS).unlink(missing_ok=True)
        write_json(folder / SUMMARY, self.summary, indent=1)

    @classmethod
    def load(cls, path: Path) -> Self:
        folder = path.parent if path.is_file() else path
        summary = read_summary(folder)
        try:
            outcomes = read_outcomes(folder / PREDICTIONS)
            if len(outcomes) != summary["scores"][OVERALL]["documents"]:
                raise ValueError
            return cls(summary, outcomes, read_json(folder / WEIGHTS) if (folder / WEIGHTS).exists() else {})
        except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
            raise ClintagError(
                f"{folder / PREDICTIONS}: missing or damaged. Copy the whole report, or run it again."
            ) from error


def read_summary(folder: Path) -> dict[str, Any]:
    path = folder / SUMMARY
    if not path.is_file():
        raise ClintagError(
            f"{folder}: no report here. Make one with make train-baseline, make train-neural or make cv."
        )
    try:
        summary = read_json(path)
        if summary["format"] > FORMAT:
            raise ClintagError(
                f"{path}: report format {summary['format']} is newer than this clintag. Upgrade clintag."
            )
    except (ValueError, KeyError, TypeError) as error:
        raise ClintagError(f"{path}: not a clintag report, or a damaged one. Run it again.") from error
    return summary


def applies(summary: Mapping[str, Any], measure: str) -> bool:
    """A system that gives no codes is not scored on them."""
    scores = summary["scores"][OVERALL]
    coded = scores["measures"].get("with_codes", {"tp": 0, "fp": 0})
    return ("codes" not in measure and measure != "map") or bool(coded["tp"] + coded["fp"] or scores.get("map"))


def check_report_target(folder: Path, run: str, force: bool) -> None:
    """A report is replaced only by the same run, or on request."""
    if folder.is_file():
        raise ClintagError(f"{folder}: this is a file, and a report is a folder. Choose another path.")
    if not force and (folder / SUMMARY).exists() and read_summary(folder).get("run") != run:
        raise ClintagError(
            f"{folder}: another run's report is there. Choose another folder, or replace it with --force."
        )


def grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], str]) -> dict[str, list[Outcome]]:
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(key(outcome), []).append(outcome)
    return groups


def _if_several(groups: dict[str, list[Outcome]]) -> dict[str, list[Outcome]]:
    return groups if len(groups) > 1 else {}


def _gold_key(outcome: Outcome) -> tuple[object, ...]:
    mentions = sorted((m.label, m.fragments, m.codes) for m in outcome.gold_mentions)
    return outcome.gold.id, mentions, outcome.gold.ranked_codes


def _headline(scores: Mapping[str, Any]) -> dict[str, float]:
    figures = {name: counts["f1"] for name, counts in scores["measures"].items()}
    return figures | ({"map": scores["map"]} if "map" in scores else {})


def _spread(folds: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, dict[str, float]]]:
    """Mean and standard deviation over the folds or, for splits named as "60:40 #1", over each ratio's."""
    series: dict[str, dict[str, list[float]]] = {}
    for name, scores in folds.items():
        for measure, value in _headline(scores).items():
            series.setdefault(name.rpartition(" #")[0] or "folds", {}).setdefault(measure, []).append(value)
    return {
        name: {measure: {"mean": fmean(v), "sd": stdev(v) if len(v) > 1 else 0.0} for measure, v in values.items()}
        for name, values in series.items()
    }
