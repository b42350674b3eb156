"""A comparison's curves, as points for the page to draw."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from clintag.eval.reports.report import OVERALL


class Point(NamedTuple):
    x: float
    y: float
    interval: Sequence[float] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    x_title: str
    # For each system, its lines.
    series: list[list[list[Point]]]
    # Names for x = 0, 1, ...; points then stand alone instead of being joined.
    categories: Sequence[str] = ()
    diagonal: bool = False

    @property
    def points(self) -> list[Point]:
        return [point for lines in self.series for line in lines for point in line]

    @property
    def _corners(self) -> list[float]:
        return [0, 1] if self.diagonal else []

    @property
    def x_ticks(self) -> list[tuple[float, str]]:
        return list(enumerate(self.categories)) or ticks([point.x for point in self.points] + self._corners)

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        return ticks([y for point in self.points for y in (point.y, *point.interval)] + self._corners)


def charts(comparison: Mapping[str, Any]) -> list[Chart]:
    systems = comparison["systems"]
    scores = [system["scores"][OVERALL] for system in systems]
    folds = [name for name in systems[0]["folds"] if "#" not in name]
    by_fold = [
        [[Point(x, s["folds"][f].get("exact", 0)) for x, f in enumerate(folds) if f in s["folds"]]] for s in systems
    ]
    calibration, review = (
        [[[Point(x, y) for x, y, *_ in its["coding"].get(name, ())]] for its in scores]
        for name in ("calibration", "review_curve")
    )
    found = [
        Chart("Exact F1 by fold", "Fold", by_fold, folds),
        Chart(
            "Learning curve: exact F1 ± one standard deviation", "Training share (%)", [[_by_ratio(s)] for s in systems]
        ),
        Chart("Training: F1 on the held-out slice", "Epoch", [_curves(system, "held_out_f1") for system in systems]),
        Chart("Training: loss", "Epoch", [_curves(system, "loss") for system in systems]),
        Chart("Calibration: share of right codes", "Confidence", calibration, diagonal=True),
        Chart("Accuracy of the codes that are kept", "Share sent to review", review),
    ]
    return [chart for chart in found if chart.points]


def _by_ratio(system: Mapping[str, Any]) -> list[Point]:
    ratios = {int(name.partition(":")[0]): each["exact"] for name, each in system["spread"].items() if ":" in name}
    return [Point(x, f1["mean"], (f1["mean"] - f1["sd"], f1["mean"] + f1["sd"])) for x, f1 in ratios.items()]


def _curves(system: Mapping[str, Any], figure: str) -> list[list[Point]]:
    curves = [curve for run in system["runs"] for curve in run.get("curves", ())]
    return [
        [Point(n, epoch[figure]) for n, epoch in enumerate(curve, 1) if epoch[figure] is not None] for curve in curves
    ]


def ticks(values: Sequence[float], most: int = 6) -> list[tuple[float, str]]:
    """Round numbers that enclose the values, about `most` steps apart from end to end."""
    high = max(*values, 0.01)
    low = min(*values, high - 0.01)
    unit = 10 ** math.floor(math.log10((high - low) / most))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= most)
    return [
        (n * step, f"{n * step:.4g}") for n in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    ]
