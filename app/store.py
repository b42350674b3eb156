"""The model folder: a manifest beside safetensors, JSON and CRFsuite files.

It holds all that tagging needs, constants included, so a model does not change when a setting or a default does.
"""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from clintag import format_1
from clintag.assertion.asserter import Asserter
from clintag.corpus.cache import cached
from clintag.corpus.document import digest
from clintag.corpus.errors import ClintagError
from clintag.corpus.files import read_json, replacing, write_json
from clintag.corpus.stored import StoredFolder, from_json
from clintag.corpus.terms.terminologies import overlaid, read_terminologies
from clintag.corpus.terms.vocabulary import NO_USAGE, LocalUsage
from clintag.corpus.text.languages import get_language
from clintag.normalization.storage import load_normalizer, save_normalizer
from clintag.pipeline import Model
from clintag.registry.reportability import Reportability
from clintag.taggers.coordination import Joiner
from clintag.taggers.storage import load_tagger

FORMAT = 4
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).with_name("shipped")

_AGAIN = "Copy the model again, or retrain it."


def model_folder(given: str | os.PathLike[str] | None) -> Path:
    """Nothing, or "shipped", names our model, unless the user has a model in a folder of that name."""
    folder = Path(given or "shipped")
    return SHIPPED if not given or (folder == Path("shipped") and not (folder / MANIFEST).exists()) else folder


def save_model(model: Model, folder: Path, force: bool = False) -> None:
    check_model_target(folder, force)
    with replacing(folder) as staged:
        model.tagger.save(staged / "tagger")
        if model.joiner:
            model.joiner.save(staged / "joiner.json")
        if model.normalizer:
            save_normalizer(model.normalizer, staged / "normalizer")
        write_json(staged / "descriptions.json", {code: text for code, text in model.descriptions.items() if text})
        if any(model.local_usage):
            write_json(staged / "usage.json", model.local_usage._asdict(), indent=2)
        language = model.language
        words = {"stemmer": language.stemmer, "plural": language.plural, "common": sorted(language.common)}
        write_json(staged / "language.json", words)
        files = sorted(path for path in staged.rglob("*") if path.is_file())
        manifest = {
            "format": FORMAT,
            "language": model.language.code,
            "labels": model.tagger.mention_labels,
            "settings": model.trained_with,
            "files": {path.relative_to(staged).as_posix(): _sha256(path) for path in files},
        }
        write_json(staged / MANIFEST, {**manifest, "checksum": digest([_plain(manifest)])}, indent=2)
        for path in files:
            # safetensors makes its files private, which would lock colleagues out of a shared model.
            path.chmod((staged / MANIFEST).stat().st_mode)


def check_model_target(folder: Path, force: bool) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / "tagger" / "tagger.json").exists():
        raise ClintagError(f"{folder}: this exists and is not a model. Choose another --out.")
    if not force:
        raise ClintagError(f"{folder}: a model is already there. Choose another --out, or replace it with --force.")


def load_model(
    folder: Path = SHIPPED,
    terminologies: Sequence[Path] = (),
    cues: Sequence[Path] = (),
    device: str = "cpu",
    any_language: bool = False,
    reportable: Path | None = None,
) -> Model:
    manifest = read_manifest(folder)
    for name, checksum in manifest["files"].items():
        if not (folder / name).is_file() or _sha256(folder / name) != checksum:
            raise ClintagError(f"{folder / name}: missing, cut short or altered since the model was saved. {_AGAIN}")
    stored = StoredFolder(folder, format_1.migrated(folder, manifest) if manifest["format"] == 1 else {})
    words = stored.json("language.json")
    language = replace(get_language(manifest["language"]), **words | {"common": frozenset(words["common"])})
    options = (*_located(folder, terminologies, cues), device, any_language, reportable and reportable.resolve())
    model = Model(
        language,
        load_tagger(stored / "tagger", language, device),
        from_json(Joiner, stored.json("joiner.json")) if stored.has("joiner.json") else None,
        load_normalizer(stored / "normalizer", language) if stored.has("normalizer") else None,
        Asserter.for_language(language.code, cues),
        stored.json("descriptions.json"),
        LocalUsage(**stored.json("usage.json")) if stored.has("usage.json") else NO_USAGE,
        trained_with=manifest["settings"],
        name=model_name(folder),
        any_language=any_language,
        reportability=Reportability.read(reportable) if reportable else None,
        reload=partial(_reloaded, (model_name(folder), *options)),
    )
    terms = read_terminologies(terminologies, [language.umls])
    return replace(model, descriptions=overlaid(model.descriptions, terms), terminology=terms) if terms else model


def _located(
    folder: Path, terminologies: Sequence[Path], cues: Sequence[Path]
) -> tuple[Path | None, tuple[Path, ...], tuple[Path, ...]]:
    """Paths that hold in another working folder. The shipped model is wherever clintag is installed."""
    own = None if folder == SHIPPED else folder.resolve()
    return own, tuple(path.resolve() for path in terminologies), tuple(path.resolve() for path in cues)


def _reloaded(key: tuple[Any, ...]) -> Model:
    """A pickled model. A pool sends it with every task, so each process loads it only once."""
    return _loaded_once(key)


@cached(4)
def _loaded_once(key: tuple[Any, ...]) -> Model:
    name, folder, *options = key
    model = load_model(folder or SHIPPED, *options)
    if model.name != name:
        raise ClintagError(f"{folder or SHIPPED}: the model has changed since it was pickled. Load it again.")
    return model


def model_name(folder: Path) -> str:
    return f"{folder.resolve().name}@{read_manifest(folder)['checksum'][:8]}"


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise ClintagError(f"{folder}: no model here ({MANIFEST} is missing). Give a folder made by clintag train.")
    try:
        manifest = read_json(path)
        if manifest["format"] > FORMAT:
            raise ClintagError(
                f"{folder}: model format {manifest['format']} is newer than this clintag. Upgrade clintag."
            )
        if manifest["checksum"] != digest([_plain({k: v for k, v in manifest.items() if k != "checksum"})]):
            raise ValueError
    except (ValueError, KeyError, TypeError) as error:
        raise ClintagError(f"{path}: cut short or altered since the model was saved. {_AGAIN}") from error
    return manifest


def _plain(manifest: Mapping[str, Any]) -> str:
    return json.dumps(manifest, sort_keys=True)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
