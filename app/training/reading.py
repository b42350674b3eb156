"""Reading the files that a recipe names beside its corpus, and refusing early what could not be trained."""

import gzip
from collections.abc import Sequence
from pathlib import Path

from clintag.corpus.datasets.catalog import layout_of, locate
from clintag.corpus.datasets.folds import text_digest
from clintag.corpus.document import Document, digest
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import decode, read_text
from clintag.corpus.formats.reading import find_notes
from clintag.corpus.terms.glossary import read_glossary
from clintag.corpus.terms.terminologies import read_terminologies, read_terms
from clintag.corpus.text.identification import likely_language
from clintag.corpus.text.languages import get_language
from clintag.corpus.text.markup import clean
from clintag.features.embeddings.sources import check_source
from clintag.features.lexicon import Lexicon
from clintag.features.resources import Resources
from clintag.normalization.by_label import label_groups
from clintag.normalization.entries import are_morphologies, term_entries, usable_codes
from clintag.pipeline import Model
from clintag.training.recipe import Recipe


def read_resources(
    recipe: Recipe,
    training: Sequence[Document],
    reported: Sequence[Document],
    device: str = "auto",
    first: Model | None = None,
) -> tuple[Resources, str]:
    """The resources, and a digest of them and the recipe, so that a run resumes only from its own checkpoints."""
    if recipe.tagger == "neural":
        from clintag.features.devices import resolve_device

        resolve_device(device)
    if first:
        language = first.language
    else:
        language = get_language(recipe.language) if recipe.language else likely_language(d.text for d in training)
    glossary = read_glossary(Path(recipe.glossary)) if recipe.glossary else {}
    if glossary and not recipe.lexicons:
        raise ClintagError("A glossary translates into an English lexicon. Give one with --lexicon.")
    umls = [language.umls, "ENG"] if glossary else [language.umls]
    terms = [term for path in recipe.lexicons for term in read_terms(Path(path), umls)]
    terminology = read_terminologies(map(Path, recipe.terminologies), umls)
    # Not even word vectors may learn from the documents that are reported on.
    withheld = {text_digest(clean(document.text).text) for document in reported}
    unlabelled = [text for text in read_unlabelled(recipe.unlabelled) if text_digest(text) not in withheld]
    looked_up = terms or [term for term in terminology if term.text]
    resources = Resources(
        language,
        lexicon=Lexicon.build(looked_up, language, glossary) if looked_up else None,
        coded_lexicon=[term for term in terms if term.codes],
        terminology=terminology,
        unlabelled=unlabelled,
        seed=recipe.seed,
    )
    _check(recipe, training, resources)
    if teacher := recipe.teacher:
        _check(teacher, training, resources)
        if not unlabelled:
            raise ClintagError("A teacher needs text to tag, beside the corpus's own. Give some with --unlabelled.")
    return resources, digest([recipe, terms, glossary, terminology, unlabelled, teacher, first and first.name])


def _check(recipe: Recipe, training: Sequence[Document], resources: Resources) -> None:
    """Refuse now what would otherwise be refused after the tagger's fit."""
    if recipe.tagger == "neural" and not recipe.from_model:
        for embedding in recipe.settings.neural.embeddings:
            check_source(embedding)
    normalizer = recipe.settings.normalizer
    if normalizer.dictionary or normalizer.method == "none":
        return
    if normalizer.method == "levenshtein":
        raise ClintagError(
            "The Levenshtein normalizer is a dictionary of the training mentions. "
            'Set normalizer.dictionary = true, or normalizer.method = "learned".'
        )
    for labels, documents, terminology, lexicon in label_groups(
        training, resources.terminology, resources.coded_lexicon
    ):
        described = {entry.code for entry in term_entries(terminology or lexicon)}
        if (codes := usable_codes(documents, terminology) | described) and not are_morphologies(codes):
            raise ClintagError(
                f"Only ICD-O morphologies can be learned without a dictionary, and {', '.join(labels)} has other "
                "codes. Set normalizer.dictionary = true."
            )


def read_raw_text(sources: Sequence[str], data: Path) -> list[str]:
    """As `read_unlabelled`; a corpus known by name gives its unlabelled and fitting text, never its reported text."""
    paths: list[Path] = []
    for source in sources:
        layout = layout_of(source)
        paths += [data / layout.folder / path for path in layout.unlabelled] if layout else []
        paths += [part.path for part in locate([source], data, "fit").values()]
    return read_unlabelled([str(path) for path in paths])


def read_unlabelled(sources: Sequence[str]) -> list[str]:
    """Text files, gzipped or not, and folders of `.txt` files."""
    paths = find_notes([Path(source) for source in sources]).values() if sources else ()
    texts = (decode(gzip.decompress(p.read_bytes()), str(p)) if p.suffix == ".gz" else read_text(p) for p in paths)
    return [clean(text).text for text in texts]
