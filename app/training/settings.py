"""All settings of a model, from a preset or a user's TOML file."""

import tomllib
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any

from clintag.corpus.errors import ClintagError
from clintag.corpus.files import read_text
from clintag.corpus.settings import from_table, settings
from clintag.normalization.settings import NormalizerSettings
from clintag.taggers.crf.settings import CrfSettings
from clintag.taggers.neural.settings import NeuralSettings

_PRESETS = Path(__file__).with_name("presets")


@settings
class Settings:
    crf: CrfSettings = field(default_factory=CrfSettings)
    neural: NeuralSettings = field(default_factory=NeuralSettings)
    normalizer: NormalizerSettings = field(default_factory=NormalizerSettings)
    discontinuous: bool = True
    # A preset or file. Its model is fitted first, and tags the unlabelled text for the neural model to learn from.
    teacher: str = ""


def read_settings(preset: str = "fast", overrides: Mapping[str, Any] = {}, continued: bool = False) -> Settings:
    """A preset by name, or a TOML file, which may start from one with `preset = "NAME"`.

    Continued training has defaults of its own, which the preset is laid over.
    """
    defaults = _table("continued") if continued else {}
    return from_table(Settings, _merged(_merged(defaults, _table(preset)), overrides))


def _table(preset: str) -> dict[str, Any]:
    known = {path.stem: path for path in sorted(_PRESETS.glob("*.toml"))}
    path = known.get(preset, Path(preset))
    if not path.is_file():
        raise ClintagError(f"{preset}: no such preset or file. Use {', '.join(known)}, or a TOML file.")
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ClintagError(f"{path}: {error}. Correct the TOML there.") from error
    if "preset" not in table:
        return table
    if (base := str(table.pop("preset"))) not in known:
        raise ClintagError(f"{path}: no preset is named {base!r}. Use one of {', '.join(known)}.")
    return _merged(_table(base), table)


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    both_tables = {name for name in changes if all(isinstance(t.get(name), Mapping) for t in (base, changes))}
    return {**base, **changes, **{name: _merged(base[name], changes[name]) for name in both_tables}}
