"""Tumour names with their ICD-O codes: a gazetteer that allows for word order, inflection and abbreviations.

The names come from `tumours/LANGUAGE.toml`, which explains its notation, and from a user's terminology.
A name is its first word and the set of its other words, so "linfoma B difuso" is "linfoma difuso de células B".
"""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from importlib.resources import files
from itertools import chain, compress, count, pairwise, product
from typing import Any, NamedTuple, Self

from clintag.corpus.cache import Cache
from clintag.corpus.codes import Morphology
from clintag.corpus.terms.terminologies import Term
from clintag.corpus.text.cues import CueList
from clintag.corpus.text.sentences import line_breaks
from clintag.corpus.text.tokens import Tokens, fold, tokenize, word_of, words

_LONGEST_NAME = 32
_SHORTEST_ROOT = 4
_MARKS_IN_A_NAME = frozenset(",-/();+'\"")

# A first word, and the others.
_Key = tuple[str, frozenset[str]]


class Ambiguous(NamedTuple):
    """An abbreviation with another meaning too. The words for and against the tumour may end in * for any ending."""

    means: str
    supported_by: Sequence[str]
    against: Sequence[str]
    # Whether it is the tumour where no word decides; None if that is anybody's guess.
    usually: bool | None
    # A second tumour that it stands for, where that starts a longer name.
    also: str

    @classmethod
    def of(cls, entry: Mapping[str, Any]) -> Self:
        supported_by, against = (list(map(fold, entry[side])) for side in ("with", "against"))
        return cls(entry["means"], supported_by, against, entry.get("usually"), entry.get("also", ""))


class Name(NamedTuple):
    start: int
    end: int
    # Where the words end that decide its code. The rest, such as a site, only repeats what they say.
    core_end: int
    # More than one only where a terminology gives one name to several codes.
    codes: tuple[str, ...]


class LocalUsage(NamedTuple):
    """What continued training has learned of a house style. It overrules the vocabulary and any terminology."""

    # Each with its long form, and each with its code.
    abbreviations: Mapping[str, str] = {}
    names: Mapping[str, str] = {}


NO_USAGE = LocalUsage()


class Vocabulary:
    def __init__(self, table: Mapping[str, Any], terms: Iterable[Term] = (), local: LocalUsage = NO_USAGE) -> None:
        self._table, self.local = table, local
        self._endings = tuple(table.get("endings", ()))
        self._prefixes = tuple(map(fold, table.get("prefixes", ())))
        self._fillers = frozenset(map(fold, table.get("fillers", ())))
        self._unfinished = frozenset(map(fold, table.get("unfinished", ())))
        self._negators = frozenset(map(fold, table.get("negators", ())))
        self._cells = frozenset(map(fold, table.get("cells", ())))
        self._of_cells = frozenset(map(fold, table.get("of_cells", ())))
        self._places = frozenset(map(fold, table.get("places", ())))
        groups = [list(map(self._stem, fold(group).split("/"))) for group in table.get("synonyms", ())]
        self._synonyms = {word: group[0] for group in groups for word in group}
        self._long_forms = {
            fold(short): " ".join(words(long)) for short, long in table.get("abbreviations", {}).items()
        }
        self.ambiguous = {
            form: Ambiguous.of(entry)
            for forms, entry in table.get("ambiguous", {}).items()
            for form in forms.split("/")
        } | {form: Ambiguous(means, (), (), usually=True, also="") for form, means in local.abbreviations.items()}
        self.tumour_context = list(map(fold, table.get("tumour_context", ())))
        # Lists of phrases by topic, and for some codes the code that each WHO grade makes of them.
        self.phrases = Cache[str, CueList](lambda topic: CueList([table.get("phrases", {}).get(topic, {})]))
        self.who_grades: dict[str, Mapping[str, str]] = {
            code: graded for codes, graded in table.get("who_grades", {}).items() for code in codes.split()
        }
        self._stems_of = Cache(self._stems).__getitem__
        self._qualifiers = frozenset(chain.from_iterable(map(self._stems_of, table.get("qualifiers", ()))))
        self._modifiers = frozenset(chain.from_iterable(map(self._stems_of, table.get("modifiers", ()))))
        # Whether its names are trusted over a model's reading of a longer mention.
        self.is_decisive = bool(self._modifiers)
        self._sites = frozenset(chain.from_iterable(map(self._stems_of, table.get("sites", ()))))
        self._stops = frozenset(tuple(words(pair)) for pair in table.get("stops", ()))
        insertions = [frozenset(self._stems_of_phrase(group)) for group in table.get("insertions", ())]
        self._insertions = frozenset[str]().union(*insertions)
        # What to leave out of some words to find their name: nothing, then one group of insertions, then all.
        self._omissions = list(dict.fromkeys([frozenset[str](), *insertions, self._insertions]))
        self._codes = self._own_names() | self._names_among(terms)
        for name, code in local.names.items():
            self._codes |= self._names_among([Term(name, "", (code,))])
        self._words_after: dict[str, set[str]] = {}
        for first, others in self._codes:
            self._words_after.setdefault(first, set()).update(" ".join(others).split())
        self._opens = Cache[str, bool](lambda form: "".join(self._stems_of(form)[:1]) in self._words_after)
        self._codes_of = Cache(self._look_up, 20_000).__getitem__
        # The names in a mention's text, which several stages ask for.
        self.names_in = Cache[str, list[Name]](lambda text: list(self.find(text, tokenize(text))), 10_000).__getitem__

    @classmethod
    def for_language(cls, language: str, terms: Iterable[Term] = (), local: LocalUsage = NO_USAGE) -> Self:
        return cls(_built_in(language), terms, local)

    def find(self, text: str, tokens: Tokens) -> Iterator[Name]:
        """From left to right, the longest name at each place."""
        reached = 0
        for start in compress(count(), map(self._opens.__getitem__, tokens.forms)):
            if start >= reached and (name := self._name_at(text, tokens, start)):
                yield name
                reached = name.end

    def first_sign(self, text: str) -> re.Match[str] | None:
        """Of the things that are said only of a cancer, such as a Gleason score, one that tells the most."""
        if not self._any_sign.search(text):
            return None
        return next(filter(None, (sign.search(text) for sign in self._signs.values())), None)

    def code_of_sign(self, text: str) -> str:
        return next((code for code, sign in self._signs.items() if sign.fullmatch(text)), "")

    def is_lump(self, text: str) -> bool:
        """Whether a mention that holds no name only tells of a lesion, as "masse kystique" does."""
        patterns = self._table.get("more_than_a_lump", ())
        return bool(patterns) and not any(re.search(pattern, fold(text)) for pattern in patterns)

    def long_form(self, form: str) -> str:
        """The words that an abbreviation stands for; any other word stays as it is."""
        if form in self.ambiguous:
            return self.ambiguous[form].means
        return self._long_forms.get(word_of(form), form)

    def is_filler(self, word: str) -> bool:
        return word in self._fillers or not word.isalnum()

    def only_qualifies(self, form: str) -> bool:
        """Whether a word beside a name leaves its histology as it is. Short words are mostly those of a stage."""
        if self.is_decisive:
            return self._modifiers.isdisjoint(self._stems_of(form))
        return all(len(stem) <= 2 or stem.isdigit() or stem in self._qualifiers for stem in self._stems_of(form))

    @cached_property
    def _signs(self) -> dict[str, re.Pattern[str]]:
        return {code: _whole_words(pattern) for code, pattern in self._table.get("signs", {}).items()}

    @cached_property
    def _any_sign(self) -> re.Pattern[str]:
        """Most texts have none, which one search tells sooner than several."""
        return _whole_words("|".join(self._table.get("signs", {}).values()))

    def _name_at(self, text: str, tokens: Tokens, start: int) -> Name | None:
        form = tokens.forms[start]
        name = self._longest_at(text, tokens, start, self._stems_of(form))
        if form in self.ambiguous and (also := self.ambiguous[form].also):
            other = self._longest_at(text, tokens, start, self._stems_of_phrase(also))
            if other and other.end >= max(start + 2, name.end if name else 0):
                return other
        return name

    def _longest_at(self, text: str, tokens: Tokens, start: int, stems: tuple[str, ...]) -> Name | None:
        possible, longest, is_place = self._words_after[stems[0]], None, False
        if codes := self._codes_of(stems):
            longest = Name(start, start + 1, start + 1, codes)
        for at in range(start + 1, min(start + _LONGEST_NAME, len(tokens))):
            word, more = tokens.words[at], self._stems_of(tokens.forms[at])
            is_known = possible.issuperset(more) or self._insertions.issuperset(more)
            if not (is_known and self._goes_on(text, tokens, start, at)):
                break
            if word in self._of_cells and self._cells.isdisjoint(tokens.words[start : at + 2]):
                break
            stems += more
            is_site = is_place and not self._sites.isdisjoint(more)
            # "Cellules" is a filler, but "à petites cellules" does not end without it.
            counts = more or (word in self._cells and tokens.words[at - 1] in self._of_cells)
            may_end = counts and not is_site and word not in self._negators and tokens.forms[at] not in self._unfinished
            if may_end and (codes := self._codes_of(stems)):
                core_end = longest.core_end if longest and longest.codes == codes else at + 1
                longest = Name(start, at + 1, core_end, codes)
            is_place = word in self._places or (is_place and not more)
        return longest

    def _look_up(self, stems: tuple[str, ...]) -> tuple[str, ...] | None:
        """A site or a grade may stand inside a name that it is no part of, but cannot end it."""
        first, others = self._key(stems)
        for omitted in self._omissions:
            if stems[-1] not in omitted and (codes := self._codes.get((first, others - omitted))):
                return codes
        return None

    def _goes_on(self, text: str, tokens: Tokens, start: int, at: int) -> bool:
        if tuple(tokens.words[at : at + 2]) in self._stops:
            return False
        word, end, start_of_next = tokens.words[at], tokens.ends[at - 1], tokens.starts[at]
        if word.isalnum():
            return start_of_next - end <= 1 or line_breaks(text, end, start_of_next) <= 1
        if word == ".":
            # The stop of "Ca. ductal" or of "q11.2".
            before, after = tokens.forms[at - 1], "".join(tokens.forms[at + 1 : at + 2])
            return (at == start + 1 and before in self.ambiguous) or after.islower() or (before + after).isdigit()
        return word in _MARKS_IN_A_NAME and not line_breaks(text, end, start_of_next)

    def _stems(self, form: str) -> tuple[str, ...]:
        stems: tuple[str, ...] = ()
        for word in words(self.long_form(form)):
            if not self.is_filler(word):
                stems += self._parts(self._stem(word))
        return stems

    def _parts(self, stem: str) -> tuple[str, ...]:
        """A compound is its parts, so that it makes no difference whether it is written with a hyphen."""
        stem = self._synonyms.get(stem, stem)
        for prefix in self._prefixes if stem.startswith(self._prefixes) else ():
            if stem.startswith(prefix) and len(stem) >= len(prefix) + _SHORTEST_ROOT:
                return prefix, *self._parts(stem.removeprefix(prefix))
        return (stem,)

    def _stems_of_phrase(self, phrase: str) -> tuple[str, ...]:
        return tuple(chain.from_iterable(map(self._stems_of, words(phrase))))

    def _stem(self, word: str) -> str:
        if len(word) > 3 and word not in self._negators:
            for ending in self._endings:
                if word.endswith(ending):
                    return word.removesuffix(ending)
        return word

    def _own_names(self) -> dict[_Key, tuple[str, ...]]:
        stems_of = Cache(self._stems_of_phrase)
        return {
            self._key(sum(choices, ())): (code,)
            for code, patterns in self._table.get("names", {}).items()
            for pattern in patterns
            for choices in product(*(map(stems_of.__getitem__, slot) for slot in _slots(pattern)))
        }

    def _names_among(self, terms: Iterable[Term]) -> dict[_Key, tuple[str, ...]]:
        named = [(term.text, code) for term in terms if term.text for code in term.codes if Morphology.parse(code)]
        described = {code for _, code in named}
        found: dict[_Key, dict[str, None]] = {}
        for text, code in named:
            # A terminology repeats each name for every grade.
            if len(code) == 6 or code[:6] not in described:
                stems = tuple(chain.from_iterable(map(self._stems_of, tokenize(text).forms)))
                if stems:
                    found.setdefault(self._key(stems), {})[code] = None
        return {key: tuple(codes) for key, codes in found.items()}

    def _key(self, stems: tuple[str, ...]) -> _Key:
        """A negator stays with the word after it, so that "microcítico no operable" is not "no microcítico"."""
        if self._negators.isdisjoint(stems):
            return stems[0], frozenset(stems[1:])
        others = (f"{before} {stem}" if before in self._negators else stem for before, stem in pairwise(stems))
        return stems[0], frozenset(others) - self._negators


def tumour_names(language: str) -> list[Term]:
    return spelled_out(_built_in(language).get("names", {}))


def spelled_out(patterns: Mapping[str, list[str]]) -> list[Term]:
    """Every wording of each code's patterns."""
    return [
        Term(" ".join(filter(None, choices)).replace("*", ""), "", (code,))
        for code, its in patterns.items()
        for pattern in its
        for choices in product(*_slots(pattern))
    ]


def _whole_words(pattern: str) -> re.Pattern[str]:
    """The lookahead spares it a try at the end of each word."""
    return re.compile(rf"\b(?=\w)(?:{pattern})(?![a-z])")


def _slots(pattern: str) -> list[list[str]]:
    """The choices at each place of a pattern; an empty one where the place is optional."""
    slots = []
    for slot in pattern.split():
        choices = slot.strip("[]").replace("_", " ").split("/")
        slots.append(["", *choices] if slot.startswith("[") else choices)
    return slots


@cache
def _built_in(language: str) -> dict[str, Any]:
    path = files(__package__).joinpath("tumours", f"{language}.toml")
    return tomllib.loads(path.read_text("utf-8")) if path.is_file() else {}
