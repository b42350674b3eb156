"""The one way in which results are kept in memory between calls."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_BATCH = 64


class _Bounded(dict[K, V]):
    """It starts afresh when it is full."""

    def __init__(self, size: int) -> None:
        self._size = size

    def _make_room(self) -> None:
        if len(self) > self._size:
            self.clear()


class Cache(_Bounded[K, V]):
    """A function's results by argument, as in `Cache(fold)[word]`.

    It is a dictionary, since on the hot path that is twice as quick as `functools.lru_cache`.
    """

    def __init__(self, function: Callable[[K], V], size: int = 100_000) -> None:
        self._function, self._size = function, size

    def __missing__(self, key: K) -> V:
        value = self._function(key)
        self._make_room()
        self[key] = value
        return value


class BatchCache(_Bounded[K, V]):
    """The results of a function that is quicker on many keys at once."""

    def many(self, keys: Iterable[K], function: Callable[[Sequence[K]], Iterable[V]]) -> dict[K, V]:
        """The results for these keys, of which the function works out the missing ones."""
        found: dict[K, Any] = {key: self.get(key) for key in keys}
        if missing := [key for key, value in found.items() if value is None]:
            new = in_batches(function, missing)
            self._make_room()
            self.update(new)
            found.update(new)
        return found


def cached(size: int) -> Callable[[Callable[[K], V]], Callable[[K], V]]:
    """A decorator that puts a function of one argument behind a `Cache`."""
    return lambda function: Cache(function, size).__getitem__


def in_batches(function: Callable[[Sequence[K]], Iterable[V]], keys: Sequence[K]) -> dict[K, V]:
    """The function's result for each key, from calls with few enough keys that its arrays stay small."""
    batches = (keys[start : start + _BATCH] for start in range(0, len(keys), _BATCH))
    return {key: value for batch in batches for key, value in zip(batch, function(batch), strict=True)}
