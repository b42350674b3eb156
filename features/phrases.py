"""Finding known phrases in a sentence, in time that does not depend on how many are known."""

from collections.abc import Iterable, Iterator, Sequence


class PhraseIndex:
    """Phrases are stems joined by spaces."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._is_whole: dict[str, bool] = {}
        for phrase in phrases:
            self._is_whole[phrase] = True
            while (phrase := phrase.rpartition(" ")[0]) and phrase not in self._is_whole:
                self._is_whole[phrase] = False

    def find(self, stems: Sequence[str]) -> Iterator[tuple[int, int, str]]:
        """Every (start, end, phrase), nested and overlapping ones too."""
        for start, phrase in enumerate(stems):
            end = start + 1
            while (is_whole := self._is_whole.get(phrase)) is not None:
                if is_whole:
                    yield start, end, phrase
                if end == len(stems):
                    break
                phrase = f"{phrase} {stems[end]}"
                end += 1
