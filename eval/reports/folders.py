"""Writing a report, or a comparison of reports, as a folder of JSON, Markdown and HTML."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from clintag.corpus.files import write_json, write_text
from clintag.eval.reports.comparison import compare
from clintag.eval.reports.page import comparison_page
from clintag.eval.reports.report import BEFORE, PREDICTIONS, SUMMARY, WEIGHTS, Report
from clintag.eval.reports.tables import markdown


def report_files(folder: Path) -> list[Path]:
    """What `write_report` replaces."""
    data = [each / name for each in (folder, folder / BEFORE) for name in (SUMMARY, PREDICTIONS, WEIGHTS)]
    return [*data, folder / "report.md", folder / "report.html"]


def comparison_files(folder: Path) -> list[Path]:
    return [folder / f"comparison.{kind}" for kind in ("json", "md", "html")]


def write_report(report: Report, folder: Path) -> None:
    report.save(folder)
    comparison = compare(report.shown)
    write_text(folder / "report.md", markdown(comparison))
    write_text(folder / "report.html", comparison_page(comparison, report.shown))


def write_comparison(reports: Sequence[Report], folder: Path, seed: int = 0) -> dict[str, Any]:
    comparison = compare(reports, seed)
    as_json, as_markdown, as_page = comparison_files(folder)
    write_json(as_json, comparison, indent=1)
    write_text(as_markdown, markdown(comparison))
    write_text(as_page, comparison_page(comparison, reports))
    return comparison
