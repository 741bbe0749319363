"""Descriptions and names brought to forms that can be compared."""

import re

import polars as pl

from core.text import strip_accents_column
from ml.enrichment.datafiles import read_data

WORD = r"[\p{L}\p{M}\p{N}#]+"
KEY_LENGTH = 100
# No bank writes this much. The cut bounds the work that a damaged file can cause.
DESCRIPTION_LENGTH = 400


def mask_digits(description: pl.Expr) -> pl.Expr:
    """Replace each number with "#". This is the only text work that has to be done for every row."""
    return description.str.replace_all("[0-9]+", "#")


def mask_digits_except(description: pl.Expr, *, names: tuple[str, ...]) -> pl.Expr:
    """Mask as `mask_digits` does, but much more slowly, and leave these names whole."""
    if not names:
        return mask_digits(description)
    name = rf"(?i-u:\b({'|'.join(names)})\b)"
    return description.str.replace_all(f"{name}|[0-9]+", "${1}#").str.replace_all(f"{name}#", "${1}")


def may_hold(masked: pl.Expr, *, names: tuple[str, ...]) -> pl.Expr:
    """Whether masking may have hidden one of these names, which have digits in them."""
    forms = sorted({re.sub("[0-9]+", "#", name) for name in names})
    return masked.str.to_lowercase().str.contains(f"(?:^|[^a-z])(?:{'|'.join(forms)})") if forms else pl.lit(False)


def part_at_case_changes(masked: pl.Expr) -> pl.Expr:
    """Put a tab where a name in the bank's capitals meets the payer's own typing."""
    capitals = "[A-Z]{2,} [A-Z]{2,}|[A-Z]{5,}"
    after = masked.str.replace_all(f"({capitals}) ([A-Z]?[a-z]{{3}})", "$1\t$2")
    return after.str.replace_all(f"([a-z]{{3}}) ({capitals})", "$1\t$2")


def lower_and_mask(masked: pl.Expr) -> pl.Expr:
    """Lower the case, and mask references that mix letters and digits."""
    lowered = masked.str.slice(0, DESCRIPTION_LENGTH).str.to_lowercase()
    return lowered.str.replace_all(r"(?:(?-u:\b)[a-z]{1,2})?#[a-z]+#[a-z#]*", "#")


def cleaned(description: pl.Expr) -> pl.Expr:
    """Return the `text` that models read. It is the same for a description and for its masked or folded form."""
    return lower_and_mask(mask_digits(description)).str.replace_all(r"\s+", " ").str.strip_chars()


def clean_text(descriptions: pl.Series) -> pl.Series:
    return pl.select(text=cleaned(pl.lit(descriptions, dtype=pl.String).fill_null(""))).to_series()


def plain_text(folded: pl.Expr) -> pl.Expr:
    """Keep only words, "#" for each number, and "|" where the bank's columns or dashes part two fields."""
    return (
        _without_marks(folded)
        .str.replace_all(r" {3,}| - |[\t;|]", " | ")
        .str.replace_all(r"(?:x{2,}|\*{2,})#", " xx #")
        .str.replace_all(r"(?:(?-u:\b)[a-z]{1,2})?#(?:[a-z]{1,2}(?-u:\b))?(?:[-/.:, ]*#)*", " # ")
        .str.replace_all(r"(?:[^\p{L}0-9#|]+(?:and )?)+", " ")
        .str.strip_chars(" |")
    )


def plain_words(lowered: pl.Expr) -> pl.Expr:
    """Keep only words and numbers, one space apart, without accents or "and"."""
    return _without_marks(lowered).str.replace_all(r"(?:[^\p{L}0-9]+(?:and )?)+", " ").str.strip_chars()


def normalise_name(name: pl.Expr) -> pl.Expr:
    """Return the counterparty key of a bare name, such as one from a register.

    "The Trustee for O'Hara & Sons Pty. Ltd." and "OHARA AND SONS P/L" both give "ohara sons".
    """
    words = read_data("wording")["words"]
    return (
        plain_words(name.str.to_lowercase())
        .str.replace(f"^(?:(?:the )?trustee for )?(?:(?:the|{'|'.join(words['title'])}) )?", "")
        .str.replace(f" (?:p l|{'|'.join(words['legal'])})(?: .*)?$", "")
        .str.replace_all(f" (?:{'|'.join(words['joining'])}) ", " ")
        .str.slice(0, KEY_LENGTH)
    )


def normalise_names(names: list[str]) -> list[str]:
    return pl.select(normalise_name(pl.lit(pl.Series(names, dtype=pl.String)))).to_series().to_list()


def _without_marks(lowered: pl.Expr) -> pl.Expr:
    return strip_accents_column(lowered).str.replace_all("['\u2019`]", "")
