"""Reports for predictions made elsewhere, and for a saved model."""

import logging
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from clintag.corpus.datasets.catalog import layout_of, locate
from clintag.corpus.datasets.folds import link_sources
from clintag.corpus.document import Document, Mention
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import numbered_lines, read_text
from clintag.corpus.formats.cantemist import read_coding
from clintag.corpus.formats.filenames import FileNames
from clintag.corpus.formats.jsonl import JSON_SUFFIXES, read_jsonl
from clintag.corpus.formats.reading import annotate, find_notes, read_corpus, read_parts
from clintag.corpus.formats.schema import ANNOTATOR_NOTES, DEFAULT_SCHEMA, Schema
from clintag.corpus.terms.terminologies import descriptions, read_terminologies
from clintag.corpus.text.tokens import tokenize
from clintag.eval.crossval import Trial
from clintag.eval.outcomes import Outcome

log = logging.getLogger(__name__)


def read_gold(corpora: Sequence[str], data: Path, schema: Schema = DEFAULT_SCHEMA) -> list[Document]:
    if len(corpora) == 1 and _is_coding_table(Path(corpora[0])):
        return read_coding(Path(corpora[0]))
    return link_sources(read_parts(locate(corpora, data, "dev", schema)), {})


def valid_codes(corpus: str, data: Path, terminologies: Sequence[Path]) -> set[str] | None:
    if not terminologies and (layout := layout_of(corpus)) and layout.terminology:
        terminologies = [data / layout.folder / layout.terminology]
    return set(descriptions(read_terminologies(terminologies))) or None


def match_predictions(gold: Sequence[Document], path: Path, schema: Schema = DEFAULT_SCHEMA) -> Trial:
    """A gold document without a prediction counts as predicted empty, as the official scorers have it."""
    by_id = {document.id: document.with_mentions(()) for document in gold}
    if _is_coding_table(path):
        predicted = read_coding(path)
        gold = [replace(d.with_mentions(()), ranked_codes=d.ranked_codes or _codes(d)) for d in gold]
    elif path.is_dir():
        predicted = _read_folder(path, by_id, schema)
    elif path.suffix.lower() in JSON_SUFFIXES:
        predicted = read_jsonl(path, gold)
    else:
        # CoNLL has no ids: its documents stand in the gold's order.
        predicted = [_respaced(d, g) for g, d in zip(gold, read_corpus([path]), strict=False)]
    found = {document.id: schema.select(document) for document in predicted if document.id in by_id}
    if not found:
        raise ClintagError(f"{path}: no prediction has the id of a gold document. Name them as the gold is named.")
    for document in found.values():
        if document.text and by_id[document.id].text not in ("", document.text):
            raise ClintagError(f"{path}: the text of {document.id!r} is not the gold's. Predict on the gold's texts.")
    if len(found) < max(len(gold), len(predicted)):
        log.warning(
            "%d gold documents have no prediction, and count as missed; %d predictions have no gold, and do not count.",
            len(gold) - len(found),
            len(predicted) - len(found),
        )
    return Trial([Outcome(document, found.get(document.id, by_id[document.id])) for document in gold])


def _read_folder(folder: Path, gold: dict[str, Document], schema: Schema) -> list[Document]:
    files = find_notes([folder], [".ann"])
    names = FileNames()
    by_name = {names.claim(document.id): document for document in gold.values()} | gold
    # Predictions give their codes as the gold does, or as clintag writes them.
    schema = replace(schema, code_notes=tuple(dict.fromkeys([*schema.code_notes, ANNOTATOR_NOTES])))
    documents = annotate([(by_name[name], path) for name, path in files.items() if name in by_name], schema)
    coding = folder / "coding.tsv"
    ranked = {d.id: d.ranked_codes for d in read_coding(coding)} if coding.exists() and coding.stat().st_size else {}
    strangers = [Document(name, "") for name in files if name not in by_name]
    return [replace(document, ranked_codes=ranked.get(document.id, ())) for document in documents] + strangers


def _respaced(predicted: Document, gold: Document) -> Document:
    """CoNLL keeps a text's tokens but not its spacing, so offsets are carried over character by character."""
    ours, theirs = ([at for t in tokenize(d.text) for at in range(t.start, t.end)] for d in (gold, predicted))
    if [gold.text[at] for at in ours] != [predicted.text[at] for at in theirs]:
        return replace(predicted, id=gold.id)
    moved = dict(zip(theirs, ours, strict=True))
    inside = ((m, theirs[bisect_left(theirs, m.start) : bisect_left(theirs, m.end)]) for m in predicted.mentions)
    return gold.with_mentions(
        Mention.within(gold.text, m.label, ((moved[own[0]], moved[own[-1]] + 1),)) for m, own in inside if own
    )


def _codes(document: Document) -> tuple[str, ...]:
    return tuple(dict.fromkeys(code for mention in document.mentions + document.misaligned for code in mention.codes))


def _is_coding_table(path: Path) -> bool:
    """A `.tsv` may also be CoNLL, whose rows end in tags, not codes."""
    if path.suffix.lower() not in (".tsv", ".csv") or not path.is_file():
        return False
    last_cells = [line.split()[-1] for _, line in numbered_lines(read_text(path))]
    return "O" not in last_cells
