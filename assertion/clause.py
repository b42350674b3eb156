"""A sentence with its cues, and the scope of each.

The method is NegEx (Chapman et al. 2001): a cue such as "sin" governs the tokens after or before it, until a word
that ends its scope. The rules here add where a clause or a list ends.
"""

from bisect import bisect_left, bisect_right
from itertools import compress
from typing import NamedTuple

from clintag.corpus.cache import cached
from clintag.corpus.text.cues import Cue, CueList
from clintag.corpus.text.tokens import Tokens

NEGATING = ("negation", "absence", "opening_absence", "ceased", "none")
DOUBTING = ("uncertainty", "alternative", "condition")
VERBS = ("verbs", "finding_verbs", "participles")

_PHRASE_ENDS = ("phrase_end", "diagnosed")
_BETWEEN_CLAUSES = (".", ",", "clause_end", "conjunction")
_CLAUSE_ENDS = (*_BETWEEN_CLAUSES, ")")
_CARRYING = (*VERBS, "adverbs", "'", "evidence")
_IN_A_SUBJECT = ("", "definite", "'", "-", "within", "place", "uncertainty", "adverbs", "participles", "list_end")
_MISTAKABLE = frozenset((*NEGATING, "condition"))
_BACKWARD = ("alternative", "confirmed", "doubted", "denied", "negative_result")
_SCOPED = frozenset((*NEGATING, *DOUBTING, *_BACKWARD, "zero_count"))
# Cues that never affect another cue's scope.
_PLAIN = frozenset(
    (
        "warning",
        "family_words",
        "known",
        "count",
        "stage_words",
        "request_heading",
        "diagnosis_heading",
        "other_heading",
    )
)
_DANGLING = (
    *("verbs", "finding_verbs", "negation", "evidence", "definite", "indefinite"),
    *("conjunction", "list_end", "place", "within", "phrase_end"),
)
_LONGEST_SCOPE = 30
_LONGEST_LIST_ITEM = 6
_LONGEST_LOOK_BACK = 8


class Scope(NamedTuple):
    cue: Cue
    # A mention is in the scope if it starts, or for a backward scope ends, on one of these tokens.
    tokens: range
    backward: bool = False


class CuedSentence:
    """The tokens of a note from `first` to `stop`, with their cues and the scope of each."""

    def __init__(self, text: str, of_note: Tokens, first: int, stop: int, cue_list: CueList) -> None:
        self.text, self.of_note, self.first, self.stop, self.cue_list = text, of_note, first, stop, cue_list
        self.words, self.forms = of_note.words[first:stop], of_note.forms[first:stop]
        self.start, self.end = of_note.starts[first], of_note.ends[stop - 1]
        self.cues = [cue for cue in cue_list.find(self.words) if cue.kind not in _MISTAKABLE or self._is_real_cue(cue)]
        # For each token the kind of its cue; else the token itself if it is punctuation; else empty. A stop ends it.
        self.kinds = self._kinds()
        self.scopes = self._scopes()

    def _kinds(self) -> list[str]:
        kinds = list(map(_mark, self.words))
        for kind, start, end in self.cues:
            kinds[start:end] = ["" if kind in _PLAIN else kind] * (end - start)
        # The comma of "2,5 cm" and the colon of "10:30" divide nothing.
        for index in compress(range(1, len(kinds) - 1), map(str.isdigit, self.words)):
            if self.words[index + 1].isdigit() and kinds[index] in (",", ".", ":"):
                kinds[index] = ""
        kinds.append(".")
        return kinds

    def _scopes(self) -> list[Scope]:
        scopes = []
        for cue in self.cues:
            if cue.kind not in _SCOPED or (cue.kind == "condition" and self.kinds[cue.start - 1] == ":"):
                continue
            if cue.kind in NEGATING or cue.kind in DOUBTING:
                if ends_clause := self._ends_clause(cue):
                    scopes.append(Scope(cue, self._backward(cue), backward=True))
                if not ends_clause or self._is_interrupted(cue):
                    scopes.append(Scope(cue, range(cue.end, self._forward_end(cue))))
            if cue.kind == "negation" and cue.start > 1 and self._is_term("not_before_verb", cue.start - 2):
                scopes.append(Scope(cue, range(cue.start - 1, cue.start), backward=True))
            if cue.kind in ("none", "condition") and (verb := self._verb_after(cue)):
                scopes.append(Scope(cue, range(verb, self._forward_end(cue._replace(end=verb)))))
            if cue.kind in _BACKWARD:
                scopes.append(Scope(cue, self._backward(cue), backward=True))
            elif cue.kind == "zero_count" and not self._is_decimal(cue.end):
                scopes += [Scope(cue, self._backward(cue), backward=True), Scope(cue, self._counted(cue))]
        if "?" in self.kinds:
            questions = (Cue("uncertainty", at, at + 1) for at, kind in enumerate(self.kinds) if kind == "?")
            scopes += (Scope(cue, self._asked(cue), backward=True) for cue in questions)
        return scopes

    @property
    def dangles(self) -> bool:
        """Whether it stops in mid-phrase, as "NO SE OBSERVAN" does. After a colon, "no" is a whole answer."""
        if self.is_link(-1):
            return True
        return self.kinds[-2] in _DANGLING and not (":" in self.kinds and self.kinds[-2] in ("negation", *VERBS))

    def is_link(self, index: int) -> bool:
        return self._is_term("link", index)

    def quote(self, cue: Cue) -> str:
        return quote(self.text, self.of_note, self.first + cue.start, self.first + cue.end)

    def offset(self, index: int) -> int:
        return self.of_note.starts[self.first + index]

    def offsets(self, start: int, end: int) -> tuple[int, int]:
        """Where some of its tokens lie in the note's text."""
        return self.offset(start), self.of_note.ends[self.first + end - 1]

    def tokens_under(self, start: int, end: int) -> tuple[int, int]:
        first, stop = self.first, self.stop
        return (
            bisect_right(self.of_note.ends, start, first, stop - 1) - first,
            bisect_left(self.of_note.starts, end, first + 1, stop) - first,
        )

    def clause_around(self, index: int) -> slice:
        start = end = index
        while start and self.kinds[start - 1] not in _BETWEEN_CLAUSES:
            start -= 1
        while self.kinds[end] not in _BETWEEN_CLAUSES:
            end += 1
        return slice(start, end)

    def is_presupposed(self, start: int) -> bool:
        """Whether a mention here is only a site, and so not negated: "sin mutaciones en el carcinoma"."""
        return start > 0 and self.kinds[start - 1] in ("place", "within")

    def opens_list(self) -> Cue | None:
        """The cue of a lead-in such as "No se observan:", which holds for the items below it."""
        last = len(self.words) - 1
        is_open = self.words[last] == ":" or (self.words[last] != "." and self.dangles)
        for scope in self.scopes if is_open else ():
            cue = scope.cue
            if cue.kind in (*NEGATING, "uncertainty") and self.kinds[cue.start - 1] != ":":
                reaches_colon = self.words[last] == ":" and not scope.backward and scope.tokens.stop >= last
                names_nothing = self._past_verbs(cue) >= last + (self.words[last] != ":")
                if names_nothing or (reaches_colon and self._announces_items(cue)):
                    return cue
        return None

    def _announces_items(self, cue: Cue) -> bool:
        """True of "Se descartan los siguientes:", but not of the specimen "Mama sin piel:"."""
        return cue.kind != "negation" or self._past_verbs(cue) > cue.end

    def _is_real_cue(self, cue: Cue) -> bool:
        # The abbreviation of "number", with its ordinal sign, has the same plain form as "no".
        if cue.kind in NEGATING and self.text[self.of_note.ends[self.first + cue.start] - 1] == "º":
            return False
        if cue.kind == "condition" and self._is_term("unaccented", cue.start):
            return self.forms[cue.start].isascii()
        return cue.kind != "opening_absence" or not (cue.start and self.words[cue.start - 1].isalnum())

    def _has_finding_verb(self, start: int, end: int) -> bool:
        return not {"finding_verbs", "participles"}.isdisjoint(self.kinds[start:end])

    def _opens_cell(self, index: int) -> bool:
        at = self.first + index
        return 0 < index < len(self.words) and "\t" in self.text[self.of_note.ends[at - 1] : self.of_note.starts[at]]

    def _past_verbs(self, cue: Cue) -> int:
        index = cue.end
        while self.kinds[index] in _CARRYING:
            index += 1
        return index

    def _ends_clause(self, cue: Cue) -> bool:
        """With nothing after it, a cue speaks of what came before: "Metástasis: no se observan"."""
        after = self._past_verbs(cue)
        if cue.kind in ("none", "condition") or "evidence" in self.kinds[after - 1 : after]:
            return False
        if self.kinds[after] in _CLAUSE_ENDS or (cue.kind in NEGATING and self._opens_cell(after)):
            bare = cue.kind == "negation" and after == cue.end
            return not bare or self.kinds[cue.start - 1] in (":", "-", "=", "(", "?") or self._opens_cell(cue.start)
        # "El linfoma fue descartado por la biopsia", "Metástasis: ausentes en el hígado".
        stated = cue.start > 0 and (cue.kind != "negation" or self._has_finding_verb(cue.end, after))
        return stated and self.kinds[after] in (*_PHRASE_ENDS, "place", "within", "of_a_relative")

    def _is_interrupted(self, cue: Cue) -> bool:
        """Whether an aside comes between the cue and its object: "no se observa, en los cortes, carcinoma"."""
        after = self._past_verbs(cue)
        if self.kinds[cue.start - 1] == ":":
            return False
        if self.kinds[after] == ",":
            return self.kinds[after + 1] in ("place", "within", "phrase_end", "clause_end", "adverbs", "negation")
        return self.kinds[after] in ("place", "within") and len(self.words) - after > 3

    def _forward_end(self, cue: Cue) -> int:
        first = self._past_verbs(cue)
        if self.kinds[first] == ",":
            first = self._past_aside(first)
        strong = cue.kind != "negation"
        presupposes = not strong and not self._has_finding_verb(cue.end, first)
        if not strong and first == cue.end and self._qualifies_a_word(cue):
            return first + 1
        # "Diagnóstico diferencial: linfoma, sarcoma" is a list though no "o" closes it.
        introduced = self.kinds[first] == ":" or (strong and self._is_bare_list(first))
        depth, last = 0, min(first + _LONGEST_SCOPE, len(self.words))
        has_cells = self.text.find("\t", self.start, self.end) >= 0
        for index in range(first, last):
            kind = self.kinds[index]
            if not (kind or has_cells):
                continue
            depth += (kind == "(") - (kind == ")")
            if depth < 0 or kind == "clause_end" or (kind == "confirmed" and index > first):
                return index
            if kind == "change" and cue.kind != "alternative" and not self._list_goes_on(index, strong=False):
                return index + 1
            # An apostrophe belongs to the word before it, which has been judged.
            if (index == first and kind != "definite") or self.words[index] == "'":
                continue
            ends = (
                kind in ("patient", ":")
                or (kind == "diagnosed" and self.kinds[first] not in ("diagnosed", "relative"))
                or (kind == "phrase_end" and self.kinds[first] != "relative")
                or (has_cells and index > first and self._opens_cell(index))
                or (kind == "indefinite" and cue.kind in NEGATING and self.kinds[index - 1] == "")
                or (kind in VERBS and not (self._is_that_clause(first, index, strong) or self._is_adjective(index)))
                or (kind == "uncertainty" != self.kinds[index - 1] and self._opens_predicate(index))
                or (kind == "definite" and (presupposes or not self._is_listed(index, first, introduced)))
                or (kind == "place" and cue.kind == "uncertainty")
                or (kind == "conjunction" and not introduced and (not strong or self._opens_clause(index + 1)))
                or (kind == "," and not (depth or introduced or self._list_goes_on(index, strong)))
                or (kind in NEGATING and cue.kind == "uncertainty" and not self._is_that_clause(first, index, strong))
            )
            if ends and not (kind == "definite" and self._is_object(cue, index, first)):
                return index
        return last

    def _past_aside(self, comma: int) -> int:
        commas = [at for at in range(comma + 1, min(comma + _LONGEST_SCOPE, len(self.words))) if self.kinds[at] == ","]
        return commas[0] + 1 if commas else comma

    def _verb_after(self, cue: Cue) -> int | None:
        """In "ninguno de los ganglios presenta metástasis", the cue reaches what comes after the verb."""
        if self.kinds[cue.end] == "phrase_end":
            return cue.end + 1
        for index in range(cue.end, min(cue.end + 2 * _LONGEST_LIST_ITEM, len(self.words))):
            if self.kinds[index] in VERBS:
                return index
            if self.kinds[index] in (".", ",", ":", "clause_end", "uncertainty"):
                break
        return None

    def _is_that_clause(self, first: int, index: int, strong: bool) -> bool:
        """In "se descarta que la lesión sea un linfoma", the verb is inside what is denied."""
        return strong and "that" in self.kinds[first : first + 1] and "," not in self.kinds[first:index]

    def _is_adjective(self, index: int) -> bool:
        """In "pas de masse visible évoquant une tumeur", the participle opens no clause."""
        return self.kinds[index] == "participles" and self.kinds[index + 1] in ("uncertainty", "list_end", "evidence")

    def _is_object(self, cue: Cue, index: int, first: int) -> bool:
        """In "podría ser el tumor" or "descarta la presencia de", the article is the cue's own object."""
        if index > first and self.kinds[index - 1] == "uncertainty":
            return True
        strong = cue.kind not in ("negation", "condition", "none")
        is_first = index <= first + 1 and not self._is_term("of_the", index)
        return strong and (is_first or self._is_that_clause(first, index, strong))

    def _is_listed(self, index: int, first: int, introduced: bool) -> bool:
        return index == first or self.kinds[index - 1] == "list_end" or (introduced and self.kinds[index - 1] == ",")

    def _opens_clause(self, index: int) -> bool:
        return self.kinds[index] in ("definite", "place", "within", "phrase_end", "adverbs", "confirmed", *VERBS)

    def _qualifies_a_word(self, cue: Cue) -> bool:
        """In mid-phrase, "no" and "non" negate one adjective: "masa no dolorosa sugestiva de tumor"."""
        in_mid_phrase = cue.start > 0 and self.kinds[cue.start - 1] == "" and self._is_term("not", cue.start)
        return self.kinds[cue.end] == "" and (in_mid_phrase or self._is_term("not_adjective", cue.start))

    def _is_bare_list(self, first: int) -> bool:
        """Three or more short items to the end of the sentence, as in "negativo para carcinoma, linfoma, melanoma"."""
        if self.kinds[first:].count(",") < 2:
            return False
        items = " ".join(kind or "word" for kind in self.kinds[first:]).strip(" .").split(" , ")
        return len(items) > 2 and all(item in ("word", "word word") for item in items)

    def _list_goes_on(self, comma: int, strong: bool) -> bool:
        """A comma stays in the scope if short items follow it up to "ni" or "o"."""
        length = 0
        for index in range(comma + 1, len(self.words)):
            kind = self.kinds[index]
            if kind == "list_end" or self._is_term("nor", index) or (strong and kind == "conjunction"):
                return True
            length = 0 if kind == "," else length + 1
            if kind not in ("", ",", "-", "'", "/", "change", "evidence", "indefinite") or length > _LONGEST_LIST_ITEM:
                return False
        return False

    def _backward(self, cue: Cue) -> range:
        end = cue.start
        while end > 0 and self.kinds[end - 1] in (*_CARRYING, ":", "(", "-", "=", "?"):
            end -= 1
        if end > 1 and self.kinds[end - 1] == "," and cue.kind in ("doubted", "denied", "confirmed"):
            end -= 1
        elif end > 1 and self.kinds[end - 1] == "," and self.kinds[end] in VERBS and "," in self.kinds[: end - 1]:
            # An aside parts the subject from its verb: "le mélanome, un temps évoqué, a été éliminé".
            end -= 2 + self.kinds[end - 2 :: -1].index(",")
        start = end
        while start > max(end - _LONGEST_LOOK_BACK, 0) and self.kinds[start - 1] in _IN_A_SUBJECT:
            start -= 1
        return range(start, end)

    def _asked(self, mark: Cue) -> range:
        opening = [at for at in range(mark.start) if self.kinds[at] == "¿"]
        return range(opening[-1], mark.start) if opening else self._backward(mark)

    def _counted(self, count: Cue) -> range:
        """The forward scope of a zero count, as in "0/12 ganglios con metástasis"."""
        end = count.end
        while self.kinds[end] in ("", ")", "phrase_end", "evidence", *VERBS) and end < count.end + _LONGEST_LIST_ITEM:
            end += 1
        return range(count.end, end + 1 if self.kinds[end] == "" else end)

    def _is_decimal(self, index: int) -> bool:
        return self.words[index : index + 1] in ([","], ["."]) and "".join(self.words[index + 1 : index + 2]).isdigit()

    def _opens_predicate(self, index: int) -> bool:
        return self._is_term("predicate", index) or self._is_term("not_before_verb", index)

    def _is_term(self, kind: str, index: int) -> bool:
        return self.cue_list.terms.kind_of(self.words[index]) == kind


@cached(100_000)
def _mark(word: str) -> str:
    return "" if word.isalnum() else word


def quote(text: str, tokens: Tokens, start: int, end: int) -> str:
    return " ".join(text[tokens.starts[start] : tokens.ends[end - 1]].split())
