"""Calling and caching functions that are much quicker on many keys at once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_AT_ONCE = 64


def answered(answer: Callable[[Sequence[K]], Iterable[V]], keys: Iterable[K]) -> dict[K, V]:
    distinct = list(dict.fromkeys(keys))
    answers: dict[K, V] = {}
    for start in range(0, len(distinct), _AT_ONCE):
        some = distinct[start : start + _AT_ONCE]
        answers |= dict(zip(some, answer(some), strict=True))
    return answers


class Memo(Generic[K, V]):
    """Gives a table that holds at least the keys asked for, and starts afresh when that grows too large."""

    def __init__(self, answer: Callable[[Sequence[K]], Iterable[V]], most: int) -> None:
        self._answer, self._most = answer, most
        self._known: dict[K, V] = {}

    def __call__(self, keys: Iterable[K]) -> dict[K, V]:
        known = self._known = self._known if len(self._known) <= self._most else {}
        known |= answered(self._answer, [key for key in keys if key not in known])
        return known
