"""Rewriting a text while keeping an offset mapping to and from the text as saved."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


class _Side(NamedTuple):
    """Where the replaced stretches start and end, in the text on one side of a replacement."""

    starts: list[int]
    ends: list[int]


@dataclass(frozen=True)
class Rewritten:
    text: str
    # For each replacement so far, its stretches before and after it.
    steps: tuple[tuple[_Side, _Side], ...] = ()

    def replaced(self, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]) -> "Rewritten":
        if not pattern.search(self.text):
            return self
        before, after = _Side([], []), _Side([], [])

        def noted(match: re.Match[str]) -> str:
            new = replacement(match)
            if new != match[0]:
                start = match.start() + (after.ends[-1] - before.ends[-1] if before.ends else 0)
                before.starts.append(match.start())
                before.ends.append(match.end())
                after.starts.append(start)
                after.ends.append(start + len(new))
            return new

        text = pattern.sub(noted, self.text)
        return Rewritten(text, (*self.steps, (before, after))) if before.starts else self

    def saved_span(self, start: int, end: int) -> tuple[int, int]:
        for before, after in reversed(self.steps):
            start, end = _moved(start, end, after, before)
        return start, end

    def rewritten_span(self, start: int, end: int) -> tuple[int, int]:
        for before, after in self.steps:
            start, end = _moved(start, end, before, after)
        return start, end


def _moved(start: int, end: int, here: _Side, there: _Side) -> tuple[int, int]:
    """Map a span to the other side. It covers all of a replacement that it overlaps, and none of an adjacent one."""
    if (at := bisect_right(here.starts, start) - 1) >= 0:
        start = there.starts[at] if start < here.ends[at] else start + there.ends[at] - here.ends[at]
    if (at := bisect_left(here.starts, end) - 1) >= 0:
        end = there.ends[at] + max(end - here.ends[at], 0)
    return start, end
