"""The page of a report or a comparison: one HTML file that loads nothing."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

from jinja2 import Environment, FileSystemLoader

from clintag.eval.reports.bars import difference_charts, score_charts
from clintag.eval.reports.browser import quote
from clintag.eval.reports.charts import charts
from clintag.eval.reports.comparison import paired
from clintag.eval.reports.failures import failures
from clintag.eval.reports.report import OVERALL, Report
from clintag.eval.reports.splits import describe_split
from clintag.eval.reports.tables import counts_of, detail_tables, headline_tables
from clintag.eval.reports.verdicts import JUDGED, signed
from clintag.eval.reports.weights import weight_tables

# A CRF is cool and any other system warm, so that those two never clash.
_COOL = ("#1f6fb2", "#7445b8", "#0f7f6c")
_WARM = ("#c75100", "#c2185b", "#856a00")


def comparison_page(comparison: Mapping[str, Any], reports: Sequence[Report]) -> str:
    systems = comparison["systems"]
    names = [system["name"] for system in systems]
    quoted, unquoted = quote(failures(paired(reports)))
    return (
        templates()
        .get_template("comparison.html")
        .render(
            comparison=comparison,
            names=names,
            colours=dict(zip(names, _colours(reports), strict=True)),
            split=describe_split(systems),
            overall=OVERALL,
            has_mentions=bool(counts_of(systems[0], "exact")),
            judged=JUDGED,
            signed=signed,
            differences={name: difference_charts(comparison, name) for name in names[1:]},
            scores=[] if names[1:] else score_charts(systems[0]),
            charts=charts(comparison),
            headline=headline_tables(comparison),
            details=detail_tables(comparison),
            weights={name: weight_tables(r.weights) for name, r in zip(names, reports, strict=True) if r.weights},
            quoted=quoted,
            unquoted=list(unquoted.items()),
        )
    )


@cache
def templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def _colours(reports: Sequence[Report]) -> list[str]:
    """From a system's tagger and name, not its place on the page. Where two clash, the later name gives way."""
    colours: dict[int, str] = {}
    for number, report in sorted(enumerate(reports), key=lambda each: each[1].name):
        is_crf = report.summary.get("recipe", {}).get("tagger") == "crf"
        own, others = (_COOL, _WARM) if is_crf else (_WARM, _COOL)
        at = crc32(report.name.encode()) % len(own)
        choices = (own[at], *others, *own)
        colours[number] = min(choices, key=list(colours.values()).count)
    return [colours[number] for number in range(len(reports))]
