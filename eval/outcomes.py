"""What a system made of one document, beside the gold, and the file that holds such outcomes."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from clintag.corpus.document import Candidate, Document, Mention
from clintag.corpus.files import write_text
from clintag.corpus.formats.records import from_record, to_record


@dataclass(frozen=True)
class Outcome:
    gold: Document
    predicted: Document
    # The gold mentions as the normalizer codes them.
    recoded: tuple[Mention, ...] = ()
    fold: str = ""
    # The surface forms of this document's mentions that were annotated in training; None if that is not known.
    seen: frozenset[str] | None = None
    # What `clintag tag` gives, where `predicted` is what the model alone does; None for another system's output.
    tagged: tuple[Mention, ...] | None = None

    @property
    def gold_mentions(self) -> tuple[Mention, ...]:
        return self.gold.mentions + self.gold.misaligned

    @property
    def predicted_mentions(self) -> tuple[Mention, ...]:
        return self.predicted.mentions + self.predicted.misaligned


def lower_cased(mention: Mention) -> str:
    return " ".join(mention.text.lower().split())


def mark_seen(outcomes: Iterable[Outcome], training: Sequence[Document]) -> list[Outcome]:
    known = {lower_cased(mention) for document in training for mention in document.mentions}
    return [
        replace(each, seen=frozenset(map(lower_cased, each.gold_mentions + each.predicted_mentions)) & known)
        for each in outcomes
    ]


def write_outcomes(path: Path, outcomes: Iterable[Outcome]) -> None:
    write_text(path, "".join(json.dumps(_to_line(each), ensure_ascii=False) + "\n" for each in outcomes))


def read_outcomes(path: Path) -> list[Outcome]:
    return [_from_line(json.loads(line)) for line in path.read_bytes().splitlines()]


def _to_line(outcome: Outcome) -> dict[str, Any]:
    return {
        "id": outcome.gold.id,
        "source": outcome.gold.source,
        "part": outcome.gold.part,
        "fold": outcome.fold,
        "text": outcome.gold.text,
        "mentions": [_compact(mention) for mention in outcome.predicted_mentions],
        "ranked_codes": outcome.predicted.ranked_codes,
        "gold": [_compact(mention) for mention in outcome.gold_mentions],
        "gold_ranked_codes": outcome.gold.ranked_codes,
        "recoded": [{"codes": mention.codes, "candidates": mention.candidates} for mention in outcome.recoded],
        "seen": None if outcome.seen is None else sorted(outcome.seen),
        "tagged": None if outcome.tagged is None else [_compact(mention) for mention in outcome.tagged],
    }


def _compact(mention: Mention) -> dict[str, Any]:
    record = to_record(mention)
    kept = ("fragments", "text", "label", "confidence", "codes", "candidates", *mention.status)
    return {key: record[key] for key in kept}


def _from_line(line: dict[str, Any]) -> Outcome:
    mentions, predicted = (tuple(map(from_record, line[side])) for side in ("gold", "mentions"))
    gold = Document(
        line["id"],
        line["text"],
        mentions,
        ranked_codes=tuple(line["gold_ranked_codes"]),
        source=line["source"],
        part=line["part"],
    )
    return Outcome(
        gold,
        replace(gold, mentions=predicted, ranked_codes=tuple(line["ranked_codes"])),
        tuple(
            replace(mention, codes=tuple(coded["codes"]), candidates=tuple(map(Candidate._make, coded["candidates"])))
            for mention, coded in zip(mentions, line["recoded"], strict=False)
        ),
        line["fold"],
        None if line["seen"] is None else frozenset(line["seen"]),
        None if line.get("tagged") is None else tuple(map(from_record, line["tagged"])),
    )
