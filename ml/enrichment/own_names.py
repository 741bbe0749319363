"""Patterns for the ways in which banks and payers write a customer's own names: whole, cut short or as initials."""

from typing import NamedTuple

import polars as pl

from ml.enrichment.names import GIVEN, TRADE, word_table
from ml.enrichment.text import normalise_name

# Some banks keep only ten characters of a payee's name.
SHORTEST_CUT, SHORTEST_CUT_SURNAME, LONGEST_NAME = 10, 3, 60
SHORTEST_SURNAME = 3
SCHEMA = pl.Schema({"customer": pl.String(), "name": pl.String(), "pattern": pl.String(), "is_person": pl.Boolean()})


class OwnNames(NamedTuple):
    """Regular expressions over normalised text. Each frame has `customer`, `name` and `pattern`."""

    businesses: pl.DataFrame
    owners: pl.DataFrame
    surnames: pl.DataFrame


def own_name_patterns(names: pl.DataFrame) -> OwnNames:
    """`names` has `customer`, `name`, and `is_owner` where the name is known to be a person's."""
    words = pl.col("name").str.split(" ")
    letters = word_table()
    given, trades = (letters.filter(pl.col("letter") == letter)["word"].implode() for letter in (GIVEN, TRADE))
    no_trade = words.list.set_intersection(pl.lit(trades)).list.len() == 0
    names = (
        names.with_columns(name=normalise_name(pl.col("name")).str.head(LONGEST_NAME).str.strip_chars())
        .filter(pl.col("name") != "")
        .with_columns(is_owner=pl.col("is_owner") | words.list.first().is_in(given) & no_trade)
        .group_by("customer", "name", maintain_order=True)
        .agg(is_person=pl.col("is_owner").any())
        .with_columns(is_person=pl.col("is_person") & words.list.len().is_between(2, 4))
    )
    rows = [
        (customer, name, _person(name) if is_person else rf"\b{_cut_anywhere(name, SHORTEST_CUT)}\b", is_person)
        for customer, name, is_person in names.iter_rows()
    ]
    patterns = pl.DataFrame(rows, schema=SCHEMA, orient="row")
    owners = patterns.filter("is_person")
    surnames = owners.with_columns(name=words.list.last()).filter(pl.col("name").str.len_chars() >= SHORTEST_SURNAME)
    surnames = surnames.with_columns(pattern=pl.format(r"\b{}s?\b", "name")).unique(maintain_order=True)
    return OwnNames(patterns.filter(~pl.col("is_person")), owners, surnames)


def _person(name: str) -> str:
    """Matches "Ann Lee", "Ann Marie Lee", "A M Lee", "AM Lee", "A & B Lee", "Lee Ann", "Lee A" and "Ann Leew"'s cut."""
    first, *_, last = name.split()
    initials = rf"{first[0]}[a-z]?(?: [a-z]{{1,2}}){{0,2}}"
    forms = (
        rf"{first}(?: \w+)? {_cut_anywhere(last, SHORTEST_CUT_SURNAME)}",
        rf"{initials} {last}",
        rf"{first[0]}{last}",
        rf"{last} (?:{first}|{first[0]}[a-z]?)",
        _cut_anywhere(name, SHORTEST_CUT),
    )
    return rf"\b(?:{'|'.join(forms)})\b"


def _cut_anywhere(text: str, shortest: int) -> str:
    """A pattern for `text`, or for any start of it that has at least `shortest` characters."""
    shortest += text[shortest - 1 : shortest] == " "
    rest = text[shortest:]
    return text[:shortest] + "".join(f"(?:{letter}" for letter in rest) + ")?" * len(rest)
