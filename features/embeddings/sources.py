"""Where the embeddings of a new model come from: a file, a pretrained model, or training on raw text."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from clintag.corpus.document import digest
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import replacing
from clintag.corpus.work import locked, work_folder
from clintag.features.embeddings.settings import EmbeddingSettings
from clintag.features.embeddings.stack import CACHE_FORMAT, Embedding, StackedEmbeddings, load_embedding
from clintag.features.embeddings.vectors import WordVectors, passages
from clintag.features.resources import Resources, Workspace

# In characters: about 200,000 words.
_ENOUGH_TO_LEARN_WORDS = 1_200_000

log = logging.getLogger(__name__)


def stack_embeddings(
    settings: Sequence[EmbeddingSettings], texts: Sequence[str], resources: Resources, workspace: Workspace
) -> StackedEmbeddings:
    """Word vectors come first, since a network reads them apart from the others."""
    embeddings = [_obtain(each, texts, resources, workspace) for each in settings]
    return StackedEmbeddings(sorted(embeddings, key=lambda each: not isinstance(each, WordVectors)))


def train_embedding(settings: EmbeddingSettings, texts: Sequence[str], workspace: Path, device: str) -> Embedding:
    if not any(text.strip() for text in texts):
        raise ClintagError("There is no text to learn embeddings from. Give files that hold some.")
    if settings.kind == "medical":
        return WordVectors.train(passages(texts), settings.vectors)
    from clintag.features.embeddings.contextual import StringEmbedding

    return StringEmbedding.train(texts, settings.language_models, workspace, device)


def trained_in_cache(settings: EmbeddingSettings, texts: Sequence[str], workspace: Workspace) -> Path:
    """The folder of an embedding learned from these texts, which is trained now if it is not there."""
    how = settings.vectors if settings.kind == "medical" else settings.language_models
    folder = workspace.cache / f"{settings.kind}-{digest([CACHE_FORMAT, how, *texts])[:20]}"
    if not folder.exists():
        with locked(work_folder(folder), wait=True) as scratch:
            # Another fold or run may have trained it while this one waited.
            if not folder.exists():
                trained = train_embedding(settings, texts, scratch / "training", workspace.device)
                with replacing(folder) as partial:
                    partial.mkdir()
                    trained.save(partial)
    return folder


def check_source(settings: EmbeddingSettings) -> None:
    """Refuse a source that is not there. An encoder's name can only be tried."""
    if not settings.source or settings.kind == "transformer" or Path(settings.source).exists():
        return
    if settings.kind != "general" or not settings.source.isidentifier() or not find_spec(settings.source):
        raise ClintagError(
            f"{settings.source}: no {settings.kind} embedding here. Correct it, or make one with clintag embeddings."
        )


def _obtain(settings: EmbeddingSettings, texts: Sequence[str], resources: Resources, workspace: Workspace) -> Embedding:
    if settings.kind == "words":
        general = not settings.source and _wants_general_vectors(texts, resources)
        settings = replace(settings, kind="general" if general else "medical")
    source = Path(settings.source)
    if settings.kind == "transformer":
        from clintag.features.embeddings.transformer import Encoding, Transformer

        return Transformer.open(settings.source, Encoding(settings.layers, settings.fine_tune), workspace.device)
    if source.is_file():
        return WordVectors.read(source)
    if settings.kind == "general":
        return WordVectors.from_spacy(settings.source or resources.language.spacy)
    if not settings.source:
        # With enough unlabelled text the corpus adds little, and without it all folds and the CRF share one embedding.
        plenty = sum(map(len, resources.unlabelled)) > 2 * sum(map(len, texts))
        source = trained_in_cache(settings, [*resources.unlabelled, *(() if plenty else sorted(texts))], workspace)
    try:
        return load_embedding("contextual" if settings.kind == "contextual" else "vectors", source, workspace.device)
    except FileNotFoundError as error:
        raise ClintagError(f"{source}: no {settings.kind} embedding here. Make one with clintag embeddings.") from error


def _wants_general_vectors(texts: Sequence[str], resources: Resources) -> bool:
    """Whether there is too little text to learn good vectors from, and spaCy's are at hand."""
    model = resources.language.spacy
    if not model or sum(map(len, chain(texts, resources.unlabelled))) >= _ENOUGH_TO_LEARN_WORDS:
        return False
    if not (installed := bool(find_spec(model))):
        log.warning("So little text gives weak word vectors. For better ones, run: python -m spacy download %s", model)
    return installed
