"""Tables with a bar in each row: the differences between two systems, or the scores of one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from clintag.eval.reports.charts import ticks
from clintag.eval.reports.report import MAIN_MEASURES, OVERALL
from clintag.eval.reports.tables import TITLES, counts_of, figure, gold_size, shares
from clintag.eval.reports.verdicts import ahead, signed, uncertainty

_TITLES = {"measure": "F1 by measure", "label": "Exact F1 by label", "slice": "Exact F1 by kind of mention"}
_SUBJECTS = {"measure": "Measure", "label": "Label", "slice": "Mentions"}


class Bar(NamedTuple):
    cells: list[str]
    value: float
    # The system whose colour it has.
    system: str
    interval: Sequence[float] = ()
    remark: str = ""
    # A difference that may be chance is drawn pale.
    is_clear: bool = True


@dataclass(frozen=True)
class BarChart:
    title: str
    header: list[str]
    bars: list[Bar]
    # Values that the axis holds whatever the bars are.
    span: Sequence[float] = (0, 0.01)

    @property
    def ends(self) -> tuple[float, float]:
        values = [*self.span, *(x for bar in self.bars for x in (bar.value, *bar.interval))]
        return min(values), max(values)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        low, high = self.ends
        return [(value, name) for value, name in ticks(self.ends, most=5) if low <= value <= high]


def difference_charts(comparison: Mapping[str, Any], second: str) -> list[BarChart]:
    """F1 of one system against the first. Labels are in order of the difference."""
    first, charts = comparison["systems"][0], []
    for by, contrasts in comparison["contrasts"].items():
        bars = [_difference(each, *_row(first, by, each)[:2]) for each in contrasts if each["second"] == second]
        if by == "label":
            bars.sort(key=lambda bar: -bar.value)
        if len(bars) > (by == "label"):
            charts.append(BarChart(_TITLES[by], [_SUBJECTS[by], "Gold", first["name"], second, "Difference"], bars))
    return charts


def score_charts(system: Mapping[str, Any]) -> list[BarChart]:
    charts = []
    for by, rows in _scored(system):
        bars = []
        for row in rows:
            name, gold, counts = _row(system, by, row)
            interval = system["intervals"].get(row.get("part"), {}).get(row.get("measure"), ())
            remark = f"95% interval {' to '.join(map(figure, interval))}" if interval else ""
            cells = [name, gold, *map(figure, shares(counts))]
            bars.append(Bar(cells, counts["f1"], system["name"], interval, remark))
        if len(bars) > (by == "label"):
            charts.append(BarChart(_TITLES[by], [_SUBJECTS[by], "Gold", "P", "R", "F1"], bars, span=(0, 1)))
    return charts


def _scored(system: Mapping[str, Any]) -> Iterator[tuple[str, list[dict[str, str]]]]:
    pairs = ((part, measure) for part in system["scores"] for measure in MAIN_MEASURES)
    yield "measure", [{"part": part, "measure": m} for part, m in pairs if counts_of(system, m, part)]
    yield "label", [{"label": label} for label in system["scores"][OVERALL]["labels"]]
    yield "slice", [{"slice": name} for name in system["slices"]]


def _row(system: Mapping[str, Any], by: str, row: Mapping[str, Any]) -> tuple[str, str, Mapping[str, float]]:
    """Its name, its number of gold mentions, and the system's counts."""
    if by == "measure":
        measures = system["scores"][row["part"]]["measures"]
        name = TITLES[row[by]] + ("" if row["part"] == OVERALL else f", {row['part']}")
        return name, str(gold_size(measures["exact"])), measures[row[by]]
    counts = system["slices"][row[by]] if by == "slice" else system["scores"][OVERALL]["labels"][row[by]]["exact"]
    return row[by], str(gold_size(counts)), counts


def _difference(contrast: Mapping[str, Any], name: str, gold: str) -> Bar:
    before, after = contrast["f1"]
    cells = [name, gold, figure(before), figure(after), signed(after - before)]
    better = contrast["second" if after > before else "first"]
    if not (found := contrast.get("difference")):
        return Bar(cells, after - before, better, remark="Too few source documents for an interval", is_clear=False)
    return Bar(cells, after - before, better, (found["low"], found["high"]), uncertainty(found), bool(ahead(contrast)))
