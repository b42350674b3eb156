"""The text inside the markup that health records arrive in.

>>> clean("No&nbsp;sign<br>of mela-\\nnoma").text
'No\\xa0sign\\nof melanoma'
"""

import html
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable
from importlib.resources import files
from itertools import product

from clintag.corpus.text.rewriting import Rewritten
from clintag.corpus.text.sentences import wrapped_line_ends

_WORDS = tomllib.loads(files(__package__).joinpath("markup.toml").read_text("utf-8"))

_LETTER = r"[^\W\d_]"
_NEWLINE = r"(?:\r\n?|\n)"

# UTF-8 that was read as Windows-1252 or Latin-1: a lead byte of a Latin or Greek letter or a mark, then others.
_CONTINUATION = "[\x80-\xbfŒœŠšŸŽžƒˆ˜–—‘’‚“”„†‡•…‰‹›€™]"
_LEADS_ONE, _LEADS_TWO = "ÂÃÅÎÏ", "âï"
_MOJIBAKE = re.compile(f"(?:[{_LEADS_ONE}]{_CONTINUATION}|[{_LEADS_TWO}]{_CONTINUATION}{{2}})+")
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z][A-Za-z\d]{1,30});")

_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*+"""
_TAG = rf"<(/?)([A-Za-z][\w:-]*+)({_ATTRIBUTES}\s*+/?)>"
_ONE_TAG = re.compile(_TAG)
_TAGS = re.compile(rf"{_TAG}(?:\s*+{_TAG})*+(?:[ \t]*+{_NEWLINE})*+")
_UNSHOWN = re.compile(r"<!--[^<]*?-->|<[!?][A-Za-z][^<>]*>|<(style|script)\b[^<>]*>[^<]*</\1>", re.IGNORECASE)
_INLINE = {"a", "b", "big", "content", "em", "font", "i", "mark", "small", "span", "strong", "sub", "sup", "u"}
_CELLS = {"td", "th"}
_BLOCKS = {"br", "div", "hr", "li", "ol", "p", "table", "tr", "ul"}

# HL7's escapes, those of JSON and most programming languages, and Excel's.
_ESCAPE = re.compile(
    r"\\(?P<hl7>\.(?:br|sp ?\d*|ce)|[EFHNRST])\\|\\X(?P<bytes>(?:[\dA-F]{2})+)\\"
    r"|\\(?:u|(?=x00))x?(?P<point>[\da-fA-F]{4})|_x(?P<excel>00[01][\dA-F])_|\\{1,2}(?P<letter>[nrtf])"
)
_HL7 = {"E": "\\", "F": "|", "H": "", "N": "", "R": "~", "S": "^", "T": "&"}
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f"}

_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_INVISIBLE = re.compile("[\u00ad\u034f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]+")
_PAGE, _PAGE_OF = ("|".join(map(re.escape, _WORDS[name])) for name in ("page", "page_of"))
_PAGE_NUMBER = rf"(?:(?i:(?:{_PAGE}) \d+(?: ?(?:{_PAGE_OF}) ?\d+)?)[^\S\f]*+)?"
_PAGE_BREAK = re.compile(rf"(?<!\s)\s*?{_PAGE_NUMBER}\f\s*+{_PAGE_NUMBER}")
_LINE_END = re.compile(rf"(?<![ \t])[ \t]*+{_NEWLINE}[ \t]*")
_HYPHENATION = re.compile(rf"[-‐\u00ad](?<={_LETTER}{{2}}.)[ \t]*{_NEWLINE}[ \t]*(?={_LETTER}{{2}})")

# Its opening, also with the backslash escaped; or an accented letter in a piece of RTF that has lost its opening.
_RTF = re.compile(r"\{\\(?:\\|E\\)?rtf|\\'[c-f]\d")
# A character that stands in a word only in place of an accented letter.
_WRONG_LETTER = re.compile(
    rf"[\ufffd¢£¤¥†‡ˆ‚ƒ√](?<={_LETTER}.)\ufffd*{_LETTER}|[ŽŠ](?<=[a-z].)"
    # Half of a UTF-8 letter. Portuguese has this one before O, E and a final S.
    r"|Ã(?:[?\ufffd]|(?<=[a-z].)|(?![OE]|S\b)[A-Za-z])"
)
_LOST_IN_ASCII = re.compile(r"[a-z]\?{1,2}[a-z]++(?![\w-]*=)")
_CODE_PAGES = ("cp1252", "cp850", "mac-roman")


def _garbled_forms() -> dict[str, set[str]]:
    """Common parts of words as a wrong encoding shows them, by the first wrong character in each."""
    forms = defaultdict(set)
    for word in _WORDS["accented"].split() + _WORDS["accented"].upper().split():
        first = next(at for at, letter in enumerate(word) if not letter.isascii())
        for saved_as, read_as in product((*_CODE_PAGES, "utf-8", "ascii"), _CODE_PAGES):
            form = word.encode(saved_as, "replace").decode(read_as, "replace")
            if form.lower() != word.lower():
                forms[form[first]].add(form)
    return dict(forms)


_GARBLED_FORMS = _garbled_forms()


def clean(saved: str) -> Rewritten:
    """The text as its reader saw it. Most notes have no markup, and cost one quick look for each kind."""
    text = Rewritten(saved)
    if _may_hold_mojibake(saved):
        text = text.replaced(_MOJIBAKE, _decoded)
    if "\\" in saved or "_x00" in saved:
        text = text.replaced(_ESCAPE, _unescaped)
    if "&" in text.text:
        text = text.replaced(_ENTITY, lambda entity: html.unescape(f"&{entity[1]};"))
    if "<" in text.text:
        text = text.replaced(_UNSHOWN, lambda _: "")
        text = text.replaced(_TAGS, _layout_of_tags(text.text))
    if "\x1b" in text.text:
        text = text.replaced(_TERMINAL_COLOUR, lambda _: "")
    if "\f" in text.text:
        text = text.replaced(_PAGE_BREAK, _page_break)
    if _HYPHENATION.search(text.text):
        text = _unwrapped(text)
    return text if text.text.isascii() else text.replaced(_INVISIBLE, lambda _: "")


def unreadable(text: str) -> str:
    """Why no cleaning can make this text readable, if none can."""
    if "\\" in text and _RTF.search(text):
        return "the note is in RTF, a word processor's format. Save or export it as plain text."
    if _is_garbled(text):
        return "the note's accented letters were lost in a change of encoding (mojibake). Export it again as UTF-8."
    return ""


def _is_garbled(text: str) -> bool:
    wrong_letter = _LOST_IN_ASCII if text.isascii() else _WRONG_LETTER
    if _may_hold_mojibake(text):
        text = _MOJIBAKE.sub(_decoded, text)  # `clean` repairs this much.
    if wrong_letter.search(text):
        return True
    # A dash, an apostrophe or a no-break space is wrong only in a word that is known to have an accent there.
    suspects = filter(text.__contains__, _GARBLED_FORMS)
    return any(form in text for wrong in suspects for form in _GARBLED_FORMS[wrong])


def _may_hold_mojibake(text: str) -> bool:
    return any(map(text.__contains__, _LEADS_ONE + _LEADS_TWO))


def _decoded(mojibake: re.Match[str]) -> str:
    from ftfy import fix_encoding

    # ftfy judges a sequence by its neighbours, so it is given the inside of a word.
    return fix_encoding(f"a{mojibake[0]}a")[1:-1]


def _unescaped(escape: re.Match[str]) -> str:
    if escape["hl7"]:
        return _HL7.get(escape["hl7"], "\n")
    if escape["bytes"]:
        return bytes.fromhex(escape["bytes"]).decode("latin-1")
    return _CONTROLS[escape["letter"]] if escape["letter"] else chr(int(escape["point"] or escape["excel"], 16))


def _layout_of_tags(text: str) -> Callable[[re.Match[str]], str]:
    """What a run of tags shows as: nothing, a space, a tab between cells, or line breaks."""
    # A lone word in angle brackets, such as "<melanoma>", is text.
    marked_up = {name.lower() for closes, name, more in _ONE_TAG.findall(text) if closes or more.strip()} | _BLOCKS

    def shown(run: re.Match[str]) -> str:
        tags = [(closes, name.lower()) for closes, name, _ in _ONE_TAG.findall(run[0])]
        names = {name for _, name in tags}
        if not names <= marked_up:
            return run[0]
        between = _ONE_TAG.sub("", run[0])
        if names <= _INLINE:
            return between
        if names <= _INLINE | _CELLS:
            return "\t"
        breaks = max(1, tags.count(("", "br")), between.count("\n") if names == {"br"} else 0)
        return "\n" * breaks + ("- " if ("", "li") in tags else "")

    return shown


def _page_break(page_break: re.Match[str]) -> str:
    """A page may end in mid-sentence, so only after a full stop do its empty lines end a paragraph."""
    after_stop = page_break.string[page_break.start() - 1 : page_break.start()] == "."
    return "\n\n" if after_stop and page_break[0].count("\n") > 1 else "\n"


def _unwrapped(text: Rewritten) -> Rewritten:
    """Dehyphenation. It changes the lengths of lines, by which wrapping is detected, so they are unwrapped first."""
    wrapped = wrapped_line_ends(text.text)

    def line_end(end: re.Match[str]) -> str:
        is_wrap = end.start() in wrapped and end.string[end.start() - 1] not in "-‐\u00ad"
        return " " if is_wrap else end[0]

    def hyphen(found: re.Match[str]) -> str:
        before, after = found.string[found.start() - 1], found.string[found.end() : found.end() + 2]
        return "" if after.islower() or (before + after).isupper() else found[0]

    return text.replaced(_LINE_END, line_end).replaced(_HYPHENATION, hyphen)
