"""Names for invented people and businesses, and real brands' spellings."""

import re
from functools import cache
from random import Random
from string import ascii_uppercase

from ml.enrichment.datafiles import read_data
from ml.enrichment.lists import ORDINARY_MARK
from ml.simulator.examples.vocabulary import simulator_data

FIELD = re.compile(r"\{([\w.*]+)\}")


def digits(rng: Random, count: int) -> str:
    return str(rng.randrange(10 ** (count - 1), 10**count))


def letters(rng: Random) -> str:
    return "".join(rng.choices(ascii_uppercase, k=rng.choice((2, 3, 3))))


def given_name(rng: Random) -> str:
    return str(rng.choice(read_data("people")["given"]).title())


def surname(rng: Random) -> str:
    return str(rng.choice(read_data("people")["surnames"]).title())


def made_up_word(rng: Random) -> str:
    parts = simulator_data("parties")
    return "".join([*rng.choices(parts["syllables"], k=rng.choice((1, 2))), rng.choice(parts["endings"])]).title()


def stem(rng: Random, *, suburbs: list[str]) -> str:
    """Return the part of a business's name that comes before its trade."""
    draw = rng.random()
    if draw < 0.45:
        return str(rng.choice(simulator_data("parties")["stems"]))
    if draw < 0.62:
        return surname(rng)
    if draw < 0.8:
        return made_up_word(rng)
    if draw < 0.9:
        return rng.choice(suburbs)
    return letters(rng) if draw < 0.96 else f"{given_name(rng)}'s"


@cache
def sector_items(file: str, sector: str) -> list[str]:
    """Return the items of "kind.sector" in one of enrichment's files. Either part may be "*"."""
    kind, name = sector.split(".")
    tables = [table for key, table in read_data(file).items() if kind in ("*", key)]
    return [item for table in tables for key, items in table.items() if name in ("*", key) for item in items]


def brand(rng: Random, sector: str) -> str:
    """Return a spelling of a real brand. The files list the best known first, and those are drawn more often."""
    kind, name = sector.split(".")
    sectors = read_data("names")[kind]
    lines: list[str] = (
        rng.choices(list(sectors.values()), list(map(len, sectors.values())))[0] if name == "*" else sectors[name]
    )
    spellings = lines[int(len(lines) * rng.random() ** 1.6)].split("|")
    return rng.choice([spellings[0], *spellings]).removeprefix(ORDINARY_MARK)


def invent(rng: Random, pattern: str, *, suburbs: list[str]) -> str:
    """Fill in a pattern of `data/parties.toml`."""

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
            case "n5":
                return digits(rng, 5)
            case sector:
                return rng.choice(sector_items("trades", "*.*" if sector == "any" else sector)).title()

    return FIELD.sub(fill, pattern)


def main_spelling(line: str) -> str:
    return line.split("|")[0].removeprefix(ORDINARY_MARK)
