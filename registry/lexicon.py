"""A language's words for sites, sides, grades and certainty: its files in `sites/` and `cues/`."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from clintag.corpus.cache import Cache
from clintag.corpus.terms.terminologies import Term
from clintag.corpus.terms.vocabulary import spelled_out
from clintag.corpus.text.cues import CueList

# The kind of an operation's cue is its site after this.
OPERATION = "operation "


@dataclass(frozen=True)
class RegistryWords:
    sites: CueList
    regions: CueList
    # By the organ's three characters.
    subsites: Cache[str, CueList]
    links: CueList
    sides: CueList
    differentiation: CueList
    grading: CueList
    grade_parts: CueList
    certainty: CueList
    variants: CueList

    @classmethod
    def for_language(cls, language: str) -> Self | None:
        paths = [Path(__file__).with_name(folder) / f"{language}.toml" for folder in ("sites", "cues")]
        if not all(path.is_file() for path in paths):
            return None
        anatomy, cues = (tomllib.loads(path.read_text("utf-8")) for path in paths)
        operations = {OPERATION + site: phrases for site, phrases in anatomy["operations"].items()}
        return cls(
            CueList([operations, anatomy["sites"]]),
            CueList([anatomy["regions"]]),
            Cache(lambda organ: _of_organ(organ, anatomy["subsites"])),
            **{name: CueList([table]) for name, table in cues.items()},
        )


def site_names(language: str) -> list[Term]:
    path = Path(__file__).with_name("sites") / f"{language}.toml"
    return spelled_out(tomllib.loads(path.read_text("utf-8"))["sites"]) if path.is_file() else []


def _of_organ(organ: str, subsites: dict[str, Any]) -> CueList:
    return CueList([{site: phrases for site, phrases in subsites.items() if site.startswith(organ)}])
