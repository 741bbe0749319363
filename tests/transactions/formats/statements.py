"""Short ways to write a statement in a test, and to see what was read from it."""

from textwrap import dedent

from core.money import to_text
from transactions.formats.readers import read


def read_text(text, **choices):
    return read(dedent(text).removeprefix("\n").encode(), **choices)


def dated_amounts(reading):
    return [f"{day} {to_text(cents)}" for day, cents in reading.rows.select("date", "amount").rows()]


def amounts(reading):
    return [to_text(cents) for cents in reading.rows["amount"]]
