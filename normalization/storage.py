"""A normalizer's folder in a model. It holds what tagging needs, and nothing of how the normalizer was trained.

normalizer.json has the kind, the threshold, the constants and the ranker's columns. Beside it, a Levenshtein normalizer
has its entries. A learned one has its two indexes, its allowed codes, its ranker and, for ICD-O, its classifier.
With several code systems, normalizer.json lists the labels of each, and each has such a folder of its own.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.numpy import save_file

from clintag.corpus.files import write_json
from clintag.corpus.stored import StoredFolder, from_json
from clintag.corpus.text.languages import Language
from clintag.normalization.by_label import NormalizerByLabel
from clintag.normalization.candidates import CandidateGenerator
from clintag.normalization.constants import Constants
from clintag.normalization.entries import Entry
from clintag.normalization.icdo.classifier import PartClassifier
from clintag.normalization.icdo.linear import LinearModel, SparseWeights
from clintag.normalization.icdo.text_features import TextFeatures
from clintag.normalization.icdo.whole_codes import WholeCodeClassifier
from clintag.normalization.index import Index, PostingLists
from clintag.normalization.learned import LearnedNormalizer
from clintag.normalization.levenshtein import LevenshteinConstants, LevenshteinNormalizer
from clintag.normalization.protocol import Normalizer
from clintag.normalization.ranker import Ranker

NORMALIZERS: dict[str, type[LearnedNormalizer | LevenshteinNormalizer]] = {
    LearnedNormalizer.kind: LearnedNormalizer,
    LevenshteinNormalizer.kind: LevenshteinNormalizer,
}


def save_normalizer(normalizer: Normalizer, folder: Path) -> None:
    """Write a normalizer's files into a folder, which is made if it is missing."""
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(normalizer, NormalizerByLabel):
        for number, member in enumerate(normalizer.members.values(), 1):
            save_normalizer(member, folder / f"system-{number}")
        write_json(folder / "normalizer.json", {"kind": normalizer.kind, "labels": list(normalizer.members)}, indent=2)
        return
    if isinstance(normalizer, LearnedNormalizer):
        _save_generator(normalizer.generator, folder)
        save_file(normalizer.ranker.weights, folder / "ranker.safetensors")
        constants, columns = asdict(normalizer.constants), normalizer.ranker.columns
    elif isinstance(normalizer, LevenshteinNormalizer):
        write_json(folder / "entries.json", normalizer.entries)
        constants, columns = asdict(normalizer.constants), ()
    else:
        raise TypeError(f"A {type(normalizer).__name__} cannot be saved.")
    about = {"kind": normalizer.kind, "threshold": normalizer.threshold, "constants": constants, "columns": columns}
    write_json(folder / "normalizer.json", about, indent=2)


def load_normalizer(folder: StoredFolder, language: Language) -> Normalizer:
    about = folder.json("normalizer.json")
    if about["kind"] == NormalizerByLabel.kind:
        numbered = enumerate(map(tuple, about["labels"]), 1)
        return NormalizerByLabel({its: load_normalizer(folder / f"system-{n}", language) for n, its in numbered})
    if about["kind"] == LevenshteinNormalizer.kind:
        entries = _entries(folder.json("entries.json"))
        return LevenshteinNormalizer(entries, about["threshold"], from_json(LevenshteinConstants, about["constants"]))
    constants = from_json(Constants, about["constants"])
    ranker = Ranker(tuple(about["columns"]), folder.arrays("ranker.safetensors"), constants)
    return LearnedNormalizer(_load_generator(folder, language, constants), ranker, about["threshold"])


def _save_generator(generator: CandidateGenerator, folder: Path) -> None:
    for name, index in (("annotated", generator.annotated), ("terms", generator.terms)):
        write_json(folder / f"{name}.json", index.entries)
        save_file(index.lists._asdict(), folder / f"{name}.safetensors")
    if parts := generator.parts:
        write_json(folder / "parts.json", {"values": parts.values, "pairs": parts.pairs})
        save_file(parts.model.weights._asdict(), folder / "parts.safetensors")
    if whole := generator.whole:
        write_json(folder / "whole.json", whole.values)
        save_file(whole.model.weights._asdict(), folder / "whole.safetensors")
    write_json(folder / "allowed.json", sorted(generator.allowed or ()))


def _load_generator(folder: StoredFolder, language: Language, constants: Constants) -> CandidateGenerator:
    def index(name: str) -> Index:
        lists = PostingLists(**folder.arrays(f"{name}.safetensors"))
        return Index(_entries(folder.json(f"{name}.json")), lists, language, constants)

    def model(name: str) -> LinearModel:
        return LinearModel(TextFeatures(language, constants), SparseWeights(**folder.arrays(f"{name}.safetensors")))

    parts = whole = None
    if folder.has("parts.json"):
        classes = folder.json("parts.json")
        parts = PartClassifier(model("parts"), classes["values"], classes["pairs"], constants)
    if folder.has("whole.json"):
        whole = WholeCodeClassifier(model("whole"), folder.json("whole.json"), constants)
    allowed = set(folder.json("allowed.json")) or None
    return CandidateGenerator(index("annotated"), index("terms"), parts, whole, allowed, constants)


def _entries(rows: list[list[Any]]) -> list[Entry]:
    return list(map(Entry._make, rows))
