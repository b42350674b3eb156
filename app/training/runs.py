"""The runs that leave a report: training, cross-validation, and the baseline for a comparison."""

import logging
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any, Literal

from clintag.corpus.datasets.catalog import corpus_files
from clintag.corpus.datasets.folds import Split, hold_out, text_digest
from clintag.corpus.document import Document, corpus_digest, digest
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import OWNER_ONLY, protect_inputs
from clintag.corpus.formats.schema import Schema
from clintag.corpus.settings import from_table
from clintag.corpus.terms.terminologies import descriptions
from clintag.corpus.work import locked, tied_workers, work_folder
from clintag.eval.crossval import Trial, cross_validate, fold_splits, published_splits
from clintag.eval.reports.folders import report_files, write_report
from clintag.eval.reports.report import BEFORE, SUMMARY, Report, check_report_target, read_summary
from clintag.features.resources import Resources, Workspace
from clintag.store import check_model_target, save_model
from clintag.taggers.crf.published import PublishedCrf
from clintag.taggers.crf.settings import CrfSettings
from clintag.taggers.crf.tagger import CrfTagger
from clintag.taggers.spans import labels_of
from clintag.training.continuing import load_first
from clintag.training.fitting import fit_and_try, try_model, with_pos, within
from clintag.training.reading import read_resources
from clintag.training.recipe import Recipe

Protocol = Literal["folds", "published"]

_REPORTED_SHARE = 0.15

log = logging.getLogger(__name__)


def train(
    recipe: Recipe,
    out: Path | None,
    report_folder: Path,
    force: bool = False,
    device: str = "auto",
    cache: Path | None = None,
) -> Report:
    """Fit a model, report on documents that it never saw, and save it at `out` if that is given."""
    read = _files_read(recipe)
    protect_inputs(report_files(report_folder), read, "--report")
    if out:
        protect_inputs([out], [*read, *filter(None, [cache])])
        check_model_target(out, force)
        if report_folder.resolve().is_relative_to(out.resolve()):
            raise ClintagError(f"{report_folder}: a report cannot lie inside its model. Choose another --report.")
    training, reported = training_split(recipe)
    first = load_first(recipe, training, device) if recipe.from_model else None
    resources, inputs = read_resources(recipe, training, reported, device, first)
    run = digest([inputs, corpus_digest(training), corpus_digest(reported)])
    check_report_target(report_folder, run, force)
    log.info(
        "Training on %d documents in %s, reporting on %d", len(training), resources.language.name.title(), len(reported)
    )
    with checkpoints(out or report_folder, run) as folder:
        if out:
            # Another run may have finished meanwhile.
            check_model_target(out, force)
        workspace = Workspace(folder, cache or folder / "cache", device)
        # Before training, which changes a fine-tuned encoder in place.
        before = try_model(first, reported, training) if first else None
        model, trial = fit_and_try(
            with_pos(training, recipe, resources.language), reported, recipe, resources, workspace, first
        )
        about = {"name": report_folder.resolve().name, "kind": "train", "run": run, "recipe": asdict(recipe)}
        # The corpus says nothing of a label that only the first model knows.
        annotated, codes = Schema(tuple(labels_of([*training, *reported]))), _valid_codes(resources)
        report = Report.of(about, [within(annotated, trial)], codes)
        if first and before:
            about = {"name": BEFORE, "kind": "score", "model": first.name}
            report = replace(report, before=Report.of(about, [within(annotated, before)], codes))
        if isinstance(model.tagger, CrfTagger | PublishedCrf):
            report = replace(report, weights=model.tagger.layers[0].largest_weights(folder))
        write_report(report, report_folder)
        if out:
            save_model(model, out, force)
    return report


def _files_read(recipe: Recipe) -> list[Path]:
    data, settings = Path(recipe.data), recipe.settings
    named = [*recipe.lexicons, recipe.glossary, *recipe.terminologies, recipe.groups, settings.teacher]
    named += [embedding.source for embedding in settings.neural.embeddings]
    unlabelled = [str(Path(path).absolute()) for path in recipe.unlabelled]
    texts = corpus_files([*recipe.corpora, *unlabelled], data, "fit") + corpus_files(recipe.dev, data, "dev")
    first = [recipe.first_folder] if recipe.from_model else []
    return [*texts, *first, *(Path(name) for name in named if name)]


def training_split(recipe: Recipe) -> Split:
    """The documents to fit on and those to report on, with no text and no group of the user's in both."""
    documents = recipe.read("fit")
    if recipe.dev:
        reported = recipe.read("dev")
        texts, groups = {text_digest(d.text) for d in reported}, set(recipe.groups_of(reported).values())
        group_of = recipe.groups_of(documents)
        training = [d for d in documents if text_digest(d.text) not in texts and group_of.get(d.id) not in groups]
        if not training:
            raise ClintagError("Every training document is also in --dev. Give other documents there, or drop --dev.")
        if len(training) < len(documents):
            log.warning(
                "%d documents share a text or a group with --dev, and are not trained on.",
                len(documents) - len(training),
            )
        return training, reported
    training, reported = hold_out(documents, _REPORTED_SHARE, seed=0)
    if not reported:
        raise ClintagError(
            "The corpus is one source document, so nothing is left to report on. Add more, or give --dev."
        )
    return training, reported


def cross_validation(
    recipe: Recipe,
    out: Path,
    folds: int = 10,
    protocol: Protocol = "folds",
    jobs: int = -1,
    force: bool = False,
    device: str = "auto",
    cache: Path | None = None,
) -> Report:
    """With the published protocol, `folds` is the number of random splits at each ratio."""
    protect_inputs(report_files(out), _files_read(replace(recipe, dev=())))
    make_splits = fold_splits if protocol == "folds" else published_splits
    documents = recipe.read("fit")
    make_splits(documents, folds, recipe.seed)  # Refuses too few documents before the slow steps.
    resources, inputs = read_resources(recipe, documents, documents, device)
    run = digest([inputs, corpus_digest(documents), [d.source for d in documents], folds, protocol])
    check_report_target(out, run, force)
    with checkpoints(out, run) as folder, tied_workers():
        splits = make_splits(with_pos(documents, recipe, resources.language, jobs), folds, recipe.seed)
        log.info("Cross-validating %s on %d documents, in %d splits", recipe.tagger, len(documents), len(splits))
        trials = try_splits(splits, recipe, resources, Workspace(folder, cache or folder / "cache", device), jobs)
        about = {"name": out.resolve().name, "kind": "cv", "run": run, "recipe": asdict(recipe)}
        report = Report.of({**about, "splits": {"protocol": protocol, "folds": folds}}, trials, _valid_codes(resources))
        write_report(report, out)
    return report


def try_splits(
    splits: Mapping[str, Split], recipe: Recipe, resources: Resources, workspace: Workspace, jobs: int
) -> list[Trial]:
    def try_split(training: list[Document], held_out: list[Document], folder: Path) -> Trial:
        return fit_and_try(training, held_out, recipe, resources, replace(workspace, folder=folder))[1]

    return cross_validate(splits, try_split, workspace.folder, jobs)


def _valid_codes(resources: Resources) -> set[str] | None:
    return set(descriptions(resources.terminology)) or None


def baseline_for(report: Report, folder: Path) -> Report:
    """The CRF's report on the same documents: the one in `folder`, or a new one."""
    if "recipe" not in report.summary:
        raise ClintagError(f"{report.name} was not trained by clintag, so its split is unknown. Name two reports.")
    for candidate in (folder, folder.with_name(f"{folder.name}-for-{report.name}")):
        if not (candidate / SUMMARY).exists() or _same_split(read_summary(candidate), report.summary):
            break
    else:
        raise ClintagError(f"{candidate}: this baseline is on another split. Remove it, or choose another --baseline.")
    if (candidate / SUMMARY).exists():
        return Report.load(candidate)
    log.info("Fitting the baseline on the split of %s", report.name)
    recipe = _crf_recipe(report.summary["recipe"])
    if report.summary["kind"] == "cv":
        return cross_validation(recipe, candidate, **report.summary["splits"])
    return train(recipe, None, candidate)


def _crf_recipe(stored: dict[str, Any]) -> Recipe:
    """A report's recipe for the CRF, without any settings that have been removed since the report was made."""
    settings, known = stored["settings"], {each.name for each in fields(CrfSettings)}
    crf = {name: value for name, value in settings["crf"].items() if name in known}
    kept = {"crf": crf, "normalizer": settings["normalizer"], "discontinuous": settings["discontinuous"]}
    if "terminology" in stored:
        # Earlier reports name one terminology, or none.
        stored = dict(stored)
        stored["terminologies"] = list(filter(None, [stored.pop("terminology")]))
    return from_table(Recipe, stored | {"tagger": "crf", "settings": kept, "from_model": ""})


def _same_split(first: dict[str, Any], second: dict[str, Any]) -> bool:
    def split(summary: dict[str, Any]) -> list[object]:
        sizes = [run.get("training_documents") for run in summary["runs"]]
        return [summary["documents_digest"], summary["gold_digest"], sizes]

    return split(first) == split(second)


@contextmanager
def checkpoints(beside: Path, run: str) -> Iterator[Path]:
    """A private folder for one run's checkpoints. It stays if the run is interrupted, and goes when it ends."""
    with locked(work_folder(beside)) as root:
        folder = root / run[:16]
        folder.mkdir(OWNER_ONLY, exist_ok=True)
        try:
            yield folder
            for stale in root.iterdir():
                if re.fullmatch(r"[0-9a-f]{16}", stale.name):
                    shutil.rmtree(stale)
        finally:
            with suppress(OSError):
                folder.rmdir()
