"""Folding text, so that two spellings of one thing compare equal. Nothing here imports Django.

A function whose name ends in `_column` is the Polars form of the one before it. Some results are stored (list entries'
names, counterparty keys, row fingerprints) or hashed into model features, so a change here needs a data migration.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache

import polars as pl

_WORD = re.compile(r"[^\W_]+")
_ACCENTS = "[\u0300-\u036f]"
# Unicode does not decompose these into a base letter and an accent.
_UNDECOMPOSED = {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i"}
_BASE_LETTERS = str.maketrans(_UNDECOMPOSED)
_AS_TYPED = _UNDECOMPOSED | {"ß": "ss", "ς": "\u03c3", "\u2018": "'", "\u2019": "'", "\u2013": "-", "\u2014": "-"}
_PLAIN_LETTERS = str.maketrans(_AS_TYPED)


def fold(text: str) -> str:
    """Ignore letter case and extra spaces: " Café  NERO " becomes "café nero"."""
    return " ".join(text.lower().split())


def fold_column(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def compact(text: str) -> str:
    """Ignore letter case, spaces and punctuation: "Income: invoice" becomes "incomeinvoice"."""
    return "".join(filter(str.isalnum, text.casefold()))


def compact_column(text: pl.Expr) -> pl.Expr:
    """Polars has no full case folding, so "ß" stays as it is here, where `compact` gives "ss"."""
    return text.str.to_lowercase().str.replace_all(r"[^\p{L}\p{N}]+", "")


def strip_accents(text: str) -> str:
    return re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text))


def strip_accents_column(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKD").str.replace_all(_ACCENTS, "")


def fold_words(text: str) -> str:
    """Ignore letter case, accents and punctuation, but keep words apart: "Libellé/Note" becomes "libelle note"."""
    folded = text.lower() if text.isascii() else strip_accents(text.casefold().translate(_BASE_LETTERS))
    return " ".join(_WORD.findall(folded))


def plain(text: str) -> str:
    """As it is typed in a hurry, with no capitals, accents or curly apostrophes: "Søn's Café" becomes "son's cafe"."""
    return strip_accents(text).lower().translate(_PLAIN_LETTERS)


def plain_column(text: pl.Expr) -> pl.Expr:
    return strip_accents_column(text).str.to_lowercase().str.replace_many(_AS_TYPED)


def name_key(name: str) -> str:
    """The same for "Café Renée Pty. Ltd." and "CAFE RENEE PTY LTD", but not for "A+ Plumbing" and "A Plumbing"."""
    return " ".join(re.sub("[.,]", " ", plain(name)).split())


def spellings_pattern(text: str) -> str:
    """A regular expression, for Python or PostgreSQL, that finds whatever is the same as `text` once it is `plain`."""
    return "".join(map(_any_spelling, re.findall("(?s)ss|ae|oe|.", plain(text))))


def _any_spelling(letters: str) -> str:
    others = _spellings().get(letters, "")
    if len(letters) > 1:
        return f"(?:{''.join(map(_any_spelling, letters))}|[{others}])"
    return f"[{re.escape(letters + others)}]{_ACCENTS}*"


@cache
def _spellings() -> dict[str, str]:
    """The characters that become each plain letter, or pair of letters."""
    found: dict[str, str] = defaultdict(str)
    for character in map(chr, range(0x10000)):
        if (letters := plain(character)) != character:
            found[letters] += character
    return found


def one_spelling(column: str) -> pl.Expr:
    """Give values that differ only in letter case the same spelling, so that they group together."""
    return pl.col(column).min().over(pl.col(column).str.to_lowercase())
