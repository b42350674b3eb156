"""The Assert stage: each mention's assertion, subject and time, with the cue that decided them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from clintag.assertion import nodes, staging, tnm
from clintag.assertion.cuelist import load_cues
from clintag.assertion.note import CuedNote
from clintag.assertion.place import Place, Status
from clintag.assertion.second_reader import SecondReader
from clintag.corpus.document import Document, Mention
from clintag.corpus.text.cues import CueList


@dataclass(frozen=True)
class Asserter:
    """Sets `assertion`, `subject`, `historical`, `positive_nodes`, `stage` and `cue` on mentions already found."""

    # None in a language without cues, where every field stays unknown.
    cues: CueList | None
    second_reader: SecondReader | None = None

    @classmethod
    def for_language(cls, language: str, extra_cues: Sequence[Path] = ()) -> Self:
        return cls(load_cues(language, extra_cues), SecondReader.for_language(language))

    def assess(self, documents: Sequence[Document]) -> list[Document]:
        return [
            self._assessed(document, self.cues) if self.cues and document.mentions else document
            for document in documents
        ]

    def _assessed(self, document: Document, cues: CueList) -> Document:
        view = document.view or replace(document.viewed(), cues=cues)
        note, stages = CuedNote(view, cues), list(tnm.find_stages(document.text))
        mentions = []
        for mention in document.mentions:
            place = note.place_of(mention.start, mention.end)
            status = place.status()
            assessed = staging.with_own_stage(document.text, place.assess(mention, status), stages, cues)
            mentions.append(assessed if assessed.stage and assessed.stage.m else self._checked(assessed, place, status))
        if stages:
            mentions = staging.with_lone_m_doubted(staging.with_stage_in_situ(mentions, stages, note), stages, note)
        findings = nodes.findings_in(note, mentions, stages)
        if not (stages or findings):
            return document.changed(mentions=tuple(mentions), staging=())
        stated = (*staging.stated(document.text, stages, mentions), *nodes.stated(findings))
        own = sorted(each for each in stated if note.place_of(each.start, each.end).subject() != "family")
        return document.changed(mentions=tuple(nodes.with_nodes(mentions, findings, note)), staging=tuple(own))

    def _checked(self, mention: Mention, place: Place, status: Status) -> Mention:
        """A status that the rules cannot vouch for goes to review."""
        if status.kind == "unanswered":
            return mention.for_review("It stands beside a box of a form, and no tick says whether it holds.")
        if word := place.unaccounted_word(mention, status):
            mention = mention.for_review(f'No rule accounts for "{word}" near the mention, so its status is unsure.')
        return self.second_reader.checked(mention, place, status) if self.second_reader else mention
