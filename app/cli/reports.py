"""The commands that score and compare."""

import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from clintag.cli import options as o
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.schema import Schema
from clintag.render.terminal import inert, print_table

if TYPE_CHECKING:
    from clintag.batch.run import ModelChoice
    from clintag.corpus.formats.columns import Columns
    from clintag.eval.reports.report import Report
    from clintag.eval.reports.tables import ResultTable

log = logging.getLogger(__name__)


def score(
    gold: Annotated[str, Argument(help="Annotated documents, tumours, a coding table, or a name: cantemist:test.")],
    predicted: Annotated[Path | None, Argument(help="A folder of .ann files, JSONL, CoNLL, or a coding table.")] = None,
    model: Annotated[Path | None, Option(help="Score this model's predictions instead.")] = None,
    out: Annotated[Path | None, Option(help="A folder for the report.")] = None,
    terminology: Annotated[
        list[Path] | None, Option(help="Codes outside it are dropped from rankings. Repeatable.")
    ] = None,
    cues: o.Cues = None,
    label: o.Labels = None,
    code_notes: o.CodeNotes = None,
    notes: Annotated[Path | None, Option(help="The reports, for gold tumours that do not hold their texts.")] = None,
    text_column: Annotated[str, Option(help="The column of those texts. [default: found by itself]")] = "",
    id_column: Annotated[str, Option(help="The column of the ids in --notes. [default: found by itself]")] = "",
    reportable: Annotated[Path | None, Option(help="For gold tumours: your registry's rules, as in tag.")] = None,
    device: o.Device = "auto",
    data: o.Data = o.DEFAULT_DATA,
    force: o.Force = False,
) -> None:
    """Score any system's output, or a model. With neither, score the shipped model."""
    from clintag.batch.run import ModelChoice
    from clintag.corpus.formats.columns import Columns
    from clintag.corpus.formats.gold_tumours import is_tumour_gold
    from clintag.store import model_folder

    if predicted and model:
        raise ClintagError("Both predictions and a model were given. Score one at a time.")
    if predicted and cues:
        raise ClintagError("--cues changes what a model says, not a file of predictions. Drop one of them.")
    choice = ModelChoice(
        model_folder(model), tuple(terminology or ()), tuple(cues or ()), device, reportable=reportable
    )
    if not (notes or text_column or id_column or reportable or is_tumour_gold(Path(gold))):
        _score_mentions(gold, Schema.of(label, code_notes), predicted, choice, out, data, force)
    elif predicted:
        raise ClintagError(
            f"{predicted}: gold tumours score a model, not a file. If these are the reports, use --notes."
        )
    else:
        _score_tumours(Path(gold), notes, Columns(text_column, id_column), choice, out, force)


def _score_tumours(
    gold: Path, notes: Path | None, columns: "Columns", choice: "ModelChoice", out: Path | None, force: bool
) -> None:
    from clintag.corpus.formats.gold_tumours import read_gold_tumours
    from clintag.eval.reports.tumours import tumour_tables, write_tumour_report
    from clintag.store import load_model
    from clintag.validation import check_target, validate

    if out:
        check_target(out, [gold, *filter(None, [notes]), choice.folder, *choice.files], force)
    reports = read_gold_tumours(gold, notes, columns)
    model = load_model(choice.folder, choice.terminologies, choice.cues, choice.device, reportable=choice.reportable)
    scores = validate(model, reports)
    if out:
        write_tumour_report(scores, out)
    show_tables(tumour_tables(scores))
    log.info("\n%d disagreements. %s", len(scores.disagreements), f"Report: {out}" if out else "List them with --out.")


def _score_mentions(
    gold: str, schema: Schema, predicted: Path | None, choice: "ModelChoice", out: Path | None, data: Path, force: bool
) -> None:
    from clintag import scoring
    from clintag.corpus.datasets.catalog import corpus_files, schema_of
    from clintag.corpus.files import protect_inputs
    from clintag.eval.reports.folders import report_files, write_report
    from clintag.eval.reports.report import Report, check_report_target
    from clintag.store import load_model
    from clintag.training.fitting import try_model, within

    if out:
        system = corpus_files([str(predicted.absolute())], data, "dev") if predicted else [choice.folder]
        protect_inputs(report_files(out), [*corpus_files([gold], data, "dev"), *system, *choice.files])
        check_report_target(out, "", force)
    schema = schema_of(gold, schema)
    documents = scoring.read_gold([gold], data, schema)
    if predicted:
        trial = scoring.match_predictions(documents, predicted, schema)
    else:
        model = load_model(choice.folder, cues=choice.cues, device=choice.device)
        trial = within(schema, try_model(model, documents))
    about = {"name": (out or predicted or choice.folder).resolve().name, "kind": "score", "corpora": [gold]}
    report = Report.of(about, [trial], scoring.valid_codes(gold, data, choice.terminologies))
    if out:
        write_report(report, out)
    show_report(report, out)


def compare(
    reports: Annotated[list[Path], Argument(metavar="REPORT...", help="Each is tested against the first.")],
    baseline: Annotated[
        Path | None, Option(help="The CRF's report, to stand first. It is made if it is not on the same split.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="The folder for the page, Markdown and JSON. [default: beside REPORT]")
    ] = None,
    seed: o.Seed = 0,
) -> None:
    """Put reports side by side, with a verdict."""
    from clintag.corpus.files import protect_inputs
    from clintag.eval.reports.folders import comparison_files, report_files, write_comparison
    from clintag.eval.reports.report import Report
    from clintag.training.runs import baseline_for

    loaded = [Report.load(path) for path in reports]
    if baseline:
        loaded.insert(0, baseline_for(loaded[0], baseline))
    if len(loaded) < 2:
        raise ClintagError("Comparing takes two reports. Name another, or a folder for the CRF's with --baseline.")
    first = reports[0] if reports[0].is_dir() else reports[0].parent
    folder = out or first / ".." / "-vs-".join(report.name for report in loaded)
    read = [file for path in reports for file in (report_files(path) if path.is_dir() else [path])]
    protect_inputs(comparison_files(folder), read)
    _show_comparison(write_comparison(loaded, folder, seed))
    log.info("\nPage, Markdown and JSON: %s", os.path.normpath(folder / "comparison.html"))


def show_report(report: "Report", folder: Path | None) -> None:
    from clintag.eval.reports.comparison import compare as side_by_side

    _show_comparison(side_by_side(report.shown))
    if folder:
        log.info("\nReport: %s", folder / "report.html")


def _show_comparison(comparison: Mapping[str, Any]) -> None:
    from clintag.eval.reports.tables import headline_tables

    for verdict in comparison["verdicts"]:
        print(inert(verdict["sentence"]))
    show_tables(headline_tables(comparison))


def show_tables(tables: Iterable["ResultTable"]) -> None:
    for table in tables:
        print_table(table)
