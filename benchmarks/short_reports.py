"""Short, distinct reports that are dense with mentions, as in a pathology export."""

import random
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from clintag.corpus.document import Document

_SLOT = re.compile(r"\{(\w+)\}")
_SENTENCE = re.compile(r"(?<=\. )[A-Z][^.\n]{20,90}\.(?= [A-Z])")
# Of the diagnoses. They keep bringing new names, long after the cases' own have all been seen.
_FROM_TERMINOLOGY = 0.25
_IN_CAPITALS = 0.15


def short_reports(cases: Sequence[Document], names: Sequence[str], count: int, seed: str) -> list[str]:
    """Most diagnoses are the cases' mentions, each as common as it is there. The cases also give whole sentences."""
    chance = random.Random(seed)
    choices = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    choices["number"] = [str(number) for number in range(10, 100)]
    choices["sentence"] = [sentence for case in cases for sentence in _SENTENCE.findall(case.text)]
    choices["diagnosis"] = [mention.text for case in cases for mention in case.mentions]

    def filled(slot: re.Match[str]) -> str:
        if slot[1] == "diagnosis" and chance.random() < _FROM_TERMINOLOGY:
            return chance.choice(names).lower()
        return _SLOT.sub(filled, chance.choice(choices[slot[1]]))

    lines: dict[str, None] = {}
    while len(lines) < count:
        line = _SLOT.sub(filled, "{line}")
        lines[line.upper() if chance.random() < _IN_CAPITALS else line[0].upper() + line[1:]] = None
    return list(lines)
