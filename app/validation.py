"""A model's tumours against those that a registry's coders recorded."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from clintag.corpus.document import Document
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import protect_inputs
from clintag.corpus.formats.folders import refuse_overwrite
from clintag.corpus.formats.gold_tumours import GoldReport
from clintag.eval.reports.tumours import tumour_report_files
from clintag.eval.tumours import TumourScores, score_tumours, scored_patients
from clintag.pipeline import Model, batched
from clintag.registry.patients import DatedReport, merge

log = logging.getLogger(__name__)


def validate(model: Model, gold: Sequence[GoldReport]) -> TumourScores:
    predicted = _predicted(model, gold)
    reports = {
        found.id: DatedReport(found.id, report.date, found.tumours, found.reportable)
        for report, found in zip(gold, predicted, strict=True)
    }
    merged = {
        patient: [each.tumour for each in merge(reports[report.id] for report in its)]
        for patient, its in scored_patients(gold).items()
    }
    return score_tumours(gold, predicted, merged)


def check_target(folder: Path, inputs: Sequence[Path], force: bool) -> None:
    """Refuse before the work what would be refused after it."""
    if folder.is_file():
        raise ClintagError(f"{folder}: this is a file, and a report is a folder. Choose another --out.")
    protect_inputs(tumour_report_files(folder), inputs)
    for path in tumour_report_files(folder):
        refuse_overwrite(path, force)


def _predicted(model: Model, gold: Sequence[GoldReport]) -> list[Document]:
    """A report that cannot be tagged is left to a person, so it counts as `check`."""
    batches = batched((Document(r.id, r.text) for r in gold), lambda document: document.text)
    documents = [replace(found, view=None) for batch in batches for found in model.annotate(batch)]
    failed = [document for document in documents if document.error]
    if len(failed) == len(documents):
        raise ClintagError(f"No report could be tagged. The first: {failed[0].error}")
    if not any(document.reportable for document in documents):
        raise ClintagError("This model finds no tumours to score. Use one that gives ICD-O codes, as the shipped one.")
    if failed:
        log.warning("%d reports could not be tagged, and count as check. The first: %s", len(failed), failed[0].error)
    return [replace(document, reportable="check") if document.error else document for document in documents]
