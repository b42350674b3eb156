"""The commands about corpora themselves."""

import logging
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from clintag.cli import options as o
from clintag.cli.reports import show_tables
from clintag.corpus.errors import ClintagError
from clintag.corpus.formats.schema import Schema

_OVERLAPS = {
    "doccano": "doccano drops them on import, unless the project allows overlapping spans.",
    "prodigy": "Open the file with spans.manual: ner.manual allows no overlaps.",
}

log = logging.getLogger(__name__)


def download(
    names: Annotated[list[str], Argument(metavar="NAME...", help="cantemist, fracco or quaero.")],
    data: o.Data = o.DEFAULT_DATA,
) -> None:
    """Fetch corpora, unless they are there already."""
    from clintag.corpus.datasets.catalog import layout_of, layouts
    from clintag.corpus.datasets.download import download as fetch

    for name in names:
        if not (layout := layout_of(name)):
            raise ClintagError(f"No corpus is known as {name!r}. Use one of {', '.join(layouts())}.")
        log.info("Corpus %s: %s", layout.name, fetch(layout, data))


def inspect(
    corpus: o.Corpora,
    label: o.Labels = None,
    code_notes: o.CodeNotes = None,
    groups: o.Groups = "",
    data: o.Data = o.DEFAULT_DATA,
) -> None:
    """Count what a corpus holds, and how much of it the tag encodings can express."""
    from clintag.training import studies
    from clintag.training.recipe import Recipe

    recipe = Recipe("crf", tuple(corpus), data=str(data), groups=groups, schema=Schema.of(label, code_notes))
    show_tables(studies.inspect(recipe.read("fit")))


def convert(
    corpus: o.Corpora,
    to: Annotated[Literal["brat", "conll", "doccano", "labelstudio", "prodigy"], Option()],
    out: Annotated[Path, Option(help="A folder for BRAT, else a file.")],
    scheme: Annotated[Literal["iob1", "iob2", "bioes"], Option(help="CoNLL's tags.")] = "iob2",
    label: o.Labels = None,
    code_notes: o.CodeNotes = None,
    notes: Annotated[
        list[Path] | None, Option(help="For the JSONL of clintag tag: the file, folder or table it tagged. Repeatable.")
    ] = None,
    text_column: Annotated[str, Option(help="The column of --notes that holds the notes.")] = "",
    id_column: Annotated[str, Option(help="The column of --notes that identifies them.")] = "",
    sheet: Annotated[str, Option(help="The sheet of --notes that holds the notes.")] = "",
    data: o.Data = o.DEFAULT_DATA,
    force: o.Force = False,
) -> None:
    """Move annotations, or the JSONL of clintag tag, to another format, counting what that cannot hold."""
    from clintag.batch.outputs import Output
    from clintag.corpus.datasets.catalog import locate
    from clintag.corpus.document import Document
    from clintag.corpus.files import protect_inputs, write_text
    from clintag.corpus.formats.conll import format_conll
    from clintag.corpus.formats.exports import FORMATTERS, count_overlapping
    from clintag.corpus.formats.folders import write_folder
    from clintag.corpus.formats.notes import Columns, find_inputs, stream_notes
    from clintag.corpus.formats.offsets import is_counted_differently
    from clintag.corpus.formats.reading import part_files, read_parts

    if not notes and (text_column or id_column or sheet):
        raise ClintagError("The column and sheet options are about the table that was tagged. Give it with --notes.")
    parts = locate(corpus, data, "fit", Schema.of(label, code_notes))
    files = find_inputs(notes) if notes else {}
    inputs = [*part_files(parts), *files.values()]
    protect_inputs([out], inputs)
    Output("brat" if to == "brat" else "jsonl", out, force=force).check(
        files | {name: part.path for name, part in parts.items()}
    )
    columns = Columns(text=text_column, id=id_column, sheet=sheet)
    texts = [Document(note.id, note.text) for note in stream_notes(files, columns)] if files else []
    documents = read_parts(parts, texts)
    lost: Counter[str] = Counter()
    if to == "brat":
        write_folder(documents, out, force, inputs=inputs)
    else:
        lost["annotations that do not match their text"] = sum(len(document.misaligned) for document in documents)
        write_text(out, format_conll(documents, scheme, lost) if to == "conll" else FORMATTERS[to](documents, lost))
    log.info("Wrote %d documents to %s.", len(documents), out)
    if not (notes and to == "brat"):
        log.info("Only mentions and their codes are converted.")
    for what, count in (+lost).items():
        log.warning("Left out, since %s cannot hold them: %d %s", to, count, what)
    if to in _OVERLAPS and (overlapping := count_overlapping(documents)):
        log.warning("%d mentions are nested in another or overlap it. %s", overlapping, _OVERLAPS[to])
    if to == "doccano" and (shifted := sum(is_counted_differently(each.text) for each in documents if each.mentions)):
        log.warning("%d texts have CRLF, emoji or separate accents, after which doccano may shift spans.", shifted)
