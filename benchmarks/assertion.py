"""Assertion on sentences with one mention in brackets. Those in `sentences/` are model-written and model-labelled."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from clintag.assertion.asserter import Asserter
from clintag.corpus.document import Document, Mention
from clintag.corpus.reader import NoteReader
from clintag.corpus.text.languages import get_language

# The rules were written on the first set, and the second reader learns from it. Nothing has seen the others.
DEVELOPMENT = Path(__file__).with_name("sentences") / "development.tsv"
FRESH = sorted(DEVELOPMENT.parent.glob("fresh*.tsv"), key=lambda path: path.stem)

asserter_of = cache(Asserter.for_language)


class Example(NamedTuple):
    language: str
    sentence: str
    assertion: str
    subject: str

    def read(self, asserter: Asserter) -> Document:
        typed = self.sentence.replace("\\n", "\n").replace("\\t", "\t").replace("\\f", "\f")
        start, end = typed.index("["), typed.index("]") - 1
        text = typed.replace("[", "", 1).replace("]", "", 1)
        document = Document("sentence", text, (Mention.within(text, "X", ((start, end),)),))
        return NoteReader(get_language(self.language), asserter.cues).clean([document])[0]

    def assessed(self, asserter: Asserter) -> Mention:
        return asserter.assess([self.read(asserter)])[0].mentions[0]

    def is_right(self, mention: Mention) -> bool:
        return (mention.assertion, mention.subject) == (self.assertion, self.subject)


def examples(path: Path) -> Iterator[Example]:
    return (Example(*line.split("\t")[:4]) for line in path.read_text("utf-8").splitlines()[1:])


def measure(path: Path) -> dict[str, float]:
    assessed = [(example, example.assessed(asserter_of(example.language))) for example in examples(path)]
    return {
        "right": fmean(example.is_right(mention) for example, mention in assessed),
        "wrong_without_a_flag": fmean(not (e.is_right(m) or m.needs_review) for e, m in assessed),
        "flagged": fmean(mention.needs_review for _, mention in assessed),
    }
