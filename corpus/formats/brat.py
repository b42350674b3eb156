"""BRAT standoff, in and out, with exact offsets."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from clintag.corpus.codes import is_standard, looks_like_code, split_codes
from clintag.corpus.document import Document, Fragments, Mention
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import numbered_lines, read_text
from clintag.corpus.formats.offsets import file_readings, same_words
from clintag.corpus.formats.schema import ANNOTATOR_NOTES, DEFAULT_SCHEMA, Schema

# The name under which N lines give a code.
CODE_SOURCE = "Code"
# The attributes that have a value. Each is a mention's field of that name in lower case.
ATTRIBUTES = {"Assertion": ("affirmed", "negated", "uncertain"), "Subject": ("patient", "family")}

_SPAN = re.compile(r"(T\S*)\s+(\S+) +(\d+ \d+(?:; ?\d+ \d+)*)(?:\s(.*))?")
_NOTE = re.compile(r"#\S*\s+(\S+) (\S+)\s(.*)")
_REFERENCE = re.compile(r"N\S*\s+\S+ (\S+) [^\s:]+:(\S+).*")
_ATTRIBUTE = re.compile(r"[AM]\S*\s+(\S+) +(\S+)\s*(\S*)\s*")
_OTHER_LINE = re.compile(r"[REAMN#*]\S*\s")
_LINE_BREAK = re.compile(r"\s*[\r\n]\s*")
_NOTE_FIELDS = re.compile(r"[;|,\t(]|: | [-–] ")
# Beside a name, only these shapes are taken for codes: a CUI, an ICD-O morphology, ICD-10 or an ICD-O site, SNOMED CT.
_CODE_SYSTEMS = re.compile(r"(C\d{7})|(\d{4}/\d\d?(?:/H)?)|([A-Z]\d\d(?:\.\d\w*)?)|(\d{6,18})")
_DATE_TIME_OR_SIZE = re.compile(
    r"(\d\d?([/.-])(\d\d?|[a-z]{3,})\2(\d\d){1,2}|\d\d?[/-](19|20)\d\d|\d\d?/\d\d?"
    r"|(19|20)\d\d([/.-]\d\d?){2}(T[\d:.+Z-]+)?|(19|20)\d\d-\d\d|\d\d?(:\d\d){1,2}h?|\d[\d.x]*([cm]m|[km]g|ml))\.?",
    re.IGNORECASE,
)


def read_annotations(
    path: Path, document: Document, uncoded: list[str] | None = None, schema: Schema = DEFAULT_SCHEMA
) -> tuple[Document, list[int]]:
    """The document with the file's mentions, and the lines of those that do not fit its text.

    The file and line of each note that gives no code is added to `uncoded`.
    """
    stated, uncoded_lines = _parse(path, schema)
    if uncoded is not None:
        uncoded += [f"{path}:{line}" for line in uncoded_lines]
    best: dict[int, Mention] = {}
    for offsets in file_readings(document.text):
        placed = {line: _place(mention, document.text, offsets) for line, mention in stated.items()}
        fitting = {line: mention for line, mention in placed.items() if mention}
        best = max(best, fitting, key=len)
        if len(best) == len(stated):
            break
    misaligned = {line: mention for line, mention in stated.items() if line not in best}
    return replace(document.with_mentions(best.values()), misaligned=tuple(misaligned.values())), list(misaligned)


def _parse(path: Path, schema: Schema) -> tuple[dict[int, Mention], list[int]]:
    """The mentions by line, and the lines of the notes that give none of them a code."""
    spans: dict[str, tuple[int, Mention]] = {}
    codes: dict[str, list[str]] = defaultdict(list)
    attributes: dict[str, dict[str, str]] = defaultdict(dict)
    notes: list[tuple[int, str, tuple[str, ...]]] = []
    for number, line in numbered_lines(read_text(path)):
        line = line.lstrip()
        if span := _SPAN.fullmatch(line):
            if span[1] in spans:
                raise ClintagError(f"{path}:{number}: this line's id is used twice. Renumber one of them.")
            bounds = [int(bound) for bound in re.findall(r"\d+", span[3])]
            fragments = tuple(zip(bounds[::2], bounds[1::2], strict=True))
            spans[span[1]] = number, Mention(span[2], fragments, span[4] or "")
        elif note := _NOTE.fullmatch(line):
            kind, target, content = note.groups()
            if kind in schema.code_notes and content.strip():
                found = _codes_in(content)
                codes[target] += found
                notes.append((number, target, found))
            elif kind not in _REMARKS and _codes_in(content):
                notes.append((number, target, ()))
        elif reference := _REFERENCE.fullmatch(line):
            codes[reference[1]].append(reference[2])
        elif attribute := _ATTRIBUTE.fullmatch(line):
            attributes[attribute[2]][attribute[1]] = attribute[3]
        elif not _OTHER_LINE.match(line):
            raise ClintagError(
                f"{path}:{number}: not a BRAT line. Write it as 'T1<tab>LABEL start end<tab>text', or remove it."
            )
    kept = {name: (number, mention) for name, (number, mention) in spans.items() if schema.keeps(mention.label)}
    mentions = {
        number: replace(mention, codes=tuple(dict.fromkeys(codes[name])), **_status(attributes[name]))
        for name, (number, mention) in kept.items()
    }
    return mentions, [
        number for number, target, found in notes if target not in spans or (target in kept and not found)
    ]


def _status(attributes: Mapping[str, str]) -> dict[str, Any]:
    """Another scheme's values, such as i2b2's "present", are passed over."""
    status: dict[str, Any] = {
        name.lower(): value for name, value in attributes.items() if value in ATTRIBUTES.get(name, ())
    }
    # A flag that is missing means "no" only where the mention's assertion was annotated.
    if "assertion" in status or "Historical" in attributes:
        status["historical"] = "Historical" in attributes
    return status


def _codes_in(note: str) -> tuple[str, ...]:
    """The codes of a note that holds nothing else, or that begins with one and names it. Prose is a comment."""
    if all(map(_is_code, codes := split_codes(note))):
        return codes
    first, *others = (_leading_codes(field) for field in _NOTE_FIELDS.split(note))
    if "?" in note or not first:
        return ()
    # In "C0042845; B12; Vitamin", the name only looks like a code of another system.
    systems = set(map(_system, first))
    return (*first, *(code for field in others for code in field if _system(code) in systems))


def _is_code(word: str) -> bool:
    return looks_like_code(word) and not _DATE_TIME_OR_SIZE.fullmatch(word)


def _leading_codes(field: str) -> list[str]:
    words = split_codes(field)
    codes = list(takewhile(_system, words))
    if len(codes) == len(words):
        return codes
    # "8720/3 Melanoma" names its code; "8720/3 is wrong" and "250000 Units" do not.
    is_named = words[len(codes)].istitle() and all(is_standard(code) or "." in code for code in codes)
    return codes if is_named else []


def _system(word: str) -> int | None:
    match = _CODE_SYSTEMS.fullmatch(word)
    return match.lastindex if match else None


def _place(stated: Mention, text: str, offsets: Sequence[int]) -> Mention | None:
    if not all(start < end < len(offsets) for start, end in stated.fragments):
        return None
    fragments = tuple((offsets[start], offsets[end]) for start, end in stated.fragments)
    found = Mention.within(text, stated.label, fragments).text
    if not found.strip() or not same_words(found, stated.text):
        return None
    # A reading that is off by one can still match, by trading a letter's place for a space.
    if found[0].isspace() and not stated.text[0].isspace():
        return None
    mention = Mention.within(text, stated.label, _joined_across_lines(text, sorted(fragments)))
    return replace(stated, fragments=mention.fragments, text=mention.text)


def _joined_across_lines(text: str, fragments: list[tuple[int, int]]) -> Fragments:
    """BRAT cuts a mention at each line break; it is still one stretch of text."""
    joined = fragments[:1]
    for start, end in fragments[1:]:
        if _LINE_BREAK.fullmatch(text, joined[-1][1], start):
            start = joined.pop()[0]
        joined.append((start, end))
    return tuple(joined)


def format_annotations(document: Document) -> str:
    """The `.ann` file for a `.txt` that holds `document.text` as it is."""
    lines = []
    for number, mention in enumerate(document.mentions + document.misaligned, 1):
        if number <= len(document.mentions):
            mention_lines = tuple(_cut_at_line_breaks(document.text, mention.fragments))
            written = Mention.within(document.text, mention.label, mention_lines)
        else:
            written = mention
        bounds = ";".join(f"{start} {end}" for start, end in written.fragments)
        lines.append(f"T{number}\t{mention.label} {bounds}\t{_LINE_BREAK.sub(' ', written.text)}")
        lines += _code_lines(number, mention)
        lines += _attribute_lines(number, mention)
        lines += _remark_lines(number, mention)
    return "".join(line + "\n" for line in lines)


def _cut_at_line_breaks(text: str, fragments: Fragments) -> Iterator[tuple[int, int]]:
    for start, end in fragments:
        for gap in _LINE_BREAK.finditer(text, start, end):
            if start < gap.start():
                yield start, gap.start()
            start = gap.end()
        if start < end:
            yield start, end


def has_references(mention: Mention) -> bool:
    """Whether its codes go in N lines, because in a note they would be read back as prose."""
    return not all(map(_is_code, mention.codes))


def _code_lines(number: int, mention: Mention) -> list[str]:
    if has_references(mention):
        return [
            f"N{number}_{index}\tReference T{number} {CODE_SOURCE}:{code}\t{code}"
            for index, code in enumerate(mention.codes, 1)
        ]
    return [f"#{number}\t{ANNOTATOR_NOTES} T{number}\t{' '.join(mention.codes)}"] if mention.codes else []


def _attribute_lines(number: int, mention: Mention) -> list[str]:
    """Each of these attributes is declared in `brat_config`."""
    values = {name: getattr(mention, name.lower()) for name in ATTRIBUTES}
    flags = {
        "Historical": mention.historical,
        "PositiveNodes": mention.positive_nodes,
        "NeedsReview": mention.needs_review,
    }
    attributes = [f"{name} T{number} {value}" for name, value in values.items() if value != "unknown"]
    attributes += [f"{name} T{number}" for name, is_set in flags.items() if is_set]
    return [f"A{number}_{index}\t{attribute}" for index, attribute in enumerate(attributes, 1)]


def _candidates_to_review(mention: Mention) -> str:
    if not mention.needs_review:
        return ""
    return "; ".join(f"{code} ({confidence:.2f})" for code, confidence in mention.candidates)


# Notes for the reviewer, by type. brat shows them beside the AnnotatorNotes; they are never read back.
_REMARKS: dict[str, Callable[[Mention], str]] = {
    "Cue": lambda mention: mention.cue,
    "ReviewReason": lambda mention: mention.review_reason,
    "Candidates": _candidates_to_review,
}


def _remark_lines(number: int, mention: Mention) -> list[str]:
    remarks = ((kind, " ".join(remark(mention).split())) for kind, remark in _REMARKS.items())
    return [f"#{number}_{index}\t{kind} T{number}\t{text}" for index, (kind, text) in enumerate(remarks, 1) if text]
