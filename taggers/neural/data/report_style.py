"""Template augmentation: synthetic lines of hospital reports, since the corpora hold only case reports.

`reports/LANGUAGE.txt` has the lines, and explains their notation.
"""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import cycle, islice

from clintag.corpus.document import Document, Mention
from clintag.corpus.terms.terminologies import Term

_MARK = re.compile(r"\[(?P<name>[^\]|]*)(?:\|(?P<code>[^\]]*))?\]|\{\}|<(?P<site>[^<>]+)>|«(?P<grade>[^«»]+)»")


def lines_document(
    language: str, names: Sequence[Term], label: str, size: int, others: Sequence[Mention] = ()
) -> Document:
    """A document of `size` templates, each a paragraph, with random names of this label in their slots.

    `others` are the corpus's mentions of other labels. If the lines do not mark one of those, the document is empty,
    since it would teach that such words are no mentions.
    """
    path, generator = files(__package__).joinpath("reports", f"{language}.txt"), random.Random(0)
    lines = path.read_text("utf-8").splitlines() if path.is_file() and names else []
    lines = [line for line in lines if line and not line.startswith("#")]
    labels = _labels_of_marks(lines, others)
    if set(labels.values()) != {mention.label for mention in others}:
        lines = []
    generator.shuffle(lines)
    text, mentions = "", []
    for line in islice(cycle(lines), size):
        written = 0
        for marked in _MARK.finditer(line):
            text += line[written : marked.start()]
            if filled := marked["site"] or marked["grade"]:
                its_label, codes = labels.get(marked.lastgroup), tuple[str, ...]()
            else:
                name = generator.choice(names)
                filled = _filled(marked, name.text)
                its_label, codes = label, (marked["code"],) if marked["code"] else name.codes
            if its_label:
                mention = Mention(its_label, ((len(text), len(text) + len(filled)),), filled)
                mentions.append(replace(mention, codes=codes))
            text, written = text + filled, marked.end()
        text += line[written:] + "\n\n"
    return Document("reports", text).with_mentions(mentions)


def _filled(marked: re.Match[str], name: str) -> str:
    filled = (marked["name"] or "{}").replace("{}", name[0].lower() + name[1:])
    if marked.string.isupper():
        return filled.upper()
    return filled[0].upper() + filled[1:] if not marked.start() and "{}" in marked[0] else filled


def _labels_of_marks(lines: Sequence[str], mentions: Sequence[Mention]) -> dict[str | None, str]:
    """For sites and for grades, the label that the corpus most often gives to the marked words."""
    marks = [marked for line in lines for marked in _MARK.finditer(line)]
    kinds = {words.lower(): marked.lastgroup for marked in marks if (words := marked["site"] or marked["grade"])}
    votes = Counter((kinds[m.text.lower()], m.label) for m in mentions if m.text.lower() in kinds)
    return {kind: label for (kind, label), _ in reversed(votes.most_common())}
