"""Recognising a name that has been shortened, abbreviated or misspelt, as "Wren St" is of "Wren Street Bakery"."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from casemanager.privacy.name_matcher import MIN_NAME_LENGTH
from core.text import fold_words
from ml.enrichment.text import normalise_names

# One wrong letter in a word of six gives 0.83.
MIN_SIMILARITY = 0.82


class ShortenedNameMatcher:
    """It errs towards a match, since a person decides on each."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = [words for words in map(str.split, normalise_names(list(names))) if not "".join(words).isdigit()]

    def could_name(self, labels: list[str]) -> list[str]:
        """Those of `labels` that consist only of words from one of the names, such as "W Street Bakery"."""
        keys = (key.split() for key in normalise_names(labels))
        return [
            label
            for label, words in zip(labels, keys, strict=True)
            if any(_is_made_of(words, name) for name in self._names if name)
        ]

    def found_in(self, text: str) -> bool:
        """Whether `text` has the first word of a name, or two of its others, among words about anything else."""
        words = fold_words(text.replace("'", "").replace("\u2019", "")).split()
        for name in filter(None, self._names):
            long_words = [part for part in name if len(part) >= MIN_NAME_LENGTH]
            found = [part for part in long_words if any(_is_spelling(word, part) for word in words)]
            if len(found) > 1 or (found and found[0] == long_words[0]) or any(_runs_on(word, name) for word in words):
                return True
        return False


def _is_made_of(words: list[str], name: list[str]) -> bool:
    if _runs_on("".join(words), name):
        return True
    is_anchored = any(len(word) >= MIN_NAME_LENGTH and _is_spelling(word, part) for word in words for part in name)
    return is_anchored and all(
        any(_is_spelling(word, part) or _abbreviates(word, part) for part in name) for word in words
    )


def _is_spelling(word: str, part: str) -> bool:
    return word[:1] == part[:1] and SequenceMatcher(None, word, part).ratio() >= MIN_SIMILARITY


def _abbreviates(word: str, part: str) -> bool:
    """As "st" does "street", and "bkry" does "bakery"."""
    letters = iter(part)
    return word[0] == part[0] and all(letter in letters for letter in word)


def _runs_on(word: str, name: list[str]) -> bool:
    """As "wrenst" does: it is the name without spaces, cut off somewhere after its first word."""
    return len(word) > max(len(name[0]), MIN_NAME_LENGTH) and "".join(name).startswith(word)
