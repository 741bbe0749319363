"""Names for invented people and businesses, and real brands' spellings."""

import re
from functools import cache
from random import Random

from ml.enrichment.datafiles import read_data
from ml.enrichment.lists import ORDINARY_MARK
from ml.simulator.draws import digits, letters
from ml.simulator.vocabulary import simulator_data

FIELD = re.compile(r"\{([\w.*]+)\}")


@cache
def _personal_names(kind: str) -> list[str]:
    """Return the given names or surnames that enrichment lists, and others that it does not."""
    return [name.title() for name in read_data("people")[kind]] + list(simulator_data("names")[kind])


def given_name(rng: Random) -> str:
    return rng.choice(_personal_names("given"))


def surname(rng: Random) -> str:
    return rng.choice(_personal_names("surnames")) if rng.random() < 0.9 else made_up_word(rng)


def made_up_word(rng: Random) -> str:
    parts = simulator_data("names")
    return "".join([*rng.choices(parts["syllables"], k=rng.choice((1, 1, 2))), rng.choice(parts["endings"])]).title()


def stem(rng: Random, *, suburbs: list[str]) -> str:
    """Return the part of a business's name that comes before its trade."""
    parts = simulator_data("names")
    draw = rng.random()
    if draw < 0.35:
        return str(rng.choice(parts["stems"]))
    if draw < 0.47:
        return f"{rng.choice(parts['first_halves'])}{rng.choice(parts['second_halves'])}"
    if draw < 0.67:
        return surname(rng)
    if draw < 0.79:
        return made_up_word(rng)
    if draw < 0.9:
        return rng.choice(suburbs)
    return letters(rng) if draw < 0.97 else f"{given_name(rng)}'s"


@cache
def sector_items(file: str, sector: str) -> list[str]:
    """Return the items of "kind.sector" in one of enrichment's files. Either part may be "*"."""
    kind, name = sector.split(".")
    tables = [table for key, table in read_data(file).items() if kind in ("*", key)]
    return [item for table in tables for key, items in table.items() if name in ("*", key) for item in items]


def brand(rng: Random, sector: str) -> list[str]:
    """Return the spellings of a real brand. A sector lists its best-known brands first, and they are drawn most."""
    lines = sector_items("names", sector)
    skew = 1 if sector.endswith("*") else 1.8
    line = lines[int(len(lines) * rng.random() ** skew)]
    return [spelling.removeprefix(ORDINARY_MARK) for spelling in line.split("|")]


def invent(rng: Random, pattern: str, *, suburbs: list[str], state: str) -> str:
    """Fill in the fields of a name pattern, such as "{stem} Plumbing"."""

    def fill(field: re.Match[str]) -> str:
        match field[1]:
            case "stem":
                return stem(rng, suburbs=suburbs)
            case "given":
                return given_name(rng)
            case "surname":
                return surname(rng)
            case "initial":
                return given_name(rng)[0]
            case "word":
                return made_up_word(rng)
            case "letters":
                return letters(rng)
            case "suburb":
                return rng.choice(suburbs)
            case "state":
                return state
            case "n2" | "n5":
                return digits(rng, int(field[1][1]))
            case sector:
                return rng.choice(sector_items("trades", "*.*" if sector == "any" else sector)).title()

    return FIELD.sub(fill, pattern)
