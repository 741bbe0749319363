"""Finding names in free text, however they are spaced, punctuated, accented or capitalised."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from core.text import compact, strip_accents

BLANK = "[erased]"
WORD = re.compile(r"[^\W_]+")
MIN_NAME_LENGTH, MIN_NUMBER_LENGTH = 4, 6


class NameMatcher:
    """Matches names as whole words. Very short names are ignored, since they would match too much."""

    def __init__(self, names: Iterable[str]) -> None:
        joined = {"".join(map(_folded, WORD.findall(name))) for name in names}
        self._names = {
            name for name in joined if len(name) >= (MIN_NUMBER_LENGTH if name.isdigit() else MIN_NAME_LENGTH)
        }
        self._starts = {name[:end] for name in self._names for end in range(1, len(name) + 1)}

    def __bool__(self) -> bool:
        return bool(self._names)

    def found_in(self, text: str) -> bool:
        return any(self._spans(text))

    def blanked(self, value: Any) -> Any:
        """Text, or any JSON value, without the names."""
        if isinstance(value, dict):
            return {key: self.blanked(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.blanked(inner) for inner in value]
        if isinstance(value, str):
            for start, end in reversed(list(self._spans(value))):
                value = value[:start] + BLANK + value[end:]
        return value

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        words = [(_folded(word[0]), *word.span()) for word in WORD.finditer(text)]
        end = 0
        for first, (_, start, _) in enumerate(words):
            if start >= end and (found := self._end_of_longest(words, first)):
                end = found
                yield start, end

    def _end_of_longest(self, words: list[tuple[str, int, int]], first: int) -> int | None:
        joined, found = "", None
        for word, _, end in (words[place] for place in range(first, len(words))):
            if joined + word in self._starts:
                joined += word
                found = end if joined in self._names else found
            elif not (joined and word == "and"):  # It may stand for an "&", which is no word.
                break
        return found


def _folded(word: str) -> str:
    return word.lower() if word.isascii() else compact(strip_accents(word))
