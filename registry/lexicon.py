"""A language's words for sites, sides, grades and certainty: its files in `sites/` and `cues/`."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from clintag.corpus.terms.terminologies import Term
from clintag.corpus.terms.vocabulary import spelled_out
from clintag.corpus.text.cues import CueList, Matcher

# The kind of an operation's cue is its site after this.
OPERATION = "operation "


@dataclass(frozen=True)
class RegistryWords:
    # The sites, the regions, each organ's subsites under its three characters, and the other tables of `cues/`.
    matcher: Matcher
    # Only a few words of a note are searched for these.
    grade_parts: CueList
    variants: CueList

    @classmethod
    def for_language(cls, language: str) -> Self | None:
        paths = [Path(__file__).with_name(folder) / f"{language}.toml" for folder in ("sites", "cues")]
        if not all(path.is_file() for path in paths):
            return None
        anatomy, cues = (tomllib.loads(path.read_text("utf-8")) for path in paths)
        operations = {OPERATION + site: phrases for site, phrases in anatomy["operations"].items()}
        grade_parts, variants = CueList([cues.pop("grade_parts")]), CueList([cues.pop("variants")])
        lists = {name: [table] for name, table in cues.items()}
        lists |= {"sites": [operations, anatomy["sites"]], "regions": [anatomy["regions"]]}
        for site, phrases in anatomy["subsites"].items():
            lists.setdefault(site[:3], []).append({site: phrases})
        return cls(Matcher(lists), grade_parts, variants)


def site_names(language: str) -> list[Term]:
    path = Path(__file__).with_name("sites") / f"{language}.toml"
    return spelled_out(tomllib.loads(path.read_text("utf-8"))["sites"]) if path.is_file() else []
