"""What the review page knows of a table: its columns, and how each is shown, checked and corrected."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from clintag.corpus.formats.gold_tumours import CHOICES, FORMS, REVIEW_KEY, REVIEWED
from clintag.corpus.formats.tables.writers import FORMULA
from clintag.render.rows import MENTION, TUMOUR, column_types

PageLayout = Literal["mention", "tumour", "patient"]


@dataclass(frozen=True)
class Field:
    """A column that a coder may change. Patterns are in the syntax that Python and JavaScript share."""

    column: str
    label: str
    # Out of a line of 12.
    width: int = 12
    # The key that goes straight to it.
    key: str = ""
    required: bool = False
    # Its values; or else the ways to write one, its official form unless it stays as typed, and an example.
    choices: Sequence[str] = ()
    pattern: str = ".+"
    official: str = ""
    example: str = ""
    # The column that describes it, if it holds a code.
    description: str = ""
    # The name of its evidence.
    evidence: str = ""
    # The columns that no longer hold once it is changed.
    outdates: Sequence[str] = ()


@dataclass(frozen=True)
class Facet:
    """A filter. A row's values are all that `pattern` finds in its cell."""

    label: str
    column: str
    pattern: str = ".+"
    # The words for a value, where the list shows it without the filter's label.
    shown: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Verdict:
    """A key that accepts a row with these cells."""

    key: str
    label: str
    cells: Mapping[str, str]


@dataclass(frozen=True)
class Sheet:
    """A table as the page's script sees it. The script names no column itself."""

    noun: str
    # What has the rows: a note or a patient.
    owner: str
    fields: Sequence[Field]
    facets: Sequence[Facet]
    # The columns of a row's line in the list, and the one that a candidate fills.
    summary: Sequence[str]
    coded: str
    # The columns that tell of the tumour or mention, and not of whose it is.
    own: Sequence[str]
    verdicts: Sequence[Verdict] = ()
    # The cells of a row that is added, of one that is removed, and of any that a coder has decided.
    added: Mapping[str, str] = field(default_factory=dict)
    removed: Mapping[str, str] = field(default_factory=dict)
    decided: Mapping[str, str] = field(default_factory=lambda: {"needs_review": "False"})
    # For a row that is a stretch of its note: the columns that say which, and its status in words and flags.
    span: Mapping[str, str] | None = None
    status: Sequence[str] = ()
    flags: Sequence[str] = ()
    columns: Sequence[str] = ()
    decision: str = REVIEWED
    key: str = REVIEW_KEY
    formula: str = FORMULA.pattern


def _as_in_gold(column: str, label: str, width: int, key: str, evidence: str, description: str = "") -> Field:
    pattern, official, example = FORMS[column]
    # What follows the comma is advice for a spreadsheet.
    example = example.partition(", in a column")[0]
    return Field(
        column, label, width, key, False, CHOICES.get(column, ()), pattern, official, example, description, evidence
    )


_REASON = Facet("Reason", "review_reason", r"\S.*?(?:\.(?= )|$)")
_TUMOURS = Sheet(
    noun="tumour",
    owner="note",
    fields=(
        _as_in_gold("morphology", "Morphology", 12, "m", "morphology", "morphology_description"),
        _as_in_gold("topography", "Site", 12, "c", "topography", "topography_description"),
        _as_in_gold("laterality", "Side", 3, "d", "laterality"),
        _as_in_gold("grade", "Grade", 3, "g", "grade"),
        _as_in_gold("nodes", "Nodes", 3, "", "nodes"),
        Field("reportable", "Reportable", 3, required=True, choices=("yes", "no")),
        Field("stage_prefix", "Prefix", 3, "p", pattern="([a-z]{1,3})", official=r"\1", example="yp", evidence="stage"),
        *(_as_in_gold(name, name.upper(), 3, "", "stage") for name in "tnm"),
    ),
    facets=(
        Facet("Reportable", "reportable", shown={"yes": "reportable", "no": "not reportable"}),
        Facet("Site", "topography", r"^C\d\d"),
        _REASON,
    ),
    summary=("topography", "morphology", "morphology_description"),
    coded="morphology",
    own=tuple(TUMOUR),
    verdicts=(Verdict("y", "Reportable", {"reportable": "yes"}), Verdict("n", "Not reportable", {"reportable": "no"})),
    added={"reportable": "yes"},
    removed={"reportable": "no"},
)
_DATE = r"\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])"
_PATIENTS = replace(
    _TUMOURS,
    owner="patient",
    fields=(
        *_TUMOURS.fields,
        Field("first_date", "First date", 4, pattern=_DATE, example="2024-01-09"),
        Field("notes", "Notes", 8),
    ),
)


def _mentions(labels: Sequence[str]) -> Sheet:
    parts = ("histology", "behaviour", "grade", "finer", "code_confidence")
    return Sheet(
        noun="mention",
        owner="note",
        fields=(
            Field(
                "code",
                "Code",
                pattern=r"(?=.*\d)[\w./:+ -]+",
                example="8500/3 or C0025202",
                description="description",
                outdates=parts,
            ),
            Field("text", "Words", 9, "w", required=True, outdates=("confidence",)),
            Field("start", "At", 3, pattern=r"\d+", example="120"),
            Field("label", "Label", key="b", required=True, choices=labels),
            Field(
                "assertion", "Assertion", 4, choices=("affirmed", "negated", "uncertain", "unknown"), outdates=("cue",)
            ),
            Field("subject", "Subject", 4, choices=("patient", "family", "unknown")),
            Field("historical", "Past", 4, choices=("True", "False")),
        ),
        facets=(Facet("Label", "label"), Facet("Assertion", "assertion"), _REASON),
        summary=("text", "code"),
        coded="code",
        own=tuple(MENTION),
        added={"label": labels[0], "assertion": "affirmed", "subject": "patient", "historical": "False"},
        span={"words": "text", **{name: name for name in ("start", "end", "fragments", "label")}},
        status=("assertion", "subject"),
        flags=("historical",),
    )


def sheet_of(layout: PageLayout, keep: Sequence[str], labels: Sequence[str]) -> Sheet:
    sheet = _mentions(labels) if layout == "mention" else _PATIENTS if layout == "patient" else _TUMOURS
    return replace(sheet, columns=tuple(column_types(layout, keep)))
