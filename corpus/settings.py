"""Frozen settings from TOML or JSON tables, checked against their dataclass."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from clintag.corpus.errors import ClintagError

T = TypeVar("T")


def from_table(kind: type[T], table: Mapping[str, Any], where: str = "") -> T:
    hints = get_type_hints(kind)
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    for name in table:
        if name not in names:
            raise ClintagError(f"Unknown setting {where}{name}. Use one of {', '.join(names)}.")
    return kind(**{name: _checked(hints[name], value, where + name) for name, value in table.items()})


def _checked(hint: Any, value: Any, name: str) -> Any:
    if is_dataclass(hint) and isinstance(hint, type) and isinstance(value, Mapping):
        return from_table(hint, value, f"{name}.")
    if get_origin(hint) is tuple and isinstance(value, list | tuple):
        return tuple(_checked(get_args(hint)[0], item, name) for item in value)
    if get_origin(hint) is Literal:
        if value not in get_args(hint):
            raise ClintagError(f"The setting {name} cannot be {value!r}. Use one of {', '.join(get_args(hint))}.")
        return value
    if hint is float and type(value) is int:
        value = float(value)
    if type(value) is not hint or (hint in (int, float) and value < 0):
        expected = {int: "a whole number from 0", float: "a number from 0", bool: "true or false", str: "text"}
        fallback = "a table" if is_dataclass(hint) else "a list"
        raise ClintagError(f"The setting {name} cannot be {value!r}. Give {expected.get(hint, fallback)}.")
    return value


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        if not getattr(settings, name):
            raise ClintagError(f"The setting {name} cannot be 0. Give a larger number.")


def require_share(settings: object, *names: str) -> None:
    for name in names:
        if getattr(settings, name) >= 1:
            raise ClintagError(f"The setting {name} cannot be {getattr(settings, name)}. Give less than 1.")
