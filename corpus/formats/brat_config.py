"""The configuration files without which brat offers only its default label, "Protein"."""

import logging
import re
from collections.abc import Collection
from itertools import cycle

from clintag.corpus.formats.brat import ATTRIBUTES, CODE_SOURCE

ANNOTATION, VISUAL, TOOLS = CONFIG_FILES = ("annotation.conf", "visual.conf", "tools.conf")

# brat offers any other label under a changed name, which would split it in two.
_VALID_LABEL = re.compile(r"(?!-+$)[A-Za-z0-9_-]+")
_COLOURS = (
    "#ffd8a8",
    "#a5d8ff",
    "#b2f2bb",
    "#eebefa",
    "#ffec99",
    "#99e9f2",
    "#ffc9c9",
    "#d0bfff",
    "#d8f5a2",
    "#dee2e6",
)

_ANNOTATION = """\
[entities]
{entities}
[relations]
<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>

[events]

[attributes]
{attributes}Historical\tArg:<ENTITY>
PositiveNodes\tArg:<ENTITY>
NeedsReview\tArg:<ENTITY>
"""
_VISUAL = """\
[labels]
PositiveNodes | Positive nodes
NeedsReview | Needs review

[drawing]
SPAN_DEFAULT\tfgColor:black, bgColor:lightgray, borderColor:darken
ARC_DEFAULT\tcolor:black
{colours}Assertion\tglyph:[+]|[-]|[?]
Subject\tglyph:[P]|[F]
Historical\tglyph:[past]
PositiveNodes\tglyph:[N+]
NeedsReview\tglyph:[review], glyphColor:red
"""
# brat passes over a source of codes that has no address.
_TOOLS = f"[normalization]\n{CODE_SOURCE}\t<URL>:about:blank\n"

log = logging.getLogger(__name__)


def format_config(labels: Collection[str], references: bool) -> dict[str, str]:
    """Each file's name and text. `references` says whether any code is written in an N line."""
    valid = sorted(filter(_VALID_LABEL.fullmatch, labels))
    if invalid := sorted(set(labels) - set(valid)):
        log.warning(
            "brat will not offer these labels for new mentions: %s. It takes only A-Z, a-z, digits, _ and -.",
            ", ".join(map(repr, invalid)),
        )
    normalization = f"\t<NORM>:{CODE_SOURCE}" if references else ""
    colours = (f"{label}\tbgColor:{colour}\n" for label, colour in zip(valid, cycle(_COLOURS)))
    entities = (f"{label}{normalization}\n" for label in valid)
    attributes = (f"{name}\tArg:<ENTITY>, Value:{'|'.join(values)}\n" for name, values in ATTRIBUTES.items())
    files = {
        ANNOTATION: _ANNOTATION.format(entities="".join(entities), attributes="".join(attributes)),
        VISUAL: _VISUAL.format(colours="".join(colours)),
    }
    if references:
        files[TOOLS] = _TOOLS
    return files


def undeclared(needed: str, existing: str) -> list[str]:
    """The labels and attributes of one `annotation.conf` that another lacks."""
    wanted, present = (re.findall(r"^[ \t]*([\w-]+)", text, re.MULTILINE) for text in (needed, existing))
    return [name for name in wanted if name not in present]
