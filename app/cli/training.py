"""The commands that fit something."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from typer import Argument, Option

from clintag.cli import options as o
from clintag.cli.reports import show_report, show_tables
from clintag.corpus import extras
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.schema import Schema

if TYPE_CHECKING:
    from clintag.training.recipe import Recipe
    from clintag.training.settings import Settings

TaggerKind = Literal["crf", "neural"]

log = logging.getLogger(__name__)


def train(
    tagger: Annotated[TaggerKind, Argument()],
    corpus: o.Corpora,
    out: Annotated[Path, Option(help="The folder for the model.")],
    dev: Annotated[list[str] | None, Option(help="Documents to report on. [default: 15% of the corpus]")] = None,
    report: Annotated[Path | None, Option(help="The folder for the report. [default: OUT-report]")] = None,
    from_model: Annotated[
        str, Option("--from", metavar="MODEL", help="Go on from this neural model: its folder, or shipped.")
    ] = "",
    label: o.Labels = None,
    code_notes: o.CodeNotes = None,
    lang: o.Lang = "",
    lexicon: o.Lexicons = None,
    glossary: o.Glossary = "",
    terminology: o.Terminologies = None,
    unlabelled: o.Unlabelled = None,
    groups: o.Groups = "",
    preset: o.Preset = "fast",
    without: o.Without = None,
    backoff: o.Backoff = False,
    normalizer: o.Normalizer = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    cache: o.Cache = None,
    data: o.Data = o.DEFAULT_DATA,
    force: o.Force = False,
) -> None:
    """Train a model, with its normalizer where the corpus has codes, and write its report."""
    from clintag.corpus.files import protect_inputs
    from clintag.eval.reports.folders import report_files
    from clintag.training import runs

    settings = _settings(preset, tagger, without, backoff, normalizer, continued=bool(from_model))
    schema = Schema.of(label, code_notes)
    recipe = _recipe(
        tagger, corpus, schema, settings, data, lang, lexicon, groups, seed, glossary, terminology, unlabelled, dev
    )
    folder = report or Path(f"{out}-report")
    protect_inputs([out, *report_files(folder)], [Path(preset)])
    show_report(runs.train(replace(recipe, from_model=from_model), out, folder, force, device, cache), folder)
    log.info("Model: %s", out)


def cv(
    corpus: o.Corpora,
    tagger: TaggerKind = "crf",
    out: Annotated[Path | None, Option(help="The folder for the report. [default: reports/CORPUS/cv-TAGGER]")] = None,
    folds: Annotated[int, Option(min=2, help="Folds, or random splits at each published ratio.")] = 10,
    protocol: Annotated[
        Literal["folds", "published"], Option(help="published: random splits at 60:40, 70:30, 80:20 and 90:10.")
    ] = "folds",
    jobs: o.Jobs = None,
    label: o.Labels = None,
    code_notes: o.CodeNotes = None,
    lang: o.Lang = "",
    lexicon: o.Lexicons = None,
    glossary: o.Glossary = "",
    terminology: o.Terminologies = None,
    unlabelled: o.Unlabelled = None,
    groups: o.Groups = "",
    preset: o.Preset = "fast",
    without: o.Without = None,
    backoff: o.Backoff = False,
    normalizer: o.Normalizer = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    cache: o.Cache = None,
    data: o.Data = o.DEFAULT_DATA,
    force: o.Force = False,
) -> None:
    """Cross-validate by document, and write the report."""
    from clintag.corpus.files import protect_inputs
    from clintag.eval.reports.folders import report_files
    from clintag.training import runs

    settings = _settings(preset, tagger, without, backoff, normalizer)
    schema = Schema.of(label, code_notes)
    recipe = _recipe(
        tagger, corpus, schema, settings, data, lang, lexicon, groups, seed, glossary, terminology, unlabelled
    )
    folder = out or _beside(corpus, f"cv-{tagger}-published" if protocol == "published" else f"cv-{tagger}")
    protect_inputs(report_files(folder), [Path(preset)])
    show_report(runs.cross_validation(recipe, folder, folds, protocol, jobs or -1, force, device, cache), folder)


def ablate(
    corpus: o.Corpora,
    folds: Annotated[int, Option(min=2)] = 3,
    jobs: o.Jobs = None,
    label: o.Labels = None,
    code_notes: o.CodeNotes = None,
    lang: o.Lang = "",
    lexicon: o.Lexicons = None,
    groups: o.Groups = "",
    preset: o.Preset = "fast",
    without: o.Without = None,
    seed: o.Seed = 0,
    data: o.Data = o.DEFAULT_DATA,
) -> None:
    """Show what the CRF loses without each feature group, within the training data."""
    from clintag.training import studies

    schema = Schema.of(label, code_notes)
    recipe = _recipe("crf", corpus, schema, _settings(preset, "crf", without), data, lang, lexicon, groups, seed)
    show_tables([studies.ablate(recipe, _beside(corpus, "ablate"), folds, jobs or -1)])


def tune(
    corpus: o.Corpora,
    trials: Annotated[int, Option(min=1, help="Pairs of penalties to try.")] = 10,
    folds: Annotated[int, Option(min=2)] = 3,
    jobs: o.Jobs = None,
    label: o.Labels = None,
    code_notes: o.CodeNotes = None,
    lang: o.Lang = "",
    lexicon: o.Lexicons = None,
    groups: o.Groups = "",
    preset: o.Preset = "fast",
    without: o.Without = None,
    seed: o.Seed = 0,
    data: o.Data = o.DEFAULT_DATA,
) -> None:
    """Search the CRF's c1 and c2, within the training data."""
    from clintag.training import studies

    schema = Schema.of(label, code_notes)
    recipe = _recipe("crf", corpus, schema, _settings(preset, "crf", without), data, lang, lexicon, groups, seed)
    show_tables([studies.tune(recipe, _beside(corpus, "tune"), folds, trials, jobs or -1)])
    log.info("To use a pair, write it under [crf] in a TOML file, and give that with --preset.")


def embeddings(
    text: Annotated[list[str], Argument(metavar="TEXT...", help="A corpus's name, text files (.gz too) or folders.")],
    out: Annotated[Path, Option(help="The folder for medical/ and contextual/.")],
    kind: Annotated[Literal["medical", "contextual", "both"], Option()] = "both",
    preset: Annotated[str, Option(help="Sizes come from this preset or file: paper has the published ones.")] = "fast",
    device: o.Device = "auto",
    data: o.Data = o.DEFAULT_DATA,
    force: o.Force = False,
) -> None:
    """Train medical fastText vectors and character language models from raw text."""
    from clintag.corpus.datasets.catalog import corpus_files
    from clintag.corpus.files import protect_inputs, remove_leftovers, replacing
    from clintag.corpus.work import locked, work_folder
    from clintag.features.embeddings.settings import EmbeddingSettings
    from clintag.features.embeddings.sources import train_embedding
    from clintag.training.reading import read_raw_text
    from clintag.training.settings import read_settings

    extras.require_training()
    chosen = {each.kind.replace("words", "medical"): each for each in read_settings(preset).neural.embeddings}
    kinds: tuple[Literal["medical", "contextual"], ...] = ("medical", "contextual") if kind == "both" else (kind,)
    waiting = [each for each in kinds if force or not (out / each).exists()]
    if not waiting:
        raise ClintagError(
            f"{out}: the embeddings are already there. Choose another --out, or replace them with --force."
        )
    written = [path for each in waiting for path in (out / each, work_folder(out / each))]
    protect_inputs(written, [*corpus_files(text, data, "fit"), Path(preset)])
    texts = read_raw_text(text, data)
    for each in waiting:
        settings = replace(chosen.get(each, EmbeddingSettings()), kind=each)
        with locked(work_folder(out / each)) as folder:
            remove_leftovers(folder)
            trained = train_embedding(settings, texts, folder / "checkpoints", device)
            with replacing(out / each, folder) as partial:
                partial.mkdir()
                trained.save(partial)
        log.info('Done. In a settings file: [[neural.embeddings]] kind = "%s", source = "%s"', each, out / each)


def combine(
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="The first one's normalizer is kept.")],
    out: Annotated[Path, Option(help="The folder for the combined model.")],
    weight: Annotated[list[float] | None, Option(min=0.01, help="One for each model. [default: equal]")] = None,
    force: o.Force = False,
) -> None:
    """Combine trained models into one that averages their probabilities."""
    from clintag.corpus.files import protect_inputs
    from clintag.store import check_model_target, load_model, model_folder, save_model
    from clintag.taggers.ensemble import Ensemble

    weights = tuple(weight or [1.0] * len(models))
    if len(models) < 2 or len(weights) != len(models):
        raise ClintagError("Combining takes two or more models, and a --weight for each or for none.")
    folders = list(map(model_folder, models))
    protect_inputs([out], folders)
    check_model_target(out, force)
    loaded = [load_model(folder) for folder in folders]
    if len({(model.language.code, *model.tagger.mention_labels) for model in loaded}) > 1:
        raise ClintagError("These models differ in language or labels. Combine models of one corpus.")
    ensemble = Ensemble([model.tagger for model in loaded], weights)
    save_model(
        replace(loaded[0], tagger=ensemble, trained_with={"members": [each.trained_with for each in loaded]}),
        out,
        force,
    )
    log.info("Model: %s. Score it with: clintag score GOLD --model %s", out, out)


def _recipe(
    tagger: TaggerKind,
    corpus: list[str],
    schema: Schema,
    settings: "Settings",
    data: Path,
    lang: str,
    lexicon: list[str] | None,
    groups: str,
    seed: int,
    glossary: str = "",
    terminology: list[Path] | None = None,
    unlabelled: list[str] | None = None,
    dev: list[str] | None = None,
) -> "Recipe":
    """From the options of a command that trains. Only some commands take the last four."""
    from clintag.training.recipe import Recipe

    extras.require_training()
    return Recipe(
        tagger,
        tuple(corpus),
        dev=tuple(dev or ()),
        data=str(data),
        language=lang,
        lexicons=tuple(lexicon or ()),
        glossary=glossary,
        terminologies=tuple(map(str, terminology or ())),
        unlabelled=tuple(unlabelled or ()),
        groups=groups,
        seed=seed,
        settings=settings,
        schema=schema,
    ).with_corpus_defaults()


def _settings(
    preset: str,
    tagger: TaggerKind,
    without: list[str] | None,
    backoff: bool = False,
    normalizer: str | None = None,
    continued: bool = False,
) -> "Settings":
    """The preset, as the options change it."""
    from clintag.features.handcrafted.template import Group
    from clintag.training.settings import read_settings

    without = without or []
    if unknown := [group for group in without if group not in get_args(Group)]:
        raise ClintagError(f"No feature group is named {unknown[0]!r}. Use {', '.join(get_args(Group))}.")
    if backoff and tagger != "crf":
        raise ClintagError("--backoff is for the CRF only. Drop it, or train crf.")
    kept = [group for group in getattr(read_settings(preset), tagger).features if group not in without]
    overrides: dict[str, dict[str, Any]] = {tagger: {"features": kept}}
    if backoff:
        overrides["crf"]["backoff"] = True
    if normalizer:
        overrides["normalizer"] = {"method": normalizer}
    return read_settings(preset, overrides, continued)


def _beside(corpus: list[str], name: str) -> Path:
    return Path("reports", Path(corpus[0]).resolve().name, name)
