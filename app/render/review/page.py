"""The review page, written a note at a time."""

import base64
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path

from clintag.corpus.formats.records import Record
from clintag.render.review.cases import case_of
from clintag.render.review.sheet import PageLayout, Sheet, sheet_of

_ASSETS = Path(__file__).with_name("assets")
# They become one script, in which each may use those before it.
_SCRIPTS = ("basics", "fields", "work", "files", "list", "note", "form", "page")
# A larger terminology, such as the UMLS, would outweigh the notes. The page then has only its candidates' descriptions.
_MOST_TERMS = 10_000


def review_page(
    records: Iterable[Record],
    layout: PageLayout,
    keep: Sequence[str],
    model: str,
    labels: Sequence[str],
    descriptions: Mapping[str, str],
) -> Iterator[str]:
    """The rows are mentions, whatever the layout, if the model tells no tumours."""
    from jinja2 import Environment, FileSystemLoader

    rest = iter(records)
    first = next(rest)
    layout = layout if first["reportable"] else "mention"
    sheet = sheet_of(layout, keep, labels)
    script = "\n".join((_ASSETS / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    style = (_ASSETS / "page.css").read_text("utf-8")
    templates = Environment(loader=FileSystemLoader(_ASSETS), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("page.html").generate(
        sheet=asdict(sheet),
        terms=_terms(sheet, descriptions),
        cases=(case_of(record, layout, descriptions) for record in chain([first], rest)),
        model=model,
        script=script,
        style=style,
        source=_source,
    )


def _terms(sheet: Sheet, descriptions: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """For each column of codes, the terminology's codes that it takes, in their official form, with descriptions."""
    terms = {}
    for field in (field for field in sheet.fields if field.description):
        form, official = re.compile(field.pattern, re.IGNORECASE), field.official or r"\g<0>"
        matches = filter(None, (form.fullmatch(code) for code, text in descriptions.items() if text))
        # Of 8500/3 and 8500/31, the shorter has the words for 8500/3.
        ordered = sorted(matches, key=lambda match: len(match[0]), reverse=True)
        described = {match.expand(official).removesuffix("."): descriptions[match[0]] for match in ordered}
        terms[field.column] = dict(sorted(described.items())) if len(described) <= _MOST_TERMS else {}
    return terms


def _source(text: str) -> str:
    """How a Content-Security-Policy names the one script or style that may run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
