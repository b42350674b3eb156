"""Fitting one model, part by part, and evaluating it on held-out documents."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, cast

from clintag.assertion.asserter import Asserter
from clintag.corpus.codes import CodeSystem, prevailing_system
from clintag.corpus.document import Document
from clintag.corpus.formats.schema import Schema
from clintag.corpus.reader import NoteReader
from clintag.corpus.terms.terminologies import Term, descriptions, overlaid
from clintag.corpus.terms.vocabulary import NO_USAGE, tumour_names
from clintag.corpus.text.languages import Language
from clintag.eval.crossval import Trial
from clintag.eval.outcomes import Outcome, mark_seen
from clintag.features.handcrafted.pos import add_pos
from clintag.features.resources import Resources, Workspace
from clintag.normalization.by_label import NormalizerByLabel, label_groups, members_of, with_only
from clintag.normalization.protocol import Normalizer
from clintag.normalization.ranker import ENOUGH_EXAMPLES
from clintag.normalization.settings import NormalizerSettings
from clintag.normalization.storage import NORMALIZERS
from clintag.normalization.updating import update_normalizer
from clintag.pipeline import Model
from clintag.registry.lexicon import site_names
from clintag.store import load_model, save_model
from clintag.taggers.crf.fitting import fit_crf
from clintag.taggers.crf.published import PublishedCrf
from clintag.taggers.discontinuous import as_spans, continuation_suffixes, known_suffixes
from clintag.taggers.neural.tagger import NeuralTagger
from clintag.taggers.protocol import Tagger
from clintag.taggers.spans import labels_of
from clintag.training.continuing import pseudo_labelled, training_record, with_earlier_labels
from clintag.training.house_style import local_usage
from clintag.training.recipe import Recipe

log = logging.getLogger(__name__)


def with_pos(documents: Sequence[Document], recipe: Recipe, language: Language, jobs: int = 1) -> list[Document]:
    """Parts of speech, if the tagger reads them. Nothing is learned here, so it is done once for all folds."""
    if "pos" not in getattr(recipe.settings, recipe.tagger).features:
        return list(documents)
    log.info("Tagging parts of speech in %d documents", len(documents))
    return add_pos(documents, language, jobs)


def fit_model(
    documents: Sequence[Document],
    recipe: Recipe,
    resources: Resources,
    workspace: Workspace,
    first: Model | None = None,
) -> tuple[Model, dict[str, Any]]:
    """The model, new or trained on from `first`, and the facts of its training for a report."""
    started, settings, language = time.monotonic(), recipe.settings, resources.language
    # Training text is cleaned as it is for tagging. The views are dropped to save memory.
    documents = [replace(document, view=None) for document in NoteReader(language).clean(documents)]
    if teacher := recipe.teacher:
        resources = replace(resources, model_labelled=_distil(documents, teacher, resources, workspace / "teacher"))

    usage = local_usage(documents, first.vocabulary, language.code) if first and first.vocabulary else NO_USAGE
    if any(usage):
        log.info("Local usage: %d abbreviations and %d names, listed in the model's usage.json", *map(len, usage))
    resources = replace(resources, long_forms=usage.abbreviations)

    # A model of format 1 has a joiner for its discontinuous mentions.
    joiner = first.joiner if first else None
    suffixes = continuation_suffixes(documents) if settings.discontinuous and not joiner else {}
    suffixes |= known_suffixes(first.tagger.labels) if first else {}
    complete = with_earlier_labels(first, documents) if first else documents
    as_learned = [as_spans(document, suffixes) for document in complete]
    resources = replace(resources, model_labelled=[as_spans(each, suffixes) for each in resources.model_labelled])
    tagger: Tagger
    if recipe.tagger == "neural":
        from clintag.taggers.neural.training.fitting import fit_neural

        start = cast(NeuralTagger, first.tagger) if first else None
        tagger, curves, resumed_seconds = fit_neural(as_learned, settings.neural, resources, workspace, start)
    else:
        fit = PublishedCrf.fit if settings.crf.published else fit_crf
        tagger, curves, resumed_seconds = fit(as_learned, settings.crf, resources, workspace), [], 0.0
    normalizer = fit_normalizer(documents, settings.normalizer, resources, first)

    described = overlaid(descriptions(resources.coded_lexicon), resources.terminology)
    record = {name: asdict(getattr(settings, name)) for name in (recipe.tagger, "normalizer")}
    model = Model(
        language,
        tagger,
        joiner,
        normalizer,
        Asserter.for_language(language.code),
        {**(first.descriptions if first else {}), **(described if settings.normalizer.dictionary else {})},
        usage,
        trained_with=training_record(first, settings.neural) if first else record,
    )
    seconds = time.monotonic() - started + resumed_seconds
    return model, {"training_seconds": seconds, "training_documents": len(documents), "curves": curves}


def fit_normalizer(
    documents: Sequence[Document], settings: NormalizerSettings, resources: Resources, first: Model | None = None
) -> Normalizer | None:
    """The normalizers of `first` are updated, and a label that none of them codes gets a new one."""
    if settings.method == "none":
        return None
    known, language = first.tagger.mention_labels if first else [], resources.language
    earlier = members_of(first.normalizer, known) if first else {}
    members = dict(earlier)
    for labels, its, terminology, lexicon in label_groups(documents, resources.terminology, resources.coded_lexicon):
        for own in (own for own in earlier if set(own) & set(labels)):
            members[own] = update_normalizer(members[own], with_only(own, its), terminology, lexicon, language)
        new = tuple(label for label in labels if not any(label in own for own in earlier))
        its = with_only(new, its)
        if new and (terminology or lexicon or any(m.codes for document in its for m in document.mentions)):
            if settings.method == "learned" and not (terminology or lexicon):
                lexicon = _built_in_terms(its, language)
            members[new] = NORMALIZERS[settings.method].fit(its, terminology, lexicon, language, settings)
    everything = tuple(sorted({*known, *labels_of(documents)}))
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
    # Reloaded, since a freshly fitted model would cache the embeddings of all that it tags.
    return pseudo_labelled(load_model(folder, device=workspace.device), resources.unlabelled)


def fit_and_try(
    training: Sequence[Document],
    held_out: Sequence[Document],
    recipe: Recipe,
    resources: Resources,
    workspace: Workspace,
    first: Model | None = None,
) -> tuple[Model, Trial]:
    model, facts = fit_model(training, recipe, resources, workspace, first)
    trial = try_model(model, held_out, training)
    return model, replace(trial, facts=facts | trial.facts)


def try_model(model: Model, gold: Sequence[Document], training: Sequence[Document] = ()) -> Trial:
    """With `training`, each outcome says which of its mentions were annotated there."""
    started = time.monotonic()
    predicted = model.predict([document.with_mentions(()) for document in gold])
    facts = {"tagging_seconds": time.monotonic() - started, "words": sum(len(d.text.split()) for d in gold)}
    recoded = [document.mentions for document in model.code(gold)] if model.normalizer else [()] * len(gold)
    tagged = [document.mentions for document in model.corrected(predicted)]
    outcomes = [Outcome(*each) for each in zip(gold, predicted, recoded, strict=True)]
    outcomes = [replace(each, tagged=its) for each, its in zip(outcomes, tagged, strict=True)]
    return Trial(mark_seen(outcomes, training) if training else outcomes, facts)


def within(schema: Schema, trial: Trial) -> Trial:
    """The trial without a model's mentions of the labels that were not read from the gold."""

    def selected(outcome: Outcome) -> Outcome:
        tagged = outcome.tagged and tuple(mention for mention in outcome.tagged if schema.keeps(mention.label))
        return replace(outcome, predicted=schema.select(outcome.predicted), tagged=tagged)

    return replace(trial, outcomes=[selected(outcome) for outcome in trial.outcomes])
