"""Finds medical mentions in Spanish and French text and codes them.

The functions import what they need when called, so that `import clintag` is instant.
"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import clintag.arguments as arguments
from clintag.corpus import extras
from clintag.corpus.document import Candidate, Document, Evidence, Mention, Tumour
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.schema import Schema

if TYPE_CHECKING:
    from clintag.assertion.summary import Summary
    from clintag.eval.tumours import TumourScores
    from clintag.pipeline import Model

__all__ = [
    "Candidate",
    "ClintagError",
    "Document",
    "Evidence",
    "Mention",
    "Tumour",
    "load",
    "read",
    "score",
    "score_tumours",
    "show",
    "summarize",
    "train",
]

_Path = str | PathLike[str]
_DEVICES = ("auto", "cpu", "cuda")


@extras.explained()
def load(
    folder: _Path | None = None,
    *,
    terminology: _Path | Sequence[_Path] | None = None,
    cues: Sequence[_Path] = (),
    device: str = "cpu",
    any_language: bool = False,
    reportable: _Path | None = None,
) -> "Model":
    """Load a model.

    Args:
        folder: A folder that training wrote. Without it, the shipped Spanish model is loaded.
        terminology: A table of names and codes, or several. Its names are found, and no other code of its code
            systems comes out.
        cues: TOML files with more cues of negation, doubt, family and history.
        device: "cpu", "cuda" or "auto". Only transformer and contextual embeddings use a GPU.
        any_language: Tag a note even if it seems to be in another language.
        reportable: A TOML file that says which tumours your registry records.
    """
    from clintag.store import load_model, model_folder

    arguments.one_of("device", device, _DEVICES)
    arguments.require("any_language", any_language, bool, "True or False")
    model = model_folder(None if folder is None else arguments.path("folder", folder))
    described = arguments.paths("terminology", terminology or ())
    rules = arguments.path("reportable", reportable) if reportable else None
    return load_model(model, described, arguments.paths("cues", cues), device, any_language, rules)


def read(*corpora: _Path, labels: Sequence[str] = (), code_notes: Sequence[str] = ()) -> list[Document]:
    """Read annotated documents.

    Args:
        corpora: BRAT folders, CoNLL files or JSONL files.
        labels: Read only the mentions with these labels.
        code_notes: The kinds of BRAT note that hold the codes, if they are not AnnotatorNotes.
    """
    from clintag.corpus.formats.reading import read_corpus

    return read_corpus(_corpora(corpora), _schema(labels, code_notes))


@extras.explained()
def train(
    tagger: Literal["crf", "neural"],
    *corpora: _Path,
    out: _Path,
    dev: Sequence[_Path] = (),
    from_model: _Path | None = None,
    labels: Sequence[str] = (),
    code_notes: Sequence[str] = (),
    language: str = "",
    lexicons: Sequence[_Path] = (),
    terminology: _Path | Sequence[_Path] = (),
    unlabelled: Sequence[_Path] = (),
    preset: _Path = "fast",
    settings: dict[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
    force: bool = False,
) -> "Model":
    """Train a model as `clintag train` does, save it with its report, and return it.

    Args:
        tagger: "crf" for the CRF baseline, or "neural" for the BiLSTM-CRF.
        corpora: The annotated documents to learn from: files, folders, "cantemist", "fracco" or "quaero".
        out: The folder for the model. The report goes to `<out>-report`.
        dev: Annotated documents to report on. Without them, 15% of the corpus is held out.
        from_model: A neural model to go on from: its folder, or "shipped". It is left as it is.
        labels: Read only the mentions with these labels.
        code_notes: The kinds of BRAT note that hold the codes, if they are not AnnotatorNotes.
        language: A code such as "es". Without it, the language is told from the text.
        lexicons: Tables of terms with labels, which become dictionary features.
        terminology: A table of the valid codes with their names, or several.
        unlabelled: Raw text for word vectors, and for a teacher to tag.
        preset: The name of a preset, or a TOML file of settings.
        settings: Changes to the preset, nested as in its file.
        seed: The same seed gives the same model on the same machine.
        device: "cpu", "cuda" or "auto".
        force: Replace a model or report that is already there.
    """
    from clintag.training import runs
    from clintag.training.recipe import Recipe
    from clintag.training.settings import read_settings

    arguments.one_of("tagger", tagger, ("crf", "neural"))
    arguments.one_of("device", device, _DEVICES)
    arguments.require("language", language, str, "a language's code or name")
    arguments.require("settings", settings or {}, dict, "a dictionary")
    if not isinstance(seed, int) or not 0 <= seed <= 1_000_000:
        raise ClintagError("seed must be a whole number from 0 to 1,000,000.")
    _corpora(corpora)
    extras.require_training()
    folder = arguments.path("out", out)
    first = "" if from_model is None else _model_named(from_model)
    recipe = Recipe(
        tagger,
        tuple(map(str, corpora)),
        _named("dev", dev),
        language=language,
        lexicons=_named("lexicons", lexicons),
        terminologies=_named("terminology", terminology or ()),
        unlabelled=_named("unlabelled", unlabelled),
        seed=seed,
        settings=read_settings(str(arguments.path("preset", preset)), settings or {}, continued=bool(first)),
        schema=_schema(labels, code_notes),
        from_model=first,
    )
    runs.train(recipe.with_corpus_defaults(), folder, Path(f"{folder}-report"), force, device)
    return load(out, device=device)


def score(gold: Sequence[Document], predicted: Sequence[Document]) -> dict[str, Any]:
    """Precision, recall and F1, by measure and by label, as a report has them.

    Args:
        gold: The annotated documents.
        predicted: The same texts in the same order, with the mentions to score.
    """
    from clintag.eval.metrics import all_scores
    from clintag.eval.outcomes import Outcome

    gold, predicted = arguments.documents("gold", gold), arguments.documents("predicted", predicted)
    if [document.text for document in gold] != [document.text for document in predicted]:
        raise ClintagError("The predictions are not on the gold's texts. Give the same texts in the same order.")
    return all_scores([Outcome(*pair) for pair in zip(gold, predicted, strict=True)])


@extras.explained()
def score_tumours(
    gold: _Path, model: "Model | None" = None, *, notes: _Path | None = None, text_column: str = "", id_column: str = ""
) -> "TumourScores":
    """Score case finding and each field against a coder's tumours, as `clintag score` does.

    The result has `shares`, which gives each measure's `cases`, `total` and `value` by name, and `disagreements`.

    Args:
        gold: JSONL with a line a report, or a table with a row a tumour.
        model: A model as `load` gives it. Without one, the shipped Spanish model is scored.
        notes: The reports, as a folder or a table, if the gold does not hold their texts.
        text_column: The column of the texts, if it is not found by itself.
        id_column: The column of the ids in `notes`, if it is not found by itself.
    """
    from clintag.corpus.formats.columns import Columns
    from clintag.corpus.formats.gold_tumours import read_gold_tumours
    from clintag.pipeline import Model
    from clintag.validation import validate

    if model is not None:
        arguments.require("model", model, Model, "a model from clintag.load")
    arguments.require("text_column", text_column, str, "a column's name")
    arguments.require("id_column", id_column, str, "a column's name")
    texts = arguments.path("notes", notes) if notes else None
    reports = read_gold_tumours(arguments.path("gold", gold), texts, Columns(text_column, id_column))
    return validate(model or load(), reports)


def summarize(document: Document) -> "Summary":
    """The patient's affirmed codes, with the negated, uncertain, family and unsure ones set apart.

    Args:
        document: A document as `Model.tag` gives it.
    """
    from clintag.assertion import summary

    return summary.summarize(arguments.document("document", document))


def show(document: Document) -> object:
    """The document with its mentions highlighted, as the value of a Jupyter cell.

    Args:
        document: A document as `Model.tag` or `read` gives it.
    """
    from clintag.render.notes import Highlighted

    return Highlighted(arguments.document("document", document))


def _corpora(corpora: Sequence[_Path]) -> list[Path]:
    if not corpora:
        raise ClintagError("No corpus was given. Name a BRAT folder, a CoNLL file or a JSONL file.")
    return [arguments.path("A corpus", corpus) for corpus in corpora]


def _schema(labels: Sequence[str], code_notes: Sequence[str]) -> Schema:
    return Schema.of(arguments.names("labels", labels), arguments.names("code_notes", code_notes))


def _named(name: str, given: _Path | Sequence[_Path]) -> tuple[str, ...]:
    """As written, since "./cantemist" is a folder and "cantemist" a corpus."""
    arguments.paths(name, given)
    return (str(given),) if isinstance(given, str | PathLike) else tuple(map(str, given))


def _model_named(given: _Path) -> str:
    """Only the word "shipped" names our model. A `Path` of that name is a folder."""
    folder = arguments.path("from_model", given)
    return given if isinstance(given, str) else str(folder.absolute())
