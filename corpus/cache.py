"""The one way in which results are kept in memory between calls."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_BATCH = 64


class Cache(dict[K, V]):
    """A function's results by argument, as in `Cache(fold)[word]`. It starts afresh when it is full.

    It is a dictionary, since on the hot path that is twice as quick as `functools.lru_cache`.
    """

    __slots__ = ("_function", "_size")

    def __init__(self, function: Callable[[K], V], size: int = 100_000) -> None:
        self._function, self._size = function, size

    def __missing__(self, key: K) -> V:
        value = self._function(key)
        if len(self) > self._size:
            self.clear()
        self[key] = value
        return value


class BatchCache(dict[K, V]):
    """As `Cache`, for a function that is quicker on many keys at once."""

    def __init__(self, size: int) -> None:
        self._size = size

    def many(self, keys: Iterable[K], function: Callable[[Sequence[K]], Iterable[V]]) -> dict[K, V]:
        """The results for these keys, of which the function works out the missing ones."""
        found: dict[K, Any] = {key: self.get(key) for key in keys}
        if missing := [key for key, value in found.items() if value is None]:
            new = in_batches(function, missing)
            if len(self) > self._size:
                self.clear()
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
