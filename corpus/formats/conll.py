"""CoNLL columns: a token and its tag on each line, in IOB1, IOB2 or BIOES."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from clintag.corpus.document import Document, Mention
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import read_text
from clintag.corpus.text.sentences import Splitter

Scheme = Literal["iob1", "iob2", "bioes"]

_NEW_DOCUMENT = "-DOCSTART-"
_TAG = re.compile(r"O|[BIESLU](?:-.+)?")
_METADATA = re.compile(r"# *[\w.]+(?: id)? = ")
# What Label Studio puts between a token and its tag.
_LABEL_STUDIO = " -X- _ "

log = logging.getLogger(__name__)


class _Row(NamedTuple):
    # The columns before the tag.
    cells: list[str]
    tag: str
    # Columns parted by spaces cannot be told from the words of a token.
    spaced: bool = False


def read_conll(path: Path) -> list[Document]:
    """Tokens are joined by spaces. Without -DOCSTART- lines, each sentence is a document."""
    lines = re.split(r"\r\n?|\n", read_text(path))
    tokens = _tokens(path, _rows(lines))
    documents: list[list[list[tuple[str, str]]]] = [[[]]]
    for number, line in enumerate(lines, 1):
        if number in tokens:
            documents[-1][-1].append(tokens[number])
        elif not line.strip():
            documents[-1].append([])
        elif _starts_document(line):
            documents.append([[]])
        elif not line.startswith("#"):
            raise ClintagError(
                f"{path}:{number}: not a token with a tag such as B-LABEL, and no .ann lies beside the file. "
                "Give a BRAT folder, a CoNLL file or a JSONL file. A table of tumours holds no mentions."
            )
    # Label Studio writes one -DOCSTART- for the whole file, and a blank line after each task.
    are_tasks = len(documents) == 2 and all(_LABEL_STUDIO in lines[number - 1] for number in tokens)
    if len(documents) == 1 or are_tasks:
        documents = [[sentence] for document in documents for sentence in document]
    filled = filter(None, ([sentence for sentence in document if sentence] for document in documents))
    return [from_tokens(f"{path.stem}-{number}", sentences) for number, sentences in enumerate(filled, 1)]


def _starts_document(line: str) -> bool:
    return line.split()[:1] == [_NEW_DOCUMENT]


def _rows(lines: Sequence[str]) -> dict[int, _Row]:
    """The lines that hold a token and a tag, by number."""
    rows = {number: row for number, line in enumerate(lines, 1) if not _starts_document(line) and (row := _row(line))}
    # "#" begins both comments and tokens, and "# Hepatitis B" ends in a tag. A token's line is shaped like the others.
    doubtful = {number for number in rows if lines[number - 1].startswith("#")}
    sure = [row for number, row in rows.items() if number not in doubtful]
    shapes = {(len(row.cells), row.spaced) for row in sure}
    tags = {"O", *(row.tag for row in sure)}
    for number in doubtful:
        cells, tag, spaced = rows[number]
        is_prose = spaced and tag not in tags and "-" not in tag
        if is_prose or (len(cells), spaced) not in shapes or _METADATA.match(lines[number - 1]):
            del rows[number]
    return rows


def _row(line: str) -> _Row | None:
    for separator in (_LABEL_STUDIO, "\t", None):
        cells = [cell.strip() for cell in line.rstrip().split(separator)]
        if len(cells) > 1 and is_tag(cells[-1]):
            return _Row(cells[:-1], cells[-1], spaced=separator is None)
    return None


def _tokens(path: Path, rows: dict[int, _Row]) -> dict[int, tuple[str, str]]:
    """Each row's token and tag. The token is in the first column, or the second if the first numbers the rows."""
    first = 1 if all(len(row.cells) > 1 and row.cells[0].isdigit() for row in rows.values()) else 0
    widths = Counter(len(row.cells) for row in rows.values())
    usual = max(sorted(widths), key=widths.__getitem__, default=0)
    tokens, wide = {}, []
    for number, (cells, tag, spaced) in rows.items():
        extra = max(len(cells) - usual, 0) if spaced else 0
        tokens[number] = " ".join(cells[first : first + 1 + extra]), tag
        if extra:
            wide.append(number)
    if wide:
        message = "%s:%d: more columns than most lines have (%d such); read as a token with a space in it."
        log.warning(message, path, wide[0], len(wide))
    return tokens


def is_tag(tag: object) -> bool:
    return isinstance(tag, str) and bool(_TAG.fullmatch(tag))


def from_tokens(name: str, sentences: Sequence[Sequence[tuple[str, str]]]) -> Document:
    """A document from sentences of tokens, each with its tag."""
    text = "\n\n".join(" ".join(token for token, _ in sentence if token) for sentence in sentences)
    spans: list[tuple[str, int, int]] = []
    start = 0
    for sentence in sentences:
        open_label = None
        for token, tag in sentence:
            letter, label = tag[0], as_label(tag[2:]) or "MENTION"
            if not token:
                # White space that a tokenizer kept is no part of the text, but its tag may end the open mention.
                if letter != "I":
                    open_label = None
                continue
            start = text.index(token, start)
            end = start + len(token)
            if letter in "IEL" and label == open_label:
                spans.append((label, spans.pop()[1], end))
            elif letter != "O":
                spans.append((label, start, end))
            open_label = label if letter in "BI" else None
            start = end
    return Document(name, text).with_mentions(Mention.within(text, label, ((s, e),)) for label, s, e in spans)


def as_label(name: str) -> str:
    """BRAT and CoNLL cannot hold a space in a label."""
    return "_".join(name.split())


def format_conll(documents: Sequence[Document], scheme: Scheme, lost: Counter[str]) -> str:
    """Counts in `lost` what flat tags on tokens cannot hold."""
    return "".join(f"{_NEW_DOCUMENT}\tO\n\n" + "".join(_lines(document, scheme, lost)) for document in documents)


def _lines(document: Document, scheme: Scheme, lost: Counter[str]) -> Iterator[str]:
    sentences = Splitter().split(document.text)
    tokens = [token for sentence in sentences for token in sentence]
    starts, ends = {t.start: i for i, t in enumerate(tokens)}, {t.end: i for i, t in enumerate(tokens)}
    tags = ["O"] * len(tokens)
    joined: set[int] = set()
    for mention in document.mentions:
        first, last = starts.get(mention.start), ends.get(mention.end)
        if len(mention.fragments) > 1:
            lost["discontinuous mentions"] += 1
        elif first is None or last is None:
            lost["mentions that start or end inside a token"] += 1
        elif set(tags[first : last + 1]) != {"O"}:
            lost["nested or overlapping mentions"] += 1
        else:
            letters = ["B"] + ["I"] * (last - first)
            if scheme == "bioes":
                letters[-1] = "E" if last > first else "S"
            if scheme == "iob1" and (first == 0 or tags[first - 1][2:] != mention.label):
                letters[0] = "I"
            tags[first : last + 1] = [f"{letter}-{mention.label}" for letter in letters]
            joined.update(range(first, last))
        lost["codes"] += len(mention.codes)
    sentence_ends = {sentence[-1].end for sentence in sentences}
    for index, (token, tag) in enumerate(zip(tokens, tags, strict=True)):
        yield f"{document.text[token.start : token.end]}\t{tag}\n"
        if token.end in sentence_ends and index not in joined:
            yield "\n"
