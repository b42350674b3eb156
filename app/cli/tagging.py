"""The commands that apply a model."""

import logging
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from clintag.cli import options as o
from clintag.cli.reports import show_report
from clintag.corpus import extras
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.schema import Schema
from clintag.corpus.work import collect_seldom

log = logging.getLogger(__name__)


def tag(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Text files, folders, tables, or - for standard input.")
    ],
    model: o.ModelFolder = None,
    out: Annotated[Path | None, Option(help="A file, whose extension sets the format, or a folder.")] = None,
    format: Annotated[
        Literal["table", "jsonl", "csv", "tsv", "xlsx", "parquet", "html", "brat", "cantemist"] | None, Option()
    ] = None,
    per: Annotated[
        Literal["mention", "document", "tumour"] | None,
        Option(help="What a row of an output table is. [default: mention; with --patient-column, tumour]"),
    ] = None,
    text_column: Annotated[str, Option(help="The table column that holds the notes.")] = "",
    id_column: Annotated[str, Option(help="The table column that identifies them.")] = "",
    patient_column: Annotated[str, Option(help="The table column by which reports merge into tumours.")] = "",
    date_column: Annotated[str, Option(help="The table column that dates a patient's reports.")] = "",
    keep: Annotated[list[str] | None, Option(help="A table column to carry into the output. Repeatable.")] = None,
    sheet: Annotated[str, Option(help="The sheet of a workbook that holds the notes.")] = "",
    terminology: o.Terminologies = None,
    cues: o.Cues = None,
    reportable: Annotated[Path | None, Option(help="A TOML file of the tumours that your registry records.")] = None,
    any_language: Annotated[bool, Option("--any-language", help="Tag notes that look foreign too.")] = False,
    jobs: Annotated[int | None, Option(min=1, help="Cores to use. [default: 1; for a large input, up to 8]")] = None,
    device: o.Device = "auto",
    data: o.Data = o.DEFAULT_DATA,
    force: o.Force = False,
) -> None:
    """Find each note's tumours and mentions, code them, and say whether it is reportable."""
    collect_seldom()
    from clintag.batch.outputs import Output
    from clintag.batch.run import ModelChoice, tag_inputs
    from clintag.corpus.formats.notes import Columns
    from clintag.render.rows import choose_layout
    from clintag.store import model_folder, model_name

    columns = Columns(text_column, id_column, tuple(dict.fromkeys(keep or ())), sheet, patient_column, date_column)
    layout = choose_layout(per, bool(patient_column), bool(date_column))
    output = Output.choose(format, out, layout, columns.keep, force, per)
    if output.format == "parquet":
        extras.require("pyarrow")
    terminologies = tuple(terminology or (() if model else _fetched_terminology(data)))
    choice = ModelChoice(model_folder(model), terminologies, tuple(cues or ()), device, any_language, reportable)
    statuses, skipped, verdicts = tag_inputs(inputs, columns, choice, output, jobs)
    if statuses["failed"] < statuses.total():
        log.info("Model: %s (%s)", model or "the shipped Spanish model", model_name(choice.folder))
        if not (model or terminologies):
            log.info("For code descriptions, fetch the terminology: make data, or clintag download cantemist.")
    if out or skipped or statuses.total() > 1:
        closing = [f"Notes: {_counted(statuses)}"]
        if skipped:
            closing.append(f"Other rows: {_counted(skipped)}")
        if verdicts.total():
            closing.append(f"Reportable {'patients' if patient_column else 'notes'}: {_counted(verdicts)}")
        if out:
            closing.append(f"Written to {out}")
        log.info("%s", ". ".join(closing))
    if statuses["failed"]:
        raise Exit(1)


def normalize(
    corpus: o.Corpora,
    out: Annotated[Path, Option(help="A folder for the coded .ann files and the report.")],
    model: o.ModelFolder = None,
    terminology: o.Terminologies = None,
    label: o.Labels = None,
    code_notes: o.CodeNotes = None,
    data: o.Data = o.DEFAULT_DATA,
    force: o.Force = False,
) -> None:
    """Code mentions that are already annotated, and score the codes where the corpus has its own."""
    from clintag import scoring
    from clintag.batch.outputs import folder_files
    from clintag.corpus.datasets.catalog import corpus_files
    from clintag.corpus.document import Mention
    from clintag.corpus.files import protect_inputs
    from clintag.corpus.formats.folders import write_folder
    from clintag.eval.crossval import Trial
    from clintag.eval.outcomes import Outcome
    from clintag.eval.reports.folders import report_files, write_report
    from clintag.eval.reports.report import Report
    from clintag.store import load_model, model_folder

    gold = scoring.read_gold(corpus, data, Schema.of(label, code_notes))
    written = [out / f"{document.id}.{kind}" for document in gold for kind in ("ann", "txt")]
    folder, terminologies = model_folder(model), terminology or []
    read = [*corpus_files(corpus, data, "dev"), folder, *terminologies]
    protect_inputs([*written, *folder_files(out), *report_files(out)], read)
    loaded = load_model(folder, terminologies)
    labels = {mention.label for document in gold for mention in document.mentions}
    if not loaded.normalizer:
        raise ClintagError(f"{model}: this model was trained without codes. Train one on a corpus that has them.")
    if labels.isdisjoint(known := loaded.tagger.mention_labels):
        raise ClintagError(
            f"The model codes {', '.join(known)}, and the corpus has {', '.join(sorted(labels))}. "
            "Give a model trained for these labels with --model."
        )
    tagged = loaded.annotate_given(
        [d.with_mentions(Mention(m.label, m.fragments, m.text) for m in d.mentions) for d in gold]
    )
    write_folder(tagged, out, force, loaded.name, labels=known)
    log.info("Model: %s. Coded mentions: %s", loaded.name, out)
    if any(mention.codes for document in gold for mention in document.mentions):
        outcomes = zip(gold, loaded.code(gold), tagged, strict=True)
        trial = Trial([Outcome(d, coded, coded.mentions, tagged=its.mentions) for d, coded, its in outcomes])
        about = {"name": out.resolve().name, "kind": "normalize", "corpora": corpus}
        report = Report.of(about, [trial], scoring.valid_codes(corpus[0], data, terminologies))
        write_report(report, out)
        show_report(report, out)


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in counts.items())


def _fetched_terminology(data: Path) -> list[Path]:
    from clintag.corpus.datasets.catalog import layouts

    layout = layouts()["cantemist"]
    path = data / layout.folder / layout.terminology
    return [path] if path.is_file() else []
