"""Continued training: the model that a run goes on from, what it decides, and the labels that only it knows."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from clintag.corpus.document import Document
from clintag.corpus.errors import ClintagError
from clintag.corpus.text.identification import foreign_language
from clintag.corpus.text.languages import get_language
from clintag.corpus.text.tokens import words
from clintag.pipeline import Model
from clintag.store import load_model
from clintag.taggers.neural.settings import NeuralSettings
from clintag.taggers.neural.tagger import NeuralTagger
from clintag.taggers.spans import labels_of
from clintag.training.recipe import Recipe

# The neural settings that the first model has decided. Of "network", only the dropout is free.
_DESIGN = ("embeddings", "features", "stacking_folds", "networks", "network")

log = logging.getLogger(__name__)


def load_first(recipe: Recipe, documents: Sequence[Document], device: str) -> Model:
    """The model to go on from, if training on these documents can."""
    name = recipe.from_model
    if recipe.tagger != "neural":
        raise ClintagError("A CRF cannot go on from another model. Train neural, or drop --from.")
    first = load_model(recipe.first_folder, device=device)
    if not isinstance(first.tagger, NeuralTagger):
        raise ClintagError(f"{name}: training cannot go on from a CRF or a combined model. Give a neural one.")
    if recipe.language:
        is_foreign = get_language(recipe.language).code != first.language.code
    else:
        sample = "\n".join(document.text[:2000] for document in documents[:200])
        is_foreign = any(foreign_language(sample, words(sample), first.language) or ())
    if is_foreign:
        raise ClintagError(
            f"{name}: this model reads {first.language.name.title()}, and the corpus is in another language. "
            "Give a model of the corpus's language, or drop --from."
        )
    if not recipe.settings.normalizer.dictionary:
        raise ClintagError("--from keeps the corpus's abbreviations and names. Set normalizer.dictionary = true.")
    if unused := _unused(recipe):
        log.warning("Not used with --from, which keeps the first model's design: %s.", ", ".join(unused))
    _warn_of_slips(first, documents)
    return first


def _warn_of_slips(first: Model, documents: Sequence[Document]) -> None:
    """In an annotation tool, it is easy to pick another label or to leave the code out."""
    known, coding = first.tagger.mention_labels, first.normalizer
    if new := [label for label in labels_of(documents) if label not in known]:
        log.warning(
            "New to the model: %s. If that is your name for %s, rename it in the corpus, or both will be tagged.",
            ", ".join(new),
            " or ".join(known),
        )
    coded = [label for label in known if coding and coding.for_label(label)]
    if uncoded := [d.id for d in documents for m in d.mentions if m.label in coded and not m.codes]:
        log.warning(
            "Mentions without a code: %d, the first in %s. They teach no code and no abbreviation. "
            "In brat, type each code into the mention's Notes.",
            len(uncoded),
            uncoded[0],
        )


def _unused(recipe: Recipe) -> list[str]:
    given, default = recipe.settings.neural, NeuralSettings()
    given = replace(given, network=replace(given.network, dropout=default.network.dropout))
    changed = {f"neural.{name}": getattr(given, name) != getattr(default, name) for name in _DESIGN}
    changed |= {"teacher": bool(recipe.settings.teacher), "--unlabelled": bool(recipe.unlabelled and not recipe.layout)}
    return [name for name, is_changed in changed.items() if is_changed]


def training_record(first: Model, settings: NeuralSettings) -> dict[str, Any]:
    """For the manifest: the first model's name and record, and the settings that took effect."""
    own = {name: value for name, value in asdict(settings).items() if name not in _DESIGN}
    return {"from": {"model": first.name, **first.trained_with}, "neural": own | {"dropout": settings.network.dropout}}


def with_earlier_labels(first: Model, documents: Sequence[Document]) -> list[Document]:
    """A label that the corpus lacks was not annotated. The first model fills it in, or it would be unlearned."""
    if not (lacking := set(first.tagger.mention_labels).difference(labels_of(documents))):
        return list(documents)
    log.warning(
        "The corpus has no mention of %s, which the model will find as before. If the corpus has another name for "
        "such a label, rename it there.",
        ", ".join(sorted(lacking)),
    )
    return [
        document.with_mentions([*document.mentions, *(m for m in tagged.mentions if m.label in lacking)])
        for document, tagged in zip(documents, pseudo_labelled(first, [d.text for d in documents]), strict=True)
    ]


def pseudo_labelled(model: Model, texts: Sequence[str]) -> list[Document]:
    """The texts with the model's mentions, as if they had been annotated."""
    tagged = model.predict([Document(str(number), text) for number, text in enumerate(texts)])
    return [d.with_mentions(replace(m, codes=m.best_codes, candidates=()) for m in d.mentions) for d in tagged]
