"""Fitting one model, part by part, and evaluating it on held-out documents."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from clintag.assertion.asserter import Asserter
from clintag.corpus.codes import CodeSystem, prevailing_system
from clintag.corpus.document import Document
from clintag.corpus.reader import NoteReader
from clintag.corpus.terms.terminologies import Term, descriptions, overlaid
from clintag.corpus.terms.vocabulary import tumour_names
from clintag.corpus.text.languages import Language
from clintag.eval.crossval import Trial
from clintag.eval.outcomes import Outcome, mark_seen
from clintag.features.handcrafted.pos import add_pos
from clintag.features.resources import Resources, Workspace
from clintag.normalization.by_label import NormalizerByLabel, label_groups
from clintag.normalization.protocol import Normalizer
from clintag.normalization.ranker import ENOUGH_EXAMPLES
from clintag.normalization.settings import NormalizerSettings
from clintag.normalization.storage import NORMALIZERS
from clintag.pipeline import Model
from clintag.registry.lexicon import site_names
from clintag.store import load_model, save_model
from clintag.taggers.crf.fitting import fit_crf
from clintag.taggers.crf.published import PublishedCrf
from clintag.taggers.discontinuous import as_spans, continuation_suffixes
from clintag.taggers.protocol import Tagger
from clintag.training.recipe import Recipe

log = logging.getLogger(__name__)


def with_pos(documents: Sequence[Document], recipe: Recipe, language: Language, jobs: int = 1) -> list[Document]:
    """Parts of speech, if the tagger reads them. Nothing is learned here, so it is done once for all folds."""
    if "pos" not in getattr(recipe.settings, recipe.tagger).features:
        return list(documents)
    log.info("Tagging parts of speech in %d documents", len(documents))
    return add_pos(documents, language, jobs)


def fit_model(
    documents: Sequence[Document], recipe: Recipe, resources: Resources, workspace: Workspace
) -> tuple[Model, dict[str, Any]]:
    """The model, and the facts of its training for a report."""
    started, settings, language = time.monotonic(), recipe.settings, resources.language
    # Training text is cleaned as it is for tagging. The views are dropped to save memory.
    documents = [replace(document, view=None) for document in NoteReader(language).clean(documents)]
    if teacher := recipe.teacher:
        resources = replace(resources, model_labelled=_distil(documents, teacher, resources, workspace / "teacher"))

    suffixes = continuation_suffixes(documents) if settings.discontinuous else {}
    as_learned = [as_spans(document, suffixes) for document in documents]
    resources = replace(resources, model_labelled=[as_spans(each, suffixes) for each in resources.model_labelled])
    tagger: Tagger
    if recipe.tagger == "neural":
        from clintag.taggers.neural.training.fitting import fit_neural

        tagger, curves, resumed_seconds = fit_neural(as_learned, settings.neural, resources, workspace)
    else:
        fit = PublishedCrf.fit if settings.crf.published else fit_crf
        tagger, curves, resumed_seconds = fit(as_learned, settings.crf, resources, workspace), [], 0.0
    normalizer = fit_normalizer(documents, settings.normalizer, resources)

    model = Model(
        language,
        tagger,
        None,
        normalizer,
        Asserter.for_language(language.code),
        overlaid(descriptions(resources.coded_lexicon), resources.terminology)
        if settings.normalizer.dictionary
        else {},
        trained_with={name: asdict(getattr(settings, name)) for name in (recipe.tagger, "normalizer")},
    )
    seconds = time.monotonic() - started + resumed_seconds
    return model, {"training_seconds": seconds, "training_documents": len(documents), "curves": curves}


def fit_normalizer(
    documents: Sequence[Document], settings: NormalizerSettings, resources: Resources
) -> Normalizer | None:
    if settings.method == "none":
        return None
    members: dict[tuple[str, ...], Normalizer] = {}
    for labels, its, terminology, lexicon in label_groups(documents, resources.terminology, resources.coded_lexicon):
        if settings.method == "learned" and not (terminology or lexicon):
            lexicon = _built_in_terms(its, resources.language)
        members[labels] = NORMALIZERS[settings.method].fit(its, terminology, lexicon, resources.language, settings)
    everything = tuple(sorted({mention.label for document in documents for mention in document.mentions}))
    return members.get(everything, NormalizerByLabel(members)) if members else None


def _built_in_terms(documents: Sequence[Document], language: Language) -> list[Term]:
    """The names of tumours or of sites, if the ranker has examples enough to learn how far to trust them."""
    coded = [mention for document in documents for mention in document.mentions if mention.codes]
    if len({mention.text for mention in coded}) < ENOUGH_EXAMPLES:
        return []
    system = prevailing_system([code for mention in coded for code in mention.codes])
    names = {CodeSystem.MORPHOLOGY: tumour_names, CodeSystem.TOPOGRAPHY: site_names}.get(system)
    return names(language.code) if names else []


def _distil(
    documents: Sequence[Document], teacher: Recipe, resources: Resources, workspace: Workspace
) -> list[Document]:
    """Knowledge distillation: the unlabelled text, pseudo-labelled by a teacher fitted on these documents only."""
    folder = workspace.folder / "model"
    if not folder.exists():
        log.info("Fitting the teacher")
        fitted, _ = fit_model(with_pos(documents, teacher, resources.language), teacher, resources, workspace)
        save_model(fitted, folder)
    log.info("The teacher tags %d unlabelled texts", len(resources.unlabelled))
    unlabelled = [Document(str(number), text) for number, text in enumerate(resources.unlabelled)]
    # Reloaded, since a freshly fitted model would cache the embeddings of all that it tags.
    tagged = load_model(folder, device=workspace.device).predict(unlabelled)
    return [d.with_mentions(replace(m, codes=m.best_codes, candidates=()) for m in d.mentions) for d in tagged]


def fit_and_try(
    training: Sequence[Document],
    held_out: Sequence[Document],
    recipe: Recipe,
    resources: Resources,
    workspace: Workspace,
) -> tuple[Model, Trial]:
    model, facts = fit_model(training, recipe, resources, workspace)
    trial = try_model(model, held_out)
    return model, Trial(mark_seen(trial.outcomes, training), facts | trial.facts)


def try_model(model: Model, gold: Sequence[Document]) -> Trial:
    started = time.monotonic()
    predicted = model.predict([document.with_mentions(()) for document in gold])
    facts = {"tagging_seconds": time.monotonic() - started, "words": sum(len(d.text.split()) for d in gold)}
    recoded = [document.mentions for document in model.code(gold)] if model.normalizer else [()] * len(gold)
    outcomes = (Outcome(*each) for each in zip(gold, predicted, recoded, strict=True))
    tagged = model.corrected(predicted)
    return Trial([replace(each, tagged=its.mentions) for each, its in zip(outcomes, tagged, strict=True)], facts)
